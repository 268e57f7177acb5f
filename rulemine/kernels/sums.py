"""Kernels that add up over the covers of a sum's rules."""

import numpy as np

from rulemine.data.table import Floats
from rulemine.kernels.codes import ONE, Bits
from rulemine.kernels.compiler import kernel
from rulemine.kernels.instructions import lowest_bit


@kernel
def add_up_covers(covers: Bits, rows: Bits, values: Floats) -> Floats:
    """For each cover, the sum of the values of those rows that it shares with `rows`."""
    sums = np.empty(len(covers))
    for number in range(len(covers)):
        total = 0.0
        for word in range(len(rows)):
            bits = covers[number, word] & rows[word]
            while bits:
                total += values[np.uint64(word * 64 + lowest_bit(bits))]
                bits &= bits - ONE
        sums[number] = total
    return sums


@kernel
def add_points(covers: Bits, points: Floats, scores: Floats) -> None:
    """Add the points of each cover to the scores of its rows."""
    for word in range(covers.shape[1]):
        for number in range(len(covers)):
            bits = covers[number, word]
            while bits:
                scores[np.uint64(word * 64 + lowest_bit(bits))] += points[number]
                bits &= bits - ONE
