"""Counting a stream of rows against rules."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from rulemine.applying.reading import Rows, open_rows
from rulemine.checking.faults import ABSENT_COLUMN, UNREADABLE, DataFault
from rulemine.checking.outcomes import known_rows, outcomes_of
from rulemine.checking.totals import EXAMPLES, Tally, Totals
from rulemine.data.schema import EmptyRecords, ReadOptions
from rulemine.data.sheet import Batch
from rulemine.data.sources import Data, name_of, previewable
from rulemine.data.table import Floats, Mask, Table
from rulemine.errors import InputError, RuleError
from rulemine.rules.apply import Sides, holds, scopes
from rulemine.rules.model import Condition, Model, Op, RuleSet


def for_checking(options: ReadOptions) -> ReadOptions:
    return replace(options, empty_records=EmptyRecords.BEFORE_DATA, carry_on=True)


def count_file(rules: RuleSet, options: ReadOptions, every_violation: bool, data: Data) -> Iterator[Totals]:
    """The totals of each batch of rows. Whatever is wrong with the file is among their faults."""
    if not (rules.rules or rules.assertions) and rules.model is Model.RULES:
        raise RuleError("there are no rules in this file, so nothing would be checked.", rules.source, "Add some.")
    nothing = Totals.zeros(rules, name_of(data))
    try:
        with previewable(data) as data:
            yield from _batches(rules, data, for_checking(options), None if every_violation else EXAMPLES)
    except RuleError:
        raise
    except InputError as error:
        yield replace(nothing, unchecked=~nothing.unchecked, faults=[DataFault(UNREADABLE, nothing.source, error)])


def _batches(contract: RuleSet, data: Data, options: ReadOptions, most: int | None) -> Iterator[Totals]:
    rules, nothing, assertions = contract.without_assertions(), Totals.zeros(contract, name_of(data)), None
    if contract.assertions:
        from rulemine.checking.assertions import Assertions

        assertions = Assertions(contract, data, options)
    with open_rows(rules, rules.columns, data, options) as rows:
        absent = [name for name in needed_columns(rules) if name in rows.absent]
        faults = [DataFault(ABSENT_COLUMN, nothing.source, rows.absent[name], name) for name in absent]
        unchecked = np.pad(_needing(rules, absent), (0, len(contract.assertions)))
        yield replace(nothing, unchecked=unchecked, faults=faults)
        if rules.model is not Model.RULES:
            yield from rows.tables(partial(_count_outcomes, rows, unchecked))
            return

        def count(table: Table, batch: Batch) -> Tally:
            return _count(rows, unchecked, Tally(contract, table, batch, most))

        if assertions:
            yield from assertions.totals(rows, count, partial(_finished, rows, unchecked), most)
        else:
            yield from rows.tables(lambda table, batch: _finished(rows, unchecked, count(table, batch)))


def needed_columns(rules: RuleSet) -> list[str]:
    """Tiers, sums and means are also checked on rows whose target is not known yet."""
    return list(rules.columns) if rules.model is Model.RULES else rules.body_columns


def _needing(rules: RuleSet, absent: list[str]) -> Mask:
    """The rules that need an absent column. In a list, which rows reach a rule also depends on the rules above it."""
    fills_need = any(
        name in absent for fill in rules.fills.values() if isinstance(fill, RuleSet) for name in fill.body_columns
    )
    needing = np.array(
        [fills_need or any(name in absent for name in rule.columns) for rule in rules.with_default], bool
    )
    if rules.default:
        needing[-1] = needing.any()
    return np.logical_or.accumulate(needing) if rules.ordered else needing


def _count(rows: Rows, unchecked: Mask, tally: Tally) -> Tally:
    rules, table, sides = rows.rules, tally.table, Sides(tally.table)
    for place, (rule, scope, cover) in enumerate(scopes(rules, table)):
        if unchecked[place]:
            continue
        positive, negative = sides.of(rule.head)
        tally.by_rule[place] = *sides.counts(rule.head, scope, cover), table.weight_of(cover & ~(positive | negative))
        if rule is not rules.default:
            tally.covered |= cover
        violating = cover & negative if tally.by_rule[place, 1] else np.zeros(table.rows, bool)
        tally.note(place, cover & (positive | negative), violating, {name: rows.in_file[name] for name in rule.columns})
    return tally


def _finished(rows: Rows, unchecked: Mask, tally: Tally) -> Totals:
    totals = _totals(rows, tally.table, tally.batch, tally.by_rule, unchecked, tally.covered, tally.judged)
    return replace(totals, violating=tally.table.weight_of(tally.violating), examples=tally.examples)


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
    # An assertion may read further columns, which go by the file's own names.
    in_file = rows.in_file | {name: name for name in batch.cells if name not in rows.in_file.values()}
    return Totals(
        table.source,
        by_rule,
        np.array([table.weight_of(_filled(name, rules, table)) for name in rules.columns], float),
        unchecked,
        all_rows=table.weight_of(np.ones(table.rows, bool)),
        covered=table.weight_of(covered),
        judged=table.weight_of(judged),
        faults=[DataFault.of(fault, batch, table.source, in_file) for fault in batch.faults],
    )


def _filled(name: str, rules: RuleSet, table: Table) -> Mask:
    """A column of nothing but `NA` is not empty to rules that name that label."""
    column = table.columns[name]
    if column.true_gaps is None or column.is_numeric:
        return ~column.gaps
    named = [value for _, each in rules.conditions(heads=True) if name in each.columns for value in each.values]
    return ~column.gaps | holds(Condition((name,), Op.IN, tuple(named)), table)
