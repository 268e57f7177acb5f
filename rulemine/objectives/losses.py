"""The losses that a list can lower. Each says what a rule should answer for its rows, and what each row then costs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from rulemine import tuning
from rulemine.data.table import Floats, Indices
from rulemine.kernels.codes import exact
from rulemine.kernels.records import FITTED_SHARE, FIXED_ANSWER, Gain
from rulemine.objectives.price import Price, price_of_decisions, price_of_tiers


class ListLoss(Protocol):
    """A loss that a list can lower. An answer is the loss of a row of each class, at weight 1."""

    def gain(self, head: int, answer: Floats) -> Gain:
        """How the kernel turns sums over rows into a gain, if it counts their benefits under this answer."""

    def head_for(self, class_weights: Floats) -> int:
        """The class that a default rule for rows of these weights is about."""

    def answers(self, heads: Indices, class_weights: Floats) -> Floats:
        """Shape (rules, classes): the best answers of rules with these heads, on rows of these weights."""

    def answer_to_try(self, head: int, present: Floats) -> Floats:
        """What a new rule for a class might say of rows that now get the present answer."""

    def share_of(self, head: int) -> float:
        """A class's share of the rows, as the loss weighs them."""

    def price(self, loss: float, bits: float) -> Price:
        """Of the conditions of a list that has this loss and so many bits."""


@dataclass(frozen=True, eq=False)
class Mistakes:
    """Each rule names a class, and a wrong one has a cost."""

    costs: Floats
    """Shape (predicted, true)."""
    totals: Floats
    """The weight of each class."""
    rest: int | None = None
    """The class that is the default and gets no rules, where there has to be one."""

    def gain(self, head: int, answer: Floats) -> Gain:
        return Gain(FIXED_ANSWER, head)

    def head_for(self, class_weights: Floats) -> int:
        if self.rest is not None:
            return self.rest
        # Ties go to the class that is larger overall.
        return int(np.lexsort([-self.totals, self.costs @ class_weights])[0])

    def answers(self, heads: Indices, class_weights: Floats) -> Floats:
        return self.costs[heads]

    def answer_to_try(self, head: int, present: Floats) -> Floats:
        return np.asarray(self.costs[head])

    def share_of(self, head: int) -> float:
        return float(self.totals[head] * self.miss_costs[head] / (self.totals @ self.miss_costs))

    def price(self, loss: float, bits: float) -> Price:
        return price_of_decisions(loss, bits, self.totals * self.miss_costs)

    @cached_property
    def miss_costs(self) -> Floats:
        """What it costs, on average, to miss a row of each class."""
        return exact(self.costs.sum(axis=0) / max(1, len(self.costs) - 1))

    def signed_costs(self, head: int) -> Floats:
        """For a row of each class, what a rule with this head gains by covering it."""
        signed = -self.costs[head]
        signed[head] = self.miss_costs[head]
        return np.asarray(signed)


@dataclass(frozen=True, eq=False)
class LogLoss:
    """Each rule gives the shares of the classes among its rows, and a row costs minus the logarithm of its own."""

    totals: Floats

    @cached_property
    def prior(self) -> Floats:
        return np.asarray((self.totals + 1e-3) / (self.totals + 1e-3).sum())

    def gain(self, head: int, answer: Floats) -> Gain:
        assumed = min(float(np.exp(-answer[head])), 1 - 1e-12)
        return Gain(FITTED_SHARE, head, assumed, float(self.prior[head]), tuning.TIER_SMOOTHING)

    def head_for(self, class_weights: Floats) -> int:
        """The class that stands out most."""
        return int(np.argmax((class_weights / class_weights.sum() - self.prior) / np.sqrt(self.prior)))

    def answers(self, heads: Indices, class_weights: Floats) -> Floats:
        smoothed = class_weights + tuning.TIER_SMOOTHING * self.prior
        return np.asarray(-np.log(smoothed / smoothed.sum(axis=-1, keepdims=True)))

    def answer_to_try(self, head: int, present: Floats) -> Floats:
        """The odds of its class are doubled."""
        shares = np.exp(-present)
        shares[head] *= 2
        return np.asarray(-np.log(shares / shares.sum()))

    def share_of(self, head: int) -> float:
        return float(self.prior[head])

    def price(self, loss: float, bits: float) -> Price:
        return price_of_tiers(max(0, -float(self.totals @ np.log(self.prior)) - loss), len(self.totals))
