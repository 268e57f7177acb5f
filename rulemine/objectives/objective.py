"""The objective of a learner."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from rulemine.objectives.chance import NO_TEST, Chance
from rulemine.objectives.constraints import Constraints

Loss = TypeVar("Loss", covariant=True)


@dataclass(frozen=True)
class Objective(Generic[Loss]):
    """Lower the loss plus the price of the conditions, within the constraints, by rules that beat chance."""

    loss: Loss
    simplicity: float
    """Multiplies the price."""
    constraints: Constraints
    chance: Chance = NO_TEST
