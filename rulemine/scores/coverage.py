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
    def share(self) -> Floats:
        return ratio(self.p + self.n, self.total)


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
    # The counts of many rules repeat, and each call of lgamma passes through the interpreter.
    distinct, places = np.unique(x, return_inverse=True)
    return np.asarray(_log_gamma(distinct + 1.0)[places].reshape(np.shape(x)) / math.log(2))


def log_choose(whole: ArrayLike, part: ArrayLike) -> Floats:
    return log_factorial(whole) - (log_factorial(part) + log_factorial(np.subtract(whole, part)))
