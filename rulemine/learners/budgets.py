"""Bringing a model within the budgets that it breaks. One that keeps them is left as it is."""

import math
from dataclasses import replace
from typing import Any, Protocol

from rulemine.learners.problem import Entry
from rulemine.objectives.constraints import Constraints
from rulemine.objectives.objective import Objective
from rulemine.objectives.price import Price

FEE_GROWTH = 1.3
RULE_FEE_STEP, CONDITION_FEE_STEP = 0.5, 0.2


class Searching(Protocol):
    """The optimiser of a list or of a sum."""

    objective: Objective[Any]
    price: Price
    deadline: float

    @property
    def entries(self) -> list[Entry]: ...

    def make_pass(self) -> None: ...

    def sweep(self, tries: int) -> None: ...


def fit_budgets(optimizer: Searching, constraints: Constraints) -> None:
    """Charge more and more for what there is too much of, then spend what is left of the budgets."""
    price, deadline = optimizer.price, optimizer.deadline
    unit = max(1, price.per_condition)
    rule_fee = condition_fee = 0.0
    # The budgets have to hold even when the time is up.
    optimizer.deadline = math.inf
    while True:
        has_too_many = len(optimizer.entries) > constraints.max_rules
        is_too_long = sum(entry.size for entry in optimizer.entries) > constraints.max_conditions
        if not (has_too_many or is_too_long):
            break
        if has_too_many:
            rule_fee = FEE_GROWTH * rule_fee + RULE_FEE_STEP * unit
        if is_too_long:
            condition_fee = FEE_GROWTH * condition_fee + CONDITION_FEE_STEP * unit
        optimizer.price = price.plus(condition_fee, rule_fee)
        optimizer.sweep(1)
    optimizer.deadline = deadline
    if rule_fee or condition_fee:
        limits = replace(
            optimizer.objective.constraints, max_rules=constraints.max_rules, max_conditions=constraints.max_conditions
        )
        optimizer.objective = replace(optimizer.objective, constraints=limits)
        for share in (1, 0.7, 0.5, 0):
            optimizer.price = price.plus(share * condition_fee, share * rule_fee)
            optimizer.make_pass()
