"""`mine`: the best single rules, each standing alone."""

import logging
from dataclasses import replace

import numpy as np

from rulemine import progress
from rulemine.data.table import Mask, Table
from rulemine.kernels.codes import Integers, exact, to_mask
from rulemine.kernels.counter import ROWS_PER_RULE, Counter
from rulemine.learners.assembly import admitted, assemble, rules_of
from rulemine.learners.presets import MINE
from rulemine.learners.problem import Entry
from rulemine.learners.searching import searcher_for
from rulemine.learners.settings import Settings
from rulemine.learners.signal import corrected_p_value
from rulemine.learners.task import Task, prepare
from rulemine.objectives.constraints import Constraints
from rulemine.rules.model import Rule, RuleSet
from rulemine.scores.coverage import Coverage
from rulemine.search.searcher import Searcher

log = logging.getLogger(__name__)

WORK = 2e12
"""The default budget, in rules times rows, shared among the classes."""
DIVERSE = replace(MINE, options={**MINE.options, "search": "beam(width=10)"})
"""Weighted covering proves nothing anyway, and runs its search once for each rule."""
DISCOUNT = 0.25
"""Under --diverse, what is left of a positive row's weight each time that a rule covers it."""
NEAR_COPY = 0.6
"""The share of their rows that two rules have in common, from which one is a near copy."""


def mine(table: Table, settings: Settings) -> RuleSet:
    task = prepare(table, settings.following(DIVERSE if settings.diverse else MINE))
    problem, settings = task.problem, task.settings
    searches = max(1, len(problem.heads)) * (settings.top if settings.diverse else 1)
    searcher = searcher_for(settings, problem.space, WORK / (problem.rows + ROWS_PER_RULE) / searches, settings.top)
    found: list[Rule] = []
    for done, head in enumerate(problem.heads):
        progress.report(f"mining: class {done + 1} of {len(problem.heads)}")
        found += admitted(task, _best_for(task, head, searcher))
    fitting = task.constraints.within_budgets(sorted(found, key=lambda rule: -(rule.score or 0)))
    rules = [rule for rule in found if rule in fitting]
    if len(problem.heads) > 1:
        rules.sort(key=lambda rule: -rule.known_counts.confidence)
    is_cut = bool(settings.max_conditions) and len(rules) < len(found)
    optimal = searcher.strategy.traits.exact and not (searcher.stopped_by or settings.diverse or is_cut)
    _report(bool(rules), optimal, searcher, settings)
    return replace(assemble(task, rules), optimal=optimal, stopped_by=searcher.stopped_by)


def _best_for(task: Task, head: int, searcher: Searcher) -> list[Rule]:
    problem = task.problem
    counter = problem.counter_for(problem.signed_weights(head), task.settings.jobs)
    constraints = task.objective.constraints.for_class(problem.totals[head])
    if task.settings.diverse:
        bodies = _diverse(counter, searcher, constraints)
    else:
        bodies = [np.array(found.body) for found in searcher.find(counter, constraints)]
    entries = [Entry(counter.features.take(body), head) for body in bodies]
    rules = assemble(task, rules_of(task, entries, problem.space)).rules
    return [
        replace(rule, p_value=corrected_p_value(problem, entry)) for rule, entry in zip(rules, entries, strict=True)
    ]


def _diverse(counter: Counter, searcher: Searcher, constraints: Constraints) -> list[Integers]:
    """Weighted covering (Lavrač, Kavšek, Flach and Todorovski, 2004): covered positives count for less."""
    chosen: list[tuple[Integers, Mask]] = []
    signed, top = counter.signed, searcher.goal.top

    def is_fresh(cover: Mask) -> bool:
        covered = counter.signed[cover]
        coverage = Coverage(covered.clip(min=0).sum(), -covered.clip(max=0).sum(), counter.P, counter.N)
        is_copy = any((cover & old).sum() >= NEAR_COPY * (cover | old).sum() for _, old in chosen)
        return bool(constraints.admit(coverage, counter.P)) and not is_copy

    for _ in range(2 * top):
        # Discounted counts are below the real ones, so the limits are held afterwards.
        limits = constraints.only_length() if chosen else constraints
        if len(chosen) == top or not (leaders := searcher.find(counter.with_weights(signed), limits)):
            break
        options = [(body := np.array(found.body), to_mask(counter.cover(body))) for found in leaders]
        fresh = [(body, cover) for body, cover in options if is_fresh(cover)]
        chosen += fresh[:1]
        signed = np.where((fresh or options)[0][1] & (signed > 0), exact(signed * DISCOUNT), signed)
    return [body for body, _ in chosen]


def _report(found: bool, optimal: bool, searcher: Searcher, settings: Settings) -> None:
    if not found:
        log.warning("No rule was found%s.", f" within {limits}" if (limits := settings.limits_in_force()) else "")
    if searcher.stopped_by:
        limit = searcher.limit_text(searcher.stopped_by)
        log.warning("The search was stopped by its %s, so these rules are not proven best.", limit)
    elif optimal:
        log.info("Proven best among rules of up to %d conditions.", searcher.goal.max_length)
    else:
        choice = "--diverse" if settings.diverse else "fitting --max-conditions"
        log.info(
            "Not proven best: %s is a heuristic.", choice if searcher.strategy.traits.exact else searcher.strategy.name
        )
