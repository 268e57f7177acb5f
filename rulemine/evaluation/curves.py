"""The tables behind the pictures of how well a model does. A JSON report holds them, under these names."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rulemine.evaluation.bins import Bins

FLAGGED = (0.01, 0.02, 0.03, 0.04, *(percent / 100 for percent in range(5, 101, 5)))
TOP = 0.1
ERROR_RANGES = 20
TAIL = 0.01
"""The share of the errors, at each end, that may lie beyond the ranges."""


class Gain(NamedTuple):
    """Of flagging the rows that are likeliest to have some class."""

    share_flagged: float
    flagged: float
    caught: float
    recall: float
    precision: float
    lift: float


class Band(NamedTuple):
    """Rows with about the same prediction. Its figures are their mean probability or number, and the true one."""

    name: str
    rows: float
    stated: float
    observed: float
    rmse: float | None = None


class ErrorRange(NamedTuple):
    low: float
    high: float
    share: float


class Curves(NamedTuple):
    subject: str
    """The class that they are for, or the numeric target."""
    overall: float
    """That class's share of the rows, or the target's mean."""
    calibration: Sequence[Band]
    gains: Sequence[Gain] = ()
    errors: Sequence[ErrorRange] = ()


def gains_of(caught: Sequence[float], rows: float, positives: float) -> list[Gain]:
    """`caught` has a weight for each share in FLAGGED."""
    return [
        Gain(share, share * rows, found, found / positives, found / (share * rows), found / positives / share)
        for share, found in zip(FLAGGED, caught, strict=True)
    ]


def error_ranges(by_error: Bins) -> list[ErrorRange]:
    """Ranges of one width. The outer two also take in the few errors beyond them, which would flatten the rest."""
    weights, totals = by_error.sums.T
    errors, shares = totals / weights, weights / weights.sum()
    low, high = errors[np.searchsorted(shares.cumsum(), [TAIL, 1 - TAIL])]
    # Errors that are all but equal need room for their ranges.
    margin = 0 if high - low > 1e-9 * max(abs(low), abs(high)) else max(0.5, abs(low) / 2)
    found, edges = np.histogram(errors.clip(low, high), ERROR_RANGES, (low - margin, high + margin), weights=shares)
    return list(map(ErrorRange, edges[:-1].tolist(), edges[1:].tolist(), found.tolist()))
