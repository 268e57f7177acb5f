"""Where to cut a column of numbers or dates, and how to write each cut."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rulemine.data.schema import Kind
from rulemine.data.spelling import DAY
from rulemine.data.table import Floats, Indices, Mask

ROUND_SECONDS = (DAY, 3600, 1800, 900, 300, 60, 30, 10, 5, 1)
ROUND_DIGITS = 6
"""Among thresholds with more digits than this, none counts as rounder than another."""
RUN_LEVEL = 0.01
"""The chance that a column of noise has a run that counts as long."""


class Cuts(NamedTuple):
    """The neighbouring values on either side of each cut."""

    below: Floats
    above: Floats
    starts: Floats
    """The lowest value that is coded as above it."""
    thinned: bool
    """There are more class boundaries than these."""


def choose_cuts(
    kind: Kind | None, values: Floats, labels: Indices, weights: Floats, limit: int, keeps_runs: bool = False
) -> Cuts:
    """The class boundaries, or the roundest one in each of `limit` stretches of the column.

    If it `keeps_runs`, it also keeps both ends of each run of one class that is too long to be chance.
    """
    order = np.argsort(values)[: len(values) - np.count_nonzero(np.isnan(values))]
    ranked, classes = values[order], labels[order]
    ends = np.flatnonzero(ranked[1:] != ranked[:-1])
    # Two neighbouring values have a boundary between them unless all their rows are of one class.
    changes = np.concatenate([[0], (classes[1:] != classes[:-1]).cumsum()])
    firsts, lasts = _first_and_last_rows(ends, len(changes))
    ends = ends.compress(changes[firsts[:-1]] != changes[lasts[1:]])
    if thinned := len(ends) > limit:
        is_kept = _roundest_by_stretch(kind, ranked[ends], ranked[ends + 1], weights[order].cumsum()[ends], limit)
        ends = ends[is_kept | _end_of_long_run(classes, changes, ends) if keeps_runs else is_kept]
    return Cuts(ranked[ends], ranked[ends + 1], ranked[ends + 1], thinned)


def _first_and_last_rows(ends: Indices, rows: int) -> tuple[Indices, Indices]:
    """Of each part, if the rows are cut after these."""
    return np.concatenate([[0], ends + 1]), np.concatenate([ends, [rows - 1]])


def _roundest_by_stretch(kind: Kind | None, below: Floats, above: Floats, mass: Floats, limit: int) -> Mask:
    # Stretches are quantiles of the rows and of the boundaries at once, so that one common value cannot take many.
    widths = np.minimum((mass[1:] - mass[:-1]) / (mass[-1] - mass[0] or 1) + 1 / (len(mass) - 1), 2 / limit)
    position = np.concatenate([[0], widths.cumsum()]) * (limit / widths.sum() * (1 - 1e-9))
    stretch = position.astype(np.intp)
    # Of equally round ones, that nearest to the middle of its stretch is best.
    merit, most = roundness(kind, below, above) - np.abs(position - stretch - 0.5), np.full(limit, -np.inf)
    np.maximum.at(most, stretch, merit)
    best = (is_best := merit == most[stretch]).nonzero()[0]
    is_best[best[1:][stretch[best[1:]] == stretch[best[:-1]]]] = False
    return np.asarray(is_best)


def roundness(kind: Kind | None, below: Floats, above: Floats) -> Floats:
    """How many of a series of ever finer steps have a multiple in each gap."""
    steps: tuple[float, ...] = ROUND_SECONDS
    if kind in (Kind.NUMERIC, Kind.ORDERED):
        typical = max(abs(float(below[len(below) // 10])), abs(float(above[-1 - len(above) // 10])))
        largest = math.floor(math.log10(min(max(typical, 1e-290), 1e300)))
        steps = tuple(factor * 10.0 ** (largest - digit) for digit in range(ROUND_DIGITS) for factor in (1, 0.5))
    with np.errstate(over="ignore", invalid="ignore"):
        # The margin keeps 0.3 from counting as just under three steps of 0.1.
        multiples = np.floor(np.array([below, above])[:, None] / np.array(steps)[:, None] + 1e-6)
    return np.asarray((multiples[1] > multiples[0]).sum(axis=0, dtype=np.uint8), np.float64)


def _end_of_long_run(classes: Indices, changes: Indices, ends: Indices) -> Mask:
    """`changes` counts how often the class has changed up to each row."""
    firsts, lasts = _first_and_last_rows(ends, len(classes))
    is_pure = changes[firsts] == changes[lasts]
    surprise = (lasts - firsts) * np.log2(len(classes) / np.maximum(np.bincount(classes), 1))[classes[firsts]]
    is_long = is_pure & (surprise > np.log2(len(classes) / RUN_LEVEL))
    return np.asarray(is_long[1:] | is_long[:-1])


@lru_cache(maxsize=4096)
def threshold(kind: Kind | None, below: float, above: float) -> float:
    """The roundest t with below < t <= above, for `>= t`. Of equally round ones, the nearest to the middle."""
    if kind is Kind.ORDERED:
        return above
    if kind is Kind.NUMERIC and below < 0 <= above:
        return 0.0
    if math.isinf(below) or math.isinf(above):
        return above if math.isfinite(above) else below + max(1.0, abs(below))
    low, high = Fraction(repr(below)), Fraction(repr(above))
    for step in _decimal_steps(below, above) if kind is Kind.NUMERIC else map(Fraction, ROUND_SECONDS):
        first, last = low // step + 1, high // step
        if first <= last:
            chosen = float(min(max(round((low + high) / 2 / step), first), last) * step)
            return chosen if chosen > below else above
    return above


def _decimal_steps(below: float, above: float) -> Iterator[Fraction]:
    """500, 100, 50, 10, 5 and so on, from the size of the numbers down to their last digit."""
    step = Fraction(10) ** math.floor(math.log10(max(abs(below), abs(above))))
    for _ in range(18):
        yield from (step * 5, step)
        step /= 10
