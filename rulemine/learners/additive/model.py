"""From a task to a sum that can be saved, with round points and its rules grouped by column."""

import logging
import math
from collections import Counter
from dataclasses import replace

import numpy as np

from rulemine.kernels.codes import pad, to_mask
from rulemine.learners.additive.optimizer import SumOptimizer
from rulemine.learners.additive.scorecard import CLOSELY, Term
from rulemine.learners.additive.steps import finished_sum, scored_classes, significant_sum
from rulemine.learners.assembly import Outcome, completed
from rulemine.learners.body_search import NO_BODY
from rulemine.learners.given import class_of
from rulemine.learners.problem import Entry
from rulemine.learners.rounding import decimals_for, rounded_probabilities
from rulemine.learners.scale import Scale
from rulemine.learners.task import Task
from rulemine.objectives.sum_losses import SquaredLoss
from rulemine.rules.date_parts import part_of
from rulemine.rules.model import DOUBLING, Condition, Model, Rule
from rulemine.rules.values import position
from rulemine.rules.writing import plain_text

log = logging.getLogger(__name__)

POINTS_PER_NAT = DOUBLING / math.log(2)


def learn_sum(task: Task, given: list[Rule]) -> Outcome:
    terms = [_given_term(task, rule, place) for place, rule in enumerate(given)]
    shaped, is_chance = significant_sum(task, terms, task.settings.simplicity)
    optimizer = finished_sum(task, shaped)
    if task.scale:
        _believe_explained_extremes(task, task.scale, optimizer)
    for card in optimizer.cards:
        card.merge_copies()
    unit, decimals = POINTS_PER_NAT, 0
    if task.scale:
        unit = task.scale.spread
        decimals = decimals_for(optimizer.cards[0].points[1:] * unit, optimizer.loss.noise() ** 0.5 * unit)
    _round_points(optimizer, unit, decimals)

    heads = task.classes.heads if task.scale else [task.classes.heads[each] for each in scored_classes(task)]
    kept, learned, weights = {}, [], []
    for card in optimizer.cards:
        for term, points, overlap in list(zip(card.terms, card.points * unit, np.diag(card.overlaps), strict=True))[1:]:
            points = float(f"{points:.10g}") if term.is_fixed else round(float(points), decimals)
            if term.given is not None:
                kept[term.given] = Rule(given[term.given].body, heads[card.output], points=points + 0.0)
            elif points:
                learned.append(
                    Rule(optimizer.problem.space.conditions(term.entry.body), heads[card.output], points=points)
                )
                weights.append(points**2 * overlap * (1 - overlap / max(card.overlaps[0, 0], 1e-9)))
    rules = [*(kept[place] for place in sorted(kept)), *_by_column(task, learned, weights)]
    return Outcome(completed(task, rules, _start(task, optimizer, decimals), Model.SUM), is_chance)


def _given_term(task: Task, rule: Rule, place: int) -> Term:
    """A rule that has points keeps them, and any other gets them from the data."""
    start, output, points = task.settings.start, 0, rule.points or 0
    assert start is not None
    if task.scale:
        points /= task.scale.spread
    else:
        head, scored = class_of(task, rule), scored_classes(task)
        points *= math.log(2) / start.doubling
        output, points = (scored.index(head), points) if head in scored else (0, -points)
    is_fixed = start.model is Model.SUM
    return Term(Entry(NO_BODY, output), points if is_fixed else 0, place, is_fixed)


def _believe_explained_extremes(task: Task, scale: Scale, optimizer: SumOptimizer) -> None:
    """Where most of a rule's rows are extreme, they are no slips, and count at their true values."""
    values, (card,), loss = task.source.table.columns[task.target].values, optimizer.cards, optimizer.loss
    assert isinstance(loss, SquaredLoss)
    is_extreme = pad(scale.is_extreme(values))
    if not is_extreme.any():
        return
    is_explained = np.zeros_like(is_extreme)
    for cover in map(to_mask, card.covers[1:]):
        if 2 * np.count_nonzero(cover & is_extreme) > np.count_nonzero(cover):
            is_explained |= cover & is_extreme
    loss.values = np.where(is_explained, pad((values - scale.mean) / scale.spread), loss.values)
    card.converge(CLOSELY)
    if count := np.count_nonzero(is_extreme & ~is_explained):
        ends = f"{plain_text(scale.low)} to {plain_text(scale.high)}"
        log.info("Extreme values of %s that count as the nearest usual one, from %s: %d.", task.target, ends, count)


def _round_points(optimizer: SumOptimizer, unit: float, decimals: int) -> None:
    """The starting scores make up for the rounding."""
    for card in optimizer.cards:
        is_rounded = np.array([not term.is_fixed for term in card.terms[1:]], bool)
        points = card.points[1:]
        card.move(slice(1, None), is_rounded * ((points * unit).round(decimals) / unit - points))
    for _ in range(5):
        for card in optimizer.cards:
            card.refit_start()


def _start(task: Task, optimizer: SumOptimizer, decimals: int) -> Rule:
    starts, heads = np.array([card.points[0] for card in optimizer.cards]), task.classes.heads
    if task.scale:
        return Rule((), heads[0], points=round(task.scale.mean + float(starts[0]) * task.scale.spread, decimals) + 0.0)
    scores = np.zeros(len(heads))
    scores[scored_classes(task)] = starts
    odds = np.exp(scores - scores.max())
    head = heads[task.class_of_interest if len(heads) <= 2 else int(odds.argmax())]
    return Rule((), head, probabilities=rounded_probabilities(odds / odds.sum(), optimizer.problem.weight))


def _by_column(task: Task, rules: list[Rule], weights: list[float]) -> list[Rule]:
    """Each rule begins with its weightiest column, and stands with the others that do. Thresholds rise."""
    importance: Counter[str] = Counter()
    for rule, weight in zip(rules, weights, strict=True):
        importance.update({condition.columns[0]: weight / len(rule.body) for condition in rule.body})
    rank = {name: place for place, (name, _) in enumerate(importance.most_common())}
    heads = {head: place for place, head in enumerate(task.classes.heads)}

    def along_column(condition: Condition) -> tuple[int, str, bool, float, str]:
        spec = part_of(task.table.columns[condition.columns[0]], condition.part).spec
        is_on_scale = bool(condition.bounds) or any(isinstance(value, float) for value in condition.values)
        at = position(condition.values[0], spec) if is_on_scale else 0
        return (
            rank[condition.columns[0]],
            condition.part or "",
            not is_on_scale,
            at,
            f"{condition.op} {condition.values}",
        )

    ordered = [replace(rule, body=tuple(sorted(rule.body, key=along_column))) for rule in rules]
    return sorted(
        ordered,
        key=lambda rule: (
            rank[rule.body[0].columns[0]],
            len(rule.body),
            [*map(along_column, rule.body)],
            heads[rule.head],
        ),
    )
