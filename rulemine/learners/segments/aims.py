"""What segments are sought for: rows in which a class is common, or in which a number is high or low."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from rulemine.data.table import Floats, Mask
from rulemine.features.stage import features_for_mean, relevant_features
from rulemine.kernels.codes import Features, exact
from rulemine.kernels.counter import Counter
from rulemine.kernels.mean_counter import MeanCounter
from rulemine.learners.problem import Entry, Problem
from rulemine.learners.signal import corrected_p_value
from rulemine.objectives.mean_test import MeanTest


class Aim(Protocol):
    @property
    def head(self) -> int: ...

    def features(self, problem: Problem) -> Features:
        """Those that can help."""

    def counter(self, problem: Problem, features: Features, jobs: int | None) -> Counter: ...

    def deviations(self, problem: Problem) -> tuple[Floats, Floats]:
        """For each row, its weighted deviation from the whole in standard deviations, and its weight."""

    def without_effect_of(self, cover: Mask) -> Self:
        """With these rows made like the others, so that the next search finds something else (Scholz, 2005)."""

    def p_value(self, problem: Problem, body: Features) -> float: ...


@dataclass(frozen=True, eq=False)
class ClassAim:
    head: int
    signed: Floats

    def features(self, problem: Problem) -> Features:
        return relevant_features(problem.space, problem.data_for(self.signed), self.signed)

    def counter(self, problem: Problem, features: Features, jobs: int | None) -> Counter:
        return Counter(problem.data_for(self.signed), features, self.signed, jobs)

    def deviations(self, problem: Problem) -> tuple[Floats, Floats]:
        weights = np.abs(self.signed)
        share = float(weights @ (self.signed > 0) / weights.sum())
        return weights * ((self.signed > 0) - share) / max(share * (1 - share), 1e-12) ** 0.5, weights

    def without_effect_of(self, cover: Mask) -> Self:
        (other_n, other_p), (n, p) = np.bincount(2 * cover + (self.signed > 0), np.abs(self.signed), 4).reshape(2, 2)
        factor = min(1, n * other_p / (p * other_n)) if p * other_n else 0
        return replace(self, signed=np.where(cover & (self.signed > 0), exact(self.signed * factor), self.signed))

    def p_value(self, problem: Problem, body: Features) -> float:
        return corrected_p_value(problem, Entry(body, self.head))


@dataclass(frozen=True, eq=False)
class MeanAim:
    """Low values are sought as high ones of the opposite sign."""

    values: Floats
    weights: Floats
    test: MeanTest
    head: int = 0

    @cached_property
    def standardised(self) -> Floats:
        deviations = self.values - np.average(self.values, weights=self.weights)
        return np.asarray(deviations / (np.average(deviations**2, weights=self.weights) ** 0.5 or 1))

    def features(self, problem: Problem) -> Features:
        return features_for_mean(problem.space, problem.data_for(self.standardised), self.weights, self.standardised)

    def counter(self, problem: Problem, features: Features, jobs: int | None) -> Counter:
        return MeanCounter(problem.data_for(self.standardised), features, self.weights, self.standardised, jobs)

    def deviations(self, problem: Problem) -> tuple[Floats, Floats]:
        return self.weights * self.standardised, self.weights

    def without_effect_of(self, cover: Mask) -> Self:
        outside, inside = np.bincount(cover, self.weights * self.values) / np.bincount(cover, self.weights)
        return replace(self, values=self.values - cover * (inside - outside))

    def p_value(self, problem: Problem, body: Features) -> float:
        return self.test.p_value(problem.mask(body), problem.space.tries_bits(body))
