"""Sums over rows in the order of some number, in bounded memory."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rulemine.data.table import Floats, Indices

MOST_BINS = 2**16
PARTS = 10


@dataclass(frozen=True, eq=False)
class Bins:
    """Each distinct number has a bin, until there are too many. Then they all lose their last binary digits.

    That gives the same bins however the rows were divided into batches.
    """

    keys: Indices
    """Rising with the number."""
    sums: Floats
    """Shape (bins, amounts). The first amount is the weight of the rows."""
    lost_bits: int = 0

    @staticmethod
    def of(numbers: Floats, weights: Floats, *amounts: Floats) -> "Bins":
        bits = (numbers + 0.0).view(np.int64)
        # As integers, the bits of negative floats are in reverse order.
        keys = np.where(bits < 0, bits ^ np.iinfo(np.int64).max, bits)
        counted = weights > 0
        return _merged(keys[counted], np.column_stack([weights, *amounts])[counted], 0)

    def __add__(self, other: "Bins") -> "Bins":
        lost_bits = max(self.lost_bits, other.lost_bits)
        keys = np.concatenate([each.keys >> (lost_bits - each.lost_bits) for each in (self, other)])
        return _merged(keys, np.concatenate([self.sums, other.sums]), lost_bits)

    @property
    def weights(self) -> Floats:
        return self.sums[:, 0]

    def tenths(self) -> list[tuple[str, Floats]]:
        """The name and the sums of each tenth of the rows, from the top. Tenths that share a tie are joined."""
        sums = self.sums[::-1]
        # Rounding keeps a tie that fills a tenth exactly from reaching into the next.
        ends = (PARTS * sums[:, 0].cumsum() / sums[:, 0].sum()).round(9)
        starts = np.append(0, ends[:-1])
        firsts = _first_of_runs(np.minimum((starts + ends) // 2, PARTS - 1))
        edges = np.append(starts[firsts], PARTS) * 100 / PARTS
        names = [f"top {start:.3g}–{end:.3g}%" for start, end in pairwise(edges)]
        return list(zip(names, np.add.reduceat(sums, firsts), strict=True))


def _merged(keys: Indices, sums: Floats, lost_bits: int) -> Bins:
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    while len(firsts := _first_of_runs(keys)) > MOST_BINS:
        keys, lost_bits = keys >> 1, lost_bits + 1
    return Bins(keys[firsts], np.add.reduceat(sums[order], firsts), lost_bits)


def _first_of_runs(values: Floats | Indices) -> Indices:
    is_first = np.ones(len(values), bool)
    is_first[1:] = values[1:] != values[:-1]
    return np.flatnonzero(is_first)
