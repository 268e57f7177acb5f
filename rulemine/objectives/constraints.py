"""The limits that users set on rules."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from rulemine.data.table import Mask
from rulemine.rules.model import Rule
from rulemine.scores.coverage import Coverage
from rulemine.scores.significance import evidence, evidence_needed

ROUNDING = 1e-9
"""Lets 7 of 25 pass for 0.28, whose product is a hair above 7."""


@dataclass(frozen=True)
class Constraints:
    max_length: int
    max_rules: float = math.inf
    max_conditions: float = math.inf
    min_positives: float = 0
    min_recall: float = 0
    """The share of its whole class that a rule has to cover."""
    min_precision: float = 0
    significance: float | None = None
    beats_prior: bool = False
    """A rule's rows have to be better than all the rows are."""

    @property
    def limit_counts(self) -> bool:
        return bool(self.min_positives or self.min_recall or self.min_precision or self.significance)

    def only_length(self) -> "Constraints":
        return Constraints(self.max_length)

    def positives_needed(self, class_total: float) -> float:
        """Always above zero, since a rule has to cover some positive."""
        return max(max(self.min_positives, self.min_recall * class_total) * (1 - ROUNDING), ROUNDING)

    def for_class(
        self, class_total: float, gain_per_positive: float = 1, cost_per_negative: float = 1
    ) -> "Constraints":
        """The same limits for the rules of one class, on counts in which rows are weighted by their costs."""
        positives, negatives = self.min_precision * gain_per_positive, (1 - self.min_precision) * cost_per_negative
        return replace(
            self,
            min_positives=max(self.min_positives, self.min_recall * class_total) * gain_per_positive,
            min_recall=0,
            min_precision=positives / (positives + negatives) if positives else 0,
        )

    def admit(self, c: Coverage, class_total: float) -> Mask:
        admitted = (c.p >= self.positives_needed(class_total)) & (c.length <= self.max_length)
        if self.min_precision:
            admitted &= c.p >= self.min_precision * (c.p + c.n) - ROUNDING
        if self.significance:
            admitted &= evidence(c) >= evidence_needed(self.significance)
        if self.beats_prior:
            admitted &= c.gain > ROUNDING
        return np.asarray(admitted)

    def within_budgets(self, rules: Iterable[Rule]) -> set[Rule]:
        """Of rules that come best first, those that fit."""
        kept: set[Rule] = set()
        room = self.max_conditions
        for rule in rules:
            if len(kept) < self.max_rules and rule.size <= room:
                kept.add(rule)
                room -= rule.size
        return kept
