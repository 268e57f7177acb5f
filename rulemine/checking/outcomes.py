"""What a model expected of the target on each rule's rows, and what was observed there.

The target is a column of 0 and 1 for each class, or else the one number. So a rate is a mean too.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rulemine.data.table import Floats, Mask, Table
from rulemine.rules.apply import Sides
from rulemine.rules.model import Model, RuleSet
from rulemine.rules.scoring import numbers, probabilities
from rulemine.rules.stated import MAX_POINTS
from rulemine.rules.writing import prediction_text


class Sample(NamedTuple):
    """Some values of the target, or of one class's column."""

    rows: float
    mean: float
    standard_deviation: float = 0


@dataclass(frozen=True)
class Outcomes:
    rows: Floats
    """Shape (rules, 1): the covered rows whose target is known. The others are (rules, classes or 1)."""
    observed: Floats
    expected: Floats
    squares: Floats
    """The sums of the squared distances from the observed means."""

    @staticmethod
    def zeros(rules: int, columns: int) -> "Outcomes":
        return Outcomes(np.zeros((rules, 1)), *np.zeros((3, rules, columns)))

    def samples(self, place: int) -> list[Sample]:
        rows = float(self.rows[place, 0])
        deviations = np.sqrt(self.squares[place] / max(rows - 1, 1))
        return [Sample(rows, *each) for each in zip(self.observed[place].tolist(), deviations.tolist(), strict=True)]

    def __add__(self, other: "Outcomes") -> "Outcomes":
        """Means are merged, since sums of raw squares lose the spread of large numbers (Chan et al., 1979)."""
        rows = self.rows + other.rows
        share = np.divide(other.rows, rows, out=np.zeros_like(rows), where=rows > 0)
        step = other.observed - self.observed
        return Outcomes(
            rows,
            self.observed + share * step,
            self.expected + share * (other.expected - self.expected),
            self.squares + other.squares + self.rows * share * step**2,
        )


def outcome_names(rules: RuleSet) -> list[str]:
    """The classes, or the column of the number. Rules that only decide have neither."""
    return [str(rules.target)] if rules.is_numeric else [*map(prediction_text, rules.classes)]


def known_rows(rules: RuleSet, table: Table) -> Mask:
    if rules.is_numeric:
        return ~table.columns[str(rules.target)].valueless
    positive, negative = Sides(table).of(rules.classes[0])
    return positive | negative


def outcomes_of(rules: RuleSet, table: Table, judged: Sequence[Mask]) -> Outcomes:
    """`judged` has, for each rule, the rows that it covers and whose target is known."""
    if rules.is_numeric:
        # The square of a larger number could overflow.
        observed = table.columns[str(rules.target)].values.clip(-MAX_POINTS, MAX_POINTS)[:, None]
        expected = numbers(rules, table)[:, None]
    else:
        sides = Sides(table)
        observed = np.column_stack([sides.of(head)[0] for head in rules.classes])
        expected = probabilities(rules, table)
    outcomes = Outcomes.zeros(len(judged), observed.shape[1])
    for place, (rule, rows) in enumerate(zip(rules.with_default, map(np.flatnonzero, judged), strict=True)):
        weights = np.ones(len(rows)) if table.weights is None else table.weights[rows]
        if not (total := weights.sum()):
            continue
        values = observed[rows]
        outcomes.rows[place] = total
        # Rounding must not take a rate above 1, or move the mean of a constant.
        outcomes.observed[place] = np.clip(weights @ values / total, values.min(axis=0), values.max(axis=0))
        outcomes.squares[place] = weights @ (values - outcomes.observed[place]) ** 2
        # Segments overlap, and each states the mean of all its rows, whichever of them predicts a row.
        outcomes.expected[place] = rule.points if rules.model is Model.MEANS else weights @ expected[rows] / total
    return outcomes
