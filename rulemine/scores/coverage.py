"""The counts that scores are functions of, and arithmetic on them that is defined everywhere."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rulemine.data.table import Floats


@dataclass(frozen=True)
class Coverage:
    """Many rules at once: each covers p of P positives and n of N negatives."""

    p: Floats
    n: Floats
    P: float
    N: float
    length: Any = 1
    features: int = 100
    before: float | None = None
    """The precision before the refinement, where the rules all refine one rule."""

    @property
    def total(self) -> float:
        return self.P + self.N

    @property
    def prior(self) -> float:
        return self.P / self.total if self.total else 0.0

    @property
    def precision(self) -> Floats:
        return ratio(self.p, self.p + self.n)

    @property
    def gain(self) -> Floats:
        """How much better the rows are than all the rows, on average."""
        return self.precision - self.prior

    @property
    def share(self) -> Floats:
        return ratio(self.p + self.n, self.total)


@dataclass(frozen=True, kw_only=True)
class MeanCoverage(Coverage):
    """Of a numeric target, in standard deviations from its mean.

    Every row is a positive, so p counts the rows. n adds up how far they fall short of the largest value: as with
    negatives, a condition that does not lower it cannot raise the mean.
    """

    above: Floats
    below: Floats
    """The sums of the deviations above the mean, and of those below it."""
    squares: Floats
    """The sum of the squares of those above it."""
    largest: float

    @property
    def excess(self) -> Floats:
        return self.above - self.below

    @property
    def gain(self) -> Floats:
        return ratio(self.excess, self.p)


def ratio(above: ArrayLike, below: ArrayLike) -> Floats:
    """The quotient, or zero where the divisor is zero."""
    return np.asarray(np.divide(above, np.where(below, below, np.inf)))


def times_log(factor: ArrayLike, value: ArrayLike) -> Floats:
    """factor·log₂(value), or zero where the value is not positive."""
    return np.asarray(np.multiply(factor, np.log2(np.where(np.greater(value, 0), value, 1))))


def binary_entropy(q: Floats) -> Floats:
    return -times_log(q, q) - times_log(1 - q, 1 - q)


_log_gamma = np.vectorize(math.lgamma, otypes=[float])


def log_factorial(x: ArrayLike) -> Floats:
    """log₂(x!), also of fractions."""
    if isinstance(x, int | np.integer):
        return np.asarray(math.lgamma(x + 1.0) / math.log(2))
    # The counts of many rules repeat, and each call of lgamma passes through the interpreter.
    distinct, places = np.unique(x, return_inverse=True)
    return np.asarray(_log_gamma(distinct + 1.0)[places].reshape(np.shape(x)) / math.log(2))


def log_choose(whole: ArrayLike, part: ArrayLike) -> Floats:
    return log_factorial(whole) - (log_factorial(part) + log_factorial(np.subtract(whole, part)))
