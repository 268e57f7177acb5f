"""The confusion matrix, and the figures that follow from it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rulemine.data.table import Floats, Indices, Table
from rulemine.rules.apply import Sides, decide
from rulemine.rules.model import Condition, Op, RuleSet
from rulemine.rules.writing import prediction_text

UNDECIDED = "(none)"
OTHER = "(other)"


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


def confusion_of(rules: RuleSet, table: Table, classes: Sequence[Condition] = ()) -> Confusion:
    """On the rows that have a class. `classes` may name heads that no rule has."""
    heads = list(dict.fromkeys([*(rule.head for rule in rules.with_default), *classes]))
    place = {head: at for at, head in enumerate(heads)}
    predicted = np.array([*(place[rule.head] for rule in rules.with_default), len(heads)])[decide(rules, table)]
    names = [*map(prediction_text, heads), UNDECIDED]
    true_names, true = _true_classes(heads, predicted, table)
    known = true >= 0
    cells, cell = np.unique(true[known] * len(names) + predicted[known], return_inverse=True)
    weights = np.bincount(cell, None if table.weights is None else table.weights[known])
    pairs = ((true_names[each // len(names)], names[each % len(names)]) for each in cells.tolist())
    return Confusion(Counter(dict(zip(pairs, weights.tolist(), strict=True))))


def _true_classes(heads: list[Condition], predicted: Indices, table: Table) -> tuple[list[str], Indices]:
    column = table.columns[heads[0].columns[0]]
    if not column.is_numeric and all(head.op is Op.EQ and not head.negated for head in heads):
        spelled = {column.spec.key(prediction_text(head)): prediction_text(head) for head in heads}
        return [spelled.get(column.spec.key(label), label) for label in column.labels], column.values.astype(np.int64)
    # Heads may overlap, and then the one predicted counts if it is true.
    true, sides = np.full(table.rows, -1), Sides(table)
    for place, head in enumerate(heads):
        holds, fails = sides.of(head)
        true[fails & (true < 0)] = len(heads)
        true[holds & ((true < 0) | (true == len(heads)) | (predicted == place))] = place
    return [*map(prediction_text, heads), OTHER], true
