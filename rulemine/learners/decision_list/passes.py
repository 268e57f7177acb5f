"""Repeating an optimiser's passes, with the two halves of a long list side by side."""

from collections.abc import Callable

from rulemine import progress, tuning
from rulemine.learners.decision_list.optimizer import Optimizer
from rulemine.learners.decision_list.rule_list import RuleList
from rulemine.parallel import in_threads

REPAIR_ROUNDS = 3
UPPER_SHARE = 0.43
"""More rows reach the upper rules of a list, so this share of the rules is half the work."""


def improve(optimizer: Optimizer, passes: int, jobs: int | None, reprices: bool = True) -> None:
    """Until a pass gains too little to be worth another."""
    for _ in range(passes):
        price = optimizer.price
        before, loss = optimizer.cost(price), optimizer.rules.total_loss
        in_halves(Optimizer.make_pass, optimizer, jobs)
        if reprices:
            optimizer.price = optimizer.fair_price()
        progress.report(f"optimising, rules so far: {len(optimizer.rules)}")
        if before - optimizer.cost(price) <= tuning.SETTLED * (before - loss):
            return


def keep_limits(optimizer: Optimizer) -> None:
    """Mend the rules whose counts break a limit, and try new ones for the rows that those have given up."""
    for _ in range(REPAIR_ROUNDS if optimizer.objective.constraints.limit_counts else 0):
        if not optimizer.repair():
            return
        optimizer.make_pass()
        optimizer.make_pass()


def in_halves(work: Callable[[Optimizer], None], optimizer: Optimizer, jobs: int | None) -> None:
    """Each half sees the other as it was before. In a long list few changes clash, and the next pass mends those."""
    rules = optimizer.rules
    if len(rules) < tuning.LONG_LIST:
        work(optimizer)
        return
    middle = int(len(rules) * UPPER_SHARE)
    halves = optimizer.for_part(0, middle), optimizer.for_part(middle, len(rules))
    list(in_threads(work, halves, jobs))
    listing = halves[1].rules.listing()._replace(entries=halves[0].own_entries + halves[1].own_entries)
    optimizer.rules = RuleList(rules.problem, rules.loss, listing)
