"""What conditions cost, in the unit of the loss. A condition's bits say among how many others it was chosen."""

from dataclasses import dataclass

import numpy as np

from rulemine import tuning
from rulemine.data.table import Floats


@dataclass(frozen=True, eq=False)
class Price:
    per_bit: Floats
    """For the rules of each class."""
    per_condition: float = 0
    per_rule: float = 0

    def of(self, head: int, bits: float, size: int) -> float:
        return float(self.per_bit[head]) * bits + self.per_condition * size + self.per_rule

    def __mul__(self, factor: float) -> "Price":
        return Price(self.per_bit * factor, self.per_condition * factor, self.per_rule * factor)

    def plus(self, per_condition: float, per_rule: float) -> "Price":
        return Price(self.per_bit, self.per_condition + per_condition, self.per_rule + per_rule)


def price_of_points(noise: float, saved_per_condition: float, outputs: int) -> Price:
    """Most effects are those of one column, so each condition after a rule's first has to show more.

    A condition also has to bring a share of what the whole sum saves, so that a large table still gets a short sum.
    """
    per_bit, further = noise * tuning.NATS_PER_BIT, noise * tuning.NATS_PER_FURTHER_CONDITION
    return Price(np.full(outputs, per_bit), further + saved_per_condition, -further)


def price_of_tiers(saved: float, classes: int) -> Price:
    return Price(np.full(classes, tuning.TIER_NATS_PER_BIT), tuning.TIER_SHARE_PER_CONDITION * saved)


def price_of_decisions(mistakes: float, bits: float, class_totals: Floats) -> Price:
    """Bits are dearer where a list makes many mistakes for its size, since more can then be gained by chance.

    A small class is not charged for the noise among the large ones.
    """
    noise = np.minimum(mistakes / (bits + tuning.EMPTY_LIST_BITS), class_totals / tuning.EMPTY_LIST_BITS)
    return Price(tuning.MISTAKES_PER_BIT * np.log1p((noise + tuning.LEAST_NOISE) / tuning.NOISE_SCALE))
