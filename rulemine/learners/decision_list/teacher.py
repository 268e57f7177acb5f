"""Steadying a list of decisions: a forest labels made-up rows, and the list is fitted to those as well.

A list that sees only the real rows places its thresholds by a few of them. A forest averages that chance away
(Domingos, 1997).
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rulemine import tuning
from rulemine.data.table import Floats, Indices, Mask
from rulemine.kernels.codes import Coded, Codes, exact, pad, padded
from rulemine.learners.decision_list.forest import Forest
from rulemine.learners.decision_list.made_up_rows import made_up_rows
from rulemine.learners.decision_list.optimizer import Optimizer
from rulemine.learners.decision_list.rule_list import RuleList
from rulemine.learners.problem import Problem
from rulemine.objectives.losses import Mistakes


class Lesson(NamedTuple):
    problem: Problem
    """The real rows and the made-up ones, with the same weight in all as before."""
    trust: float
    """From 0 to 1: how good the teacher is, beside the list."""

    @property
    def weight(self) -> float:
        """How much of its full share it gets."""
        return min(1, 2 * self.trust)


def teach(optimizer: Optimizer, loss: Mistakes, jobs: int | None) -> Lesson | None:
    """None where the forest has nothing to add to the optimiser's list. The trust falls to that point gradually."""
    problem, random, mistakes = optimizer.problem, optimizer.random, optimizer.rules.total_loss
    if not (len(optimizer.rules) and mistakes):
        return None
    # A list that rests on many rows is steady already, and one with few mistakes has found the concept.
    trust = _clipped(2 - problem.weight / optimizer.rules.listing().size / tuning.STEADY_ROWS)
    trust *= _clipped(mistakes / (tuning.NEARLY_EXACT * (loss.costs @ problem.totals).min()))
    if not trust:
        return None
    forest = Forest.grow(problem, loss, random, jobs)
    # The list's price is about what its own rows flatter it by.
    flattery = (optimizer.cost(optimizer.price) - mistakes) / optimizer.objective.simplicity
    trust *= _clipped(1 - (forest.held_out_mistakes - mistakes) / (tuning.USELESS_TEACHER * flattery))
    if not trust:
        return None
    made_up = made_up_rows(problem, problem.weights * loss.miss_costs[problem.labels], random)
    labels, margins = forest.answer(made_up, jobs)
    # Random splits rarely hit the one threshold that sets a rare class apart, so the list keeps such a class.
    own = _answers_of(optimizer, made_up)
    is_kept = _is_separated(optimizer.rules)[own]
    labels[is_kept], margins[is_kept] = own[is_kept], len(forest.trees)
    # A row counts for as much as the trees agree on it.
    is_decided, lesson = (margins > 0) & (loss.miss_costs[labels] > 0), Lesson(problem, trust)
    made_up, labels, margins = made_up[:, is_decided], labels[is_decided], margins[is_decided]
    share = tuning.TEACHER_SHARE * lesson.weight
    weights = share * (problem.totals @ loss.miss_costs) * margins / margins.sum() / loss.miss_costs[labels]
    return lesson._replace(problem=_joined(problem, 1 - share, made_up, labels, weights))


def _is_separated(rules: RuleList) -> Mask:
    """For each class, whether rules that are far shorter than a list of its rows pick it out almost exactly."""
    arrays, problem = rules.arrays, rules.problem
    wrong = problem.weights * (arrays.row_heads != problem.labels)
    mistakes = sum(np.bincount(classes, wrong, problem.classes) for classes in (problem.labels, arrays.row_heads))
    heads, bits = [entry.head for entry in rules.entries], [entry.bits for entry in rules.entries]
    rule_bits = np.bincount(heads, bits, problem.classes)
    row_bits = problem.totals * np.log2(problem.weight / np.maximum(problem.totals, 1))
    is_short = (rule_bits > 0) & (rule_bits * tuning.SEPARATION < row_bits)
    return np.asarray(is_short & (mistakes < tuning.NEARLY_EXACT * problem.totals))


def _answers_of(optimizer: Optimizer, codes: Codes) -> Indices:
    rows, listing = codes.shape[1], optimizer.rules.listing()
    problem = _joined(optimizer.problem, 1, codes, np.zeros(rows, np.int32), np.ones(rows))
    places = RuleList(problem, optimizer.objective.loss, listing).arrays.places[optimizer.problem.rows :][:rows]
    return np.array([*(entry.head for entry in listing.entries), listing.default])[places]


def _clipped(value: float) -> float:
    return float(min(max(value, 0), 1))


def _joined(problem: Problem, real_share: float, codes: Codes, labels: Indices, weights: Floats) -> Problem:
    rows = problem.rows
    joined = np.zeros((len(codes), padded(rows + len(labels))), np.uint16)
    joined[:, :rows], joined[:, rows : rows + len(labels)] = problem.data.codes[:, :rows], codes
    return replace(
        problem,
        data=Coded(joined, problem.data.offsets),
        labels=pad(np.append(problem.labels[:rows], labels)),
        weights=pad(exact(np.append(problem.weights[:rows] * real_share, weights))),
    )
