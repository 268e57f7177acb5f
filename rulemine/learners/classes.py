"""What is to be told apart: the labels of the class column, or one condition and the rest."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rulemine.data.schema import ColumnSpec, Kind
from rulemine.data.table import Column, Floats, Indices, Table
from rulemine.errors import InputError, unknown
from rulemine.kernels.codes import exact
from rulemine.learners.settings import Settings
from rulemine.rules.apply import Sides
from rulemine.rules.model import Condition, Op, Rule, RuleSet, has_number
from rulemine.rules.parsing import parse_condition
from rulemine.rules.resolving import resolve
from rulemine.rules.writing import prediction_text

REST = 0
"""Of one condition and the rest, the class that gets no rules."""
BANDS = 10


class Classes(NamedTuple):
    heads: list[Condition]
    labels: Indices
    """For each row, a place in `heads`, or -1 if it has no class."""
    rest: int | None = None
    values: Floats | None = None
    """Of a numeric target. It has one head, and its labels are bands of its values, for drawing samples by."""

    @property
    def label_count(self) -> int:
        return len(self.heads) if self.values is None else BANDS

    def take(self, rows: Indices) -> "Classes":
        return self._replace(labels=self.labels[rows], values=None if self.values is None else self.values[rows])

    @property
    def names(self) -> list[str]:
        return [prediction_text(head) for head in self.heads]


def classes_of(table: Table, settings: Settings) -> Classes:
    if settings.head:
        head, units = parse_condition(settings.head, "--head")
        head = replace(head, columns=tuple(table.column(name).name for name in head.columns))
        rules = RuleSet((Rule((), head),), columns={name: table.columns[name].spec for name in head.columns})
        return _against_the_rest(resolve(rules, "--head", units).rules[0].head, table)
    column = table.columns[str(table.target)]
    if column.is_numeric:
        return Classes([has_number(column.name)], _bands(column.values), values=column.values)
    heads = [Condition((column.name,), Op.EQ, (label,)) for label in column.labels]
    if settings.positive is None:
        return Classes(heads, column.values)
    return _against_the_rest(heads[_code(str(settings.positive), column, "--class")], table)


def _bands(values: Floats) -> Indices:
    """Tenths of the rows. A value that fills several tenths has a band to itself."""
    known = ~np.isnan(values)
    edges = np.quantile(values[known], np.arange(1, BANDS) / BANDS, method="lower") if known.any() else values[:0]
    bands = (np.searchsorted(edges, values, "left") + np.searchsorted(edges, values, "right")) // 2
    return np.where(known, bands, -1).astype(np.int8)


def _code(label: str, column: Column, place: str) -> int:
    keys = [column.spec.key(each) for each in column.labels]
    if column.spec.key(label) not in keys:
        raise unknown(f"class of {column.name!r} called", label, column.labels, place)
    return keys.index(column.spec.key(label))


def _against_the_rest(head: Condition, table: Table) -> Classes:
    positive, negative = Sides(table).of(head)
    column, rest = table.columns[head.columns[0]], head.opposite()
    if head.op in (Op.EQ, Op.NE, Op.IN, Op.NOT_IN) and len(head.columns) == 1 and negative.any():
        others = column.values[negative]
        if others.min() == others.max() and (column.spec.kind is Kind.NUMERIC or column.labels):
            rest = Condition(
                head.columns, Op.EQ, (float(others[0]) if column.is_numeric else column.labels[others[0]],)
            )
    return Classes([rest, head], positive.astype(np.int8) - ~(positive | negative), REST)


def class_of_interest(totals: Floats, rest: int | None) -> int:
    """The one that was named, or else the last of the rarest."""
    return len(totals) - 1 - int(totals[::-1].argmin()) if rest is None else 1 - rest


def stated_costs(classes: Classes, totals: Floats, settings: Settings) -> Floats:
    """Shape (predicted, true), by --cost and --balance."""
    costs = 1 - np.eye(len(classes.heads))
    names = Column(classes.heads[0].columns[0], ColumnSpec(), np.zeros(0), tuple(classes.names))
    for true, predicted, cost in settings.costs:
        cell = _code(str(predicted), names, "--cost"), _code(str(true), names, "--cost")
        if cell[0] == cell[1]:
            raise InputError(f"predicting {true!r} for {true!r} is no error.", "--cost", "Name two classes.")
        costs[cell] = cost
    if settings.balance:
        costs *= totals.max() / np.where(totals, totals, totals.max())
    return costs


def cost_matrix(classes: Classes, totals: Floats, settings: Settings) -> Floats:
    """The same, scaled so that the mistakes which matter most cost about 1."""
    costs = stated_costs(classes, totals, settings)
    typical = costs.sum(axis=0) / max(1, len(costs) - 1)
    # This makes the total cost the effective number of rows, as for uneven weights.
    return exact(costs * (totals @ typical) / (totals @ typical**2)) if totals @ typical else costs
