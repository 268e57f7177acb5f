"""Kernels that add up over the covers of a sum's rules.

Those covers are wide. So it is quicker to treat all 64 rows of a word alike than to pick out the covered ones.
"""

import numpy as np

from rulemine.data.table import Floats
from rulemine.kernels.codes import ONE, Bits
from rulemine.kernels.compiler import kernel

WORD = np.uint64(64)


@kernel
def add_up_covers(covers: Bits, rows: Bits, values: Floats) -> Floats:
    """For each cover, the sum of the values of those rows that it shares with `rows`."""
    sums, by_bit = np.zeros(len(covers)), np.zeros(64)
    for number in range(len(covers)):
        for word in range(np.uint64(len(rows))):
            bits = covers[number, word] & rows[word]
            if bits:
                for bit in range(WORD):
                    value = values[word * WORD + bit]
                    by_bit[bit] += value if (bits >> bit) & ONE != 0 else 0.0
        for bit in range(WORD):
            sums[number] += by_bit[bit]
            by_bit[bit] = 0.0
    return sums


@kernel
def add_points(covers: Bits, points: Floats, scores: Floats) -> None:
    """Add the points of each cover to the scores of its rows."""
    for word in range(np.uint64(covers.shape[1])):
        for number in range(len(covers)):
            bits = covers[number, word]
            if bits:
                added = points[number]
                for bit in range(WORD):
                    scores[word * WORD + bit] += added if (bits >> bit) & ONE != 0 else 0.0
