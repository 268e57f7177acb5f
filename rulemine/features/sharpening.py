"""Every class boundary near the few thresholds that a list has turned out to use."""

import numpy as np

from rulemine import tuning
from rulemine.features.axes import ScaleAxis
from rulemine.features.space import Source, Space, assemble
from rulemine.features.thresholds import Cuts, choose_cuts
from rulemine.kernels.codes import FIRST, Codes, Features, join_features

REACH = 2
"""Codes on either side of a threshold."""
MAX_NEW_CUTS = 1_000


def sharpened(space: Space, source: Source, bodies: list[Features]) -> tuple[Space, list[Features]]:
    """The finer space, and the bodies in its codes. A new threshold takes more bits, so it has to earn its digits."""
    used, axes, recoded = join_features(bodies), list(space.axes), {}
    for number in np.unique(used["axis"]).tolist():
        if isinstance(axis := axes[number], ScaleAxis) and axis.cuts.thinned:
            finer = axes[number] = _finer(axis, space.data.codes[number], used[used["axis"] == number], source)
            places = np.searchsorted(finer.cuts.starts, axis.cuts.starts)
            recoded[number] = np.concatenate([np.arange(FIRST + 1), FIRST + 1 + places, [finer.end]])
    if not recoded:
        return space, bodies
    finer_space = assemble(axes, source, space)
    features = finer_space.features
    for number, old_codes in recoded.items():
        own = np.flatnonzero(features["axis"] == number)
        is_old = np.isin(features["low"][own], old_codes) & np.isin(features["high"][own], old_codes)
        old_bits = space.features["bits"][space.features["axis"] == number].min()
        features["bits"][own] += old_bits - features["bits"][own].min() + np.where(is_old, 0, tuning.FINE_BITS)
    moved = [body.copy() for body in bodies]
    for feature in (feature for body in moved for feature in body if feature["axis"] in recoded):
        feature["low"], feature["high"] = recoded[feature["axis"]][[feature["low"], feature["high"]]]
    return finer_space, moved


def _finer(axis: ScaleAxis, codes: Codes, features: Features, source: Source) -> ScaleAxis:
    is_near = np.zeros(axis.end, bool)
    for cut in {*features["low"].tolist(), *features["high"].tolist()}:
        is_near[max(FIRST, cut - REACH) : cut + REACH] |= FIRST < cut < axis.end
    rows, column, old = np.flatnonzero(is_near.take(codes)), source.table.columns[axis.name], axis.cuts
    new = choose_cuts(
        axis.kind, column.values[rows].astype(float), source.labels[rows], source.weights[rows], MAX_NEW_CUTS
    )
    is_inside = np.searchsorted(old.starts, new.below, "right") == np.searchsorted(old.starts, new.above, "right")
    below, above, starts = (np.append(first, second[is_inside]) for first, second in zip(old[:3], new[:3], strict=True))
    order = np.argsort(starts)
    return ScaleAxis(column, Cuts(below[order], above[order], starts[order], thinned=True), axis.operators)
