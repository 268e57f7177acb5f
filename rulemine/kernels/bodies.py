"""The kernel that improves the body of one rule, under any loss.

Each row has four statistics: its benefit if the rule takes it, the size of that benefit, and its weight as a positive
and as a negative. One histogram of them scores every condition that could join a body. The loss only enters through
the benefits and through `gain_of`.
"""

from typing import Any, NamedTuple

import numpy as np

from rulemine.data.table import Floats
from rulemine.kernels.bitsets import parts, truth
from rulemine.kernels.codes import FIRST, ONE, SET_CODES, Codes
from rulemine.kernels.compiler import integer, kernel, subroutine
from rulemine.kernels.instructions import add_four, lowest_bit, popcount
from rulemine.kernels.records import (
    DAMPING,
    FIRST_KEPT,
    FITTED_POINTS,
    FITTED_SHARE,
    FIXED_ANSWER,
    KEPT_SHARE,
    CodedFeatures,
    Effort,
    Gain,
    RowStatistics,
    Terms,
    Workspace,
)

TOLERANCE = 1e-7
"""A smaller gain than this is a rounding error."""
MAX_CHANGES = 64
"""Polishing ends after so many, since rounding at a limit could make it go round in circles."""

Sums = tuple[float, float, float, float]


class Step(NamedTuple):
    """One choice of a condition."""

    damping: float
    """Zero to choose by value. Otherwise by how much purer the cover gets, and the more this is, the wider it stays."""
    purity: float
    """Benefit over its size, without the condition."""
    bit_penalty: float
    room: int


@subroutine
def gain_of(sums: Sums, gain: Gain) -> float:
    """How much the loss falls if a rule takes rows with these sums."""
    benefit, _, p, n = sums
    if gain.form == FIXED_ANSWER:
        return benefit
    if gain.form == FITTED_SHARE:
        share = (p + gain.smoothing * gain.prior) / (p + n + gain.smoothing)
        return float(benefit + p * np.log(share / gain.assumed) + n * np.log((1 - share) / (1 - gain.assumed)))
    # The starting score moves against the points, so a cover of nearly all rows has little curvature.
    return benefit * abs(benefit) / (2 * ((p + n) * (1 - (p + n) / gain.assumed) + gain.smoothing))


@subroutine
def _score(sums: Sums, bits: float, size: int, terms: Terms, step: Step) -> float:
    benefit, spread, p, n = sums
    if p < terms.min_positives:
        return -np.inf
    if step.damping:
        excess = benefit - step.purity * spread
        return excess * abs(excess) / (spread + step.damping) - step.bit_penalty * bits
    if p < terms.min_precision * (p + n) - TOLERANCE:
        return -np.inf
    return gain_of(sums, terms.gain) - terms.bit_price * bits - terms.condition_price * size


@subroutine
def _between(histogram: Floats, low: Any, high: Any) -> Sums:
    return (
        histogram[high, 0] - histogram[low, 0],
        histogram[high, 1] - histogram[low, 1],
        histogram[high, 2] - histogram[low, 2],
        histogram[high, 3] - histogram[low, 3],
    )


@subroutine
def _plus(sums: Sums, factor: float, other: Sums) -> Sums:
    return (
        sums[0] + factor * other[0],
        sums[1] + factor * other[1],
        sums[2] + factor * other[2],
        sums[3] + factor * other[3],
    )


@subroutine
def _on_gaps(histogram: Floats, base: Any, terms: Terms) -> Sums:
    """What any condition on an axis covers of the rows with no value there."""
    wild = _between(histogram, base + ONE, base + ONE + ONE)
    if not terms.counts_gaps_against:
        return wild
    benefit, spread, _, _ = _between(histogram, base, base + ONE)
    return _plus(wild, (spread - benefit) / 2, (-1.0, 1.0, 0.0, 0.0))


@subroutine
def _fill_histogram(
    statistics: RowStatistics, coded: CodedFeatures, space: Workspace, positive: int, sample_rows: int
) -> Sums:
    """Of the rows in the workspace's cover, whose sums it gives. With no `sample_rows`, all of them count."""
    losses, weights, labels, new_losses, groups = statistics
    histogram, cover, offsets, row_codes = space.histogram, space.cover, coded.offsets, coded.row_codes
    for slot in range(len(histogram)):
        histogram[slot, 0] = histogram[slot, 1] = histogram[slot, 2] = histogram[slot, 3] = 0.0
    for group in range(2 if sample_rows else 3):
        rows = 0
        for word in range(len(cover) if sample_rows else 0):
            rows += popcount(cover[word] & groups[group, word])
        stride = 1 + rows // max(sample_rows, 1)
        for word in range(0, len(cover), stride):
            bits = cover[word] & groups[group, word]
            while bits:
                row = np.uint64(word * 64 + lowest_bit(bits))
                bits &= bits - ONE
                weight, label = weights[row] * stride, np.uint32(labels[row])
                benefit = losses[row] * stride - weight * new_losses[label]
                as_positive = weight * (label == positive)
                values = benefit, abs(benefit), as_positive, weight - as_positive
                for axis in range(np.uint64(row_codes.shape[1])):
                    add_four(histogram, offsets[axis] + ONE + row_codes[row, axis], values)
    running = 0.0, 0.0, 0.0, 0.0
    for axis in range(row_codes.shape[1]):
        running = 0.0, 0.0, 0.0, 0.0
        for slot in range(np.uint64(offsets[axis]), np.uint64(offsets[axis + 1])):
            running = _plus(
                running, 1.0, (histogram[slot, 0], histogram[slot, 1], histogram[slot, 2], histogram[slot, 3])
            )
            histogram[slot, 0], histogram[slot, 1], histogram[slot, 2], histogram[slot, 3] = running
    return running


@subroutine
def _best_feature(coded: CodedFeatures, space: Workspace, terms: Terms, step: Step) -> float:
    """Put the best of the listed features into the trial's last slot, and give its score."""
    features, offsets, histogram = coded.features, coded.offsets, space.histogram
    best, first, last, axis = -np.inf, 0, 0, np.uint32(len(offsets))
    base, on_gaps, on_values = np.uint64(0), (0.0, 0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 0.0)
    for index in range(len(features)):
        feature = features[index]
        if feature.axis != axis:
            axis, base = feature.axis, np.uint64(offsets[feature.axis])
            on_gaps = _on_gaps(histogram, base, terms)
            on_values = _between(histogram, base + ONE + ONE, offsets[axis + ONE] - ONE)
        sums = _between(histogram, base + feature.low, base + feature.high)
        sums = _plus(on_gaps, 1.0, _plus(on_values, -1.0, sums) if feature.negated else sums)
        score = _score(sums, feature.bits, integer(feature.size), terms, step)
        if score >= best and feature.size <= step.room:
            if score > best:
                best, first, last = score, index, index
            elif last == index - 1 and axis == features[first].axis:
                last = index
    # Of thresholds that tie, the middle one leaves the widest margin.
    space.trial[-1] = features[(first + last) // 2]
    return best


@subroutine
def _better_set(coded: CodedFeatures, space: Workspace, terms: Terms, step: Step, best: float) -> float:
    """The same for value sets, if one beats `best`. The best set is a start of the labels in order of purity."""
    histogram, order, ratios, found = space.histogram, space.order, space.ratios, space.trial[-1]
    for index in range(len(coded.set_axes) if step.room > 0 else 0):
        axis = coded.set_axes[index]
        base, end = integer(coded.offsets[axis]), integer(coded.offsets[axis + 1]) - 1
        labels = 0
        for slot in range(base + FIRST, min(end, base + SET_CODES)):
            benefit, spread, _, _ = _between(histogram, np.uint64(slot), np.uint64(slot + 1))
            if spread > TOLERANCE:
                ratio, at = (benefit + 0.01 * step.purity) / (spread + 0.01), labels
                while at and ratios[at - 1] < ratio:
                    order[at], ratios[at] = order[at - 1], ratios[at - 1]
                    at -= 1
                order[at], ratios[at] = slot, ratio
                labels += 1
        for negated in range(2):
            on_values, members = _between(histogram, np.uint64(base + FIRST), np.uint64(end)), np.uint64(0)
            sums = _plus(_on_gaps(histogram, np.uint64(base), terms), 1.0 if negated else 0.0, on_values)
            for taken in range(1, labels):
                slot = order[labels - taken if negated else taken - 1]
                members |= ONE << np.uint64(slot - base)
                sums = _plus(sums, -1.0 if negated else 1.0, _between(histogram, np.uint64(slot), np.uint64(slot + 1)))
                bits = coded.set_bits[index, negated, taken]
                score = _score(sums, bits, integer(1), terms, step)
                if score > best and bits < np.inf:
                    best = score
                    found.axis, found.low, found.high, found.members = axis, 0, 0, members
                    found.negated, found.size, found.bits = negated == 1, 1, bits
    return best


@subroutine
def _put(codes: Codes, space: Workspace, slot: int, feature: Any) -> None:
    space.trial[slot] = feature
    column, described, cover = codes[feature.axis], parts(feature), space.covers[slot]
    for word in range(len(cover)):
        cover[word] = truth(column, described, word)


@subroutine
def _cover_without(space: Workspace, size: int, slot: int) -> tuple[float, int]:
    """Put the rows of the trial body, less one slot, into the cover. Gives its bits and its length."""
    trial, cover, covers = space.trial, space.cover, space.covers
    bits, length = 0.0, 0
    for word in range(len(cover)):
        cover[word] = ~np.uint64(0)
    for each in range(size):
        if each != slot:
            bits, length = bits + trial[each].bits, length + integer(trial[each].size)
            for word in range(len(cover)):
                cover[word] &= covers[each, word]
    return bits, length


@subroutine
def _scan(
    statistics: RowStatistics, coded: CodedFeatures, space: Workspace, terms: Terms, effort: Effort,
    size: int, slot: int, damping: float,
) -> tuple[float, float, float]:  # fmt: skip
    """Leave one slot out of the trial body, and find the best condition for it.

    Gives the body's value without that slot, the score of the condition found, and the most that any longer body could
    be worth. With no damping, the score is the body's value with that condition.
    """
    bits, length = _cover_without(space, size, slot)
    sums = _fill_histogram(statistics, coded, space, terms.gain.positive, effort.sample_rows if damping else 0)
    benefit, spread, _, _ = sums
    purity, room = benefit / max(spread, TOLERANCE), terms.max_length - length
    step = Step(damping * spread, purity, effort.bits_in_growth * (1 - purity**2), room)
    found = _better_set(coded, space, terms, step, _best_feature(coded, space, terms, step))
    price = terms.bit_price * bits + terms.condition_price * length + terms.rule_price
    without = _score(sums, bits, length, terms, Step(0.0, 0.0, 0.0, room)) if room >= 0 else -np.inf
    bound = np.inf if terms.gain.form == FITTED_POINTS else (benefit + spread) / 2 - price
    return without - (terms.rule_price if length else 0.0), found if damping else found - price, bound


@kernel
def improve_body(
    statistics: RowStatistics, coded: CodedFeatures, space: Workspace, terms: Terms, effort: Effort,
    size: int, attempts: Floats,
) -> tuple[int, float]:  # fmt: skip
    """Improve the first `size` conditions of `space.best`, and leave its rows in `space.cover`.

    Gives the new size, and the value: the gain less the price.
    """
    best, trial, codes, best_value = space.best, space.trial, coded.codes, -np.inf
    for attempt in attempts:
        damping, length, first = attempt[DAMPING], int(attempt[KEPT_SHARE] * size), int(attempt[FIRST_KEPT] * size)
        for slot in range(length):
            _put(codes, space, slot, best[(first + slot) % size])

        # Grow while the cover gets purer, then cut back to the start that had the highest value.
        value, kept = -np.inf, length
        while damping:
            without, rise, bound = _scan(statistics, coded, space, terms, effort, length, length, damping)
            if without > value:
                value, kept = without, length
            if not (rise > 0 and bound > value):
                break
            _put(codes, space, length, trial[-1])
            length += 1
        if damping and value < effort.worth_polishing * best_value:
            continue

        # Drop, replace or add a condition, slot after slot, until a whole round has gained nothing.
        value, length, slot, unchanged, changes = -np.inf, kept, kept, 0, 0
        while unchanged <= length and changes < MAX_CHANGES + kept:
            without, changed, _ = _scan(statistics, coded, space, terms, effort, length, slot, 0.0)
            if slot == length:
                value = without
            unchanged += 1
            if slot < length and without >= max(value - TOLERANCE, changed) and without > -np.inf:
                length -= 1
                _put(codes, space, slot, trial[length])
                value, unchanged, changes = without, 0, changes + 1
            elif changed > value + TOLERANCE:
                _put(codes, space, slot, trial[-1])
                value, length, unchanged, changes = changed, max(length, slot + 1), 1, changes + 1
            elif slot < length and changed > value - TOLERANCE:
                # The condition found is as good, and may leave a wider margin.
                _put(codes, space, slot, trial[-1])
            slot = (slot + 1) % (length + 1)

        if value > best_value + TOLERANCE:
            best_value, size = value, length
            for slot in range(size):
                best[slot] = trial[slot]

    for slot in range(size):
        _put(codes, space, slot, best[slot])
    _cover_without(space, size, size)
    return size, best_value
