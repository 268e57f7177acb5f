"""Whether a sum of clear rules should go on to rules that do not beat chance one by one.

Real effects usually come in all sizes, and then weak rules together hold some truth. Elsewhere they are only luck.
"""

import math

import numpy as np

from rulemine import tuning
from rulemine.features.axes import ScaleAxis
from rulemine.learners.additive.optimizer import SumOptimizer
from rulemine.learners.additive.scorecard import TINY


def may_have_weak_effects(optimizer: SumOptimizer) -> bool:
    """Either a clear rule is only just clear, or the residuals still depend on the columns."""
    margins = [
        worth / (optimizer.price.per_bit[0] * term.entry.bits / len(term.entry.body))
        for card in optimizer.cards
        for term, worth in zip(card.terms, card.worths(), strict=True)
        if len(term.entry.body)
    ]
    # Among effects of all sizes, the more rules there are, the less likely it is that the weakest has a wide margin.
    gap = len(margins) * math.log(max(1, min(margins, default=1)))
    return gap < tuning.CLEAR_GAP or _dependence_left(optimizer) >= tuning.WEAK_EFFECTS


def _dependence_left(optimizer: SumOptimizer) -> float:
    """Pearson's χ² of the residuals over a few stretches of every column, in standard deviations above chance."""
    problem, statistic, degrees = optimizer.problem, 0.0, 0
    for card in optimizer.cards:
        residuals, curvature = optimizer.loss.derivatives(card.output)
        for axis, codes in zip(problem.space.axes, problem.data.codes, strict=True):
            sums, sizes = np.bincount(codes, residuals), np.bincount(codes, curvature)
            if isinstance(axis, ScaleAxis):
                stretches = ((sizes.cumsum() - sizes / 2) * (tuning.STRETCHES / (sizes.sum() + TINY))).astype(np.intp)
                sums, sizes = np.bincount(stretches, sums), np.bincount(stretches, sizes)
            is_large = sizes >= 1
            statistic += float((sums[is_large] ** 2 / sizes[is_large]).sum()) / optimizer.loss.noise()
            degrees += max(0, int(is_large.sum()) - 1)
    return float((statistic - degrees) / (2 * max(1, degrees)) ** 0.5)
