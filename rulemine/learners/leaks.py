"""Columns that all but give the answer, which are often known only afterwards."""

import logging
from collections.abc import Collection

import numpy as np

from rulemine.data.table import Floats
from rulemine.kernels.codes import Codes
from rulemine.learners.problem import Problem
from rulemine.learners.task import Task

log = logging.getLogger(__name__)

GIVEAWAY = 0.95
"""The share of the mistakes, or of a number's variance, that one column has to take away."""
FEWEST_MISTAKES = 10
NAMED = 3
SAMPLE_ROWS = 10_000


def point_out_leaks(task: Task, problem: Problem, used: Collection[str]) -> None:
    """Among the columns that the rules use."""
    sample = problem.sample(SAMPLE_ROWS)
    labels, weights = sample.labels[: sample.rows], sample.weights[: sample.rows]
    if sample.weight - sample.totals.max() < FEWEST_MISTAKES:
        return
    shares: dict[str, float] = {}
    for axis, codes in zip(sample.space.axes, sample.data.codes[:, : sample.rows], strict=True):
        if axis.name not in used:
            continue
        share = (
            _variance_removed(codes, labels, weights)
            if task.scale
            else _mistakes_removed(codes, labels, weights, sample.totals)
        )
        if share >= GIVEAWAY:
            shares[axis.name] = share
    answer = "the target" if task.scale else "the class"
    for name in sorted(shares, key=lambda name: -shares[name])[:NAMED]:
        log.warning(
            f"Column {name!r} alone gives {answer} away, or nearly. If it is not known beforehand, --ignore it."
        )


def _mistakes_removed(codes: Codes, labels: np.ndarray, weights: Floats, totals: Floats) -> float:
    """By answering the largest class of each code. Each change of the answer along the codes counts as a mistake."""
    cells, cell = np.unique(codes.astype(np.int64) * len(totals) + labels, return_inverse=True)
    sizes, code = np.bincount(cell, weights), cells // len(totals)
    order = np.lexsort([sizes, code])
    largest = order[np.append(code[order][1:] != code[order][:-1], True)]
    changes = np.count_nonzero(np.diff(cells[largest] % len(totals)))
    return float(1 - (totals.sum() - sizes[largest].sum() + changes) / (totals.sum() - totals.max()))


def _variance_removed(codes: Codes, bands: np.ndarray, weights: Floats) -> float:
    """Of the target's bands, so that its skew does not matter. Each code uses up a degree of freedom."""
    sizes, sums = np.bincount(codes, weights), np.bincount(codes, weights * bands)
    squares, used = float(weights @ bands**2), sizes > 0
    within = (squares - (sums[used] ** 2 / sizes[used]).sum()) / max(len(codes) - np.count_nonzero(used), 1)
    if np.count_nonzero(used) > len(codes) / 2:
        return 0.0
    return float(1 - within / ((squares - sums.sum() ** 2 / sizes.sum()) / (len(codes) - 1)))
