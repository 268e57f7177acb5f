"""How a table becomes an optimised list of decisions.

The amount of work depends on the table alone, and never on the clock or the number of threads.
"""

import time
from dataclasses import replace

import numpy as np

from rulemine import tuning
from rulemine.learners.budgets import fit_budgets
from rulemine.learners.decision_list.optimizer import Optimizer
from rulemine.learners.decision_list.passes import improve, in_halves, keep_limits
from rulemine.learners.decision_list.starts import starts
from rulemine.learners.decision_list.teacher import teach
from rulemine.learners.problem import Listing
from rulemine.learners.task import Task
from rulemine.objectives.losses import Mistakes
from rulemine.objectives.objective import Objective
from rulemine.parallel import in_threads
from rulemine.search.searcher import Searcher


def first_list(task: Task, searcher: Searcher) -> Optimizer:
    """A list that is fitted to the real rows, with no regard yet for the limits on counts or the budgets."""
    objective = replace(task.objective, constraints=task.objective.constraints.only_length())
    shaped = _shaped_on_sample(task, objective, searcher)
    problem, entries = task.with_finer_thresholds(shaped.entries)
    # Merging only makes the order of rows irrelevant, and a sample has already made it matter.
    problem = problem.merged() if problem.rows <= tuning.SEARCH_ROWS else problem
    listing = shaped.rules.listing()._replace(entries=entries)
    optimizer = Optimizer(problem, objective, listing, shaped.random, shaped.deadline)
    improve(optimizer, tuning.FINISHING_PASSES, task.settings.jobs)
    return optimizer


def final_list(task: Task, optimizer: Optimizer) -> Listing:
    """The list after it has been steadied by a teacher, and brought within the limits."""
    real, objective, random = optimizer.problem, task.objective, optimizer.random
    if time.monotonic() < optimizer.deadline and (lesson := teach(optimizer, objective.loss, task.settings.jobs)):
        # Made-up rows are harder to overfit, so on them rules are cheaper and need less evidence.
        price = optimizer.price * tuning.TAUGHT_PRICE**lesson.trust
        taught = replace(optimizer.objective, chance=objective.chance * (1 - lesson.weight))
        optimizer = Optimizer(lesson.problem, taught, optimizer.rules.listing(), random, optimizer.deadline)
        optimizer.price = price
        improve(optimizer, tuning.TAUGHT_PASSES, task.settings.jobs, reprices=False)
    # A change to one rule can leave another with a needless condition, or with no rows.
    in_halves(lambda part: part.sweep(0), optimizer, task.settings.jobs)
    fit_budgets(optimizer, objective.constraints)
    final = Optimizer(real, objective, optimizer.rules.listing(), random, optimizer.deadline)
    # Conditions that only made-up rows need would puzzle a reader.
    final.prune()
    keep_limits(final)
    return final.rules.listing()


def _shaped_on_sample(task: Task, objective: Objective[Mistakes], searcher: Searcher) -> Optimizer:
    sample, settings = task.problem.sample(tuning.SEARCH_ROWS).merged(), task.settings
    ways = starts(sample, objective, searcher, settings)

    def started(number: int) -> Optimizer:
        random = np.random.default_rng([settings.seed, number])
        optimizer = Optimizer(sample, objective, ways[number](), random, settings.deadline)
        improve(optimizer, tuning.STARTING_PASSES, jobs=1)
        return optimizer

    optimizers = list(in_threads(started, range(len(ways)), settings.jobs))
    lowest_price = min((each.price for each in optimizers), key=lambda price: price.per_bit.max())
    best = min(optimizers, key=lambda each: each.cost(lowest_price))
    improve(best, tuning.SHAPING_PASSES, settings.jobs)
    return best
