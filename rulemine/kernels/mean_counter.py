"""Counts for batches of rules about a number."""

import numpy as np

from rulemine.data.table import Floats
from rulemine.kernels.codes import Coded, Features, Integers
from rulemine.kernels.counter import Counter

GRAIN = 2.0**-26
"""Deviations are multiples of this, so that the sums over equal covers are equal."""


class MeanCounter(Counter):
    """Counts the rows, their shortfall from the largest deviation, and the sums above, below and of squares above."""

    largest: float

    def __init__(self, data: Coded, features: Features, weights: Floats, deviations: Floats, jobs: int | None) -> None:
        super().__init__(data, features, weights, jobs)
        self.largest = float(deviations[weights > 0].max())
        weighted = np.round(weights * deviations / GRAIN) * GRAIN
        self._deviations = Counter(data, features, weighted, jobs)
        squares = np.maximum(weighted, 0) ** 2 / np.where(weights > 0, weights, 1)
        self._squares = Counter(data, features, np.ceil(squares / GRAIN) * GRAIN, jobs)

    @property
    def cost_of_stem(self) -> float:
        return self._deviations.cost_of_stem + self._squares.cost_of_stem

    @property
    def totals(self) -> Floats:
        return self._joined(*(np.array([[each.P], [each.N]]) for each in (self, self._deviations, self._squares)))

    def count(self, stems: Integers, stem: Integers, added: Integers) -> Floats:
        rows = super().count(stems, stem, added)
        return self._joined(rows, self._deviations.count(stems, stem, added), self._squares.count(stems, stem, added))

    def _joined(self, rows: Floats, deviations: Floats, squares: Floats) -> Floats:
        above, below = deviations
        return np.array([rows[0], np.maximum(rows[0] * self.largest - above + below, 0), above, below, squares[0]])
