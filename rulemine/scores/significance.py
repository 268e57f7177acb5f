"""How unlikely a rule's counts are by chance."""

import math
from statistics import NormalDist

import numpy as np

from rulemine.data.table import Floats
from rulemine.rules.model import Counts
from rulemine.scores.catalog import j_measure
from rulemine.scores.coverage import Coverage, log_choose, ratio, times_log

EVIDENCE_PER_BIT = 0.6
"""Below 1 because rules overlap, so there are far fewer chances than there are rules."""


def evidence(c: Coverage) -> Floats:
    """The log-likelihood ratio in bits of a rule's own precision to the prior; negative if it is lower."""
    return j_measure(c) * c.total


def information(table: np.ndarray) -> float:
    """The same for a whole table of counts: the bits that its rows tell about its columns."""
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return float(times_log(table, ratio(table, expected)).sum())


def is_evident(counts: Counts, bits: float) -> bool:
    """Whether a rule that takes so many bits to name is better than the best of that many chances."""
    p, n, positives, negatives = counts
    scale = (positives + negatives) / (p + n) if p else 0
    # This is `evidence` for one rule, which the optimiser needs too often to go through arrays.
    shown = sum(
        part * math.log2(part * scale / whole) for part, whole in ((p, positives), (n, negatives)) if p and part
    )
    return p > n and p * negatives > n * positives and shown >= EVIDENCE_PER_BIT * bits


def evidence_needed(level: float) -> float:
    """For the likelihood-ratio test, whose statistic is χ² with one degree of freedom."""
    return NormalDist().inv_cdf(level / 2) ** 2 / (2 * math.log(2))


def fisher_bits(counts: Counts) -> float:
    """−log₂ of the one-sided p-value of Fisher's exact test. It is in bits since p-values underflow."""
    p, n, positives, negatives = map(round, counts)
    # The terms fall off past the expected count, and are lost in rounding twenty standard deviations further on.
    expected = (p + n) * positives / max(positives + negatives, 1)
    more = np.arange(min(positives - p, n, int(max(expected - p, 0) + 20 * math.sqrt(expected) + 100)))
    steps = np.log2((positives - p - more) / (p + more + 1.0)) + np.log2((n - more) / (negatives - n + more + 1.0))
    observed = log_choose(positives, p) + log_choose(negatives, n) - log_choose(positives + negatives, p + n)
    return max(0.0, -float(observed + np.logaddexp2.reduce(np.cumsum(np.append(0.0, steps)))))


def corrected_p_value(counts: Counts, features: int, max_length: int) -> float:
    """Bonferroni's correction for every rule that the search could have tried."""
    lengths = np.arange(1, min(max_length, features) + 1)
    tried = float(np.logaddexp2.reduce(log_choose(features, lengths)))
    return float(2 ** min(0.0, tried - fisher_bits(counts)))
