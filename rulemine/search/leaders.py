"""The best rules that a search has met so far."""

from bisect import bisect_left, insort
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rulemine.data.table import Floats, Mask
from rulemine.kernels.codes import NONE
from rulemine.search.candidates import Candidates

if TYPE_CHECKING:  # --help lists the searches, and must not wait for Numba
    from rulemine.kernels.counter import Counter


Rows = tuple[float, float, int]
"""Equal for rules that cover the same rows: p, n and a hash of the cover."""


class Found(NamedTuple):
    rank: tuple[float, ...]
    """A sort key that puts the best first: the negated score and p, the length, and then the features."""
    body: tuple[int, ...]
    p: float
    n: float

    @property
    def score(self) -> float:
        return -self.rank[0] + 0.0  # Adding zero turns -0.0 into 0.0.


class Leaders:
    """The top few. Of rules that cover the same rows, only the best counts."""

    def __init__(self, size: int, counter: "Counter") -> None:
        self.size, self.counter = size, counter
        self.rules: list[Found] = []
        self._by_rows: dict[Rows, Found] = {}
        self._rows_of: dict[Found, Rows] = {}

    def within_reach(self, value: Floats, p: Floats, length: np.ndarray) -> Mask:
        """Whether rules with this score, p and length would rank no lower than the last leader."""
        if len(self.rules) < self.size:
            return np.ones(len(p), bool)
        last = self.rules[-1]
        reaches = value[0] >= last.score
        if len(tied := np.flatnonzero(value[0] == last.score)):
            tie_breakers = [*-value[1:, tied], -p[tied], length[tied]]
            limits = last.rank[1 : 1 + len(tie_breakers)]
            # This compares them as tuples are compared, working up from the least significant key.
            holds = np.ones(len(tied), bool)
            for key, limit in zip(reversed(tie_breakers), reversed(limits), strict=True):
                holds = (key < limit) | ((key == limit) & holds)
            reaches[tied] = holds
        return np.asarray(reaches)

    def offer(self, rules: Candidates) -> None:
        count = self.size
        while len(rules):
            places = rules.ranking(count)
            batch = rules[places]
            keys = np.vstack([-batch.value, -batch.p, batch.length]).T.tolist()
            for key, body, (p, n) in zip(keys, batch.bodies.tolist(), batch.counts[:2].T.tolist(), strict=True):
                features = tuple(feature for feature in body if feature != NONE)
                found = Found((*key, len(features), *sorted(features)), features, p, n)
                if len(self.rules) == self.size and found.rank >= self.rules[-1].rank:
                    return
                self._admit(found)
            if self.size == 1:
                return
            # Some of those may have been copies, which leaves room for the next best.
            left = self.within_reach(rules.value, rules.p, rules.length)
            left[places] = False
            rules, count = rules[left], 2 * count

    def _admit(self, found: Found) -> None:
        if self.size == 1:
            self.rules[:] = [found]
            return
        rows = found.p, found.n, hash(self.counter.cover(np.array(found.body)).tobytes())
        if twin := self._by_rows.get(rows):
            if twin.rank <= found.rank:
                return
            self._drop(bisect_left(self.rules, twin))
        insort(self.rules, found)
        self._by_rows[rows], self._rows_of[found] = found, rows
        if len(self.rules) > self.size:
            self._drop(-1)

    def _drop(self, place: int) -> None:
        del self._by_rows[self._rows_of.pop(self.rules.pop(place))]
