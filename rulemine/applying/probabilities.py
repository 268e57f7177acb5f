"""Probabilities for a list of decisions, which states none, from the counts of its rules."""

from collections.abc import Sequence

import numpy as np

from rulemine.data.table import Floats
from rulemine.rules.model import RuleSet


def probabilities_by_counts(rules: RuleSet, own_classes: Sequence[int], shares: Floats) -> Floats:
    """Shape (rules + 1, classes). The last is for the rows that no rule covers, which get the classes' shares.

    A rule's own class, a place in `shares`, gets its confidence. The others divide the rest as they divide all rows.
    """
    is_own = np.arange(len(shares)) == np.array(own_classes)[:, None]
    others = np.where(is_own, 0, shares)
    rest = others.sum(axis=1, keepdims=True)
    confidences = np.array([[rule.known_counts.confidence] for rule in rules.with_default])
    return np.vstack([np.where(is_own, confidences, (1 - confidences) * others / np.where(rest, rest, 1)), shares])
