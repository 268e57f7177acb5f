"""Probabilities, held against the classes that the rows turned out to have."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rulemine.data.table import Floats
from rulemine.evaluation.bins import Bins

LEAST_PROBABILITY = 1e-15
"""Log loss takes this for 0, so that one row cannot make it infinite."""
TIE_DECIMALS = 9
"""Log odds that agree to so many decimals tie, since the same points added in another order can differ beyond."""


@dataclass(frozen=True, eq=False)
class Forecasts:
    rankings: dict[str, Bins]
    """For each class, by its probability: the weight of the rows, and the weight stated and observed for the class."""
    log_loss: float
    squared_error: float
    """Like the log loss, a sum over the rows."""

    @staticmethod
    def of(names: Sequence[str], probabilities: Floats, weights: Floats) -> "Forecasts":
        """Both arrays have a row for each group of rows that get one answer, and a column for each name.

        `weights` has one more column, for the rows of any other class.
        """
        rows, observed = weights.sum(axis=1), weights[:, :-1]
        bounded = probabilities.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
        log_odds = np.log(bounded / (1 - bounded)).round(TIE_DECIMALS)
        rankings = {
            name: Bins.of(log_odds[:, at], rows, rows * probabilities[:, at], observed[:, at])
            for at, name in enumerate(names)
        }
        surprise = np.log(1 / probabilities.clip(LEAST_PROBABILITY, 1))
        log_loss = (observed * surprise).sum() + weights[:, -1].sum() * np.log(1 / LEAST_PROBABILITY)
        others = rows[:, None] - observed
        squared_error = (observed * (1 - probabilities) ** 2 + others * probabilities**2).sum() + weights[:, -1].sum()
        return Forecasts(rankings, float(log_loss), float(squared_error))

    def __add__(self, other: "Forecasts") -> "Forecasts":
        rankings = self.rankings | other.rankings
        rankings |= {
            name: bins + other.rankings[name] for name, bins in self.rankings.items() if name in other.rankings
        }
        return Forecasts(rankings, self.log_loss + other.log_loss, self.squared_error + other.squared_error)

    def auc(self, totals: Mapping[str, float]) -> float | None:
        """Of each class against the rest, weighted by its rows. A class that has no probability ties on every row."""
        present = {name: weight for name, weight in totals.items() if weight}
        if len(present) < 2:
            return None
        areas = [_area(self.rankings[name]) if name in self.rankings else 0.5 for name in present]
        return float(np.average(areas, weights=list(present.values())))

    def caught(self, name: str, shares: Sequence[float]) -> Floats:
        """The weight of a class in each share of the likeliest rows. A tie is flagged in proportion."""
        rows, _, observed = np.vstack([np.zeros(3), self.rankings[name].sums[::-1]]).cumsum(axis=0).T
        return np.asarray(np.interp(np.multiply(shares, rows[-1]), rows, observed))


def _area(ranking: Bins) -> float:
    rows, _, positives = ranking.sums.T
    negatives = rows - positives
    outranked = negatives.cumsum() - negatives / 2
    return float(positives @ outranked / (positives.sum() * negatives.sum() or 1))
