"""Spreading work over a Dask cluster, in place of threads."""

import logging
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from rulemine.errors import InputError
from rulemine.parallel import Item, Result, Spread

CONNECT_SECONDS = 3
WORKER_SECONDS = 20


@contextmanager
def cluster(address: str) -> Iterator[Spread]:
    try:
        import distributed
    except ModuleNotFoundError:
        raise InputError("it needs the cluster extra: pip install '.[cluster]' in a clone.", "--scheduler") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    place = f"--scheduler {address}"
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            "no scheduler answers there.", place, "Start one with `dask scheduler`, and give its address."
        ) from None
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
            yield partial(_spread, client)
        except (TimeoutError, distributed.KilledWorker, distributed.client.FutureCancelledError) as error:
            reason = f"it has had no worker for {WORKER_SECONDS} s." if isinstance(error, TimeoutError) else error
            fix = "Start workers with `dask worker ADDRESS`, and look at their logs."
            raise InputError(f"the cluster could not do the work: {reason}", place, fix) from None


def _spread(client: Any, work: Callable[[Item], Result], items: Iterable[Item], /) -> Iterator[Result]:
    # As a task, the work and its table are sent once, and the scheduler can make them anew if a worker is lost.
    shared = client.submit(partial(_identity, work), pure=False)
    running: deque[Any] = deque()
    ahead = 2 * sum(client.nthreads().values())
    for item in items:
        running.append(client.submit(partial(_apply, item), shared, pure=False))
        if len(running) > ahead:
            yield _result(client, running.popleft())
    while running:
        yield _result(client, running.popleft())


def _result(client: Any, future: Any) -> Any:
    """Wait for as long as there are workers, and log here the messages that the task logged on its worker."""
    while True:
        try:
            result, messages = future.result(timeout=1)
            break
        except TimeoutError:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
    for name, level, text in messages:
        logging.getLogger(name).log(level, "%s", text)
    return result


def _identity(work: Any) -> Any:
    return work


class _Collector(logging.Handler):
    """Keeps the messages of one task, while others may run in the same worker."""

    running: ContextVar[object] = ContextVar("running", default=None)

    def __init__(self) -> None:
        super().__init__()
        self.messages: list[tuple[str, int, str]] = []

    def emit(self, record: logging.LogRecord) -> None:
        if self.running.get() is self:
            self.messages.append((record.name, record.levelno, record.getMessage()))


def _apply(item: Item, work: Callable[[Item], Any]) -> tuple[Any, list[tuple[str, int, str]]]:
    logger, collector = logging.getLogger("rulemine"), _Collector()
    logger.setLevel(logging.INFO)
    logger.addHandler(collector)
    _Collector.running.set(collector)
    try:
        result = work(item)
        # A stream cannot leave its worker, so it is run to its end there.
        if isinstance(result, Iterator):
            result = list(result)
        return result, collector.messages
    finally:
        logger.removeHandler(collector)
