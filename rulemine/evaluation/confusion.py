"""The confusion matrix, and the figures that follow from it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rulemine.data.table import Floats

UNDECIDED = "(none)"
OTHER = "(other)"

Costs = Mapping[tuple[str, str], float]
"""For a true class and a prediction. Other mistakes cost 1."""


class ClassFigures(NamedTuple):
    label: str
    rows: float
    precision: float | None
    recall: float
    f1: float


@dataclass(frozen=True)
class Confusion:
    cells: Counter[tuple[str, str]]
    """The weight of the rows of each true class and prediction."""

    def __add__(self, other: "Confusion") -> "Confusion":
        return Confusion(self.cells + other.cells)

    @property
    def labels(self) -> list[str]:
        return sorted({label for cell in self.cells for label in cell}, key=lambda label: (label == UNDECIDED, label))

    @property
    def matrix(self) -> Floats:
        """A row for each true class."""
        place = {label: at for at, label in enumerate(self.labels)}
        matrix = np.zeros((len(place), len(place)))
        for (true, predicted), weight in self.cells.items():
            matrix[place[true], place[predicted]] = weight
        return matrix

    @property
    def rows(self) -> float:
        return self.cells.total()

    @property
    def totals(self) -> dict[str, float]:
        """The weight of each true class."""
        totals: dict[str, float] = {}
        for (true, _), weight in sorted(self.cells.items()):
            totals[true] = totals.get(true, 0) + weight
        return totals

    @property
    def accuracy(self) -> float:
        return float(self.matrix.trace() / (self.rows or 1))

    @property
    def baseline(self) -> float:
        """The accuracy of always giving the largest class."""
        return float(self.matrix.sum(axis=1).max(initial=0) / (self.rows or 1))

    @property
    def balanced_accuracy(self) -> float:
        recalls = [each.recall for each in self.by_class]
        return sum(recalls) / max(1, len(recalls))

    @property
    def by_class(self) -> list[ClassFigures]:
        matrix = self.matrix
        sums = zip(
            self.labels,
            matrix.diagonal().tolist(),
            matrix.sum(axis=1).tolist(),
            matrix.sum(axis=0).tolist(),
            strict=True,
        )
        return [
            ClassFigures(label, rows, right / said if said else None, right / rows, 2 * right / (rows + said))
            for label, right, rows, said in sums
            if rows
        ]

    def cost(self, costs: Costs) -> float:
        """The mean for a row."""
        return sum(weight * _cost(*cell, costs) for cell, weight in self.cells.items()) / self.rows

    def baseline_cost(self, costs: Costs) -> float:
        """Of always giving the answer that costs least."""
        totals = self.totals
        extra = {answer: -rows for answer, rows in totals.items()}
        for (true, answer), amount in costs.items():
            extra[answer] = extra.get(answer, 0) + (amount - 1) * totals.get(true, 0)
        return 1 + min(extra.values()) / self.rows


def _cost(true: str, predicted: str, costs: Costs) -> float:
    """Giving no answer is never cheaper than giving a wrong one."""
    if predicted == UNDECIDED:
        return max([1, *(amount for (each, _), amount in costs.items() if each == true)])
    return costs.get((true, predicted), float(true != predicted))
