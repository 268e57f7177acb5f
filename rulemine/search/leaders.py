"""The best rules that a search has met so far."""

from bisect import insort
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rulemine.data.table import Floats, Mask
from rulemine.kernels.codes import NONE
from rulemine.search.candidates import Candidates

if TYPE_CHECKING:  # --help lists the searches, and must not wait for Numba
    from rulemine.kernels.counter import Counter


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
        for leader in self.rules:
            if (leader.p, leader.n) == (found.p, found.n) and self._same_rows(leader, found):
                if leader.rank <= found.rank:
                    return
                self.rules.remove(leader)
                break
        insort(self.rules, found)
        del self.rules[self.size :]

    def _same_rows(self, first: Found, second: Found) -> bool:
        return np.array_equal(self.counter.cover(np.array(first.body)), self.counter.cover(np.array(second.body)))
