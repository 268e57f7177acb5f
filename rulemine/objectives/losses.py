"""The losses. Each says what a rule should answer for its rows, and what each row then costs."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Protocol

import numpy as np

from rulemine.data.table import Floats, Indices
from rulemine.kernels.codes import exact
from rulemine.kernels.records import FIXED_ANSWER
from rulemine.objectives.price import Price, price_of_decisions


class ListLoss(Protocol):
    """A loss that a list can lower. An answer is the loss of a row of each class, at weight 1."""

    @property
    def gain_form(self) -> int:
        """How the kernel turns sums over rows into a gain."""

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
    gain_form: ClassVar[int] = FIXED_ANSWER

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
