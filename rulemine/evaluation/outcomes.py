"""What a model said of some rows and what was true of them, in a form that adds up over batches."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rulemine.data.table import Floats, Indices, Table
from rulemine.errors import InputError
from rulemine.evaluation.confusion import OTHER, UNDECIDED, Confusion
from rulemine.evaluation.forecasts import Forecasts
from rulemine.evaluation.residuals import Residuals
from rulemine.rules import scoring
from rulemine.rules.apply import Sides, decide
from rulemine.rules.model import Condition, Model, Op, RuleSet
from rulemine.rules.writing import prediction_text

LARGEST_NUMBER = 1e120
"""The squares of numbers up to this can be added without overflow."""


@dataclass(frozen=True, eq=False)
class Outcomes:
    confusion: Confusion = field(default_factory=lambda: Confusion(Counter()))
    by_rule: Counter[tuple[int, str]] | None = None
    """Of a list whose classes do not overlap: the weight of each deciding rule's rows, for each true class."""
    forecasts: Forecasts | None = None
    """Of a sum over classes."""
    residuals: Residuals | None = None

    def __add__(self, other: "Outcomes") -> "Outcomes":
        return Outcomes(
            self.confusion + other.confusion,
            None if self.by_rule is None or other.by_rule is None else self.by_rule + other.by_rule,
            self.forecasts and other.forecasts and self.forecasts + other.forecasts,
            self.residuals and other.residuals and self.residuals + other.residuals,
        )

    @property
    def rows(self) -> float:
        return self.residuals.rows if self.residuals else self.confusion.rows


class _Truth(NamedTuple):
    names: list[str]
    of_row: Indices
    """A place in `names`, or -1 for a row that has no class."""
    overlaps: bool = False


def outcomes_of(rules: RuleSet, table: Table, classes: Sequence[Condition] = ()) -> Outcomes:
    """On the rows whose target is known. `classes` may name heads that no rule has."""
    if rules.target is None or not rules.with_default:
        return Outcomes()
    weights = table.row_weights
    if rules.is_numeric:
        return Outcomes(residuals=Residuals.of(scoring.numbers(rules, table), numbers_of(rules, table), weights))
    heads = list(dict.fromkeys([*rules.classes, *(rule.head for rule in rules.with_default), *classes]))
    if rules.model is Model.SUM:
        return _of_sum(rules, table, heads, weights)
    if rules.model is Model.TIERS:
        answers = scoring.chosen_classes(rules, scoring.tier_probabilities(rules)).tolist()
    else:
        place = {head: at for at, head in enumerate(heads)}
        answers = [place[rule.head] for rule in rules.with_default]
    deciders = decide(rules, table) % (len(answers) + 1)
    predicted = np.array([*answers, len(heads)])[deciders]
    truth = _true_classes(heads, predicted, table)
    by_rule = None if truth.overlaps else _cross_table(deciders, truth, weights)
    return Outcomes(_confusion(heads, predicted, truth, weights), by_rule)


def numbers_of(rules: RuleSet, table: Table) -> Floats:
    """The cells of a numeric target, with NaN for a gap."""
    numbers = table.columns[str(rules.target)].values
    if (abs(numbers) > LARGEST_NUMBER).any():
        cause = f"column {rules.target!r} has a number above {LARGEST_NUMBER:g}, whose error cannot be measured."
        raise InputError(cause, table.source, "Correct it, or if it marks a gap give --missing-value.")
    return numbers


def _of_sum(rules: RuleSet, table: Table, heads: list[Condition], weights: Floats) -> Outcomes:
    probabilities, names = scoring.probabilities(rules, table), [*map(prediction_text, rules.classes)]
    predicted = scoring.chosen_classes(rules, probabilities)
    truth = _true_classes(heads, predicted, table)
    known = np.flatnonzero(truth.of_row >= 0)
    column_of = np.array([names.index(name) if name in names else len(names) for name in truth.names], int)
    by_class = np.zeros((table.rows, len(names) + 1))
    by_class[known, column_of[truth.of_row[known]]] = weights[known]
    return Outcomes(_confusion(heads, predicted, truth, weights), None, Forecasts.of(names, probabilities, by_class))


def _confusion(heads: list[Condition], predicted: Indices, truth: _Truth, weights: Floats) -> Confusion:
    names, cells = [*map(prediction_text, heads), UNDECIDED], _cross_table(predicted, truth, weights)
    return Confusion(Counter({(true, names[answer]): weight for (answer, true), weight in cells.items()}))


def _cross_table(groups: Indices, truth: _Truth, weights: Floats) -> Counter[tuple[int, str]]:
    """The weight of each group's rows of each true class."""
    counted, width = (truth.of_row >= 0) & (weights > 0), np.int64(len(truth.names))
    cells, cell = np.unique(groups[counted] * width + truth.of_row[counted], return_inverse=True)
    pairs = ((each // int(width), truth.names[each % width]) for each in cells.tolist())
    return Counter(dict(zip(pairs, np.bincount(cell, weights[counted]).tolist(), strict=True)))


def _true_classes(heads: list[Condition], predicted: Indices, table: Table) -> _Truth:
    column = table.columns[heads[0].columns[0]]
    if not column.is_numeric and all(head.op is Op.EQ and not head.negated for head in heads):
        spelled = {column.spec.key(prediction_text(head)): prediction_text(head) for head in heads}
        return _Truth([spelled.get(column.spec.key(label), label) for label in column.labels], column.values)
    # Heads may overlap, and then the one predicted counts if it is true.
    true, sides, overlaps = np.full(table.rows, -1), Sides(table), False
    for place, head in enumerate(heads):
        holds, fails = sides.of(head)
        is_free = (true < 0) | (true == len(heads))
        overlaps |= bool((holds & ~is_free).any())
        true[fails & (true < 0)] = len(heads)
        true[holds & (is_free | (predicted == place))] = place
    return _Truth([*map(prediction_text, heads), OTHER], true, overlaps)
