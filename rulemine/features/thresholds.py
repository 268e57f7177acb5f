"""Where to cut a column of numbers or dates, and how to write each cut."""

import math
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from rulemine.data.schema import Kind
from rulemine.data.spelling import DAY
from rulemine.data.table import Floats, Indices

SHORT_DIGITS = 6
ROUND_SECONDS = (DAY, 3600, 1800, 900, 300, 60, 30, 10, 5, 1)


class Cuts(NamedTuple):
    """The neighbouring values on either side of each cut."""

    below: Floats
    above: Floats
    starts: Floats
    """The lowest value that is coded as above it."""
    thinned: bool
    """There are more class boundaries than these."""


def choose_cuts(values: Floats, labels: Indices, weights: Floats, limit: int) -> Cuts:
    """The class boundaries, or at most `limit` of them, spread by quantile."""
    order = np.argsort(values)[: len(values) - np.count_nonzero(np.isnan(values))]
    ranked, classes = values[order], labels[order]
    ends = np.flatnonzero(ranked[1:] != ranked[:-1])
    if len(ends):
        starts = np.append(0, ends + 1)
        least, most = np.minimum.reduceat(classes, starts), np.maximum.reduceat(classes, starts)
        ends = ends[np.minimum(least[1:], least[:-1]) != np.maximum(most[1:], most[:-1])]
    if thinned := len(ends) > limit:
        ends = ends[_spread(np.cumsum(weights[order])[ends], limit)]
    return Cuts(ranked[ends], ranked[ends + 1], ranked[ends + 1], thinned)


def _spread(mass: Floats, limit: int) -> Indices:
    """Quantiles of the rows and of the boundaries at once, so that one common value cannot take many."""
    share = (mass - mass[0]) / (mass[-1] - mass[0] or 1) + np.linspace(0, 1, len(mass))
    widest = 2 / limit
    share = np.cumsum(np.minimum(np.diff(share, prepend=0), widest))
    return np.unique(np.searchsorted(share, share[-1] * np.arange(1, limit + 1) / (limit + 1)))


def threshold(kind: Kind | None, below: float, above: float) -> float:
    """A value t with below < t <= above, for `>= t`."""
    if kind is Kind.ORDERED:
        return above
    return midpoint(below, above) if kind is Kind.NUMERIC else moment_between(below, above)


def midpoint(below: float, above: float) -> float:
    """A number t with below < t <= above: the decimal midpoint, or a shorter decimal if that is long."""
    if math.isinf(below) or math.isinf(above):
        finite = below if math.isinf(above) else above
        return 0.0 if math.isinf(finite) else above if finite == above else below + max(1.0, abs(below))
    middle = (Decimal(repr(below)) + Decimal(repr(above))) / 2
    short = float(f"{middle:.{SHORT_DIGITS - 1}e}")
    if Decimal(repr(short)) == middle and below < short:
        return short
    roundings = (float(f"{middle:.{digits}e}") for digits in range(17))
    return next((number for number in roundings if below < number < above), above)


def moment_between(below: float, above: float) -> float:
    """The roundest time t near the middle with below < t <= above."""
    middle = (below + above) / 2
    roundings = (side(middle / step) * step for step in ROUND_SECONDS for side in (math.ceil, math.floor))
    return float(next((moment for moment in roundings if below < moment <= above), above))
