"""Kernels for which rows features are true of."""

from typing import Any

import numpy as np

from rulemine.data.table import Floats, Mask
from rulemine.kernels.codes import FIRST, GAP, ONE, WILD, Bits, Codes, Features, Integers
from rulemine.kernels.compiler import kernel, subroutine
from rulemine.kernels.instructions import lowest_bit, within


@kernel
def bin_values(values: Floats, starts: Floats, out: Codes) -> None:
    """Code each value by how many of the sorted `starts` it reaches. It is several times as fast as NumPy's search."""
    for first in range(0, len(values), 512):
        rows = range(np.uint64(first), np.uint64(first + 512 if first + 512 < len(values) else len(values)))
        for row in rows:
            out[row] = 0
        # All rows take each step of the binary search together, so that none waits for its own last comparison.
        span = np.uint64(len(starts) + 1)
        while span > ONE:
            half = span >> ONE
            for row in rows:
                out[row] += half * np.uint64(starts[out[row] + half - ONE] <= values[row])
            span -= half
        for row in rows:
            out[row] = out[row] + FIRST if values[row] == values[row] else GAP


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
