"""Batches of rules as arrays, and the order in which they rank."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulemine.data.table import Floats, Indices, Mask
from rulemine.kernels.codes import NONE, Integers


@dataclass(frozen=True, eq=False)
class Candidates:
    """Rule i is the body `stems[stem[i]]` with the feature `added[i]`.

    Rules share their stems because most are discarded before anything needs their whole body.
    """

    stems: Integers
    stem: Integers
    added: Integers
    counts: Floats
    """p and n in the first two rows, and for a number its further sums."""
    length: Integers
    value: Floats
    """The score, with a row for each of its levels."""

    def __len__(self) -> int:
        return len(self.added)

    def __getitem__(self, which: Indices | Mask | slice) -> "Candidates":
        arrays: tuple[np.ndarray, ...] = self.stem, self.added, self.counts, self.length, self.value
        if isinstance(which, slice):
            return Candidates(self.stems, *(each[..., which] for each in arrays))
        places = which.nonzero()[0] if which.dtype == bool else which
        return Candidates(self.stems, *(each.take(places, -1) for each in arrays))

    @property
    def p(self) -> Floats:
        return self.counts[0]

    @property
    def n(self) -> Floats:
        return self.counts[1]

    @cached_property
    def bodies(self) -> Integers:
        """A row for each rule: NONE as padding, then its features in the order in which they were added."""
        return tidy(np.concatenate([self.stems[self.stem], self.added[:, None]], axis=1))

    def ranking(self, count: int, by: Floats | None = None) -> Indices:
        """The places of the best few. Ties go to more positives, fewer conditions, then column names."""
        value = self.value if by is None else by
        if len(self) > count:
            cut = value[0].max() if count == 1 else np.partition(value[0], -count)[-count]
            close = np.flatnonzero(value[0] >= cut)
        else:
            close = np.arange(len(self))
        if len(close) == 1:
            return close
        near = self[close]
        keys = [*-value[:, close], -near.p, near.length, *np.sort(near.bodies).T]
        # lexsort takes its most significant key last.
        return close[np.lexsort(keys[::-1])[:count]]

    def best(self, count: int, by: Floats | None = None) -> "Candidates":
        return self[self.ranking(count, by)]


def tidy(bodies: Integers) -> Integers:
    """Move the padding to the front of each body, and drop the columns that hold nothing else."""
    if bodies.min(initial=0) == NONE:
        bodies = np.take_along_axis(bodies, np.argsort(bodies != NONE, kind="stable"), axis=1)
    while bodies.size and bodies[:, 0].max() == NONE:
        bodies = bodies[:, 1:]
    return bodies


def widened(bodies: Integers, width: int) -> Integers:
    return np.concatenate([np.full((len(bodies), width - bodies.shape[1]), NONE), bodies], axis=1)


def joined(batches: Sequence[Candidates]) -> Candidates:
    width = max(batch.bodies.shape[1] for batch in batches)
    bodies = np.concatenate([widened(batch.bodies, width) for batch in batches])
    columns = (
        np.concatenate([getattr(batch, name) for batch in batches], axis=-1) for name in ("counts", "length", "value")
    )
    return Candidates(bodies, np.arange(len(bodies)), np.full(len(bodies), NONE), *columns)
