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
    sets = value_sets(space, by_code[0], by_code.sum(axis=0))
    features = _by_axis(space.features.compress(_at_boundary(space, by_code)), sets)
    counts = Counter(data, features, signed).count_each()
    return Generated(features, counts, (counts[0] > 0) & (counts[1] < counter.N))


def relevant_features(space: Space, data: Coded, signed: Floats) -> Features:
    features, _, relevant = generate(space, data, signed)
    return features.take(np.flatnonzero(relevant))


def features_for_mean(space: Space, data: Coded, weights: Floats, deviations: Floats) -> Features:
    """Any feature that divides the rows can raise a mean."""
    rows = Counter(data, space.features, weights).counts_by_code()[0]
    above, below = Counter(data, space.features, weights * deviations).counts_by_code()
    features = _by_axis(space.features, value_sets(space, above - below, rows))
    counter = Counter(data, features, weights)
    covered = counter.count_each()[0]
    return features.take(np.flatnonzero((covered > 0) & (covered < counter.P)))


def _by_axis(*parts: Features) -> Features:
    features = join_features(list(parts))
    return features.take(np.argsort(features["axis"], kind="stable"))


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


def value_sets(space: Space, gains: Floats, rows: Floats) -> Features:
    """With the labels in order of their gain per row, every start of the order, written the shorter way."""
    found = []
    for number, axis, bits in space.set_axes:
        gain, size = (each[space.data.offsets[number] + FIRST :][: axis.set_labels] for each in (gains, rows))
        seen = np.flatnonzero(size)
        codes = (FIRST + seen[np.argsort(-gain[seen] / size[seen], kind="stable")]).tolist()
        for cut in range(2, len(codes) - 1):
            ways = [(len(labels), negated, labels) for negated, labels in enumerate((codes[:cut], codes[cut:]))]
            count, negated, labels = min(ways, key=lambda way: (np.isinf(bits[way[1], way[0]]), way))
            if count <= MAX_SET_LABELS:
                found.append((sum(1 << code for code in labels), number, 0, 0, negated, 1, bits[negated, count]))
    return np.array(found, FEATURE)
