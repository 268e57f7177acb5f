"""Kernels that count the positives and negatives of a rule's refinements."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulemine.data.table import Floats
from rulemine.kernels.bitsets import intersect_in_kernel
from rulemine.kernels.codes import ONE, Bits, Coded, Features, Integers, to_bits
from rulemine.kernels.compiler import kernel, subroutine
from rulemine.kernels.instructions import lowest_bit, popcount

CHUNK_ROWS = 1024
"""Rows are gathered in chunks that stay in the fastest cache while each axis passes over them."""
BLOCK_WORDS = 256


class SignedRows(NamedTuple):
    values: Floats
    """A row's weight: negative for a negative row, and zero for one that does not count."""
    rows: Bits
    """Those that count."""
    sides: Bits
    """Shape (2, words): the positive rows and the negative ones."""

    @staticmethod
    def of(values: Floats) -> "SignedRows":
        sides = np.array([to_bits(values > 0), to_bits(values < 0)])
        return SignedRows(values, sides[0] | sides[1], sides)


class Histogram(NamedTuple):
    """Room for counting the rows of one cover."""

    cover: Bits
    sums: Floats
    """Shape (2, slots): running sums of positive and of negative weight over each axis's codes."""
    rows: NDArray[np.uint32]
    weights: Floats

    @staticmethod
    def of(data: Coded) -> "Histogram":
        cover, chunk = np.zeros(data.codes.shape[1] // 64, np.uint64), CHUNK_ROWS + 64
        return Histogram(cover, np.zeros((2, data.offsets[-1])), np.zeros(chunk, np.uint32), np.zeros(chunk))


class Pairs(NamedTuple):
    """Rules to count, each a stem with one more feature. Features are numbered, and -1 is none."""

    stems: Integers
    """Shape (stems, length)."""
    starts: Integers
    """Stem i is paired with `added[starts[i] : starts[i + 1]]`."""
    added: Integers


@subroutine
def add_up(data: Coded, signed_rows: SignedRows, histogram: Histogram, side: int, axes: int) -> float:
    """The weight of one side of the histogram's cover, whose sums are filled for the first `axes` axes."""
    codes, offsets = data
    cover, rows, weights = histogram.cover, histogram.rows, histogram.weights
    sums, among = histogram.sums[side], signed_rows.sides[side]
    for slot in range(offsets[axes]):
        sums[slot] = 0.0
    word, total = 0, 0.0
    while word < len(cover):
        gathered = 0
        while word < len(cover) and gathered < CHUNK_ROWS:
            bits = cover[word] & among[word]
            while bits:
                rows[gathered] = word * 64 + lowest_bit(bits)
                weights[gathered] = abs(signed_rows.values[rows[gathered]])
                total += weights[gathered]
                gathered += 1
                bits &= bits - ONE
            word += 1
        # Neighbouring rows often hit the same slot. Taking two axes at once keeps the additions from queueing.
        for axis in range(0, axes, 2):
            other = axis + 1 if axis + 1 < axes else axis
            first, second, share = codes[axis], codes[other], np.float64(other - axis)
            first_slot, second_slot = offsets[axis] + ONE, offsets[other] + ONE
            for i in range(np.uint64(gathered)):
                row, weight = rows[i], weights[i]
                sums[first_slot + first[row]] += weight
                sums[second_slot + second[row]] += weight * share
    for axis in range(axes):
        running = 0.0
        for slot in range(offsets[axis], offsets[axis + 1]):
            running += sums[slot]
            sums[slot] = running
    return total


@subroutine
def count(offsets: NDArray[np.uint32], sums: Floats, feature: Any) -> float:
    """The weight that a feature covers, by one side's running sums."""
    base = offsets[feature.axis]
    wild, first = base + ONE, base + ONE + ONE
    inside = sums[base + feature.high] - sums[base + feature.low]
    members = feature.members
    while members:
        slot = base + np.uint64(lowest_bit(members))
        inside += sums[slot + ONE] - sums[slot]
        members &= members - ONE
    if feature.negated:
        inside = sums[offsets[feature.axis + ONE] - ONE] - sums[first] - inside
    return inside + sums[first] - sums[wild]


@kernel
def count_by_histogram(
    data: Coded, signed_rows: SignedRows, features: Features, pairs: Pairs, histogram: Histogram, out: Floats
) -> None:
    """One pass over each stem's cover counts all its refinements. `out` has the shape (2, pairs)."""
    for stem in range(len(pairs.stems)):
        start, end = pairs.starts[stem], pairs.starts[stem + 1]
        is_alone = end == start or (end == start + 1 and pairs.added[start] < 0)
        intersect_in_kernel(data.codes, features, pairs.stems[stem], signed_rows.rows, histogram.cover)
        for side in range(2):
            total = add_up(data, signed_rows, histogram, side, 0 if is_alone else len(data.codes))
            for pair in range(start, end):
                added = pairs.added[pair]
                out[side, pair] = count(data.offsets, histogram.sums[side], features[added]) if added >= 0 else total


@kernel
def count_by_bitset(bitsets: Bits, pairs: Pairs, cover: Bits, out: Floats) -> None:
    """Add the size of each pair's cover to `out`. The last of the bitsets has every row, for feature -1."""
    words = bitsets.shape[1]
    # All pairs visit one block of words before the next, so the bitsets are fetched from memory once.
    for block in range(0, words, BLOCK_WORDS):
        first = np.uint64(block)
        width = np.uint64(BLOCK_WORDS if block + BLOCK_WORDS < words else words - block)
        for stem in range(len(pairs.stems)):
            for word in range(width):
                cover[word] = ~np.uint64(0)
            for j in range(pairs.stems.shape[1]):
                bits = bitsets[pairs.stems[stem, j]]
                for word in range(width):
                    cover[word] &= bits[first + word]
            for pair in range(pairs.starts[stem], pairs.starts[stem + 1]):
                bits = bitsets[pairs.added[pair]]
                covered = 0
                for word in range(width):
                    covered += popcount(cover[word] & bits[first + word])
                out[pair] += covered
