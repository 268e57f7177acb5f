"""How rules work on data, condition by condition: the figures behind plots and HTML reports."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np

from rulemine.applying.reading import open_rows
from rulemine.data.schema import ReadOptions
from rulemine.data.sources import Data
from rulemine.data.table import Floats, Table
from rulemine.evaluation.outcomes import Outcomes, numbers_of, outcomes_of
from rulemine.rules.apply import Sides, decide, filled, holds, scopes
from rulemine.rules.model import Condition, Counts, RuleSet


@dataclass(frozen=True)
class Funnels:
    rules: RuleSet
    steps: list[Floats]
    """For each rule, shape (conditions + 1, 2): its p and n before any condition, and after each."""
    paths: dict[Condition, Floats]
    """For each head of a list, shape (rules + 2, 2): the p and n of all the rules so far."""
    totals: dict[Condition, Floats]
    """For each head, its P and N on all the rows."""
    sums: list[Floats]
    """Of a numeric target, on the rows of each of the steps."""
    outcomes: Outcomes

    def __add__(self, other: "Funnels") -> "Funnels":
        return Funnels(
            self.rules,
            list(map(add, self.steps, other.steps)),
            {head: path + other.paths[head] for head, path in self.paths.items()},
            {head: total + other.totals[head] for head, total in self.totals.items()},
            list(map(add, self.sums, other.sums)),
            self.outcomes + other.outcomes,
        )

    @property
    def counted(self) -> RuleSet:
        pairs = zip(self.rules.with_default, self.steps, strict=True)
        return self.rules.with_rules(
            [replace(rule, counts=Counts(*each[-1].tolist(), *each[0].tolist())) for rule, each in pairs]
        )


def funnels_of(rules: RuleSet, table: Table, classes: Sequence[Condition] = ()) -> Funnels:
    sides, complete = Sides(table), filled(rules, table)
    amounts = np.nan_to_num(numbers_of(rules, table)) * table.row_weights if rules.is_numeric else None
    steps, sums = [], []
    for rule, scope, _ in scopes(rules, table):
        covers = [scope]
        for condition in rule.body:
            covers.append(covers[-1] & holds(condition, complete, rules.missing_is_true))
        steps.append(np.array([sides.counts(rule.head, scope, cover)[:2] for cover in covers], float))
        if amounts is not None:
            sums.append(np.array([amounts[cover].sum() for cover in covers]))
    heads = dict.fromkeys(rule.head for rule in rules.with_default)
    totals = {head: np.array([table.weight_of(side) for side in sides.of(head)], float) for head in heads}
    paths = {}
    if rules.ordered:
        slots = len(rules.with_default) + 1
        deciders = decide(rules, table) % slots
        for head in heads:
            weights = (side if table.weights is None else side * table.weights for side in sides.of(head))
            by_rule = np.array([np.bincount(deciders + 1, each, slots + 1) for each in weights])
            paths[head] = by_rule.cumsum(axis=1).T
    return Funnels(rules, steps, paths, totals, sums, outcomes_of(rules, table, classes))


def funnels_of_file(rules: RuleSet, data: Data, options: ReadOptions, classes: Sequence[Condition] = ()) -> Funnels:
    with open_rows(rules, rules.columns, data, options) as rows:
        return reduce(add, rows.tables(lambda table, _: funnels_of(rules, table, classes)))
