"""The losses that a sum can lower. Each holds the scores of the rows, and says which way they should move."""

from abc import ABC, abstractmethod
from threading import Lock

import numpy as np

from rulemine import tuning
from rulemine.data.table import Floats, Indices, Mask

FINE_GRAIN = 2.0**-28
"""Derivatives are multiples of this, so that their sums are exact and equal covers tie."""
MAX_SCORE, MAX_POINTS = 300.0, 30.0


class SumLoss(ABC):
    max_step: float
    """The most that a Newton step may move a rule's points."""
    shrinkage: float
    """The curvature with which small points are pulled towards zero."""
    large_points: float
    """Points of more than this, in units of the noise, are pulled less and less."""
    share_per_condition: float
    """What a condition costs, as a share of all the loss that the sum has saved."""

    def __init__(self, weights: Floats, starts: Floats) -> None:
        self.weights, self.starts = weights, starts
        self.scores = np.repeat(starts[:, None], len(weights), axis=1)
        """Shape (outputs, rows). Whoever changes those of an output calls `rescored`."""

    def rescored(self, output: int) -> None:  # noqa: B027
        """Bring whatever depends on this output's scores up to date."""

    @abstractmethod
    def derivatives(self, output: int) -> tuple[Floats, Floats]:
        """For each row, the fall of the loss as its score rises, and the loss's curvature."""

    @abstractmethod
    def derivatives_without(self, output: int, rows: Mask, points: float) -> tuple[Floats, Floats]:
        """The same as they would be if some rows had so many points less. It can run in several threads."""

    @abstractmethod
    def total(self) -> float: ...

    def positives(self, output: int) -> Floats:
        """What each row counts for under the limit on a rule's positives."""
        return self.weights

    def adapt(self, points: Floats) -> None:  # noqa: B027
        """Learn from the points so far how much the next ones should be shrunk."""

    def noise(self) -> float:
        """The loss that is worth one nat of likelihood."""
        return 1.0


class LogisticLoss(SumLoss):
    """Log loss, with a score for the log odds of each of some classes. Any other class keeps a score of 0."""

    max_step = 1.5
    shrinkage, large_points = tuning.LOGISTIC_SHRINKAGE, tuning.LARGE_LOG_ODDS
    share_per_condition = tuning.LOGISTIC_SHARE_PER_CONDITION

    def __init__(self, labels: Indices, weights: Floats, classes: list[int], base: int | None) -> None:
        totals = np.bincount(labels, weights, max(*classes, base or 0) + 1) + 0.5
        super().__init__(weights, np.log(totals[classes] / (totals.max() if base is None else totals[base])))
        self._own_weights = (labels == np.array(classes)[:, None]) * weights
        self._odds, self._base_odds = np.empty_like(self.scores), float(base is not None)
        self._all_odds, self._stale = np.empty_like(weights), set(range(len(classes)))
        self._lock = Lock()

    def rescored(self, output: int) -> None:
        self._stale.add(output)

    def _sum_of_odds(self) -> Floats:
        with self._lock:
            if self._stale:
                for output in self._stale:
                    np.exp(np.minimum(self.scores[output], MAX_SCORE), out=self._odds[output])
                self._stale.clear()
                np.add(self._odds[0], self._base_odds, out=self._all_odds)
                for odds in self._odds[1:]:
                    self._all_odds += odds
        return self._all_odds

    def positives(self, output: int) -> Floats:
        return np.asarray(self._own_weights[output])

    def probabilities(self, output: int) -> Floats:
        all_odds = self._sum_of_odds()
        return np.asarray(self._odds[output] / all_odds)

    def derivatives(self, output: int) -> tuple[Floats, Floats]:
        return self._derivatives(output, self.probabilities(output))

    def derivatives_without(self, output: int, rows: Mask, points: float) -> tuple[Floats, Floats]:
        probabilities = self.probabilities(output)
        own = probabilities * (1 + np.expm1(np.clip(-points, -MAX_POINTS, MAX_POINTS)) * rows)
        return self._derivatives(output, own / (own + (1 - probabilities)))

    def _derivatives(self, output: int, probabilities: Floats) -> tuple[Floats, Floats]:
        expected = self.weights * probabilities
        return _on_grain(self._own_weights[output] - expected), _on_grain(expected - expected * probabilities)

    def total(self) -> float:
        return float(self.weights @ np.log(self._sum_of_odds()) - np.vdot(self.scores, self._own_weights))


class SquaredLoss(SumLoss):
    """Half the squared error, of a target that has a variance of 1."""

    max_step = np.inf
    shrinkage, large_points = tuning.SQUARED_SHRINKAGE, tuning.LARGE_DEVIATIONS
    share_per_condition = tuning.SQUARED_SHARE_PER_CONDITION

    def __init__(self, values: Floats, weights: Floats) -> None:
        super().__init__(weights, np.array([np.average(values, weights=weights)]))
        self.values = values

    def derivatives(self, output: int) -> tuple[Floats, Floats]:
        return _on_grain(self.weights * (self.values - self.scores[0])), self.weights

    def derivatives_without(self, output: int, rows: Mask, points: float) -> tuple[Floats, Floats]:
        return _on_grain(self.weights * (self.values - self.scores[0] + points * rows)), self.weights

    def total(self) -> float:
        return float((self.weights * (self.values - self.scores[0]) ** 2).sum() / 2)

    def adapt(self, points: Floats) -> None:
        """As in empirical Bayes, effects that stand far above the noise are hardly shrunk."""
        typical = float(np.mean(points**2)) if len(points) else 0.0
        self.shrinkage = min(tuning.SQUARED_SHRINKAGE, tuning.SHRINKAGE_BY_NOISE * self.noise() / max(typical, 1e-12))

    def noise(self) -> float:
        return max(2 * self.total() / float(self.weights.sum()), 1e-12)


def _on_grain(values: Floats) -> Floats:
    """In place. Adding a large number rounds off the digits below its last one."""
    values += 1.5 * 2**52 * FINE_GRAIN
    values -= 1.5 * 2**52 * FINE_GRAIN
    return values
