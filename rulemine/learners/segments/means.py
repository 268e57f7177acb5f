"""Segments of a numeric target, with the figures that describe them."""

from dataclasses import replace

import numpy as np

from rulemine.data.table import Floats
from rulemine.learners.task import Task
from rulemine.rules.apply import counted, covers
from rulemine.rules.model import Model, Rule, RuleSet, Summary
from rulemine.rules.resolving import resolve

DIGITS = 4
"""A stated mean shows so many digits of the target's spread."""


def with_means(task: Task, rules: list[Rule]) -> RuleSet:
    result = counted(resolve(replace(task.applicable(rules), model=Model.MEANS)), task.table)
    values = task.table.columns[task.target].values
    weights = np.ones(len(values)) if task.table.weights is None else task.table.weights
    order = np.argsort(values)
    values, weights = values[order], weights[order]
    total, overall = float(weights @ values), float(np.average(values, weights=weights))
    has_one_sign = values[0] >= 0 or values[-1] <= 0
    decimals = DIGITS - 1 - int(np.floor(np.log10(task.scale.spread if task.scale else 1)))

    def described(rule: Rule, cover: np.ndarray) -> Rule:
        rows = np.flatnonzero(cover.take(order))
        inside, weight = values.take(rows), weights.take(rows)
        mean = float(np.average(inside, weights=weight))
        share = float(weight @ inside) / total if has_one_sign else None
        return replace(
            rule, points=round(mean, decimals), summary=Summary(mean, _median(inside, weight), mean - overall, share)
        )

    pairs = zip(result.rules, covers(result, task.table), strict=True)
    return replace(result, rules=tuple(described(*pair) for pair in pairs if pair[1].any()), target=task.target)


def _median(ranked: Floats, weights: Floats) -> float:
    ends = weights.cumsum()
    return float(np.mean([ranked[np.searchsorted(ends, ends[-1] / 2, side)] for side in ("left", "right")]))
