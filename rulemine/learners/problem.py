"""A table as the learners see it: coded rows with their classes and weights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulemine.data.table import Floats, Indices, Mask
from rulemine.features.space import Space, stratified_sample
from rulemine.features.stage import pessimistic, relevant_features
from rulemine.kernels.bitsets import intersect
from rulemine.kernels.codes import HASH_FACTOR, Bits, Coded, Codes, Features, exact, pad, to_bits, to_mask
from rulemine.kernels.counter import Counter


class Entry(NamedTuple):
    """A rule in the making."""

    body: Features
    head: int

    @property
    def bits(self) -> float:
        return float(sum(self.body["bits"].tolist()))

    @property
    def size(self) -> int:
        return int(sum(self.body["size"].tolist()))


class Listing(NamedTuple):
    """A list apart from any rows."""

    entries: Sequence[Entry]
    default: int

    @property
    def size(self) -> int:
        return sum(entry.size for entry in self.entries)


@dataclass(frozen=True, eq=False)
class Problem:
    space: Space
    data: Coded
    labels: NDArray[np.int32]
    weights: Floats
    """Like the labels, they are padded to the length of the data, with rows of no weight."""
    classes: int
    rest: int | None = None
    """The class that is the default and gets no rules, where there has to be one."""
    pessimistic: bool = False
    values: Floats | None = None
    """Of a numeric target, in standard deviations from its mean. The labels are then bands of it."""
    given: Mask | None = None
    """Shape (rules, rows): the covers of the rules that a sum is to start from."""

    @cached_property
    def totals(self) -> Floats:
        """The weight of each class."""
        return np.asarray(np.bincount(self.labels, self.weights, self.classes), np.float64)

    @cached_property
    def rows(self) -> int:
        return int(np.count_nonzero(self.weights))

    @cached_property
    def weight(self) -> float:
        return float(self.totals.sum())

    @cached_property
    def every_row(self) -> Bits:
        return to_bits(self.weights > 0)

    @cached_property
    def row_codes(self) -> Codes:
        """Shape (rows, axes)."""
        return np.ascontiguousarray(self.data.codes.T)

    @property
    def heads(self) -> list[int]:
        """The classes that can have rules."""
        return [head for head, total in enumerate(self.totals) if total and head != self.rest]

    def cover(self, body: Features) -> Bits:
        cover = np.empty_like(self.every_row)
        intersect(self.data.codes, body, np.arange(len(body)), self.every_row, cover)
        return cover

    def mask(self, body: Features) -> Mask:
        return to_mask(self.cover(body))

    def signed_weights(self, head: int) -> Floats:
        """For one class against the rest."""
        return np.where(self.labels == head, self.weights, -self.weights)

    def data_for(self, signed: Floats) -> Coded:
        """The codes as a search with these signed weights is to see them."""
        return pessimistic(self.data, signed) if self.pessimistic else self.data

    def counter_for(self, signed: Floats, jobs: int | None) -> Counter:
        """Over the features that can help the positives."""
        data = self.data_for(signed)
        return Counter(data, relevant_features(self.space, data, signed), signed, jobs)

    def sample(self, size: int) -> "Problem":
        """At most about so many rows. Small classes stay whole, and weights keep each class's share."""
        if self.rows <= size:
            return self
        labels = self.labels[: self.rows]
        rows = stratified_sample(labels, size)
        return self.take(rows, self.weights[rows] * sampling_weights(labels, rows))

    def merged(self) -> "Problem":
        """With equal rows as one, sorted by a hash.

        A row of weight 2 then gives the same model as two rows, and so does any order of the rows.
        """
        keys = self.labels[: self.rows].astype(np.uint64)
        for codes in self.data.codes:
            keys = (keys ^ (keys >> 29) ^ (codes[: self.rows].astype(np.uint64) << 32)) * HASH_FACTOR
        _, rows, merged = np.unique(keys, return_index=True, return_inverse=True)
        return self.take(rows, np.asarray(np.bincount(merged, self.weights[: self.rows]), np.float64))

    def take(self, rows: Indices, weights: Floats) -> "Problem":
        return replace(
            self,
            data=self.data.take(rows),
            labels=pad(self.labels[rows]),
            weights=pad(exact(weights)),
            values=None if self.values is None else pad(self.values[rows]),
            given=None if self.given is None else pad(self.given[:, rows]),
        )


def sampling_weights(labels: Indices, rows: Indices) -> Floats:
    """For each row of a sample, the factor that gives its class its true share. Their mean is 1."""
    whole = np.bincount(labels)
    drawn = np.bincount(labels[rows], minlength=len(whole))
    return np.asarray((whole / np.maximum(drawn, 1) * (len(rows) / len(labels)))[labels[rows]])
