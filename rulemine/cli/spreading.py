"""The same work on this machine or on a cluster, as --scheduler says."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import click

from rulemine.errors import InputError
from rulemine.parallel import Result, Spread, in_threads


def spread(address: str | None, jobs: int | None) -> Spread:
    if not address:
        return partial(in_threads, jobs=jobs)
    from rulemine.cluster import cluster

    return click.get_current_context().with_resource(cluster(address))


def over_files(
    work: Callable[[Any], Iterable[Result]], sources: Sequence[Any], address: str | None
) -> Iterator[Iterable[Result]]:
    """Here files go one after another, since the batches of each already share out the cores."""
    if not address:
        return map(work, sources)
    from rulemine.data.sources import SharedFile, is_pipe

    if any(map(is_pipe, sources)):
        raise InputError("workers cannot read a pipe.", "--scheduler", "Give paths that every worker can open.")
    return spread(address, jobs=1)(work, [SharedFile.of(each) if isinstance(each, str) else each for each in sources])
