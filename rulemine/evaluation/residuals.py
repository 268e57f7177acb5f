"""Predicted numbers, held against the true ones."""

from dataclasses import dataclass

import numpy as np

from rulemine.data.table import Floats
from rulemine.evaluation.bins import Bins


@dataclass(frozen=True, eq=False)
class Residuals:
    """An error is the predicted number less the true one. Every amount in the bins is weighted."""

    by_prediction: Bins
    """The weight, the predicted and the true numbers, and the squared and the absolute errors."""
    by_error: Bins
    """The weight and the errors."""
    by_truth: Bins
    """The weight and the true numbers."""
    mean: float
    squares: float
    """Of the true numbers' distances from their mean."""
    unanswered: float
    """The weight of the rows that have a number and no prediction. They are in no other figure."""

    @staticmethod
    def of(predicted: Floats, true: Floats, weights: Floats) -> "Residuals":
        is_known, is_answered = ~np.isnan(true), ~np.isnan(predicted)
        unanswered = float(weights[is_known & ~is_answered].sum())
        predicted, true, weights = (each[is_known & is_answered] for each in (predicted, true, weights))
        errors = predicted - true
        # Measuring from one of the numbers gives a constant target exactly no spread.
        mean = float(true[0] + np.average(true - true[0], weights=weights)) if weights.any() else 0.0
        return Residuals(
            Bins.of(predicted, weights, *(weights * each for each in (predicted, true, errors**2, abs(errors)))),
            Bins.of(errors, weights, weights * errors),
            Bins.of(true, weights, weights * true),
            mean,
            float(weights @ (true - mean) ** 2),
            unanswered,
        )

    def __add__(self, other: "Residuals") -> "Residuals":
        step, share = other.mean - self.mean, other.rows / (self.rows + other.rows or 1)
        return Residuals(
            self.by_prediction + other.by_prediction,
            self.by_error + other.by_error,
            self.by_truth + other.by_truth,
            self.mean + step * share,
            self.squares + other.squares + step**2 * self.rows * share,
            self.unanswered + other.unanswered,
        )

    @property
    def rows(self) -> float:
        return float(self.by_truth.weights.sum())

    @property
    def losses(self) -> Floats:
        """The sums of the squared and of the absolute errors."""
        return np.asarray(self.by_prediction.sums[:, -2:].sum(axis=0))

    def losses_of_always(self, answer: float) -> Floats:
        weights, totals = self.by_truth.sums.T
        return np.array([self.squares + self.rows * (answer - self.mean) ** 2, abs(totals - weights * answer).sum()])
