"""Round bounds for a number, wide enough for later batches, and narrow enough to catch a wrong unit or a sentinel."""

import math

import numpy as np

from rulemine import tuning
from rulemine.data.table import Floats
from rulemine.learners.contracts.movement import Extent, Movement

CALENDAR_NUMBERS = 366
"""A whole number that moves may be a month, a week or a day of the year."""
COLDEST = -100
"""A temperature that has been above zero so far may fall to this."""


def bounds_of(values: Floats, extent: Extent, is_identifier: bool) -> tuple[float, float]:
    """`values` are finite. A side that is left open is infinite."""
    least, most = float(values.min()), float(values.max())
    are_whole = bool((values == np.floor(values)).all())
    if is_identifier:
        return 0 if least >= 0 else -math.inf, math.inf
    if (least, most) == (0, 1) and extent.movement is not Movement.MOVES:
        return (0, 1) if are_whole else (0, 2)
    low, high = (extent.low, extent.high) if extent.low < extent.high else (least, most)
    width = high - low or abs(high) or 1
    margin = tuning.STEADY_MARGIN if extent.movement is Movement.STEADY else tuning.SHIFTING_MARGIN
    if extent.movement is Movement.MOVES or extent.keeps_growing:
        ceiling = tuning.MOVING_FACTOR * max(abs(high), width)
        if are_whole and extent.movement is Movement.MOVES:
            ceiling = max(ceiling, CALENDAR_NUMBERS)
        upper = roundest(ceiling, 2.5 * ceiling)
    else:
        upper = roundest(high + margin * width, high + 2.5 * margin * width)

    # A long upper tail is no reason to expect a long lower one.
    below = margin * min(width, 2 * (extent.middle - low) or width)
    if low < 0:
        return roundest(low - below, low - 2.5 * below), upper
    is_count = low == 0 or (are_whole and least in (0, 1))
    if extent.movement is not Movement.STEADY and not is_count and low < min(below, -COLDEST) and low < high:
        return max(COLDEST, roundest(low - below, low - 2.5 * below)), upper
    if extent.movement is Movement.MOVES or is_count or low < extent.middle / 5:
        return 0, upper
    # Well above zero, a bound also catches values that have shrunk, and zeros in the place of gaps.
    return roundest(max(low - below, low / 4), max(low - 2.5 * below, low / 10)), upper


def roundest(near: float, far: float) -> float:
    """The roundest number between the two. Of equally round ones, it is that closest to `near`."""
    if near == far or not math.isfinite(far - near) or abs(far - near) < 1e-300:
        return near
    if min(near, far) <= 0 <= max(near, far):
        return 0
    exponent = math.floor(math.log10(max(abs(near), abs(far))))
    for digits in range(exponent, exponent - 15, -1):
        for factor in (10, 5, 2):
            step = factor * 10.0 ** (digits - 1)
            steps = math.ceil(near / step) if far > near else math.floor(near / step)
            if min(near, far) <= (number := float(f"{steps * factor}e{digits - 1}")) <= max(near, far):
                return number
    return near
