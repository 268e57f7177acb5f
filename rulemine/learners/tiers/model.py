"""From a task to tiers that can be saved."""

from dataclasses import replace
from functools import partial

import numpy as np

from rulemine.data.table import Floats, Indices, Table
from rulemine.learners.additive.steps import significant_sum
from rulemine.learners.assembly import Outcome, completed
from rulemine.learners.given import class_of
from rulemine.learners.rounding import rounded_probabilities
from rulemine.learners.task import Task
from rulemine.learners.tiers.steps import (
    class_weights,
    expected_classes,
    finished_tiers,
    shaped_tiers,
    taught_problem,
    taught_sample,
    tier_probabilities,
)
from rulemine.rules.apply import decide
from rulemine.rules.model import Condition, Model, Rule, RuleSet


def learn_tiers(task: Task, given: list[Rule]) -> Outcome:
    bodies: list[tuple[Condition, ...]] = []
    by_teacher, is_chance = np.zeros((1, len(task.totals))), True
    if task.problem.rows:
        teacher, is_chance = significant_sum(task, [], min(1, task.settings.simplicity))
    if task.problem.rows and teacher.entries:
        expected = expected_classes(task, teacher)
        entries = shaped_tiers(task, taught_sample(teacher.problem, expected))
        entries = finished_tiers(task, entries)
        by_teacher = class_weights(taught_problem(teacher.problem, expected, 1), entries)
        bodies = [task.problem.space.conditions(entry.body) for entry in entries]
    # The teacher knows nothing of the rows that given rules take.
    by_teacher = np.vstack([np.zeros((len(given), len(task.totals))), by_teacher])
    rules = [Rule(body, task.classes.heads[0]) for body in (*(rule.body for rule in given), *bodies, ())]
    observed = _observed(task, rules)
    probabilities = tier_probabilities(observed, by_teacher)
    stated = [rounded_probabilities(*each) for each in zip(probabilities, observed.sum(axis=1), strict=True)]
    for place, rule in enumerate(given):
        stated[place] = _given_probabilities(task, rule) or stated[place]
    *tiers, default = (
        replace(rule, head=task.classes.heads[_head_for(task, each)], probabilities=each)
        for rule, each in zip(rules, stated, strict=True)
    )
    return Outcome(completed(task, tiers, default, Model.TIERS), is_chance)


def _observed(task: Task, rules: list[Rule]) -> Floats:
    """Shape (tiers, classes): the effective rows of the whole table."""
    tiers = task.applicable(rules)
    return task.summed(partial(_classes_by_tier, tiers, len(task.totals)), tiers) * task.weight_scale


def _classes_by_tier(tiers: RuleSet, classes: int, table: Table, labels: Indices) -> Floats:
    counts = np.bincount(decide(tiers, table) * np.intp(classes) + labels, table.weights, len(tiers.rules) * classes)
    return np.asarray(counts.reshape(-1, classes), np.float64)


def _head_for(task: Task, probabilities: tuple[float, ...]) -> int:
    return task.class_of_interest if len(probabilities) <= 2 else int(np.argmax(probabilities))


def _given_probabilities(task: Task, rule: Rule) -> tuple[float, ...]:
    """Those that it states, in the order of the task's classes."""
    if not (rule.probabilities and task.settings.start):
        return ()
    stated = [0.0] * len(task.totals)
    for head, probability in zip(task.settings.start.classes, rule.probabilities, strict=True):
        stated[class_of(task, rule, head)] += probability
    return tuple(stated)
