"""When covering gives up on a class. Each test sees the rules so far and the next one."""

from collections.abc import Callable

import numpy as np

from rulemine.kernels.codes import to_mask
from rulemine.learners.covering.growing import Grower, Grown
from rulemine.scores.coverage import log_choose, log_factorial

THEORY_WEIGHT = 0.5
"""RIPPER halves the bits of its rules, since many bodies say the same."""
SURPLUS_BITS = 64


def description_length(grower: Grower, rules: list[Grown]) -> float:
    """The bits of a class's rules, and of the rows that they get wrong."""
    covered = to_mask(np.bitwise_or.reduce([np.zeros_like(grower.real.rows), *(rule.cover for rule in rules)]))
    inside, outside = grower.signed[covered], grower.signed[~covered]
    sizes = np.array([np.abs(inside).sum(), np.abs(outside).sum()])
    errors = np.array([-inside[inside < 0].sum(), outside[outside > 0].sum()])
    theory = sum(1 + np.log2(len(rule.body) + 1) + rule.features["bits"].sum() for rule in rules)
    return float(THEORY_WEIGHT * theory + log_choose(sizes, errors).sum())


def _never(grower: Grower, rules: list[Grown], rule: Grown) -> bool:
    """Only the search's own criteria apply."""
    return False


def _encoding(grower: Grower, rules: list[Grown], rule: Grown) -> bool:
    """FOIL: a rule must take fewer bits than listing its positive rows would."""
    rows = grower.real.P + grower.real.N
    bits = rule.features["bits"].sum() + len(rule.body) - log_factorial(len(rule.body))
    return bool(bits > np.log2(rows) + log_choose(rows, rule.counts.p))


def _description(grower: Grower, rules: list[Grown], rule: Grown) -> bool:
    """RIPPER: stop at a rule that is mostly wrong, or once the description is far above its shortest."""
    if rule.counts.p <= rule.counts.n:
        return True
    # The shortest is sought among the last few, since it cannot lie far back before this stops.
    shortest = min(
        description_length(grower, rules[:count]) for count in range(max(0, len(rules) - 16), len(rules) + 1)
    )
    return description_length(grower, [*rules, rule]) > shortest + SURPLUS_BITS


STOPS: dict[str, Callable[[Grower, list[Grown], Grown], bool]] = {
    "never": _never,
    "encoding": _encoding,
    "description": _description,
}
