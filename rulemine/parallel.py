"""Running independent pieces of work side by side, with results in the order given."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from itertools import islice
from typing import Protocol, TypeVar

from rulemine.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


class Spread(Protocol):
    """A `map` that runs in threads here, or on a cluster."""

    def __call__(self, work: Callable[[Item], Result], items: Iterable[Item], /) -> Iterator[Result]: ...


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], jobs: int | None, first_alone: bool = False
) -> Iterator[Result]:
    """Like `map`. It runs only a little ahead of its reader, so a stream takes bounded memory."""
    threads = jobs or cores()
    if threads == 1:
        yield from map(work, items)
        return
    items = iter(items)
    yield from map(work, islice(items, int(first_alone)))
    pool = ThreadPoolExecutor(threads)
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(_submitted(pool, work, item))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _submitted(pool: ThreadPoolExecutor, work: Callable[[Item], Result], item: Item) -> Future[Result]:
    try:
        return pool.submit(copy_context().run, work, item)
    except RuntimeError:
        raise InputError("this system lets no further thread start.", fix="Give --jobs 1.") from None
