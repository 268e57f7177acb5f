"""The good batches of a table, and the tolerances that their differences call for."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulemine import tuning
from rulemine.data.table import Floats, Indices, Mask, Table

ROUND_PERCENTAGES = (99.9, 99.8, 99.5, 99, 98, 97, 96, 95, 92, 90, 85, 80, 75, 70, 60, 50, 40, 30, 20, 10, 5)


@dataclass(frozen=True, eq=False)
class History:
    table: Table
    """The rows of all the batches, oldest first."""
    sizes: Indices
    are_files: bool
    """Otherwise the batches are stretches of one file, and say nothing of how large the next will be."""

    @staticmethod
    def of_stretches(table: Table) -> "History":
        count = min(max(table.rows // tuning.STRETCH_ROWS, 2), tuning.FILE_STRETCHES, table.rows)
        return History(table, np.diff(np.arange(count + 1) * table.rows // count), are_files=False)

    @cached_property
    def starts(self) -> Indices:
        return np.cumsum(self.sizes) - self.sizes

    def split(self, values: NDArray[Any]) -> list[NDArray[Any]]:
        """From a value for each row, those of each batch."""
        return np.split(values, self.starts[1:])

    def counts_of(self, rows: Mask) -> Floats:
        """In each batch. Weights are passed over, since `check` takes no column of them."""
        return np.add.reduceat(rows, self.starts, dtype=np.float64)

    def is_steady(self, rows: Mask) -> bool:
        """Whether such rows are about as common in every batch."""
        noise = 0.5 / math.sqrt(np.median(self.sizes))
        return _spread(self.counts_of(rows), self.sizes.astype(np.float64)) <= max(tuning.STEADY_SPREAD, noise)

    def tolerance(self, kept: Mask, judged: Mask | None = None, *, allowance: float) -> float:
        """A round share of the judged rows that a good batch keeps, apart from chance. It is 0 if there is none."""
        judged = np.ones(self.table.rows, bool) if judged is None else judged
        return tolerance(self.counts_of(kept & judged), self.counts_of(judged), allowance)


def tolerance(kept: Floats, judged: Floats, allowance: float) -> float:
    """The same from each batch's counts. `allowance` is the share that may fail where no row ever has.

    Shares are compared as angles, arcsin √share, whose chance variation depends only on the number of rows. What
    chance explains is taken out of the batches' differences, since `check` allows for it by each new batch's size.
    """
    kept, judged = kept[judged > 0], judged[judged > 0]
    if not len(judged):
        return 0
    angles, noise = _angle(1 - kept / judged), 0.5 / np.sqrt(judged)
    overall = _angle(1 - kept.sum() / judged.sum()) + 0.5 / math.sqrt(judged.sum())
    worst = max(overall, (angles - noise).max())
    limit = worst + tuning.BATCH_SPREADS * _spread(kept, judged) + _angle(allowance)
    percentage = 100 * math.cos(min(limit, math.pi / 2)) ** 2
    return next((round(each / 100, 3) for each in ROUND_PERCENTAGES if each <= percentage), 0)


def _spread(kept: Floats, judged: Floats) -> float:
    """The standard deviation of the batches' angles, without that of chance."""
    if len(judged) < 2:
        return 0
    return math.sqrt(max(0, _angle(kept / judged).var(ddof=1) - np.mean(0.25 / judged)))


def _angle(share: Any) -> Any:
    return np.arcsin(np.sqrt(np.clip(share, 0, 1)))
