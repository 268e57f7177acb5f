"""Whether a share of rows misses its tolerance: at all, or under FALSE ALARMS by more than chance."""

import math

import numpy as np

from rulemine.rules.model import Counts, RuleSet
from rulemine.rules.writing import percent_text

SLACK = 1e-12
"""Lets 99 of 100 pass for 99%, however each was rounded."""


def level_of(rules: RuleSet) -> float | None:
    """The lines with a tolerance share the false alarms equally, which bounds their sum however they are related."""
    lines = sum(each.at_least is not None for each in rules.by_place)
    return rules.false_alarms / lines if rules.false_alarms and lines else None


def misses(counts: Counts, least: float, level: float | None = None) -> bool:
    if counts.precision is None or counts.precision >= least - SLACK:
        return False
    return level is None or least == 1 or chance_of_so_few(round(counts.p), round(counts.n), least) < level


def chance_of_so_few(kept: int, broken: int, share: float) -> float:
    """That no more rows than these keep a rule, if each does with this probability. It is the binomial tail."""
    rows = kept + broken
    ways = math.lgamma(rows + 1) - math.lgamma(kept + 1) - math.lgamma(broken + 1)
    exactly = ways + kept * math.log(share) + broken * math.log1p(-share)
    # Each further term is the last one times a ratio. Twenty standard deviations on, they no longer count.
    steps = np.arange(min(kept, 10 * math.isqrt(rows) + 100))
    ratios = np.log((kept - steps) / (broken + steps + 1.0)) + math.log1p(-share) - math.log(share)
    return min(1.0, math.exp(exactly + np.logaddexp.reduce(np.cumsum(np.append(0.0, ratios)))))


def share_text(counts: Counts) -> str:
    """It is rounded down, so that a share that misses its tolerance never reads as if it met it."""
    return percent_text(10_000 * counts.p // (counts.p + counts.n) / 10_000)
