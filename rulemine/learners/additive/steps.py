"""How a table becomes a sum: it takes its shape on a sample, and is finished on all the rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rulemine import progress, tuning
from rulemine.learners.additive.optimizer import SumOptimizer
from rulemine.learners.additive.rule_sum import Term
from rulemine.learners.budgets import fit_budgets
from rulemine.learners.problem import Entry, Problem
from rulemine.learners.signal import has_signal
from rulemine.learners.task import Task
from rulemine.objectives.constraints import Constraints
from rulemine.objectives.objective import Objective
from rulemine.objectives.sum_losses import LogisticLoss, SquaredLoss, SumLoss

DISCOUNTS = (0.5, 0.25, 0.1)
CLOSELY = 0.003
"""The final points have converged when a step is shorter than this."""


def significant_sum(task: Task, given: list[Term], simplicity: float) -> tuple[SumOptimizer, bool]:
    """A sum on the sample with no regard yet for the budgets, and whether the table shows only what chance would."""
    problem, constraints = task.problem.sample(tuning.SEARCH_ROWS), _unbudgeted(task)
    constraints = replace(constraints, min_positives=constraints.min_positives * problem.weight / task.problem.weight)
    optimizer = _optimizer(task, problem, given, simplicity, constraints)
    if not len(problem.space.features):
        return optimizer, True
    _improve(optimizer)
    is_chance = not has_signal(task.problem, _claims(task, optimizer), task.settings.seed)
    if is_chance and not task.is_textbook:
        return _optimizer(task, problem, given, simplicity, constraints), True
    # A signal that is too weak to pay the price is still worth its best rule.
    for discount in DISCOUNTS if simplicity <= 1 and not given else ():
        if not optimizer.entries:
            optimizer.objective = replace(optimizer.objective, simplicity=simplicity * discount)
            _improve(optimizer)
    return optimizer, is_chance


def _improve(optimizer: SumOptimizer) -> None:
    for _ in range(tuning.SUM_PASSES):
        optimizer.price, before = optimizer.fair_price(), optimizer.loss.total()
        optimizer.make_pass()
        progress.report(f"optimising: {len(optimizer.entries)} rules")
        if before - optimizer.loss.total() <= tuning.SUM_SETTLED * (optimizer.first_loss - before):
            return


def _claims(task: Task, optimizer: SumOptimizer) -> Iterator[Entry]:
    """Each rule with the class that it makes likelier."""
    scored = [0] if task.scale else scored_classes(task)
    for term in optimizer.terms:
        if term.given is None and (term.points > 0 or len(scored) == 1):
            head = scored[term.entry.head]
            yield term.entry._replace(head=head if term.points > 0 else 1 - head)


def finished_sum(task: Task, shaped: SumOptimizer) -> SumOptimizer:
    """On all the rows, with finer thresholds, and within the budgets."""
    problem, entries = task.with_finer_thresholds([term.entry for term in shaped.terms])
    terms = [term._replace(entry=entry) for term, entry in zip(shaped.terms, entries, strict=True)]
    starts = [float(card.points[0]) for card in shaped.cards]
    optimizer = _optimizer(task, problem, terms, shaped.objective.simplicity, _unbudgeted(task), starts)
    optimizer.price = optimizer.fair_price()
    optimizer.sweep(0)
    fit_budgets(optimizer, task.scaled_constraints)
    optimizer.converge(CLOSELY)
    return optimizer


def _unbudgeted(task: Task) -> Constraints:
    constraints = replace(task.scaled_constraints, max_rules=np.inf, max_conditions=np.inf, min_precision=0)
    if "max_length" in task.settings.given:
        return constraints
    return replace(constraints, max_length=min(constraints.max_length, tuning.TERM_LENGTH))


def scored_classes(task: Task) -> list[int]:
    """Those that get points. Of two classes only the one of interest does."""
    return [task.class_of_interest] if len(task.classes.heads) <= 2 else list(range(len(task.classes.heads)))


def _optimizer(
    task: Task,
    problem: Problem,
    terms: list[Term],
    simplicity: float,
    constraints: Constraints,
    starts: list[float] | None = None,
) -> SumOptimizer:
    loss: SumLoss
    if problem.values is not None:
        loss, positives = SquaredLoss(problem.values, problem.weights), problem.weights[None]
    else:
        classes = scored_classes(task)
        loss = LogisticLoss(problem.labels, problem.weights, classes, 1 - classes[0] if problem.classes == 2 else None)
        positives = loss.is_of_class * problem.weights if constraints.limit_counts else np.zeros((len(classes), 0))
    objective = Objective(loss, simplicity, constraints)
    random = np.random.default_rng(task.settings.seed)
    return SumOptimizer(problem, objective, positives, terms, starts, random, task.settings.deadline)
