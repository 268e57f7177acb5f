"""Bringing a list within the limits that it breaks. One that keeps them is left as it is."""

import math
from dataclasses import replace

from rulemine.learners.decision_list.optimizer import Optimizer
from rulemine.objectives.constraints import Constraints

FEE_GROWTH = 1.3
RULE_FEE_STEP, CONDITION_FEE_STEP = 0.5, 0.2
REPAIR_ROUNDS = 3


def fit_budgets(optimizer: Optimizer, constraints: Constraints) -> None:
    """Charge more and more for what there is too much of, then spend what is left of the budgets."""
    price, deadline, rules = optimizer.price, optimizer.deadline, optimizer.rules
    rule_fee = condition_fee = 0.0
    # The budgets have to hold even when the time is up.
    optimizer.deadline = math.inf
    while len(rules) > constraints.max_rules or rules.listing().size > constraints.max_conditions:
        if len(rules) > constraints.max_rules:
            rule_fee = FEE_GROWTH * rule_fee + RULE_FEE_STEP
        if rules.listing().size > constraints.max_conditions:
            condition_fee = FEE_GROWTH * condition_fee + CONDITION_FEE_STEP
        optimizer.price = price.plus(condition_fee, rule_fee)
        optimizer.sweep(1)
    optimizer.deadline = deadline
    if rule_fee or condition_fee:
        budgets = Constraints(constraints.max_length, constraints.max_rules, constraints.max_conditions)
        optimizer.objective = replace(optimizer.objective, constraints=budgets)
        for share in (1, 0.7, 0.5, 0):
            optimizer.price = price.plus(share * condition_fee, share * rule_fee)
            optimizer.make_pass()


def keep_limits(optimizer: Optimizer) -> None:
    """Mend the rules whose counts break a limit, and try new ones for the rows that those have given up."""
    for _ in range(REPAIR_ROUNDS if optimizer.objective.constraints.limit_counts else 0):
        if not optimizer.repair():
            return
        optimizer.make_pass()
        optimizer.make_pass()
