"""The feature stage: the features of a space that can help to tell one class from the rest."""

from typing import NamedTuple

import numpy as np

from rulemine.data.table import Floats, Mask
from rulemine.features.axes import ScaleAxis
from rulemine.features.space import Space
from rulemine.kernels.codes import FEATURE, FIRST, GAP, WILD, Coded, Features, join_features
from rulemine.kernels.counter import Counter

MAX_SET_LABELS = 8
"""The most labels in a value set that a search is offered."""


class Generated(NamedTuple):
    features: Features
    counts: Floats
    """p and n, in two rows."""
    relevant: Mask
    """Whether it tells some positive from some negative."""


def generate(space: Space, data: Coded, signed: Floats) -> Generated:
    counter = Counter(data, space.features, signed)
    by_code = counter.counts_by_code()
    features = join_features([space.features.compress(_at_boundary(space, by_code)), _value_sets(space, by_code)])
    features = features.take(np.argsort(features["axis"], kind="stable"))
    counts = Counter(data, features, signed).count_each()
    return Generated(features, counts, (counts[0] > 0) & (counts[1] < counter.N))


def relevant_features(space: Space, data: Coded, signed: Floats) -> Features:
    features, _, relevant = generate(space, data, signed)
    return features.take(np.flatnonzero(relevant))


def pessimistic(data: Coded, signed: Floats) -> Coded:
    """Every feature becomes true of a negative row's gaps."""
    return Coded(np.where((data.codes == GAP) & (signed < 0), np.uint16(WILD), data.codes), data.offsets)


def _at_boundary(space: Space, by_code: Floats) -> Mask:
    """A threshold has to have a positive just inside it, and a negative as the next value outside."""
    features, offsets = space.features, space.data.offsets.astype(np.int64)
    has_positive, has_negative = by_code > 0
    slots = np.arange(by_code.shape[1])
    used = has_positive | has_negative
    previous = np.maximum.accumulate(np.where(used, slots, 0))
    following = np.minimum.accumulate(np.where(used, slots, len(slots) - 1)[::-1])[::-1]
    base, end = offsets[features["axis"]], offsets[features["axis"] + 1] - 1
    low, high = base + features["low"], base + features["high"]
    lower_fits = (features["low"] == FIRST) | (has_positive[low] & has_negative[previous[low - 1]])
    upper_fits = (high == end) | (has_positive[high - 1] & has_negative[following[high]])
    on_scale = np.array([isinstance(axis, ScaleAxis) for axis in space.axes], bool)[features["axis"]]
    return np.asarray(~on_scale | (features["high"] <= FIRST) | (lower_fits & upper_fits))


def _value_sets(space: Space, by_code: Floats) -> Features:
    """With the labels ordered by precision, every start of the order, written the shorter way."""
    found = []
    for number, axis, bits in space.set_axes:
        p, n = by_code[:, space.data.offsets[number] + FIRST :][:, : axis.set_labels]
        seen = np.flatnonzero(p + n)
        codes = (FIRST + seen[np.argsort(-p[seen] / (p + n)[seen], kind="stable")]).tolist()
        for cut in range(2, len(codes) - 1):
            ways = [(len(labels), negated, labels) for negated, labels in enumerate((codes[:cut], codes[cut:]))]
            size, negated, labels = min(ways, key=lambda way: (np.isinf(bits[way[1], way[0]]), way))
            if size <= MAX_SET_LABELS:
                found.append((sum(1 << code for code in labels), number, 0, 0, negated, 1, bits[negated, size]))
    return np.array(found, FEATURE)
