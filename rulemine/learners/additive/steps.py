"""How a table becomes a sum: it takes its shape on a sample, and is finished on all the rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rulemine import progress, tuning
from rulemine.learners.additive.optimizer import SumOptimizer
from rulemine.learners.additive.scorecard import CLOSELY, Term
from rulemine.learners.additive.weak_effects import may_have_weak_effects
from rulemine.learners.budgets import fit_budgets
from rulemine.learners.problem import Entry, Problem
from rulemine.learners.signal import has_signal
from rulemine.learners.task import Task
from rulemine.objectives.chance import NO_TEST, Chance
from rulemine.objectives.constraints import Constraints
from rulemine.objectives.objective import Objective
from rulemine.objectives.sum_losses import LogisticLoss, SquaredLoss, SumLoss

DISCOUNTS = (0.5, 0.25, 0.1)
"""A signal that is too weak to pay the price is still worth its best rule, so the price falls until there is one."""


def significant_sum(task: Task, given: list[Term], simplicity: float) -> tuple[SumOptimizer, bool]:
    """A sum on the sample with no regard yet for the budgets, and whether the table shows only what chance would."""
    sample = task.problem.sample(tuning.SEARCH_ROWS)
    optimizer = _optimizer(task, sample, simplicity, given)
    if not len(sample.space.features):
        return optimizer, True
    optimizer.objective = replace(optimizer.objective, chance=Chance(tuning.CLEAR_EVIDENCE_PER_BIT))
    _improve(optimizer, tuning.CLEAR_PASSES)
    optimizer.price = optimizer.fair_price()
    optimizer.propose_parts()
    for card in optimizer.cards:
        card.merge_copies()
    if simplicity < 1 or may_have_weak_effects(optimizer):
        optimizer.objective = replace(optimizer.objective, chance=NO_TEST)
    else:
        optimizer.propose_hidden()
    _improve(optimizer, tuning.SUM_PASSES)
    is_chance = not has_signal(task.problem, _claims(task, optimizer), task.settings.seed)
    if is_chance and not task.is_textbook:
        return _optimizer(task, sample, simplicity, given), True
    for discount in DISCOUNTS if simplicity <= 1 and not given else ():
        if not optimizer.entries:
            optimizer.objective = replace(optimizer.objective, simplicity=simplicity * discount, chance=NO_TEST)
            _improve(optimizer, tuning.SUM_PASSES)
    return optimizer, is_chance


def finished_sum(task: Task, shaped: SumOptimizer) -> SumOptimizer:
    """On all the rows, with finer thresholds, and within the budgets."""
    problem, entries = task.with_finer_thresholds([term.entry for term in shaped.terms])
    terms = [term._replace(entry=entry) for term, entry in zip(shaped.terms, entries, strict=True)]
    starts = [float(card.points[0]) for card in shaped.cards]
    optimizer = _optimizer(task, problem, shaped.objective.simplicity, terms, starts)
    optimizer.objective = replace(optimizer.objective, chance=shaped.objective.chance)
    optimizer.price = optimizer.fair_price()
    if problem.rows > shaped.problem.rows and optimizer.entries:
        optimizer.propose()
    optimizer.propose_parts()
    optimizer.sweep(0)
    fit_budgets(optimizer, task.scaled_constraints)
    for card in optimizer.cards:
        card.converge(CLOSELY)
    return optimizer


def scored_classes(task: Task) -> list[int]:
    """Those that get points. Of two classes only the one of interest does."""
    return [task.class_of_interest] if len(task.classes.heads) <= 2 else list(range(len(task.classes.heads)))


def limits_on_each_rule(task: Task, problem: Problem) -> Constraints:
    """Of a sum or of tiers on some of the task's rows. The budgets and a policy come afterwards."""
    limits = task.scaled_constraints
    length = limits.max_length if "max_length" in task.settings.given else min(limits.max_length, tuning.TERM_LENGTH)
    positives = limits.min_positives * problem.weight / task.problem.weight
    return Constraints(length, min_positives=positives, min_recall=limits.min_recall, significance=limits.significance)


def _optimizer(
    task: Task, problem: Problem, simplicity: float, terms: list[Term], starts: Sequence[float] = ()
) -> SumOptimizer:
    loss: SumLoss
    if problem.values is not None:
        loss = SquaredLoss(problem.values, problem.weights)
    else:
        classes = scored_classes(task)
        loss = LogisticLoss(problem.labels, problem.weights, classes, 1 - classes[0] if problem.classes == 2 else None)
    objective = Objective(loss, simplicity, limits_on_each_rule(task, problem))
    random = np.random.default_rng(task.settings.seed)
    optimizer = SumOptimizer(problem, objective, random, task.settings.deadline, task.source.threads)
    optimizer.begin_with(terms, starts)
    return optimizer


def _improve(optimizer: SumOptimizer, passes: int) -> None:
    for _ in range(passes):
        optimizer.price, before = optimizer.fair_price(), optimizer.loss.total()
        optimizer.make_pass()
        progress.report(f"optimising, rules so far: {len(optimizer.entries)}")
        if before - optimizer.loss.total() <= tuning.SUM_SETTLED * (optimizer.first_loss - before):
            return


def _claims(task: Task, optimizer: SumOptimizer) -> Iterator[Entry]:
    """Each rule with the class that it makes likelier."""
    scored = [0] if task.scale else scored_classes(task)
    for term in optimizer.terms:
        if term.given is None and (term.points > 0 or len(scored) == 1):
            head = scored[term.entry.head]
            yield term.entry._replace(head=head if term.points > 0 else 1 - head)
