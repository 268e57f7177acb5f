"""Notices, warnings and progress, all on standard error."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rulemine import progress
from rulemine.rules.tokens import printable

PROGRESS_DELAY_SECONDS = 1.5
"""A run shorter than this shows no progress."""
TERMINAL_SECONDS, LOG_SECONDS = 0.1, 5.0
"""The time between reports of progress, on a terminal and elsewhere."""
_ERASE_LINE = "\r\x1b[K"


def say(text: str) -> None:
    """Write to standard error. A failure to do so is ignored, so that it does not change the exit status."""
    with suppress(OSError):
        sys.stderr.write(text)
        sys.stderr.flush()


class Messenger(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.said: set[str] = set()
        self.warnings: list[str] = []
        self.began = time.monotonic()
        self.next_report = self.began + PROGRESS_DELAY_SECONDS
        self.has_status = False

    def emit(self, record: logging.LogRecord) -> None:
        text = printable(record.getMessage())
        # Each batch of a stream may notice the same thing.
        if text not in self.said:
            self.said.add(text)
            prefix = "Warning: " if record.levelno >= logging.WARNING else ""
            self.write(f"{prefix}{text}\n")
            if prefix:
                self.warnings.append(text)

    def write(self, text: str) -> None:
        say(_ERASE_LINE + text if self.has_status else text)
        self.has_status = False

    def show_progress(self, state: str) -> None:
        if (now := time.monotonic()) >= self.next_report:
            is_terminal = sys.stderr.isatty()
            self.next_report = now + (TERMINAL_SECONDS if is_terminal else LOG_SECONDS)
            line = printable(f"[{now - self.began:.0f} s] {state}")
            self.write(line[:70] if is_terminal else line + "\n")
            self.has_status = is_terminal


_logger = logging.getLogger("rulemine")


@contextmanager
def messages(quiet: bool) -> Iterator[None]:
    messenger = Messenger()
    _logger.addHandler(messenger)
    _logger.setLevel(logging.WARNING if quiet else logging.INFO)
    progress.watchers[:] = [] if quiet else [messenger.show_progress]
    try:
        yield
    finally:
        clear_progress()
        _logger.removeHandler(messenger)
        progress.watchers.clear()


def is_quiet() -> bool:
    return not _logger.isEnabledFor(logging.INFO)


def warnings_so_far() -> list[str]:
    return [text for handler in _logger.handlers if isinstance(handler, Messenger) for text in handler.warnings]


def clear_progress() -> None:
    for handler in _logger.handlers:
        if isinstance(handler, Messenger):
            handler.write("")
