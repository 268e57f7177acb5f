"""Whether a table shows anything that chance would not."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

import numpy as np

from rulemine import tuning
from rulemine.data.table import Floats
from rulemine.kernels.codes import pad, to_mask
from rulemine.kernels.records import FITTED_POINTS, Gain, RowStatistics, Terms
from rulemine.learners.body_search import NO_BODY, BodySearch, Improved
from rulemine.learners.problem import Entry, Problem
from rulemine.objectives.chance import LEVEL, beats_shuffles, effective_counts, p_value
from rulemine.rules.model import Counts

SHUFFLED_CLASSES = 10
"""The permutation test looks at so many of the largest classes."""
ALWAYS_WORTH = 1e3
"""A reward for having a condition at all, so that the search gives the best one however weak it is."""


def has_signal(problem: Problem, entries: Iterable[Entry], seed: int) -> bool:
    """Some rule is significant even by Bonferroni's bound, or the best condition beats those of shuffled tables."""
    if len(problem.space.features) == 0 or np.count_nonzero(problem.totals) < 2:
        return False
    if any(corrected_p_value(problem, entry) <= LEVEL for entry in entries):
        return True
    random = np.random.default_rng(seed)
    best_conditions = partial(_best_conditions, problem, BodySearch(problem, 1, random))
    found = list(best_conditions(np.arange(problem.rows)))
    either_class = chain.from_iterable(_for_each_side(problem, head, each) for head, each in found)
    if any(corrected_p_value(problem, entry) <= LEVEL for entry in either_class):
        return True
    return beats_shuffles(
        max(each.value for _, each in found),
        lambda: max(each.value for _, each in best_conditions(random.permutation(problem.rows))),
    )


def corrected_p_value(problem: Problem, entry: Entry) -> float:
    """Of a rule on all rows, allowing for every other rule of every class that a search could have found."""
    cover, is_positive = to_mask(problem.cover(entry.body)), problem.labels == entry.head
    p, covered = problem.weights @ (cover & is_positive), problem.weights @ cover
    positives = problem.totals[entry.head]
    counts = effective_counts(Counts(p, covered - p, positives, problem.weight - positives), problem.weights, cover)
    return p_value(counts, problem.space.tries_bits(entry.body) + np.log2(max(1, len(problem.heads))))


def _for_each_side(problem: Problem, head: int, found: Improved) -> Iterator[Entry]:
    """The best condition may have many rows of its class, or few. Of two classes, few of one are many of the other."""
    yield Entry(found.body, head)
    if problem.classes == 2:
        yield Entry(found.body, 1 - head)


def _best_conditions(problem: Problem, search: BodySearch, order: np.ndarray) -> Iterator[tuple[int, Improved]]:
    """For each of the largest classes, with the classes and weights of the rows put in this order."""
    labels, weights = pad(problem.labels[order]), pad(problem.weights[order])
    present = np.count_nonzero(problem.totals)
    for head in np.argsort(-problem.totals, kind="stable")[: 1 if present == 2 else min(present, SHUFFLED_CLASSES)]:
        share = problem.totals[head] / problem.weight
        residuals = weights * ((labels == head) - share)
        yield int(head), best_condition(problem, search, residuals, weights * share * (1 - share))


def best_condition(problem: Problem, search: BodySearch, residuals: Floats, variances: Floats) -> Improved:
    """The one whose rows' residuals are furthest from zero, for its bits."""
    groups = np.zeros((3, len(problem.every_row)), np.uint64)
    groups[0] = problem.every_row
    statistics = RowStatistics(residuals, variances, np.zeros(len(residuals), np.int32), np.zeros(1), groups)
    gain = Gain(FITTED_POINTS, 0, float(variances.sum()), 0.0, 1.0)
    terms = Terms(gain, tuning.EVIDENCE_PER_BIT * np.log(2), 0.0, -ALWAYS_WORTH, 1, 1e-9, 0.0, False)
    return search.improve(statistics, terms, NO_BODY, tries=0, grows=False)
