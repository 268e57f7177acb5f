"""Every score. Higher is better. q is precision, π the prior, c coverage, and T is P + N."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np

from rulemine.data.table import Floats
from rulemine.registry import Function, Registry, Within
from rulemine.scores.coverage import Coverage, MeanCoverage, binary_entropy, log_choose, ratio, times_log

Share = Annotated[float, Within(0, 1)]
Amount = Annotated[float, Within(0)]
Errors = Callable[[Floats, Floats], Floats]

CONSISTENT = 1e12
"""Stands for p/0, which JSON cannot hold."""


class ScoreTraits(NamedTuple):
    monotone: bool
    bound: Callable[..., Floats] | None
    stepwise: bool
    of_means: bool


SCORES = Registry[ScoreTraits]("score")


def score(
    *,
    monotone: bool = False,
    bound: Callable[..., Floats] | None = None,
    stepwise: bool = False,
    of_means: bool = False,
) -> Callable[[Function], Function]:
    """Register a score.

    No specialisation of a rule may beat the score's `bound`, which by default is its value at (p, 0).
    A `monotone` score never falls with p nor rises with n, which lets exact searches prune more.
    A `stepwise` score compares a rule with the one that it refines.
    A score `of_means` is for a numeric target. It takes a `MeanCoverage`, and needs a `bound`.
    """
    return SCORES.add(ScoreTraits(monotone, bound, stepwise, of_means))


EQUIVALENCES = (
    ("precision", "ripper", "covering-ratio", "precision-gain", "lift", "entropy", "gini", "m-estimate(m=0)"),
    ("accuracy", "coverage-difference", "linear-cost(cost=0.5)"),
    ("wracc", "rate-difference", "leverage", "klosgen(omega=1)", "relative-cost(cost=0.5)"),
    ("f-measure(beta=β)", "g-measure(g=β²·P)"),
)
"""For fixed P and N, the scores of each group rank rules alike."""


@score(monotone=True)
def negative_coverage(c: Coverage) -> Floats:
    """−n/N"""
    return -ratio(c.n, c.N)


@score(monotone=True)
def recall(c: Coverage) -> Floats:
    """p/P"""
    return ratio(c.p, c.P)


@score(monotone=True)
def coverage_difference(c: Coverage) -> Floats:
    """p − n"""
    return c.p - c.n


@score(monotone=True)
def accuracy(c: Coverage) -> Floats:
    """(p + N − n)/T"""
    return ratio(c.p + c.N - c.n, c.total)


@score(monotone=True)
def rate_difference(c: Coverage) -> Floats:
    """p/P − n/N"""
    return ratio(c.p, c.P) - ratio(c.n, c.N)


@score(monotone=True)
def wracc(c: Coverage) -> Floats:
    """Weighted relative accuracy, c·(q − π)"""
    return ratio(c.p * c.N - c.n * c.P, c.total**2)


@score(monotone=True)
def linear_cost(c: Coverage, *, cost: Share = 0.437) -> Floats:
    """(1 − cost)·p − cost·n"""
    return (1 - cost) * c.p - cost * c.n


@score(monotone=True)
def relative_cost(c: Coverage, *, cost: Share = 0.342) -> Floats:
    """(1 − cost)·p/P − cost·n/N"""
    return (1 - cost) * ratio(c.p, c.P) - cost * ratio(c.n, c.N)


@score(monotone=True)
def precision(c: Coverage) -> Floats:
    """q = p/(p + n)"""
    return c.precision


@score(monotone=True)
def ripper(c: Coverage) -> Floats:
    """(p − n)/(p + n)"""
    return 2 * c.precision - 1


@score(monotone=True)
def covering_ratio(c: Coverage) -> Floats:
    """p/n, and 10¹² for a consistent rule"""
    return np.where((c.n == 0) & (c.p > 0), CONSISTENT, np.minimum(ratio(c.p, c.n), CONSISTENT))


@score(monotone=True)
def entropy(c: Coverage) -> Floats:
    """−H(q), and H(q) − 2 for q < ½"""
    impurity = binary_entropy(c.precision)
    return np.where(c.precision < 0.5, impurity - 2, -impurity)


@score(monotone=True)
def gini(c: Coverage) -> Floats:
    """−G(q) with G(q) = 2q·(1 − q), and G(q) − 1 for q < ½"""
    impurity = 2 * c.precision * (1 - c.precision)
    return np.where(c.precision < 0.5, impurity - 1, -impurity)


@score(monotone=True)
def f_measure(c: Coverage, *, beta: Amount = 0.5) -> Floats:
    """(1 + β²)·p/(p + n + β²·P)"""
    return (1 + beta**2) * g_measure(c, g=beta**2 * c.P)


@score(monotone=True)
def g_measure(c: Coverage, *, g: Amount = 1) -> Floats:
    """p/(p + n + g)"""
    return ratio(c.p, c.p + c.n + g)


@score(monotone=True)
def laplace(c: Coverage) -> Floats:
    """(p + 1)/(p + n + 2)"""
    return (c.p + 1) / (c.p + c.n + 2)


@score(monotone=True)
def m_estimate(c: Coverage, *, m: Amount = 40) -> Floats:
    """(p + m·π)/(p + n + m)"""
    return ratio(c.p + m * c.prior, c.p + c.n + m)


@score(monotone=True)
def precision_gain(c: Coverage) -> Floats:
    """q − π"""
    return c.precision - c.prior


@score(monotone=True)
def lift(c: Coverage) -> Floats:
    """q/π"""
    return ratio(c.precision, c.prior)


@score(monotone=True)
def leverage(c: Coverage) -> Floats:
    """p/T − π·c, which is wracc"""
    return wracc(c)


def _klosgen_bound(c: Coverage, *, omega: float) -> Floats:
    # Above ω = 1 a rule can gain by covering more negatives, but not more than if they were positives.
    covered = c.p + c.n if omega > 1 else c.p
    return ratio(covered, c.total) ** omega * (1 - c.prior)


@score(bound=_klosgen_bound)
def klosgen(c: Coverage, *, omega: Annotated[float, Within(0, 10)] = 0.4323) -> Floats:
    """c^ω·(q − π)"""
    return c.share**omega * precision_gain(c)


def _klosgen_odds_bound(c: Coverage) -> Floats:
    return ratio(c.p * (1 - c.prior), c.total - c.p)


@score(bound=_klosgen_odds_bound)
def klosgen_odds(c: Coverage) -> Floats:
    """c/(1 − c)·(q − π), and 0 at c = 1"""
    return ratio(wracc(c) * c.total, c.total - c.p - c.n)


@score(stepwise=True)
def foil_gain(c: Coverage) -> Floats:
    """p·(log q − log q₀), where q₀ is the precision before the refinement, or π between rules"""
    return times_log(c.p, ratio(c.precision, c.prior if c.before is None else c.before))


@score()
def j_measure(c: Coverage) -> Floats:
    """(p/T)·log(q/π) + (n/T)·log((1 − q)/(1 − π)), negated for q < π"""
    bits = times_log(c.p, lift(c)) + times_log(c.n, ratio(1 - c.precision, 1 - c.prior))
    return np.sign(wracc(c)) * ratio(bits, c.total)


@score()
def correlation(c: Coverage) -> Floats:
    """(p·N − n·P)/√(P·N·(p + n)·(T − p − n))"""
    spread = c.P * c.N * (c.p + c.n) * (c.total - c.p - c.n)
    return ratio(c.p * c.N - c.n * c.P, np.sqrt(np.maximum(spread, 0)))


def _odds_ratio_bound(c: Coverage) -> Floats:
    return (c.p + 0.5) * (c.N + 0.5) / (0.5 * (c.P - c.p + 0.5))


@score(bound=_odds_ratio_bound)
def odds_ratio(c: Coverage) -> Floats:
    """p·(N − n)/(n·(P − p)), with ½ added to all four counts if one is below 1"""
    smallest = np.minimum(np.minimum(c.p, c.P - c.p), np.minimum(c.n, c.N - c.n))
    half = np.where(smallest < 1, 0.5, 0.0)
    return np.asarray((c.p + half) * (c.N - c.n + half) / ((c.n + half) * (c.P - c.p + half)))


@score(monotone=True)
def length(c: Coverage) -> Floats:
    """−L, the number of conditions"""
    return np.asarray(np.zeros_like(c.p) - c.length)


def _enumerated(a: Floats, b: Floats) -> Floats:
    """The bits to say how many of a + b rows are positive, and then which ones."""
    return np.log2(a + b + 1) + log_choose(a + b, a)


def _binomial_message(a: Floats, b: Floats) -> Floats:
    theta = (a + 0.5) / (a + b + 1)
    bits = -times_log(a + 0.5, theta) - times_log(b + 0.5, 1 - theta) + times_log(0.5, (a + b) * np.e / 12)
    return np.where(a + b > 0, np.maximum(bits, 0), 0)


def _negated_bits(c: Coverage, errors: Errors) -> Floats:
    rule = np.log2(c.features + 1) + log_choose(c.features, np.minimum(c.length, c.features))
    bits = rule + errors(c.p, c.n) + errors(c.P - c.p, c.N - c.n)
    # A rule that picks out the negatives compresses well too. A penalty longer than any message ranks it last.
    penalty = 2 * (c.total + c.features) + 64
    return np.where(wracc(c) < 0, -bits - penalty, -bits)


def _negated_bits_bound(errors: Errors) -> Callable[[Coverage], Floats]:
    """The rows outside a rule only grow in number, and so do the bits that they take."""
    return lambda c: -np.log2(c.features + 1) - errors(c.P - c.p, c.N - c.n)


@score(bound=_negated_bits_bound(_enumerated))
def mdl(c: Coverage) -> Floats:
    """Minus the bits of the rule and of the classes inside and outside it; lowest for q < π"""
    return _negated_bits(c, _enumerated)


@score(bound=_negated_bits_bound(_binomial_message))
def mml(c: Coverage) -> Floats:
    """Like mdl, with Wallace and Freeman's message length of a binomial"""
    return _negated_bits(c, _binomial_message)


def _mean_shift_bound(c: MeanCoverage, *, a: float) -> Floats:
    """Of m rows with the excess s: s is at most `above`, s/√m at most √`squares`, and s/m at most `largest`."""
    if a >= 0.5:
        return np.asarray(c.above ** (2 * a - 1) * c.squares ** (1 - a) / c.P**a * (1 + 1e-9))
    highest = np.where(c.above > 0, c.largest, 0)
    return np.asarray(c.squares**a * highest ** (1 - 2 * a) / c.P**a * (1 + 1e-9))


@score(of_means=True, bound=_mean_shift_bound)
def mean_shift(c: MeanCoverage, *, a: Share = 0.5) -> Floats:
    """For a number: cᵃ·d, where d is how many standard deviations the rows' mean lies from that of all"""
    return np.asarray((c.p / c.P) ** a * ratio(c.excess, c.p))


@score(of_means=True, bound=partial(_mean_shift_bound, a=1))
def impact(c: MeanCoverage) -> Floats:
    """For a number: c·d, how much the rows move the mean of all"""
    return mean_shift(c, a=1)


@score(of_means=True, bound=partial(_mean_shift_bound, a=0))
def mean_difference(c: MeanCoverage) -> Floats:
    """For a number: d alone, which needs --min-positives to keep the segments from being tiny"""
    return mean_shift(c, a=0)
