"""Counting a stream of rows against rules."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rulemine.applying.reading import Rows, open_rows
from rulemine.checking.faults import ABSENT_COLUMN, UNREADABLE, DataFault, merged
from rulemine.checking.outcomes import Outcomes, known_rows, outcome_names, outcomes_of
from rulemine.data.schema import EmptyRecords, ReadOptions
from rulemine.data.sheet import Batch, line_numbers
from rulemine.data.sources import Data, name_of
from rulemine.data.table import Floats, Indices, Mask, Table
from rulemine.errors import InputError, RuleError
from rulemine.rules.apply import Sides, holds, scopes
from rulemine.rules.model import Condition, Counts, Model, Op, RuleSet

EXAMPLES = 3
"""Violations kept to show, for each rule."""


class Violations(NamedTuple):
    """Rows that violate one rule."""

    source: str
    place: int
    lines: Indices
    cells: dict[str, pa.Array]
    empty: Mask
    """Which of them are empty records."""


@dataclass(frozen=True)
class Totals:
    source: str
    by_rule: Floats
    """Shape (rules, 5): p, n, P, N, and the covered rows whose head cell is missing."""
    filled: Floats
    """For each column, the rows in which it is not a gap."""
    unchecked: Mask
    """The rules that could not be applied to some file."""
    all_rows: float = 0
    covered: float = 0
    """By a rule other than the default."""
    judged: float = 0
    violating: float = 0
    examples: list[Violations] = field(default_factory=list)
    faults: list[DataFault] = field(default_factory=list)
    outcomes: Outcomes = field(default_factory=lambda: Outcomes.zeros(0, 0))
    """Of tiers, sums and means. For them, `judged` is all the rows whose target is known."""

    def counts(self, place: int) -> Counts:
        return Counts(*self.by_rule[place, :4].tolist())

    def head_missing(self, place: int) -> float:
        return float(self.by_rule[place, 4])

    def rows_of(self, place: int) -> float:
        """All that a rule covers, with or without a value for its head."""
        counts = self.counts(place)
        return counts.p + counts.n + self.head_missing(place)

    @property
    def accuracy(self) -> float | None:
        return 1 - self.violating / self.judged if self.judged else None

    @property
    def coverage(self) -> float | None:
        return self.covered / self.all_rows if self.all_rows else None

    def __add__(self, other: "Totals") -> "Totals":
        sums = {name: value + getattr(other, name) for name, value in vars(self).items() if name != "source"}
        return replace(self, **sums).trimmed()

    def trimmed(self) -> "Totals":
        """With only the first few violations of each rule, and cases of each fault."""
        room = [EXAMPLES] * len(self.by_rule)
        examples = []
        for each in self.examples:
            if kept := min(room[each.place], len(each.lines)):
                room[each.place] -= kept
                cells = {name: column[:kept] for name, column in each.cells.items()}
                examples.append(each._replace(lines=each.lines[:kept], cells=cells, empty=each.empty[:kept]))
        return replace(self, examples=examples, faults=merged(self.faults))


def for_checking(options: ReadOptions) -> ReadOptions:
    return replace(options, empty_records=EmptyRecords.BEFORE_DATA, carry_on=True)


def count_file(rules: RuleSet, options: ReadOptions, every_violation: bool, data: Data) -> Iterator[Totals]:
    """The totals of each batch of rows. Whatever is wrong with the file is among their faults."""
    if not rules.rules and rules.model is Model.RULES:
        raise RuleError("there are no rules in this file, so nothing would be checked.", rules.source, "Add some.")
    source, size = name_of(data), len(rules.with_default)
    nothing = Totals(source, np.zeros((size, 5)), np.zeros(len(rules.columns)), np.zeros(size, bool))
    if rules.model is not Model.RULES:
        nothing = replace(nothing, outcomes=Outcomes.zeros(size, len(outcome_names(rules))))
    try:
        with open_rows(rules, rules.columns, data, for_checking(options)) as rows:
            absent = [name for name in needed_columns(rules) if name in rows.absent]
            faults = [DataFault(ABSENT_COLUMN, source, rows.absent[name], name) for name in absent]
            unchecked = _needing(rules, absent)
            yield replace(nothing, unchecked=unchecked, faults=faults)
            if rules.model is Model.RULES:
                yield from rows.tables(partial(_count, rows, unchecked, None if every_violation else EXAMPLES))
            else:
                yield from rows.tables(partial(_count_outcomes, rows, unchecked))
    except RuleError:
        raise
    except InputError as error:
        yield replace(nothing, unchecked=np.ones(size, bool), faults=[DataFault(UNREADABLE, source, error)])


def needed_columns(rules: RuleSet) -> list[str]:
    """Tiers, sums and means are also checked on rows whose target is not known yet."""
    return list(rules.columns) if rules.model is Model.RULES else rules.body_columns


def _needing(rules: RuleSet, absent: list[str]) -> Mask:
    """The rules that need an absent column. In a list, which rows reach a rule also depends on the rules above it."""
    fills_need = any(
        name in absent for fill in rules.fills.values() if isinstance(fill, RuleSet) for name in fill.body_columns
    )
    needing = np.array([fills_need or any(name in absent for name in rule.columns) for rule in rules.with_default])
    if rules.default:
        needing[-1] = needing.any()
    return np.logical_or.accumulate(needing) if rules.ordered else needing


def _count(rows: Rows, unchecked: Mask, most: int | None, table: Table, batch: Batch) -> Totals:
    rules, sides, lines = rows.rules, Sides(table), line_numbers(batch.lines)
    by_rule, examples = np.zeros((len(unchecked), 5)), []
    covered, judged, violating = np.zeros((3, table.rows), bool)
    for place, (rule, scope, cover) in enumerate(scopes(rules, table)):
        if unchecked[place]:
            continue
        positive, negative = sides.of(rule.head)
        counts = sides.counts(rule.head, scope, cover)
        by_rule[place] = *counts, table.weight_of(cover & ~(positive | negative))
        judged |= cover & (positive | negative)
        if rule is not rules.default:
            covered |= cover
        if counts.n:
            violating |= cover & negative
            chosen = np.flatnonzero(cover & negative)[:most]
            cells = {name: batch.cells[rows.in_file[name]].take(chosen) for name in rule.columns}
            empty = np.zeros(len(chosen), bool) if batch.empty is None else batch.empty[chosen]
            examples.append(Violations(table.source, place, lines[chosen], cells, empty))
    totals = _totals(rows, table, batch, by_rule, unchecked, covered, judged)
    return replace(totals, violating=table.weight_of(violating), examples=examples)


def _count_outcomes(rows: Rows, unchecked: Mask, table: Table, batch: Batch) -> Totals:
    """For tiers, sums and means, which no single row can violate."""
    rules, sides = rows.rules, Sides(table)
    by_rule, judged = np.zeros((len(unchecked), 5)), np.zeros((len(unchecked), table.rows), bool)
    covered = np.zeros(table.rows, bool)
    known = np.zeros(table.rows, bool) if rules.target in rows.absent else known_rows(rules, table)
    for place, (rule, scope, cover) in enumerate(scopes(rules, table)):
        if unchecked[place]:
            continue
        judged[place] = cover & known
        by_rule[place] = *sides.counts(rule.head, scope & known, judged[place]), table.weight_of(cover & ~known)
        if rule is not rules.default:
            covered |= cover
    totals = _totals(rows, table, batch, by_rule, unchecked, covered, known)
    return replace(totals, outcomes=outcomes_of(rules, table, list(judged)))


def _totals(
    rows: Rows, table: Table, batch: Batch, by_rule: Floats, unchecked: Mask, covered: Mask, judged: Mask
) -> Totals:
    rules = rows.rules
    return Totals(
        table.source,
        by_rule,
        np.array([table.weight_of(_filled(name, rules, table)) for name in rules.columns], float),
        unchecked,
        all_rows=table.weight_of(np.ones(table.rows, bool)),
        covered=table.weight_of(covered),
        judged=table.weight_of(judged),
        faults=[DataFault.of(fault, batch, table.source, rows.in_file) for fault in batch.faults],
    )


def _filled(name: str, rules: RuleSet, table: Table) -> Mask:
    """A column of nothing but `NA` is not empty to rules that name that label."""
    column = table.columns[name]
    if column.true_gaps is None or column.is_numeric:
        return ~column.gaps
    named = [value for _, each in rules.conditions(heads=True) if name in each.columns for value in each.values]
    return ~column.gaps | holds(Condition((name,), Op.IN, tuple(named)), table)
