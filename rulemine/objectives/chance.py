"""The test for chance.

It has two levels. A table has to show some signal, at an error rate that allows for everything that was tried. On a
table that does, each rule has to show evidence in proportion to its bits, which keeps out the weakest ones.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rulemine import tuning
from rulemine.data.table import Floats, Mask
from rulemine.rules.model import Counts
from rulemine.scores.significance import fisher_bits

LEVEL = 0.01
"""A rule with a corrected p-value up to this shows a signal."""
SHUFFLES, RIVALS = 99, 2
"""So does a condition that at most this many shuffled tables can match, which is a level of 0.03."""
TEXTBOOK_ROWS = 50
"""A table with fewer rows is fitted even if it shows no signal."""


@dataclass(frozen=True)
class Chance:
    evidence_per_bit: float = 0
    """What a rule needs for each bit that it takes to name it."""

    @staticmethod
    def on(rows: float, simplicity: float = 1) -> "Chance":
        """Hardly anything is evident in a very small table, so less is asked there."""
        strictness = min(1, rows / tuning.FEW_ROWS) ** 2 * math.sqrt(min(1, simplicity))
        return Chance(tuning.EVIDENCE_PER_BIT * strictness)

    def __mul__(self, factor: float) -> "Chance":
        return Chance(self.evidence_per_bit * factor)

    def is_beaten_by(self, evidence: Any, bits: Any) -> Any:
        """Of one rule, or of arrays of them."""
        return evidence >= self.evidence_per_bit * bits


NO_TEST = Chance()


def p_value(counts: Counts, tries_bits: float) -> float:
    """Of Fisher's exact test, times the 2**tries_bits rules that could as well have been found (Bonferroni)."""
    return corrected(fisher_bits(counts), tries_bits)


def corrected(bits: float, tries_bits: float) -> float:
    """The p-value of 2**-bits, times the tries. It stops short of 0, which no chance is."""
    return max(float(2 ** min(0.0, tries_bits - bits)), 1e-300)


def effective_share(weights: Floats) -> float:
    """The effective number of rows (Kish, 1965) over their total weight. It is 1 for whole weights."""
    if np.array_equal(weights, np.round(weights)):
        return 1.0
    relative = weights / weights.max()
    return float(relative.sum() / (relative @ relative) / weights.max())


def effective_counts(counts: Counts, weights: Floats | None, cover: Mask) -> Counts:
    """Counts in effective rows. A few heavy rows in a cover make it worth less than the table at large."""
    if weights is None or (share := effective_share(weights)) == 1:
        return counts
    share = min(share, float(weights[cover].sum() / (weights[cover] @ weights[cover] or 1)))
    return Counts(*(count * share for count in counts))


def beats_shuffles(observed: float, on_shuffled_table: Callable[[], float]) -> bool:
    """A permutation test that stops as soon as it has failed (Besag and Clifford, 1991)."""
    rivals = 0
    for _ in range(SHUFFLES):
        rivals += on_shuffled_table() >= observed * (1 - math.copysign(1e-9, observed))
        if rivals > RIVALS:
            return False
    return True
