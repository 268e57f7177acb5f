"""A numeric target as the learners see it: in standard deviations, and with its extreme values drawn in."""

from typing import NamedTuple

import numpy as np

from rulemine import tuning
from rulemine.data.table import Floats, Mask


class Scale(NamedTuple):
    mean: float
    spread: float
    low: float
    high: float
    """The least and the greatest value that is not extreme."""

    @staticmethod
    def of(values: Floats, weights: Floats | None) -> "Scale":
        low, high = _usual_range(values)
        size = max(abs(low), abs(high)) or 1.0
        usual = values.clip(low, high) / size
        mean = float(np.average(usual, weights=weights))
        spread = float(np.average((usual - mean) ** 2, weights=weights)) ** 0.5
        return Scale(mean * size, (spread or 1.0) * size, low, high)

    def is_extreme(self, values: Floats) -> Mask:
        return (values < self.low) | (values > self.high)

    def standardised(self, values: Floats) -> Floats:
        return np.asarray((values.clip(self.low, self.high) - self.mean) / self.spread)


def _usual_range(values: Floats) -> tuple[float, float]:
    """Values far outside the span of the bulk are extreme. If the bulk has one value, the others are judged alone."""
    tail = int(np.ceil(tuning.TAIL_SHARE * len(values)))
    if len(values) <= 4 * tail:
        return float(values.min()), float(values.max())
    first, last = np.partition(values, [tail, -1 - tail])[[tail, -1 - tail]]
    if first == last:
        low, high = _usual_range(others) if len(others := values[values != first]) else (first, last)
        return min(low, float(first)), max(high, float(last))
    reach = tuning.EXTREME_SPANS * (last - first)
    usual = values[(values >= first - reach) & (values <= last + reach)]
    return float(usual.min()), float(usual.max())
