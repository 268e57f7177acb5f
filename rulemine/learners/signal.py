"""Whether a table shows anything that chance would not."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from rulemine import tuning
from rulemine.data.table import Floats
from rulemine.kernels.codes import pad
from rulemine.kernels.records import FITTED_POINTS, Gain, RowStatistics, Terms
from rulemine.learners.body_search import NO_BODY, ONLY_POLISH, BodySearch, Improved
from rulemine.learners.problem import Entry, Problem
from rulemine.objectives.chance import LEVEL, beats_shuffles, effective_counts, p_value
from rulemine.objectives.mean_test import MeanTest
from rulemine.rules.model import Counts

SHUFFLED_CLASSES = 10
"""The permutation test looks at so many of the largest classes."""
ALWAYS_WORTH = 1e3
"""A reward for having a condition at all, so that the search gives the best one however weak it is."""


def has_signal(problem: Problem, entries: Iterable[Entry], seed: int) -> bool:
    """Some rule is significant even by Bonferroni's bound, or the best condition beats those of shuffled tables.

    A number is judged by its bands, so that no single value can make a signal or hide one.
    """
    if len(problem.space.features) == 0 or np.count_nonzero(problem.totals) < 2:
        return False
    is_significant = _test_for(problem)
    if any(map(is_significant, entries)):
        return True
    random = np.random.default_rng(seed)
    best_conditions = partial(_best_conditions, problem, BodySearch(problem, 1))
    found = list(best_conditions(np.arange(problem.rows)))
    if any(is_significant(Entry(each.body, head)) for head, each in found):
        return True
    return beats_shuffles(
        max(each.value for _, each in found),
        lambda: max(each.value for _, each in best_conditions(random.permutation(problem.rows))),
    )


def _test_for(problem: Problem) -> Callable[[Entry], bool]:
    if problem.values is None:
        return lambda entry: corrected_p_value(problem, entry) <= LEVEL
    test = MeanTest(problem.labels.astype(float), problem.weights)
    return lambda entry: test.p_value(problem.mask(entry.body), problem.space.tries_bits(entry.body)) <= LEVEL


def corrected_p_value(problem: Problem, entry: Entry) -> float:
    """Of a rule on all rows, allowing for every other rule of every class that a search could have found."""
    cover, is_positive = problem.mask(entry.body), problem.labels == entry.head
    p, covered = problem.weights @ (cover & is_positive), problem.weights @ cover
    positives = problem.totals[entry.head]
    counts = effective_counts(Counts(p, covered - p, positives, problem.weight - positives), problem.weights, cover)
    return p_value(counts, problem.space.tries_bits(entry.body) + np.log2(max(1, len(problem.heads))))


def _best_conditions(problem: Problem, search: BodySearch, order: np.ndarray) -> Iterator[tuple[int, Improved]]:
    """For each of the largest classes, or each direction of a number, with the rows' outcomes put in this order."""
    labels, weights = pad(problem.labels[order]), pad(problem.weights[order])
    largest = np.argsort(-problem.totals, kind="stable")[: min(np.count_nonzero(problem.totals), SHUFFLED_CLASSES)]
    outcomes = (
        ((int(head), labels == head) for head in largest) if problem.values is None else enumerate((labels, -labels))
    )
    for head, outcome in outcomes:
        deviations = outcome - np.average(outcome, weights=weights)
        variance = np.average(deviations**2, weights=weights)
        yield head, best_condition(problem, search, weights * deviations, weights * variance)


def best_condition(problem: Problem, search: BodySearch, residuals: Floats, variances: Floats) -> Improved:
    """The one whose rows' residuals are furthest above zero, for its bits."""
    groups = np.zeros((3, len(problem.every_row)), np.uint64)
    groups[0] = problem.every_row
    statistics = RowStatistics(residuals, variances, np.zeros(len(residuals), np.int32), np.zeros(1), groups)
    gain = Gain(FITTED_POINTS, 0, float(variances.sum()), 0.0, 1.0)
    terms = Terms(gain, tuning.EVIDENCE_PER_BIT * np.log(2), 0.0, -ALWAYS_WORTH, 1, 1e-9, 0.0, False)
    return search.improve(statistics, terms, NO_BODY, ONLY_POLISH)
