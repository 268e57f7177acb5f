"""From what a learner has found to a rule set that can be saved: with its fills, real counts and scores."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rulemine.features.space import Space
from rulemine.learners.classes import stated_costs
from rulemine.learners.problem import Entry
from rulemine.learners.task import Task
from rulemine.rules.model import Cost, Model, Rule, RuleSet
from rulemine.rules.resolving import resolve
from rulemine.scores.combination import parse_score
from rulemine.scores.coverage import Coverage


class Outcome(NamedTuple):
    rules: RuleSet
    is_chance: bool
    """The table shows nothing that chance would not."""


def completed(task: Task, rules: Iterable[Rule], default: Rule, model: Model) -> RuleSet:
    """Tiers or a sum, with their fills, their counts and the costs that move their decisions."""
    draft = replace(task.applicable(rules), default=default, model=model, ordered=model is Model.TIERS)
    if task.classes.values is None:
        costs = stated_costs(task.classes, task.totals, task.settings)
        cells = zip(*np.nonzero(costs != 1 - np.eye(len(costs))), strict=True)
        stated = sorted(Cost(int(true), int(said), float(f"{costs[said, true]:.6g}")) for said, true in cells)
        draft = replace(draft, classes=tuple(task.classes.heads), costs=tuple(stated))
    return task.counted(resolve(draft))


def rules_of(task: Task, entries: Iterable[Entry], space: Space) -> list[Rule]:
    return [Rule(space.conditions(entry.body), task.classes.heads[entry.head]) for entry in entries]


def assemble(task: Task, rules: Iterable[Rule], default: int | None = None, ordered: bool = False) -> RuleSet:
    closing = None if default is None else Rule((), task.classes.heads[default])
    result = task.counted(resolve(replace(task.applicable(rules), default=closing, ordered=ordered)))
    score, features = parse_score(task.settings.recipe.guide or task.settings.score), len(task.problem.space.features)

    def scored(rule: Rule) -> Rule:
        p, n, positives, negatives = rule.known_counts
        coverage = Coverage(np.array([p], float), np.array([n], float), positives, negatives, rule.size, features)
        return replace(rule, score=float(score(coverage)[0, 0]))

    return replace(result, rules=tuple(map(scored, result.rules)), target=task.target)


def admitted(task: Task, rules: Iterable[Rule]) -> list[Rule]:
    """Those whose counts on the whole table keep the limits."""
    totals = dict(zip(task.classes.heads, task.totals * task.weight_scale, strict=True))
    constraints = replace(task.constraints, min_positives=task.constraints.min_positives * task.weight_scale)

    def is_admitted(rule: Rule) -> bool:
        p, n, positives, negatives = np.array(rule.known_counts) * task.weight_scale
        return bool(constraints.admit(Coverage(p, n, positives, negatives, rule.size), totals[rule.head]))

    return list(filter(is_admitted, rules))
