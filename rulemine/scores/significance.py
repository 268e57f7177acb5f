"""How unlikely a rule's counts are by chance."""

import math
from statistics import NormalDist

import numpy as np

from rulemine.data.table import Floats
from rulemine.rules.model import Counts
from rulemine.scores.catalog import j_measure
from rulemine.scores.coverage import Coverage, MeanCoverage, binary_entropy, log_choose, ratio


def evidence(c: Coverage) -> Floats:
    """The log-likelihood ratio in bits of a rule's own precision to the prior; negative if it is lower."""
    if isinstance(c, MeanCoverage):
        return ratio(c.excess * np.abs(c.excess), c.p) / (2 * math.log(2))
    return j_measure(c) * c.total


def contrast(part: Coverage, whole: Coverage) -> Floats:
    """The log-likelihood ratio in bits that some of a rule's rows differ from its others, in either direction."""
    if isinstance(part, MeanCoverage) and isinstance(whole, MeanCoverage):
        excess = part.excess - part.p * ratio(whole.excess, whole.p)
        return ratio(excess**2, part.p * (1 - ratio(part.p, whole.p))) / (2 * math.log(2))

    def bits(p: Floats, n: Floats) -> Floats:
        return (p + n) * binary_entropy(ratio(p, p + n))

    return bits(whole.p, whole.n) - bits(part.p, part.n) - bits(whole.p - part.p, whole.n - part.n)


def evidence_of_one(p: float, n: float, prior: float) -> float:
    """The same for one rule, without the cost of arrays."""
    bits = sum(count * math.log2(count / (p + n) / share) for count, share in ((p, prior), (n, 1 - prior)) if count > 0)
    return bits if p >= prior * (p + n) else -bits


def evidence_needed(level: float) -> float:
    """The bits needed to pass a likelihood-ratio test at this level. Its statistic is χ², one degree of freedom."""
    return NormalDist().inv_cdf(level / 2) ** 2 / (2 * math.log(2))


def fisher_bits(counts: Counts) -> float:
    """−log₂ of the one-sided p-value of Fisher's exact test. It is in bits since p-values underflow."""
    p, n, other_p, other_n = map(round, (counts.p, counts.n, counts.P - counts.p, counts.N - counts.n))
    observed = log_choose(p + other_p, p) + log_choose(n + other_n, n) - log_choose(p + n + other_p + other_n, p + n)
    # Each more extreme table has one more positive in the cover, so its chance is the last one's times a ratio.
    more = np.arange(min(other_p, n))
    ratios = np.log2((other_p - more) / (p + more + 1.0)) + np.log2((n - more) / (other_n + more + 1.0))
    return max(0.0, -float(observed + np.logaddexp2.reduce(np.cumsum(np.append(0.0, ratios)))))
