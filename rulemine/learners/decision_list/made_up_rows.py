"""Rows that could have been in a table, for a teacher to label."""

import numpy as np

from rulemine import tuning
from rulemine.data.table import Floats, Indices
from rulemine.features.axes import ScaleAxis
from rulemine.kernels.codes import FIRST, Codes
from rulemine.learners.problem import Problem


def made_up_rows(problem: Problem, weights: Floats, random: np.random.Generator) -> Codes:
    """Real rows, with some cells from another row of their class and with their numbers slightly moved."""
    count = tuning.MADE_UP_ROWS + problem.rows
    first, second = _pairs_of_one_class(problem.labels[: problem.rows], weights, count, random)
    codes = problem.data.codes.take(first, axis=1)
    # The more real rows there are, the less is gained by filling the space between them.
    mixed_share = tuning.MIXED_SHARE * tuning.MIXING_ROWS / (tuning.MIXING_ROWS + problem.rows)
    is_mixed = random.random(codes.shape, np.float32) < mixed_share
    np.copyto(codes, problem.data.codes.take(second, axis=1), where=is_mixed)
    for axis, column in zip(problem.space.axes, codes, strict=True):
        if isinstance(axis, ScaleAxis):
            _move_by_rank(column, random)
    return codes


def _pairs_of_one_class(
    labels: Indices, weights: Floats, count: int, random: np.random.Generator
) -> tuple[Indices, Indices]:
    """Rows drawn by weight. The first ones are spread evenly, so that every row is used."""
    by_class = np.argsort(labels, kind="stable")
    ends, totals = np.cumsum(weights[by_class]), np.bincount(labels, weights[: len(labels)])

    def rows_at(positions: Floats) -> Indices:
        return by_class[np.minimum(np.searchsorted(ends, positions), len(labels) - 1)]

    first = random.permutation(rows_at((np.arange(count) + random.random(count)) / count * ends[-1]))
    class_starts = np.cumsum(totals) - totals
    return first, rows_at(class_starts[labels[first]] + random.random(count) * totals[labels[first]])


def _move_by_rank(column: Codes, random: np.random.Generator) -> None:
    order = np.argsort(column, kind="stable")[np.count_nonzero(column < FIRST) :]
    ranks = np.arange(len(order)) + random.standard_normal(len(order), np.float32) * tuning.MOVED_RANKS * len(order)
    column[order] = column[order][np.clip(np.rint(ranks), 0, len(order) - 1).astype(np.intp)]
