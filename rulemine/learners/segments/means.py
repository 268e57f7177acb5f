"""Segments of a numeric target, with the figures that describe them."""

from dataclasses import replace

import numpy as np

from rulemine.learners.segments.figures import Figures, figures_of
from rulemine.learners.task import Task
from rulemine.rules.model import Model, Rule, RuleSet, Summary
from rulemine.rules.resolving import resolve

DIGITS = 4
"""A stated mean shows so many digits of the target's spread."""


def with_means(task: Task, rules: list[Rule]) -> RuleSet:
    result = task.counted(resolve(replace(task.applicable(rules), model=Model.MEANS)))
    if not result.rules:
        return replace(result, target=task.target)
    figures, total = figures_of(task, result)
    overall, has_one_sign = total / result.rules[0].known_counts.P, _has_one_sign(task)
    decimals = DIGITS - 1 - int(np.floor(np.log10(task.scale.spread if task.scale else 1)))

    def described(rule: Rule, inside: Figures) -> Rule:
        mean, share = inside.total / inside.weight, inside.total / total if has_one_sign else None
        return replace(rule, points=round(mean, decimals), summary=Summary(mean, inside.median, mean - overall, share))

    pairs = zip(result.rules, figures, strict=True)
    return replace(result, rules=tuple(described(*pair) for pair in pairs if pair[1].weight), target=task.target)


def _has_one_sign(task: Task) -> bool:
    if task.all_rows:
        return task.all_rows.whole.census.low >= 0 or task.all_rows.whole.census.high <= 0
    values = task.table.columns[task.target].values
    return bool(values.min() >= 0 or values.max() <= 0)
