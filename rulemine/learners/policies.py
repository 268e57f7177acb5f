"""`--class` with `--min-precision` or `--max-coverage`: flagging as many of one class as those limits allow."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from rulemine import tuning
from rulemine.data.schema import Kind
from rulemine.data.table import Floats, Indices, Table
from rulemine.errors import InputError
from rulemine.features.thresholds import threshold
from rulemine.learners.additive.steps import significant_sum
from rulemine.learners.all_rows import merged
from rulemine.learners.assembly import Outcome, rules_of
from rulemine.learners.budgets import fit_budgets
from rulemine.learners.classes import REST
from rulemine.learners.decision_list.model import within_limits
from rulemine.learners.decision_list.optimizer import Optimizer
from rulemine.learners.decision_list.passes import improve, keep_limits
from rulemine.learners.problem import Entry, Listing, Problem
from rulemine.learners.task import Task
from rulemine.learners.tiers.steps import expected_classes, taught_problem
from rulemine.learners.trimming import trimmed
from rulemine.objectives.constraints import ROUNDING
from rulemine.objectives.losses import Mistakes
from rulemine.objectives.objective import Objective
from rulemine.objectives.price import Price
from rulemine.rules.model import Flag, Rule, RuleSet
from rulemine.rules.scoring import probabilities

FLAGGED = 1 - REST
ODDS_FACTORS = (1, 0.6, 1.5, 0.3)
"""Lists are fitted to the teacher's line, and to some beside it."""
MARGINS = (1, 0.98, 0.9)
"""Of --max-coverage. A list that is cut to fit a sample may still flag too many of all the rows."""
PASSES = 4


def with_flag(task: Task, rules: RuleSet) -> RuleSet:
    """Tiers or a sum, with the lowest threshold at which the flagged rows keep the limits."""
    levels, precisions, shares = _flagged_from_each_level(*merged(task.on_all_rows(partial(_stated, rules), rules)))
    keeps = _keep_limits(task, precisions, shares)
    if not keeps.any():
        raise _cannot_be_met(task, float(precisions.max()), float(shares[0]))
    last = int(np.flatnonzero(keeps)[-1])
    below = float(levels[last + 1]) if last + 1 < len(levels) else -1.0
    return replace(rules, flag=Flag(FLAGGED, threshold(Kind.NUMERIC, below + 1e-8, float(levels[last]))))


def learn_flags(task: Task, given: list[Rule]) -> Outcome:
    """Decisions that flag one class. A sum says where the line should be, and teaches the list as it does tiers."""
    best, precision = None, float(task.totals[FLAGGED] / task.totals.sum())
    teacher, is_chance = significant_sum(task, [], 1) if task.problem.rows else (None, False)
    if teacher and teacher.entries:
        sample, expected = teacher.problem, expected_classes(task, teacher)
        rows = slice(sample.rows)
        levels, precisions, shares = _flagged_from_each_level(
            *_by_level(expected[FLAGGED], sample.labels[rows] == FLAGGED, sample.weights[rows])
        )
        lines = levels[_keep_limits(task, precisions, shares)]
        taught = taught_problem(sample, expected, tuning.TIER_TEACHER_SHARE)
        best = _best_list(task, given, taught, float(lines[-1] if len(lines) else levels[0]))
        precision = float(precisions.max())
    best = best or within_limits(task, given, [], REST)
    if not _flagged(best)[0] or not _is_within_coverage(task, best):
        raise _cannot_be_met(task, precision, 1.0)
    return Outcome(best, is_chance)


def _best_list(task: Task, given: list[Rule], taught: Problem, line: float) -> RuleSet | None:
    """Of lists for several lines, the one that catches most within the coverage, less a share for each condition."""
    found, odds = [], line / max(1 - line, 1e-6)
    # Where more rows are likely than may be flagged, a plain list that is cut down can be the best.
    for tried in [odds * factor for factor in ODDS_FACTORS] + ([1] if odds > 1 else []):
        entries = _list_for(task, taught, tried)
        for margin in MARGINS:
            fitting = trimmed(task.problem, taught, entries, (task.settings.max_coverage or 1) * margin)
            rules = within_limits(task, given, rules_of(task, fitting, task.problem.space), REST)
            if _is_within_coverage(task, rules):
                found += [rules] if _flagged(rules)[0] else []
                break
        if found and task.settings.max_coverage is None:
            break
    return max(
        found, key=lambda each: _flagged(each)[0] * (1 - tuning.POLICY_SHARE_PER_CONDITION) ** each.size, default=None
    )


def _list_for(task: Task, taught: Problem, odds: float) -> list[Entry]:
    """A row is worth flagging if its odds are above these."""
    settings, constraints = task.settings, task.scaled_constraints
    costs = np.zeros((2, 2))
    costs[REST, FLAGGED], costs[FLAGGED, REST] = 1, max(odds, 1e-6)
    limits = replace(constraints, max_rules=math.inf, max_conditions=math.inf)
    limits = replace(limits, min_positives=limits.min_positives * taught.weight / task.problem.weight)
    objective = Objective(Mistakes(costs, taught.totals, REST), settings.simplicity, limits)
    random = np.random.default_rng(settings.seed)
    optimizer = Optimizer(taught, objective, Listing((), REST), random, settings.deadline, tuning.SET_FACTOR)
    nothing = optimizer.rules.total_loss
    for _ in range(PASSES):
        per_condition = tuning.POLICY_SHARE_PER_CONDITION * (nothing - optimizer.rules.total_loss)
        optimizer.price = price = Price(np.full(2, tuning.POLICY_PRICE_PER_BIT), per_condition) * settings.simplicity
        improve(optimizer, 1, settings.jobs, reprices=False)
    fit_budgets(optimizer, constraints)
    real = Optimizer(
        task.problem, replace(objective, constraints=constraints), optimizer.rules.listing(), random, settings.deadline
    )
    real.price = price * (task.problem.weight / taught.weight)
    keep_limits(real)
    return real.entries


def _flagged(rules: RuleSet) -> tuple[float, float]:
    """The rows of the class that it flags, and all that it flags."""
    counts = [rule.known_counts for rule in rules.rules if rule.head != rules.with_default[-1].head]
    return sum(each.p for each in counts), sum(each.p + each.n for each in counts)


def _is_within_coverage(task: Task, rules: RuleSet) -> bool:
    return bool(_flagged(rules)[1] <= (task.settings.max_coverage or 1) * task.totals.sum() + ROUNDING)


def _stated(rules: RuleSet, table: Table, labels: Indices) -> tuple[Floats, Floats]:
    return _by_level(probabilities(rules, table)[:, FLAGGED], labels == FLAGGED, table.row_weights)


def _by_level(stated: Floats, is_positive: np.ndarray, weights: Floats) -> tuple[Floats, Floats]:
    """The negated probabilities, and for each its rows, the positives seen, and those expected."""
    negated, level = np.unique(-stated.round(7), return_inverse=True)
    return negated, np.column_stack([np.bincount(level, weights * each) for each in (1, is_positive, stated)])


def _flagged_from_each_level(negated: Floats, sums: Floats) -> tuple[Floats, Floats, Floats]:
    """The probabilities from the highest down, with the precision and the share of the rows from each on.

    The precision is the lower of that seen and that stated, since the rows seen flatter it.
    """
    rows, seen, expected = sums.cumsum(axis=0).T
    return -negated - 5e-8, np.minimum(seen, expected) / rows, rows / rows[-1]


def _keep_limits(task: Task, precisions: Floats, shares: Floats) -> np.ndarray:
    settings = task.settings
    return (precisions >= (settings.min_precision or 0) - ROUNDING) & (
        shares <= (settings.max_coverage or 1) + ROUNDING
    )


def _cannot_be_met(task: Task, precision: float, least_share: float) -> InputError:
    settings, name = task.settings, task.classes.names[FLAGGED]
    if settings.min_precision and precision < settings.min_precision:
        reached = math.floor(100 * precision) / 100
        cause = f"no rows can be flagged as {name} with a precision of {settings.min_precision:g}."
        return InputError(cause, "--min-precision", f"The likeliest reach about {reached:g}. Give no more than that.")
    if settings.max_coverage and least_share < 1:
        cause = f"the likeliest rows of this model are {least_share:.1%} of all, and cannot be told apart."
        return InputError(
            cause, "--max-coverage", "Raise it, or leave out --risk and --additive to get rules that fit it."
        )
    flag = "--max-coverage" if settings.max_coverage else "--min-precision"
    return InputError(
        f"no rule for {name} that beats chance keeps the limits.", flag, "Loosen them, or give more rows."
    )
