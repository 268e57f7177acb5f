"""How far a model's answer for a row moves when one of its cells is swapped for that of another row."""

from dataclasses import replace

import numpy as np

from rulemine.data.table import Floats, Indices, Table
from rulemine.rules import scoring
from rulemine.rules.apply import decide
from rulemine.rules.model import Model, RuleSet

MOST_PAIRS = 50_000
"""A table with more pairs of rows gets a sample of them, which fixes a share to about half a point."""


def influences(rules: RuleSet, table: Table, seed: int) -> dict[str, float]:
    """The mean movement for each column that the model uses, the largest first.

    It is the share of decisions that change, the probability that moves between classes, or the change in a number.
    """
    rows, donors, weights = _pairs(table, seed)
    sample = table.only(rules.body_columns).take(rows)
    before, means = _answers(rules, sample), {}
    for name in rules.body_columns:
        swapped = replace(sample, columns={**sample.columns, name: table.columns[name].take(donors)})
        means[name] = float(np.average(_movement(rules, before, _answers(rules, swapped)), weights=weights))
    return dict(sorted(means.items(), key=lambda pair: -pair[1]))


def _pairs(table: Table, seed: int) -> tuple[Indices, Indices, Floats]:
    """Each pair's row, the row that gives it a cell, and its weight."""
    weights = table.row_weights
    if table.rows**2 <= MOST_PAIRS:
        rows, donors = np.divmod(np.arange(table.rows**2), table.rows)
        return rows, donors, weights[rows] * weights[donors]
    rows, donors = np.random.default_rng(seed).choice(table.rows, (2, MOST_PAIRS), p=weights / weights.sum())
    return rows, donors, np.ones(MOST_PAIRS)


def _answers(rules: RuleSet, table: Table) -> Floats:
    """For each row its number, its probabilities, or a code for its class."""
    if rules.is_numeric:
        return scoring.numbers(rules, table)
    if rules.model is not Model.RULES:
        return scoring.probabilities(rules, table)
    codes = {rule.head: place for place, rule in enumerate(rules.with_default)}
    return np.array([codes[rule.head] for rule in rules.with_default], float)[decide(rules, table)]


def _movement(rules: RuleSet, before: Floats, after: Floats) -> Floats:
    if rules.model is Model.RULES:
        return np.asarray(before != after, float)
    # What one class gains the others lose, so the sum over classes counts it twice.
    return abs(after - before) if rules.is_numeric else abs(after - before).sum(axis=1) / 2
