"""The meaning of tiers, sums and means: the probabilities or the number that they give a row, and their decision."""

import numpy as np

from rulemine.data.table import Floats, Indices, Mask, Table
from rulemine.rules.apply import covers, decide
from rulemine.rules.model import Model, RuleSet

TIE = 1e-9
"""Expected costs and probabilities that are this close are equal, so that rounding never decides a row."""


def true_rules(rules: RuleSet, table: Table) -> Mask:
    """Shape (rules, rows), without the default."""
    true = np.empty((len(rules.rules), table.rows), bool)
    for row, cover in zip(true, covers(rules, table), strict=False):
        row[:] = cover
    return true


def probabilities(rules: RuleSet, table: Table) -> Floats:
    """Shape (rows, classes), by tiers or by a sum over classes."""
    if rules.model is Model.TIERS:
        return tier_probabilities(rules)[decide(rules, table)]
    return sum_probabilities(rules, true_rules(rules, table))


def tier_probabilities(rules: RuleSet) -> Floats:
    """Shape (rules + 1, classes)."""
    return np.array([rule.probabilities for rule in rules.with_default], float)


def sum_probabilities(rules: RuleSet, true: Mask) -> Floats:
    """Each class starts with its probability as its weight, which doubles every so many points."""
    points = np.zeros((len(rules.classes), true.shape[1]))
    for rule, cover in zip(rules.rules, true, strict=True):
        points[rules.classes.index(rule.head)] += cover * (rule.points or 0.0)
    weights = np.exp2((points - points.max(axis=0)) / rules.doubling).T * rules.with_default[-1].probabilities
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def numbers(rules: RuleSet, table: Table) -> Floats:
    """By a numeric sum or by means. A row that no mean covers gets NaN."""
    if rules.model is Model.SUM:
        return sum_numbers(rules, true_rules(rules, table))
    return np.array([*(rule.points for rule in rules.with_default), np.nan], float)[decide(rules, table)]


def sum_numbers(rules: RuleSet, true: Mask) -> Floats:
    total = np.full(true.shape[1], rules.with_default[-1].points, float)
    for rule, cover in zip(rules.rules, true, strict=True):
        total += cover * (rule.points or 0.0)
    return total


def cost_matrix(rules: RuleSet) -> Floats:
    """Shape (true, predicted)."""
    costs = 1 - np.eye(len(rules.classes))
    for true, predicted, amount in rules.costs:
        costs[true, predicted] = amount
    return costs


def chosen_classes(rules: RuleSet, probabilities: Floats) -> Indices:
    """For each row, the flagged class if it is likely enough, and else the first of the least expected cost."""
    expected = probabilities @ cost_matrix(rules)
    if rules.flag:
        is_flagged = probabilities[:, rules.flag.flagged] >= rules.flag.threshold - TIE
        expected[:, rules.flag.flagged] = np.where(is_flagged, -np.inf, np.inf)
    return np.asarray((expected <= expected.min(axis=1, keepdims=True) + TIE).argmax(axis=1))
