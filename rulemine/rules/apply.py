"""What rules say of a table's rows. This is the meaning of the rule language."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from rulemine.data.schema import ColumnSpec
from rulemine.data.spelling import GAP_WORDS, TRUTH_VALUES
from rulemine.data.table import Column, Indices, Mask, Table
from rulemine.rules.date_parts import part_of
from rulemine.rules.model import GAP_OPS, Condition, Counts, Model, Op, Rule, RuleSet, Value
from rulemine.rules.tokens import bare_value
from rulemine.rules.values import position

UNDECIDED = -1
CACHED_CELLS = 2**25
COMPARE: dict[Op, Callable[[Any, Any], Any]] = {
    Op.LT: operator.lt,
    Op.LE: operator.le,
    Op.GT: operator.gt,
    Op.GE: operator.ge,
}


def path_key(path: Value, spec: ColumnSpec) -> tuple[str, ...]:
    """The steps of a path that a rule names, from the root."""
    return tuple(map(spec.key, spec.steps(str(path))))


def is_word(value: Value) -> bool:
    return isinstance(value, str) and isinstance(bare_value(value), str) and value.lower() not in TRUTH_VALUES


def names_words(condition: Condition) -> bool:
    """Then it takes a cell such as `NA` as a word too, whatever else the column holds."""
    if condition.op in (Op.CONTAINS, Op.LACKS):
        return str(condition.values[0]).lower() in GAP_WORDS
    return any(map(is_word, condition.values))


def gaps_of(condition: Condition, table: Table) -> Mask:
    """The rows that are gaps to a condition. If it tests a value, so are those with a bad cell."""

    def in_column(column: Column) -> Mask:
        if column.true_gaps is None or condition.op in GAP_OPS:
            return column.gaps
        return column.valueless if names_words(condition) else column.valueless | column.gaps

    first, *others = (in_column(table.columns[name]) for name in condition.columns)
    return np.logical_or.reduce([first, *others]) if others else first


def holds(condition: Condition, table: Table, on_gaps: bool = False) -> Mask:
    gaps = gaps_of(condition, table)
    if condition.op in GAP_OPS:
        return gaps == condition.wants_gap
    first, *others = (_test(condition, part_of(table.columns[name], condition.part)) for name in condition.columns)
    passes = np.logical_and.reduce([first, *others]) if others else first
    passes = ~passes if condition.negated else passes
    return passes | gaps if on_gaps else passes & ~gaps


def _test(condition: Condition, column: Column) -> Mask:
    """The result on gaps is arbitrary."""
    op, spec = condition.op, column.spec
    if bounds := condition.bounds:
        lower, *upper = (COMPARE[each](column.values, position(value, spec)) for each, value in bounds)
        return np.asarray(lower & upper[0] if upper else lower)
    if column.is_numeric:
        found = np.logical_or.reduce([column.values == position(value, spec) for value in condition.values])
    else:
        found = np.append(_labels_meant(condition, column), False).take(column.values)
    return np.asarray(~found if op in (Op.NE, Op.NOT_IN, Op.LACKS) else found)


def _labels_meant(condition: Condition, column: Column) -> Mask:
    spec, value = column.spec, condition.values[0]
    if condition.op is Op.UNDER:
        view, keys = "ancestors", [path_key(value, spec)]
    else:
        view = "members" if condition.op in (Op.CONTAINS, Op.LACKS) else "itself"
        keys = [(spec.key(str(each)),) for each in condition.values]
    index = _index(column.labels, spec, view)
    meant = np.zeros(len(column.labels), bool)
    for key in keys:
        meant[index.get(key, [])] = True
    return meant


@lru_cache(maxsize=64)
def _index(labels: tuple[str, ...], spec: ColumnSpec, view: str) -> dict[tuple[str, ...], list[int]]:
    """The labels that each key, member or node picks out."""
    index: dict[tuple[str, ...], list[int]] = {}
    for code, label in enumerate(labels):
        if view == "ancestors":
            path = tuple(map(spec.key, spec.path(label)))
            keys = [path[:steps] for steps in range(len(path) + 1)]
        else:
            keys = [(spec.key(each),) for each in (spec.members(label) if view == "members" else [label])]
        for key in keys:
            index.setdefault(key, []).append(code)
    return index


def covers(rules: RuleSet, table: Table) -> Iterator[Mask]:
    """For each rule and then the default, the rows that its body is true of, once gaps are filled."""
    table = filled(rules, table)
    # Long lists repeat their conditions.
    truth = lru_cache(maxsize=CACHED_CELLS // max(table.rows, 1))(
        lambda each: holds(each, table, rules.missing_is_true)
    )
    for rule in rules.with_default:
        cover = np.ones(table.rows, bool)
        for condition in rule.body:
            cover &= truth(condition)
        yield cover


def scopes(rules: RuleSet, table: Table) -> Iterator[tuple[Rule, Mask, Mask]]:
    """Each rule, the rows that it is counted on, and those of them that it covers."""
    every, unreached = np.ones(table.rows, bool), np.ones(table.rows, bool)
    for rule, cover in zip(rules.with_default, covers(rules, table), strict=True):
        is_else = rule is rules.default and rules.model is not Model.SUM
        scope = unreached if rules.ordered or is_else else every
        yield rule, scope, cover & scope
        unreached = unreached & ~cover


def decide(rules: RuleSet, table: Table) -> Indices:
    """The place of the first rule that covers each row. The default comes after the last."""
    deciders = np.full(table.rows, UNDECIDED, np.int32)
    for place, (_, _, cover) in enumerate(scopes(replace(rules, ordered=True), table)):
        deciders[cover] = place
    return deciders


def filled(rules: RuleSet, table: Table) -> Table:
    columns = dict(table.columns)
    for name, fill in rules.fills.items():
        column = table.columns[name]
        if len(gaps := np.flatnonzero(column.gaps)):
            if isinstance(fill, RuleSet):
                choices = decide(fill, table.only(fill.body_columns).take(gaps))
                values = [rule.head.values[0] for rule in fill.with_default]
            else:
                choices, values = np.zeros(len(gaps), np.int32), [fill]
            columns[name] = _with_values(column, gaps, values, choices)
    return replace(table, columns=columns)


def _with_values(column: Column, rows: Indices, values: list[Value], choices: Indices) -> Column:
    spec = column.spec
    if column.is_numeric:
        cells, labels = column.values.copy(), column.labels
        new = [position(value, spec) for value in values]
    else:
        known = {spec.key(label): label for label in column.labels}
        known |= {spec.key(str(value)): str(value) for value in values if spec.key(str(value)) not in known}
        cells, labels = column.values.astype(np.int32), tuple(known.values())
        code_of = {key: code for code, key in enumerate(known)}
        new = [code_of[spec.key(str(value))] for value in values]
    cells[rows] = np.array([*new, np.nan if column.is_numeric else -1])[choices]
    return replace(column, values=cells, labels=labels, true_gaps=None)


class Sides:
    """The rows on which heads are true and false. On a gap a head is neither, unless it asks about gaps."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._known: dict[Condition, tuple[Mask, Mask]] = {}

    def of(self, head: Condition) -> tuple[Mask, Mask]:
        if head not in self._known:
            if len(self._known) * self.table.rows > CACHED_CELLS:
                self._known.clear()
            self._known[head] = holds(head, self.table), holds(replace(head, negated=not head.negated), self.table)
        return self._known[head]

    def counts(self, head: Condition, scope: Mask, cover: Mask) -> Counts:
        return Counts(*(self.table.weight_of(rows & side) for rows in (cover, scope) for side in self.of(head)))


def counted(rules: RuleSet, table: Table) -> RuleSet:
    """The rules with their counts on a table."""
    sides = Sides(table)
    return rules.with_rules(
        [replace(rule, counts=sides.counts(rule.head, *rows)) for rule, *rows in scopes(rules, table)]
    )
