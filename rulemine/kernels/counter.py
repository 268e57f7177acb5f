"""Counts for batches of rules, by histograms or by bitsets, whichever is quicker. Both give the same."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from rulemine.data.table import Floats
from rulemine.kernels.bitsets import intersect, true_of_row
from rulemine.kernels.codes import NONE, Bits, Coded, Codes, Features, Integers, to_bits
from rulemine.kernels.counts import BLOCK_WORDS, Histogram, Pairs, SignedRows, count_by_bitset, count_by_histogram
from rulemine.limits import MEGABYTE
from rulemine.parallel import cores, in_threads

BITSET_BYTES = 256 * MEGABYTE
ROWS_PER_RULE = 50_000
"""What handling a rule costs, apart from counting it, as a number of rows."""
WORDS_PER_CELL = 3
"""So many words of a bitset are counted in the time that a histogram takes for one cell."""
WORDS_PER_THREAD = 3_000_000
"""Less work than this is done before a thread has started."""


class Counter:
    """Counts rules on rows with signed weights: above zero for a positive, and below for a negative.

    A body is a row of numbers into `features`.
    """

    largest: float | None = None
    """Of a numeric target, the largest deviation."""

    def __init__(self, data: Coded, features: Features, signed: Floats, jobs: int | None = 1) -> None:
        self.data, self.features, self.signed, self.jobs = data, features, signed, jobs or cores()
        self.signed_rows = SignedRows.of(signed)
        self.rows = self.signed_rows.rows
        self.P = float(np.maximum(signed, 0).sum())
        self.N = self.P - float(signed.sum())
        self._histogram = Histogram.of(data)
        self._stems_seen = 0

    @property
    def totals(self) -> Floats:
        """The counts of the rule that covers every row."""
        return np.array([[self.P], [self.N]])

    @property
    def cost_of_skipping(self) -> float:
        """Ruling a rule out by its bound, as a share of counting it."""
        return ROWS_PER_RULE / (ROWS_PER_RULE + len(self.signed))

    @cached_property
    def cost_of_stem(self) -> float:
        """In counted rules. Weighted rows cannot be bitsets, so each stem takes a histogram."""
        is_weighted = np.count_nonzero(self.signed) != np.count_nonzero(np.abs(self.signed) == 1)
        return is_weighted * 16 * WORDS_PER_CELL * len(self.data.codes) * (1 - self.cost_of_skipping)

    def with_weights(self, signed: Floats) -> "Counter":
        return Counter(self.data, self.features, signed, self.jobs)

    def count(self, stems: Integers, stem: Integers, added: Integers) -> Floats:
        """p and n, in two rows, of each `stems[stem[i]]` with `added[i]`. `stem` is sorted."""
        pairs = Pairs(np.ascontiguousarray(stems), stem.searchsorted(np.arange(len(stems) + 1)), added)
        self._stems_seen += len(stems)
        by_bitset = len(added) * len(self.rows)
        # A stem covers about a quarter of the rows.
        by_histogram = len(stems) * len(self.rows) * 16 * len(self.data.codes) * WORDS_PER_CELL
        worth_building = self._stems_seen > 8 + len(self.features) // 16
        use_bitsets = by_bitset < by_histogram and worth_building and self._bitsets is not None
        method = self._by_bitset if use_bitsets else self._by_histogram
        shares = min(self.jobs, len(stems), (by_bitset if use_bitsets else by_histogram) // WORDS_PER_THREAD)
        if shares <= 1:
            return method(pairs, self._histogram)
        parts = _split(pairs, np.searchsorted(pairs.starts, np.linspace(0, len(added), shares + 1)))
        return np.hstack(list(in_threads(lambda part: method(part, Histogram.of(self.data)), parts, self.jobs)))

    def count_each(self) -> Floats:
        """p and n of every feature alone."""
        added = np.arange(len(self.features))
        return self._by_histogram(Pairs(np.zeros((1, 0), np.int64), np.array([0, len(added)]), added), self._histogram)

    def counts_by_code(self) -> Floats:
        """Shape (2, slots): the p and n of each code, at its axis's offset."""
        self.count_each()
        return np.maximum(np.diff(self._histogram.sums, append=0), 0)

    def cover(self, body: Integers) -> Bits:
        cover = np.empty_like(self.rows)
        intersect(self.data.codes, self.features, body, self.rows, cover)
        return cover

    def seed_features(self, random: np.random.Generator) -> Integers:
        """The features that are true of one positive row, drawn at random."""
        true = np.empty(len(self.features), bool)
        true_of_row(self.data.codes, self.features, random.choice(np.flatnonzero(self.signed > 0)), true)
        return np.flatnonzero(true)

    def _by_histogram(self, pairs: Pairs, histogram: Histogram) -> Floats:
        counts = np.empty((2, len(pairs.added)))
        count_by_histogram(self.data, self.signed_rows, self.features, pairs, histogram, counts)
        return counts

    def _by_bitset(self, pairs: Pairs, _: Histogram) -> Floats:
        counts = np.zeros((2, len(pairs.added)))
        for bitsets, side in zip(self._bitsets or (), counts, strict=True):
            count_by_bitset(bitsets, pairs, np.empty(BLOCK_WORDS, np.uint64), side)
        return counts

    @cached_property
    def _bitsets(self) -> list[Bits] | None:
        """Each feature on the positive rows and on the negative ones. None if weighted, or too large."""
        sides = [np.flatnonzero(self.signed == sign) for sign in (1, -1)]
        rows = sum(map(len, sides))
        if rows < np.count_nonzero(self.signed) or rows * len(self.features) > 8 * BITSET_BYTES:
            return None
        return [bitsets_of(self.data.take(side).codes, self.features, len(side)) for side in sides]


def bitsets_of(codes: Codes, features: Features, rows: int) -> Bits:
    """For each feature, and last for none, which of the first rows it is true of."""
    every = to_bits(np.arange(codes.shape[1]) < rows)
    bitsets = np.empty((len(features) + 1, len(every)), np.uint64)
    for body, out in zip(np.append(np.arange(len(features)), NONE)[:, None], bitsets, strict=True):
        intersect(codes, features, body, every, out)
    return bitsets


def _split(pairs: Pairs, stems: Integers) -> list[Pairs]:
    starts = pairs.starts
    return [
        Pairs(
            pairs.stems[first:last], starts[first : last + 1] - starts[first], pairs.added[starts[first] : starts[last]]
        )
        for first, last in pairwise(stems)
    ]
