"""From a table to its best segments, and what their user should know about them."""

import logging
from dataclasses import replace

import numpy as np

from rulemine import progress
from rulemine.data.table import Table
from rulemine.errors import InputError
from rulemine.features.axes import ScaleAxis
from rulemine.kernels.codes import Features, pad
from rulemine.kernels.counter import ROWS_PER_RULE
from rulemine.learners.assembly import admitted, assemble
from rulemine.learners.leaks import point_out_leaks
from rulemine.learners.presets import Recipe
from rulemine.learners.sampling import mining_recipe
from rulemine.learners.searching import searcher_for
from rulemine.learners.segments.aims import Aim, ClassAim, MeanAim
from rulemine.learners.segments.findings import CANDIDATES, Finder
from rulemine.learners.segments.means import with_means
from rulemine.learners.segments.refining import Refiner
from rulemine.learners.settings import Settings
from rulemine.learners.task import Task, prepare
from rulemine.objectives.constraints import Constraints
from rulemine.objectives.mean_test import MeanTest
from rulemine.options.declaration import refuse
from rulemine.rules.model import Rule, RuleSet
from rulemine.search.searcher import Searcher

log = logging.getLogger(__name__)

WORK = 2e12
"""The default budget, in rules times rows, shared among the searches."""
SHARPENED = 20
"""So many of the best rules are tried with finer thresholds."""
SIGNS = {"high": [1], "low": [-1], "both": [1, -1]}


def mine(table: Table, settings: Settings) -> RuleSet:
    task = prepare(table, settings.following(_recipe(table, settings)))
    problem, settings = task.problem, task.settings
    aims = _aims(task)
    searches = max(1, len(aims)) * (settings.top if settings.diverse else 1)
    budget = WORK / (problem.rows + ROWS_PER_RULE) / searches
    searcher = searcher_for(
        settings, problem.space, budget, CANDIDATES if settings.diverse else settings.top, bool(task.scale)
    )
    refiner = Refiner(task, searcher.goal.score)

    bodies = _search(task, aims, searcher, refiner, is_tested=True)
    if settings.diverse and not any(bodies):
        bodies = _search(task, aims, searcher, refiner, is_tested=False)
    if task.scale:
        found = _mean_rules(task, aims, bodies, refiner)
    else:
        found = [rule for pair in zip(aims, bodies, strict=True) for rule in _class_rules(task, *pair, refiner)]
    fitting = task.constraints.within_budgets(sorted(found, key=lambda rule: -(rule.score or 0)))
    rules = [rule for rule in found if rule in fitting]
    if len(aims) > 1 and not task.scale:
        rules.sort(key=lambda rule: -rule.known_counts.confidence)
    is_cut = bool(settings.max_conditions) and len(rules) < len(found)
    optimal = searcher.strategy.traits.exact and not (searcher.stopped_by or settings.diverse or is_cut)
    _report(rules, optimal, searcher, refiner, settings)
    result = with_means(task, rules) if task.scale else assemble(task, rules)
    point_out_leaks(task, refiner.problem, result.body_columns)
    return replace(result, optimal=optimal, stopped_by=searcher.stopped_by)


def _recipe(table: Table, settings: Settings) -> Recipe:
    recipe = mining_recipe(settings.given)
    if not (table.target and table.columns[table.target].is_numeric):
        refuse(settings.given, ["direction"], "to classes")
        return recipe
    refuse(
        settings.given, ["positive", "min_precision"], f"to the number {table.target!r}; --nominal makes classes of it"
    )
    return replace(recipe, options={**recipe.options, "score": "mean-shift"})


def _aims(task: Task) -> list[Aim]:
    problem, settings = task.problem, task.settings
    if not task.scale or problem.values is None:
        return [ClassAim(head, problem.signed_weights(head)) for head in problem.heads]
    if settings.direction not in SIGNS:
        raise InputError(f"it cannot be {settings.direction!r}.", "--direction", "Give high, low or both.")
    # Findings should not rest on a few extreme values, while the best rules are those of the values as they are.
    raw = pad(task.source.table.columns[task.target].values)
    values = problem.values if settings.diverse else raw / np.abs(raw).max()
    test = MeanTest(values, problem.weights)
    return [MeanAim(sign * values, problem.weights, test) for sign in SIGNS[settings.direction]]


def _search(task: Task, aims: list[Aim], searcher: Searcher, refiner: Refiner, is_tested: bool) -> list[list[Features]]:
    bodies = []
    for done, aim in enumerate(aims):
        progress.report(f"mining: {done + 1} of {len(aims)}")
        positives = task.problem.weight if task.scale else task.problem.totals[aim.head]
        limits = replace(task.scaled_constraints.for_class(positives), beats_prior=True)
        if task.settings.diverse:
            bodies.append(Finder(task.problem, aim, searcher, refiner, limits).find(task.settings.top, is_tested))
        else:
            bodies.append(_best_bodies(task, aim, searcher, refiner, limits))
    return bodies


def _best_bodies(task: Task, aim: Aim, searcher: Searcher, refiner: Refiner, limits: Constraints) -> list[Features]:
    """Best first. A rule takes its sharper thresholds unless that makes it a copy of another."""
    counter = aim.counter(task.problem, aim.features(task.problem), task.settings.jobs)
    found = [counter.features.take(leader.body) for leader in searcher.find(counter, limits)]
    if not refiner.finer.codes:
        return found
    bodies = [*map(refiner.finer.recoded, found)]
    sharp = [refiner.with_sharp_thresholds(aim, body, limits) for body in bodies[:SHARPENED]]
    if not (bodies := [*bodies, *sharp, *refiner.stretches(aim)]):
        return []
    coverage = refiner.coverages(aim, bodies)
    by_cover: dict[int, int] = {}
    for place in np.flatnonzero(limits.admit(coverage, coverage.P)).tolist():
        by_cover.setdefault(hash(refiner.problem.cover(bodies[place]).tobytes()), place)
    ranks = (-refiner.score(coverage)).T.tolist()
    return [bodies[place] for place in sorted(by_cover.values(), key=ranks.__getitem__)[: task.settings.top]]


def _mean_rules(task: Task, aims: list[Aim], bodies: list[list[Features]], refiner: Refiner) -> list[Rule]:
    """The best of either direction, best first."""
    scored = [
        (score, aim, body)
        for aim, each in zip(aims, bodies, strict=True)
        if each
        for score, body in zip(refiner.score(refiner.coverages(aim, each))[0].tolist(), each, strict=True)
    ]
    best = sorted(scored, key=lambda each: -each[0])[: task.settings.top]
    return [replace(_rule(task, aim, body, refiner), score=score) for score, aim, body in best]


def _class_rules(task: Task, aim: Aim, bodies: list[Features], refiner: Refiner) -> list[Rule]:
    """With their scores, best first."""
    rules = assemble(task, (_rule(task, aim, body, refiner) for body in bodies)).rules
    counted = [rule for rule in admitted(task, rules) if (rule.known_counts.lift or 0) > 1]
    return sorted(counted, key=lambda rule: -(rule.score or 0)) if task.settings.diverse else counted


def _rule(task: Task, aim: Aim, body: Features, refiner: Refiner) -> Rule:
    problem = refiner.problem
    return Rule(problem.space.conditions(body), task.classes.heads[aim.head], p_value=aim.p_value(problem, body))


def _report(rules: list[Rule], optimal: bool, searcher: Searcher, refiner: Refiner, settings: Settings) -> None:
    if not rules:
        log.warning("No rule was found%s.", f" within {limits}" if (limits := settings.limits_in_force()) else "")
    elif all(rule.may_be_chance for rule in rules):
        log.warning("Every one of these rules may be chance: among so many that were tried, none stands out enough.")
    if searcher.stopped_by:
        limit = searcher.limit_text(searcher.stopped_by)
        log.warning("The search was stopped by its %s, so these rules are not proven best.", limit)
    elif optimal:
        log.info(
            "Proven best among rules of up to %d conditions%s.",
            searcher.goal.max_length,
            _proof_covers(searcher, refiner, settings),
        )
    elif not settings.diverse:
        choice = "fitting --max-conditions" if searcher.strategy.traits.exact else searcher.strategy.name
        log.info("Not proven best: %s is a heuristic.", choice)


def _proof_covers(searcher: Searcher, refiner: Refiner, settings: Settings) -> str:
    if not any(isinstance(axis, ScaleAxis) and axis.cuts.thinned for axis in searcher.space.axes):
        return ""
    afterwards = (
        "Finer ones were then tried on those rules, with no proof"
        if refiner.finer.codes
        else "Finer ones may do better"
    )
    return f", with {settings.max_thresholds} thresholds in a column. {afterwards}"
