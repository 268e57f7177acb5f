"""How a table becomes tiers.

A sum is learned first, as a teacher. Each row then counts partly for its own class and partly for the classes that the
sum expects, so that the tiers follow the risk and not the luck of single rows.
"""

import numpy as np

from rulemine import progress, tuning
from rulemine.data.table import Floats
from rulemine.features.space import stratified_sample
from rulemine.learners.additive.optimizer import SumOptimizer
from rulemine.learners.additive.steps import DISCOUNTS, limits_on_each_rule, scored_classes
from rulemine.learners.budgets import fit_budgets
from rulemine.learners.decision_list.rule_list import RuleList
from rulemine.learners.problem import Entry, Listing, Problem, sampling_weights
from rulemine.learners.task import Task
from rulemine.learners.tiers.optimizer import TierOptimizer, keep_limits
from rulemine.objectives.losses import LogLoss
from rulemine.objectives.objective import Objective
from rulemine.objectives.sum_losses import LogisticLoss

NEGLIGIBLE = 0.02
"""A row gets no part for a class whose probability is below this share of its usual one."""


def expected_classes(task: Task, teacher: SumOptimizer) -> Floats:
    """Shape (classes, rows): the teacher's probabilities."""
    assert isinstance(teacher.loss, LogisticLoss)
    scored, expected = scored_classes(task), np.zeros((teacher.problem.classes, len(teacher.problem.labels)))
    for output, head in enumerate(scored):
        expected[head] = teacher.loss.probabilities(output)
    if len(scored) < len(expected):
        expected[1 - scored[0]] = 1 - expected[scored[0]]
    return expected[:, : teacher.problem.rows]


def taught_problem(problem: Problem, expected: Floats, share: float) -> Problem:
    """Each row is split into one for each class. The teacher decides on this share of its weight."""
    parts = share * expected
    parts[expected < NEGLIGIBLE * expected.mean(axis=1, keepdims=True)] = 0
    parts[problem.labels[: problem.rows], np.arange(problem.rows)] += 1 - share
    rows, labels = np.nonzero(parts.T)
    taught = problem.take(rows, (parts * problem.weights[: problem.rows] / parts.sum(axis=0))[labels, rows])
    taught.labels[: len(labels)] = labels
    return taught


def taught_sample(problem: Problem, expected: Floats) -> Problem:
    """It has the weight of the whole problem, on which the prices and the limits depend."""
    labels = problem.labels[: problem.rows]
    rows = stratified_sample(labels, tuning.TAUGHT_ROWS)
    sample = problem.take(rows, problem.weights[rows] * sampling_weights(labels, rows) * (len(labels) / len(rows)))
    return taught_problem(sample, expected[:, rows], tuning.TIER_TEACHER_SHARE)


def shaped_tiers(task: Task, taught: Problem) -> list[Entry]:
    settings, random = task.settings, np.random.default_rng(task.settings.seed)
    objective = Objective(LogLoss(taught.totals), settings.simplicity, limits_on_each_rule(task, taught))
    optimizer = TierOptimizer(taught, objective, Listing((), 0), random, settings.deadline, tuning.SET_FACTOR)
    for _ in range(tuning.TIER_PASSES):
        optimizer.make_pass()
        optimizer.price = optimizer.fair_price()
        progress.report(f"optimising, tiers so far: {len(optimizer.entries)}")
    for discount in DISCOUNTS if settings.simplicity <= 1 else ():
        if not optimizer.entries:
            optimizer.price = optimizer.fair_price() * discount
            optimizer.make_pass()
    optimizer.sort_by_risk(task.class_of_interest)
    fit_budgets(optimizer, task.scaled_constraints)
    return optimizer.entries


def finished_tiers(task: Task, entries: list[Entry]) -> list[Entry]:
    """Without those that break a limit on the real rows. Taking one out changes the counts of the later ones."""
    while True:
        is_kept = keep_limits(class_weights(task.problem, entries), task.scaled_constraints, task.class_of_interest)
        if is_kept.all():
            return entries
        entries = [entry for place, entry in enumerate(entries) if place != is_kept.argmin()]


def class_weights(problem: Problem, entries: list[Entry]) -> Floats:
    """Shape (tiers + 1, classes)."""
    tiers = RuleList(problem, LogLoss(problem.totals), Listing(entries, 0))
    return tiers.by_rule(problem.weights)


def tier_probabilities(observed: Floats, by_teacher: Floats) -> Floats:
    """A tier was chosen partly for its luck. So its shares are drawn to the teacher's, the more the fewer its cases."""
    overall = observed.sum(axis=0) + 0.5
    prior = by_teacher + tuning.TIER_SMOOTHING * overall / overall.sum()
    prior /= prior.sum(axis=1, keepdims=True)
    cases_per_row = np.maximum(1 - (prior**2).sum(axis=1), 1e-9) / 2
    most = np.where(by_teacher.any(axis=1), tuning.MOST_TEACHER_ROWS * observed.sum(axis=1), 0) + tuning.TIER_SMOOTHING
    smoothed = observed + np.minimum(tuning.TEACHER_CASES / cases_per_row, most)[:, None] * prior
    return np.asarray(smoothed / smoothed.sum(axis=1, keepdims=True))
