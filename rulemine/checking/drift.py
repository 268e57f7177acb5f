"""Whether rules fare otherwise than they did in an earlier report."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple, cast

from rulemine.checking.outcomes import Sample
from rulemine.checking.statements import file_places
from rulemine.checking.totals import Totals
from rulemine.rules.model import Counts, Rule, RuleSet
from rulemine.rules.writing import rule_text
from rulemine.scores.significance import fisher_bits

DRIFT_LEVEL = 0.01
"""The chance of a false alarm of drift, for all the rules together."""


class Share(NamedTuple):
    part: float
    whole: float

    @property
    def value(self) -> float:
        return self.part / self.whole


class EarlierOutcomes(NamedTuple):
    """Of a tier, a term of a sum or a mean."""

    covered: float
    samples: dict[str, Sample]
    """By class, or by the column of the number. There are none if no target was known."""


class Baseline(NamedTuple):
    rows: float
    counts: dict[str, Counts]
    """By the `key` of each rule's signature."""
    outcomes: Mapping[str, EarlierOutcomes] = {}

    @staticmethod
    def key(signature: str) -> str:
        """A rule is the same with or without quotes around its labels."""
        return signature.replace('"', "")

    def counts_of(self, rules: RuleSet, place: int) -> Counts | None:
        return self.counts.get(self.key(signature(rules, place)))

    def outcomes_of(self, rules: RuleSet, place: int) -> EarlierOutcomes | None:
        return self.outcomes.get(self.key(signature(rules, place)))


def signature(rules: RuleSet, place: int) -> str:
    """A rule's text without its tolerance and its name, by which a baseline knows it."""
    rule = replace(rules.by_place[place], at_least=None, name=None, is_warning=False)
    is_default = isinstance(rule, Rule) and place == len(rules.rules)
    return rule_text(rule, replace(rules, default=cast(Rule, rule)) if is_default else rules)


def chance_of_difference(one: Share, other: Share) -> float:
    """The one-sided p-value of Fisher's exact test, in the direction in which two shares differ."""
    low, high = sorted((one, other), key=lambda share: share.value)
    return float(2 ** -fisher_bits(Counts(high.part, low.part, high.whole, low.whole)))


def drifts(rules: RuleSet, totals: Totals, baseline: Baseline, tolerance: float) -> Iterator[tuple[int, str]]:
    """The place of each rule that has drifted, and how."""
    # Each rule has two measures, and each measure two sides.
    level = DRIFT_LEVEL / (4 * len(rules.by_place))
    for place in sorted(set(rules.places) - file_places(rules)):
        if (then := baseline.counts_of(rules, place)) is None or totals.unchecked[place]:
            continue
        now = totals.counts(place)
        measures = {
            "precision": (Share(then.p, then.p + then.n), Share(now.p, now.p + now.n)),
            "coverage": (Share(then.p + then.n, baseline.rows), Share(now.p + now.n, totals.all_rows)),
        }
        for name, (old, new) in measures.items():
            has_moved = old.whole and new.whole and abs(old.value - new.value) > tolerance
            if has_moved and chance_of_difference(old, new) < level:
                yield place, f"its {name} drifted from {old.value:.1%} to {new.value:.1%}."
