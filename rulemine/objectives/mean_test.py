"""How unlikely the mean of a cover is by chance, however skewed the values are."""

import math

import numpy as np

from rulemine.data.table import Floats, Mask
from rulemine.objectives.chance import corrected, effective_share

BINS = 256
STEPS = 40


class MeanTest:
    """A bound on the p-value of the permutation test, in either direction.

    Let each row fall into the cover by a coin. Chernoff's bound limits the chance of getting both the cover's size and
    so large a sum, and dividing by the chance of that size leaves the chance of the sum. The best such bound is the
    likelihood ratio of a logistic regression of the cover on the value.
    """

    def __init__(self, values: Floats, weights: Floats) -> None:
        self.weights, self.share = weights, effective_share(weights)
        # Values are pooled in narrow bins, which are finest where there are many rows and in the tails.
        ranked = np.sort(values[weights > 0])
        from_ends = np.geomspace(1, len(ranked), BINS // 2).astype(int) - 1
        edges = np.unique(ranked[np.concatenate([from_ends, -1 - from_ends, np.arange(BINS) * len(ranked) // BINS])])
        bins = np.maximum(np.searchsorted(edges, values, "right") - 1, 0)
        self.sizes = np.bincount(bins, weights, len(edges))
        means = np.bincount(bins, weights * values, len(edges)) / self.sizes
        means -= np.average(means, weights=self.sizes)
        self.means = means / (np.abs(means).max() or 1)
        self.bins = bins.astype(np.uint16)

    def p_value(self, cover: Mask, tries_bits: float) -> float:
        """Times the 2**tries_bits rules that could as well have been found."""
        weights = self.weights[cover]
        inside, share = np.bincount(self.bins[cover], weights, len(self.sizes)).astype(float), self.share
        if share != 1:
            # A few heavy rows in a cover make it worth less than the table at large.
            share = min(share, float(weights.sum() / (weights @ weights or 1)))
        rows, total = float(inside.sum()) * share, float(self.sizes.sum()) * share
        if not 0 < rows < total - 1e-9:
            return 1.0
        rate = rows / total
        log_choices = math.lgamma(total + 1) - math.lgamma(rows + 1) - math.lgamma(total - rows + 1)
        nats = log_choices - share * self._least_log_loss(inside, math.log(rate / (1 - rate)))
        return corrected(nats / math.log(2), tries_bits + 1)

    def _least_log_loss(self, inside: Floats, intercept: float) -> float:
        """By Newton steps that are halved until they help. Stopping early only makes the bound looser."""
        design = np.array([np.ones(len(self.means)), self.means])

        def log_loss(coefficients: Floats) -> float:
            scores = coefficients @ design
            return float(self.sizes @ np.logaddexp(0, scores) - inside @ scores)

        coefficients = np.array([intercept, 0.0])
        loss = log_loss(coefficients)
        for _ in range(STEPS):
            expected = (1 + np.tanh(coefficients @ design / 2)) / 2
            curvature = design * (self.sizes * expected * (1 - expected)) @ design.T + 1e-12 * np.eye(2)
            step = np.linalg.solve(curvature, design @ (inside - self.sizes * expected))
            while (lower := log_loss(coefficients + step)) > loss and np.abs(step).max() > 1e-6:
                step /= 2
            if loss - lower < 1e-3:
                break
            coefficients, loss = coefficients + step, lower
        return loss
