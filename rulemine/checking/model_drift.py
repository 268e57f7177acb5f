"""Whether data has moved away from tiers, a sum or means: from an earlier report, or from the stated probabilities."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from rulemine.checking.drift import DRIFT_LEVEL, Baseline, Share, chance_of_difference
from rulemine.checking.outcomes import Sample, outcome_names
from rulemine.checking.totals import Totals
from rulemine.rules.model import Model, RuleSet
from rulemine.rules.tokens import quote

RARE = 0.1
"""Below this share the tolerance shrinks in proportion, so that 2% becoming 6% is drift."""
COUNTLESS = 1e9
"""A probability without recorded counts is taken at its word, as if it came from so many rows."""


class Change(NamedTuple):
    gate: str
    place: int
    message: str
    is_large: bool
    chance: float
    """The one-sided p-value."""


def model_drifts(rules: RuleSet, totals: Totals, baseline: Baseline | None, tolerance: float) -> list[Change]:
    """The changes that are beyond both the tolerance and chance."""
    changes: list[Change] = []
    for place in range(len(rules.with_default)):
        if totals.unchecked[place]:
            continue
        # A sum's probabilities need all of its rules.
        if rules.classes and not (rules.model is Model.SUM and totals.unchecked.any()):
            changes += _from_stated(rules, place, totals, tolerance)
        if baseline:
            changes += _from_baseline(rules, place, totals, baseline, tolerance)
    # Each comparison has two sides, and all of them share the level.
    return [each for each in changes if each.is_large and each.chance < DRIFT_LEVEL / (2 * len(changes))]


def compared_outcomes(rules: RuleSet, place: int) -> list[int]:
    """Places in `outcome_names`. Of two classes, one says all."""
    if len(rules.classes) == 2:
        return [rules.classes.index(rules.with_default[place].head)]
    return list(range(len(outcome_names(rules))))


def _from_stated(rules: RuleSet, place: int, totals: Totals, tolerance: float) -> Iterator[Change]:
    """A stated probability is an estimate from the rule's recorded rows, so two samples are compared."""
    recorded, samples = rules.with_default[place].known_counts, totals.outcomes.samples(place)
    for outcome in compared_outcomes(rules, place):
        if not (now := samples[outcome]).rows:
            continue
        stated = Sample(recorded.p + recorded.n or COUNTLESS, float(totals.outcomes.expected[place, outcome]))
        message = (
            f"{quote(outcome_names(rules)[outcome])} is {_percent(now.mean)} of its {now.rows:,.0f} rows "
            f"with a class, and the rules expect {_percent(stated.mean)}."
        )
        yield Change("calibration", place, message, *_compare_rates(stated, now, tolerance))


def _from_baseline(
    rules: RuleSet, place: int, totals: Totals, baseline: Baseline, tolerance: float
) -> Iterator[Change]:
    if (earlier := baseline.outcomes_of(rules, place)) is None:
        return
    if baseline.rows and totals.all_rows:
        old = Sample(baseline.rows, min(1, earlier.covered / baseline.rows))
        new = Sample(totals.all_rows, totals.rows_of(place) / totals.all_rows)
        message = f"its coverage drifted from {_percent(old.mean)} to {_percent(new.mean)}."
        yield Change("drift", place, message, *_compare_rates(old, new, tolerance))
    samples = totals.outcomes.samples(place)
    for outcome in compared_outcomes(rules, place):
        name, new = outcome_names(rules)[outcome], samples[outcome]
        if name not in earlier.samples or not new.rows:
            continue
        old = earlier.samples[name]
        if rules.is_numeric:
            message = f"its mean drifted from {old.mean:.6g} to {new.mean:.6g}."
            yield Change("drift", place, message, *compare_means(old, new, tolerance))
        else:
            message = f"its rate of {quote(name)} drifted from {_percent(old.mean)} to {_percent(new.mean)}."
            yield Change("drift", place, message, *_compare_rates(old, new, tolerance))


def _compare_rates(old: Sample, new: Sample, tolerance: float) -> tuple[bool, float]:
    """Whether they differ by more than the tolerance, and the chance of that."""
    middle = (old.mean + new.mean) / 2
    allowed = tolerance * min(1, min(middle, 1 - middle) / RARE)
    if abs(old.mean - new.mean) <= allowed:
        return False, 1
    return True, chance_of_difference(*(Share(each.mean * each.rows, each.rows) for each in (old, new)))


def compare_means(old: Sample, new: Sample, tolerance: float) -> tuple[bool, float]:
    """The same for means, whose tolerance is a share of the earlier standard deviation."""
    difference, freedom = abs(old.mean - new.mean), min(old.rows, new.rows) - 1
    if freedom < 1 or difference <= tolerance * old.standard_deviation or math.isclose(old.mean, new.mean):
        return False, 1
    # On skewed numbers, Student's test errs when a small sample holds an extreme value, and Welch's when it lacks
    # one. The larger of their two variances guards against both.
    welch = sum(each.standard_deviation**2 / each.rows for each in (old, new))
    pooled = sum(each.standard_deviation**2 * (each.rows - 1) for each in (old, new)) / (old.rows + new.rows - 2)
    variance = max(welch, pooled * (1 / old.rows + 1 / new.rows))
    if not variance:
        return True, 0
    # This turns t into a normal deviate that is a little too small (Wallace, 1959).
    deviate = math.sqrt((freedom - 0.5) * math.log1p(difference**2 / variance / freedom))
    return True, math.erfc(deviate / math.sqrt(2)) / 2


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.01 or not share else f"{100 * share:.2g}%"
