"""The lists that the optimiser starts from. No small change can find out which class is best left to the default."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from rulemine import tuning
from rulemine.learners.covering.loop import Covering
from rulemine.learners.decision_list.optimizer import Optimizer
from rulemine.learners.problem import Listing, Problem
from rulemine.learners.settings import Settings
from rulemine.objectives.losses import Mistakes
from rulemine.objectives.objective import Objective
from rulemine.search.searcher import Searcher


def starts(
    problem: Problem, objective: Objective[Mistakes], searcher: Searcher, settings: Settings
) -> list[Callable[[], Listing]]:
    """The ways to make one, which can run side by side. The search stage takes the rarest class first."""
    rules_per_class = max(1, tuning.COVERING_RULES // problem.classes)
    by_search_stage = Covering(problem, objective, searcher, settings, rules_per_class).learn
    has_choice = problem.rest is None and not settings.recipe.best_first
    if not has_choice or problem.totals.max() <= tuning.LARGE_CLASS * problem.weight:
        return [by_search_stage]
    return [by_search_stage, partial(_largest_class_first, problem, objective, settings, rules_per_class)]


def _largest_class_first(problem: Problem, objective: Objective[Mistakes], settings: Settings, most: int) -> Listing:
    """Covering with the optimiser's own search, which is faster and leaves the interpreter to the other start."""
    *heads, default = sorted(problem.heads, key=lambda head: -problem.totals[head])
    lenient = replace(objective, loss=replace(objective.loss, rest=default), chance=objective.chance * 0.5)
    random = np.random.default_rng(settings.seed)
    optimizer = Optimizer(problem, lenient, Listing((), default), random, settings.deadline)
    for head in heads:
        failures = 0
        for _ in range(most):
            optimizer.price = optimizer.fair_price() * tuning.STARTING_PRICE
            failures += not optimizer.append_rule(head, objective.loss.costs[head] * tuning.STARTING_PURITY)
            if failures == tuning.STARTING_FAILURES:
                break
    return optimizer.rules.listing()
