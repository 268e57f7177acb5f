"""Subroutines that find the best condition for a body, under any loss.

Each row has four statistics: its benefit if the rule takes it, the size of that benefit, and its weight as a positive
and as a negative. One histogram of them scores every condition that could join a body. The loss only enters through
the benefits and through `gain_of`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulemine.data.table import Floats
from rulemine.kernels.codes import FIRST, ONE, SET_CODES, Bits, Codes, Features, Integers
from rulemine.kernels.compiler import integer, subroutine
from rulemine.kernels.instructions import add_four, lowest_bit, popcount
from rulemine.kernels.records import FITTED_SHARE, FIXED_ANSWER, Gain, RowStatistics, Terms

TOLERANCE = 1e-7
"""A smaller gain than this is a rounding error."""

Sums = tuple[float, float, float, float]
Offsets = NDArray[np.uint32]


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
def score_of(sums: Sums, bits: float, size: int, terms: Terms, step: Step, least: float) -> float:
    """Minus infinity if the sums break a limit. That is not checked for the many scores below `least`."""
    benefit, spread, p, n = sums
    if step.damping:
        excess = benefit - step.purity * spread
        score = excess * abs(excess) / (spread + step.damping) - step.bit_penalty * bits
    else:
        score = gain_of(sums, terms.gain) - terms.bit_price * bits - terms.condition_price * size
    if score < least:
        return score
    is_precise = step.damping > 0 or p >= terms.min_precision * (p + n) - TOLERANCE
    return score if is_precise and p >= terms.min_positives and size <= step.room else -np.inf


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
def _on_gaps(histogram: Floats, base: Any, counts_gaps_against: bool) -> Sums:
    """What any condition on an axis covers of the rows with no value there."""
    wild = _between(histogram, base + ONE, base + ONE + ONE)
    if not counts_gaps_against:
        return wild
    benefit, spread, _, _ = _between(histogram, base, base + ONE)
    return _plus(wild, (spread - benefit) / 2, (-1.0, 1.0, 0.0, 0.0))


@subroutine
def fill(
    histogram: Floats, statistics: RowStatistics, row_codes: Codes, offsets: Offsets,
    cover: Bits, positive: int, sample_rows: int,
) -> None:  # fmt: skip
    """With the statistics of a cover's rows, by their codes. With no `sample_rows`, all of them count."""
    losses, weights, labels, new_losses, groups = statistics
    for slot in range(len(histogram)):
        histogram[slot, 0] = histogram[slot, 1] = histogram[slot, 2] = histogram[slot, 3] = 0.0
    for group in range(2 if sample_rows else 1):
        rows = 0
        for word in range(len(cover) if sample_rows else 0):
            rows += popcount(cover[word] & groups[group, word])
        stride = 1 + rows // (sample_rows or 1)
        for word in range(np.uint64(0), np.uint64(len(cover)), np.uint64(stride)):
            among = groups[group, word] if sample_rows else groups[0, word] | groups[1, word] | groups[2, word]
            bits = cover[word] & among
            while bits:
                row = word * np.uint64(64) + np.uint64(lowest_bit(bits))
                bits &= bits - ONE
                weight, label = weights[row] * stride, np.uint32(labels[row])
                benefit = losses[row] * stride - weight * new_losses[label]
                as_positive = weight * (label == positive)
                values = benefit, abs(benefit), as_positive, weight - as_positive
                for axis in range(np.uint64(row_codes.shape[1])):
                    add_four(histogram, offsets[axis] + ONE + row_codes[row, axis], values)


@subroutine
def accumulate(histogram: Floats, other: Floats, offsets: Offsets) -> Sums:
    """Add another histogram to it, and turn it into running sums over the codes of each axis. Gives the total."""
    running = 0.0, 0.0, 0.0, 0.0
    for axis in range(len(offsets) - 1):
        running = 0.0, 0.0, 0.0, 0.0
        for slot in range(np.uint64(offsets[axis]), np.uint64(offsets[axis + 1])):
            add_four(histogram, slot, (other[slot, 0], other[slot, 1], other[slot, 2], other[slot, 3]))
            own = histogram[slot, 0], histogram[slot, 1], histogram[slot, 2], histogram[slot, 3]
            running = _plus(running, 1.0, own)
            histogram[slot, 0], histogram[slot, 1], histogram[slot, 2], histogram[slot, 3] = running
    return running


@subroutine
def best_feature(
    histogram: Floats, offsets: Offsets, features: Features, terms: Terms, step: Step
) -> tuple[int, float]:
    """The number of the best one by these running sums, and its score."""
    best, first, last, axis = -np.inf, 0, 0, np.uint32(len(offsets))
    base, on_gaps, on_values = np.uint64(0), (0.0, 0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 0.0)
    for index in range(len(features)):
        feature = features[index]
        if feature.axis != axis:
            axis, base = feature.axis, np.uint64(offsets[feature.axis])
            on_gaps = _on_gaps(histogram, base, terms.counts_gaps_against)
            on_values = _between(histogram, base + ONE + ONE, np.uint64(offsets[axis + ONE] - ONE))
        sums = _between(histogram, base + feature.low, base + feature.high)
        sums = _plus(on_gaps, 1.0, _plus(on_values, -1.0, sums) if feature.negated else sums)
        score = score_of(sums, feature.bits, integer(feature.size), terms, step, best)
        if score >= best:
            if score > best:
                best, first, last = score, index, index
            elif last == index - 1 and axis == features[first].axis:
                last = index
    # Of thresholds that tie, the middle one leaves the widest margin.
    return (first + last) // 2, best


@subroutine
def better_set(
    histogram: Floats, offsets: Offsets, set_axes: Integers, set_bits: Floats, ranked: NDArray[Any],
    terms: Terms, step: Step, found: Any, best: float,
) -> float:  # fmt: skip
    """Put a value set into `found` if one beats `best`. The best set is a start of the labels in order of purity."""
    for index in range(len(set_axes) if step.room > 0 else 0):
        axis = set_axes[index]
        base, end = integer(offsets[axis]), integer(offsets[axis + 1]) - 1
        labels = 0
        for slot in range(base + FIRST, end if end < base + SET_CODES else base + SET_CODES):
            benefit, spread, _, _ = _between(histogram, np.uint64(slot), np.uint64(slot + 1))
            if spread > TOLERANCE:
                purity, at = (benefit + 0.01 * step.purity) / (spread + 0.01), labels
                while at and ranked[at - 1].purity < purity:
                    ranked[at] = ranked[at - 1]
                    at -= 1
                ranked[at].slot, ranked[at].purity = slot, purity
                labels += 1
        on_gaps = _on_gaps(histogram, np.uint64(base), terms.counts_gaps_against)
        on_values = _between(histogram, np.uint64(base + FIRST), np.uint64(end))
        for negated in range(2):
            sums, members = _plus(on_gaps, 1.0 if negated else 0.0, on_values), np.uint64(0)
            for taken in range(1, labels):
                slot = ranked[labels - taken if negated else taken - 1].slot
                members |= ONE << np.uint64(slot - base)
                sums = _plus(sums, -1.0 if negated else 1.0, _between(histogram, np.uint64(slot), np.uint64(slot + 1)))
                bits = set_bits[index, negated, taken]
                score = score_of(sums, bits, integer(1), terms, step, best)
                if score > best and bits < np.inf:
                    best = score
                    found.axis, found.low, found.high, found.members = axis, 0, 0, members
                    found.negated, found.size, found.bits = negated == 1, 1, bits
    return best
