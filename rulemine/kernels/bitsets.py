"""Kernels for which rows features are true of."""

from typing import Any

import numpy as np

from rulemine.data.table import Floats, Mask
from rulemine.kernels.codes import FIRST, GAP, ONE, WILD, Bits, Codes, Features, Integers
from rulemine.kernels.compiler import kernel, subroutine
from rulemine.kernels.instructions import lowest_bit, within

BUCKETS = 8192


@kernel
def bin_values(values: Floats, starts: Floats, out: Codes) -> None:
    """Code each value by how many of the sorted `starts` it reaches.

    Equally wide buckets narrow the binary search, to no step at all for most values.
    """
    low, high = (starts[0], starts[-1]) if len(starts) else (0.0, 0.0)
    buckets = BUCKETS if len(values) > BUCKETS else len(values)
    scale = buckets / (high - low) if 1e-290 < high - low < np.inf else 0.0
    firsts = np.zeros(buckets + 2, np.uint32)
    for start in starts:
        firsts[_bucket(start, low, scale, buckets) + ONE] += 1
    for bucket in range(buckets + 1):
        firsts[bucket + 1] += firsts[bucket]
    for row in range(len(values)):
        value = values[row]
        own = _bucket(value, low, scale, buckets)
        first, end = np.uint64(firsts[own]), np.uint64(firsts[own + ONE])
        while first < end:
            middle = (first + end) >> ONE
            first, end = (middle + ONE, end) if starts[middle] <= value else (first, middle)
        out[row] = first + np.uint64(FIRST) if value == value else np.uint64(GAP)


@subroutine
def _bucket(value: float, low: float, scale: float, buckets: int) -> Any:
    position = (value - low) * scale
    return np.uint64((position if position < buckets else buckets) if position > 0 else 0)


@subroutine
def parts(feature: Any) -> tuple[Any, Any, Any, Any]:
    """A feature as plain values, which a loop can keep in registers."""
    return feature.low, feature.high, feature.members, feature.negated


@subroutine
def truth(column: Codes, feature: tuple[Any, Any, Any, Any], word: int) -> Any:
    """Which of the 64 rows of one word a feature is true of."""
    low, high, members, negated = feature
    inside = within(column, word, low, high)
    while members:
        code = lowest_bit(members)
        inside |= within(column, word, code, code + 1)
        members &= members - ONE
    return (~inside & ~within(column, word, GAP, FIRST) if negated else inside) | within(column, word, WILD, FIRST)


def _intersect(codes: Codes, features: Features, body: Integers, rows: Bits, out: Bits) -> None:
    """Those of the rows that every feature of a body is true of. A negative number is no feature."""
    for word in range(len(out)):
        out[word] = rows[word]
    for number in body:
        if number >= 0:
            column, feature = codes[features[number].axis], parts(features[number])
            for word in range(len(out)):
                out[word] &= truth(column, feature, word)


intersect, intersect_in_kernel = kernel(_intersect), subroutine(_intersect)


@kernel
def true_of_row(codes: Codes, features: Features, row: int, out: Mask) -> None:
    for number in range(len(features)):
        bits = truth(codes[features[number].axis], parts(features[number]), row // 64)
        out[number] = (bits >> np.uint64(row % 64)) & ONE


@kernel
def find_dominators(codes: Codes, sides: Bits, features: Features, counts: Floats, out: Integers) -> None:
    """For each feature, the first earlier one that keeps all its positives and adds no negative, or -1."""
    for weak in range(len(features)):
        out[weak] = -1
        for strong in range(weak):
            if out[strong] >= 0 or counts[0, strong] < counts[0, weak] or counts[1, strong] > counts[1, weak]:
                continue
            for word in range(sides.shape[1]):
                a = truth(codes[features[weak].axis], parts(features[weak]), word)
                b = truth(codes[features[strong].axis], parts(features[strong]), word)
                if (a & ~b & sides[0, word]) | (b & ~a & sides[1, word]):
                    break
            else:
                out[weak] = strong
                break
