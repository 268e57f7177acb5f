"""Collecting the warnings of one piece of work, so that they are not printed."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_collector: ContextVar[logging.Handler | None] = ContextVar("collector", default=None)


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        # Other threads may be at their own work.
        if _collector.get() is self:
            self.messages.append(record.getMessage())


@contextmanager
def collecting() -> Iterator[list[str]]:
    """Python prints only the warnings that find no handler. A program that has set up logging still gets them."""
    logger, collector = logging.getLogger("rulemine"), _Collector()
    token = _collector.set(collector)
    logger.addHandler(collector)
    try:
        yield collector.messages
    finally:
        logger.removeHandler(collector)
        _collector.reset(token)
