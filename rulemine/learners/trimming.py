"""Cutting a list that flags too many rows down to a share of them."""

import numpy as np

from rulemine.data.table import Floats
from rulemine.kernels.codes import join_features
from rulemine.kernels.counter import Counter
from rulemine.learners.problem import Entry, Problem

NEARLY = 0.97
"""Of the conditions that keep this share of what the best one does, that of the fewest bits is taken."""


def trimmed(real: Problem, taught: Problem, entries: list[Entry], share: float) -> list[Entry]:
    """Rules stay while they fit. The next gets the one further condition that fits and keeps most of its class."""
    room, left, taught_left = share * real.weight, real.weights.copy(), taught.weights.copy()
    for place, entry in enumerate(entries):
        covered = left * real.mask(entry.body)
        if covered.sum() > room:
            positives = taught_left * taught.mask(entry.body) * (taught.labels == entry.head)
            return [*entries[:place], *_narrowed(real, taught, entry, covered, positives, room)]
        room, left, taught_left = room - covered.sum(), left - covered, taught_left * ~taught.mask(entry.body)
    return entries


def _narrowed(
    real: Problem, taught: Problem, entry: Entry, rows: Floats, positives: Floats, room: float
) -> list[Entry]:
    features = real.space.features
    fits = Counter(real.data, features, rows).count_each()[0] <= room
    caught = Counter(taught.data, features, positives).count_each()[0] * fits
    if not caught.any():
        return []
    # Narrowing a column that the rule tests already adds nothing to read.
    bits = np.where(np.isin(features["axis"], entry.body["axis"]), 0, features["bits"])
    best = np.lexsort([caught, -bits, caught >= NEARLY * caught.max()])[-1]
    return [entry._replace(body=join_features([entry.body, features[[best]]]))]
