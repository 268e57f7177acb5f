"""Every class boundary near the few thresholds that a list has turned out to use."""

from typing import NamedTuple

import numpy as np

from rulemine import tuning
from rulemine.data.table import Indices
from rulemine.features.axes import ScaleAxis
from rulemine.features.space import Source, Space, assemble
from rulemine.features.thresholds import Cuts, choose_cuts
from rulemine.kernels.codes import FIRST, Codes, Features
from rulemine.parallel import in_threads

REACH = 2
"""Codes on either side of a threshold."""
MAX_NEW_CUTS = 1_000


class Sharpened(NamedTuple):
    space: Space
    codes: dict[int, Indices]
    """For each axis that is finer now, where each of its old codes starts."""

    def recoded(self, body: Features) -> Features:
        moved = body.copy()
        for feature in (feature for feature in moved if feature["axis"] in self.codes):
            feature["low"], feature["high"] = self.codes[feature["axis"]][[feature["low"], feature["high"]]]
        return moved


def sharpened(space: Space, source: Source, used: Features, most_cuts: int = MAX_NEW_CUTS) -> Sharpened:
    """Near the thresholds of some features. A new threshold takes more bits, so it has to earn its digits."""

    def finer_axis(number: int) -> ScaleAxis | None:
        if not (isinstance(axis := space.axes[number], ScaleAxis) and axis.cuts.thinned):
            return None
        return _finer(axis, space.data.codes[number], used[used["axis"] == number], source, most_cuts)

    axes, recoded, numbers = list(space.axes), {}, np.unique(used["axis"]).tolist()
    for number, finer in zip(numbers, in_threads(finer_axis, numbers, source.threads), strict=True):
        if finer and isinstance(axis := axes[number], ScaleAxis):
            places = np.searchsorted(finer.cuts.starts, axis.cuts.starts)
            axes[number] = finer
            recoded[number] = np.concatenate([np.arange(FIRST + 1), FIRST + 1 + places, [finer.end]])
    if not recoded:
        return Sharpened(space, {})
    finer_space = assemble(axes, source, space)
    features = finer_space.features
    for number, old_codes in recoded.items():
        own = np.flatnonzero(features["axis"] == number)
        is_old = np.isin(features["low"][own], old_codes) & np.isin(features["high"][own], old_codes)
        old_bits = space.features["bits"][space.features["axis"] == number].min()
        features["bits"][own] += old_bits - features["bits"][own].min() + np.where(is_old, 0, tuning.FINE_BITS)
    return Sharpened(finer_space, recoded)


def _finer(axis: ScaleAxis, codes: Codes, features: Features, source: Source, most_cuts: int) -> ScaleAxis:
    is_near = np.zeros(axis.end, bool)
    for cut in {*features["low"].tolist(), *features["high"].tolist()}:
        is_near[max(FIRST, cut - REACH) : cut + REACH] |= FIRST < cut < axis.end
    rows, column, old = np.flatnonzero(is_near.take(codes)), axis.column_in(source.table), axis.cuts
    new = choose_cuts(
        axis.kind, column.values[rows].astype(float), source.labels[rows], source.weights[rows], most_cuts
    )
    is_inside = np.searchsorted(old.starts, new.below, "right") == np.searchsorted(old.starts, new.above, "right")
    below, above, starts = (np.append(first, second[is_inside]) for first, second in zip(old[:3], new[:3], strict=True))
    order = np.argsort(starts)
    return ScaleAxis(column, Cuts(below[order], above[order], starts[order], thinned=True), axis.operators, axis.part)
