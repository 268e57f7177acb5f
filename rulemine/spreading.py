"""The same work on this machine or on a cluster, as --scheduler says."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from rulemine.data.sources import for_workers, is_pipe
from rulemine.errors import InputError
from rulemine.parallel import Result, Spread, in_threads


@contextmanager
def spreading(address: str | None, jobs: int | None) -> Iterator[Spread]:
    if not address:
        yield partial(in_threads, jobs=jobs)
        return
    from rulemine.cluster import cluster

    with cluster(address) as spread:
        yield spread


@contextmanager
def workers_for(data: Any, address: str | None) -> Iterator[Spread | None]:
    """The cluster that is to read the data, if there is one."""
    _refuse_pipes([data], address)
    with spreading(address, jobs=1) as spread:
        yield spread if address else None


def _refuse_pipes(sources: Sequence[Any], address: str | None) -> None:
    if address and any(map(is_pipe, sources)):
        raise InputError("workers cannot read a pipe.", "--scheduler", "Give paths that every worker can open.")


@contextmanager
def over_files(
    work: Callable[[Any], Iterable[Result]], sources: Sequence[Any], address: str | None
) -> Iterator[Iterator[Iterable[Result]]]:
    """Here files go one after another, since the batches of each already share out the cores."""
    _refuse_pipes(sources, address)
    with spreading(address, jobs=1) as spread:
        yield spread(work, [for_workers(each) if address else each for each in sources])
