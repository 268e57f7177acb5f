"""Probabilities and points with no more digits than their rows can vouch for."""

import math

import numpy as np

from rulemine.data.table import Floats

SMALL_PROBABILITY = 0.005
"""Where several classes are less likely than this, they get one figure, and need not be named."""
LEAST_PROBABILITY = 1e-9


def rounded_probabilities(probabilities: Floats, rows: float) -> tuple[float, ...]:
    """With two digits, or three where so many rows make the third count. The likeliest class takes the remainder."""
    shares = np.maximum(probabilities, LEAST_PROBABILITY)
    if (is_small := shares < SMALL_PROBABILITY).sum() > 2:
        shares[is_small] = shares[is_small].mean()

    def rounded(share: float) -> float:
        error, first = math.sqrt(share * (1 - min(share, 0.5)) / max(rows, 1)), math.floor(math.log10(share))
        return round(share, 2 - first if error < 10.0 ** (first - 1) else 1 - first)

    likeliest, result = int(shares.argmax()), [rounded(share) for share in shares.tolist()]
    result[likeliest] = round(1 - math.fsum(result[:likeliest] + result[likeliest + 1 :]), 14)
    return tuple(result)


def decimals_for(points: Floats, noise: float) -> int:
    """Of a numeric sum: enough for two digits of its least points, and for a small part of its noise."""
    sizes = np.abs(points[points != 0]) if points.any() else np.array([noise])
    step = max(min(sizes.min(), noise) / 30, sizes.max() / 1e5)
    return -math.floor(math.log10(step))
