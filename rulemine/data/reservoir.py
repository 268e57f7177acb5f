"""A sample of bounded size from a stream of rows, in which small classes stay whole.

Each row draws a number from its position in the data, and stays while that is below the chance of its stratum.
Chances only fall as rows go by, so the sample does not depend on how they came in batches or in parts.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.data.spelling import GAP_SPELLINGS, fold
from rulemine.data.table import Floats, Indices, Mask
from rulemine.limits import MAX_CLASSES

MOST_STRATA = 4 * MAX_CLASSES
"""This leaves room for classes that are spelled in several ways. With more, only gaps are told apart."""
SLACK = 1.25
"""The rows that are held may grow by this factor before they are thinned again."""


class Rows(NamedTuple):
    """Rows as they are written in the data."""

    cells: Mapping[str, pa.Array]
    lines: Indices
    origins: Indices
    """Their positions among all the rows, counting those that --where leaves out."""
    weights: Floats | None
    strata: pa.DictionaryArray

    def only(self, chosen: Mask) -> "Rows":
        places = np.flatnonzero(chosen)
        cells = {name: each.take(places) for name, each in self.cells.items()}
        weights = None if self.weights is None else self.weights[places]
        strata = self.strata.take(places).dictionary_decode().dictionary_encode()
        return Rows(cells, self.lines[places], self.origins[places], weights, strata)

    @property
    def are_known(self) -> Mask:
        """Whether each row's stratum is a value, and no gap."""
        names = pc.utf8_lower(pc.utf8_trim_whitespace(self.strata.dictionary))
        are_gaps = pc.is_in(names, pa.array(list(GAP_SPELLINGS))).to_numpy(zero_copy_only=False)
        return np.asarray(~are_gaps[self.strata.indices.to_numpy()])

    def looked_up(self, by_stratum: Mapping[str, float]) -> Floats:
        found = np.array([by_stratum.get(name, 0) for name in self.strata.dictionary.to_pylist()], float)
        return np.asarray(found[self.strata.indices.to_numpy()])


@dataclass
class Sizes:
    """How many rows have gone by."""

    rows: int = 0
    known: int = 0
    strata: Counter[str] | None = field(default_factory=Counter)
    """None once there are too many."""

    @staticmethod
    def of(rows: Rows) -> "Sizes":
        names, known = rows.strata.dictionary, int(np.count_nonzero(rows.are_known))
        if len(names) > MOST_STRATA:
            return Sizes(len(rows.lines), known, None)
        counts = np.bincount(rows.strata.indices.to_numpy(), minlength=len(names)).tolist()
        return Sizes(len(rows.lines), known, +Counter(dict(zip(names.to_pylist(), counts, strict=True))))

    def __add__(self, other: "Sizes") -> "Sizes":
        strata = None if self.strata is None or other.strata is None else self.strata + other.strata
        are_few = strata is not None and len(strata) <= MOST_STRATA
        return Sizes(self.rows + other.rows, self.known + other.known, strata if are_few else None)


class Quota(NamedTuple):
    size: float
    """So many rows are drawn evenly, and small strata are filled up to an equal share of as many."""
    favoured: str | None = None
    """A stratum that is to be told from all the others, and so has half of the size to itself."""

    def keeps(self, rows: Rows, sizes: Sizes) -> Mask:
        # A target that is mostly missing still gives a full sample of the rows that have one.
        even = self.size / np.where(rows.are_known, sizes.known, sizes.rows)
        if self.size >= sizes.rows or not sizes.strata:
            return _draws(rows.origins) < even
        share = _equal_share(list(sizes.strata.values()), self.size)
        chances = {
            name: max(share, self.size / 2 * (fold(name.strip()) == self.favoured)) / count
            for name, count in sizes.strata.items()
        }
        return _draws(rows.origins) < np.maximum(even, rows.looked_up(chances))


class Reservoir:
    def __init__(self, quota: Quota) -> None:
        self.quota, self.sizes = quota, Sizes()
        self.held: list[Rows] = []
        self._room = quota.size * SLACK

    def add(self, rows: Rows) -> None:
        self.sizes += Sizes.of(rows)
        self.held.append(rows.only(self.quota.keeps(rows, self.sizes)))
        if sum(len(each.lines) for each in self.held) > self._room:
            self.thin()

    def thin(self) -> None:
        """The rows that are left are joined, so that thinning takes no longer as the stream goes on."""
        for place, rows in enumerate(self.held):
            self.held[place] = rows.only(self.quota.keeps(rows, self.sizes))
        self.held = [joined(self.held[start : start + 2]) for start in range(0, len(self.held), 2)]
        self._room = max(self.quota.size, sum(len(each.lines) for each in self.held)) * SLACK


def joined(pieces: Sequence[Rows]) -> Rows:
    weights = [np.ones(len(each.lines)) if each.weights is None else each.weights for each in pieces]
    return Rows(
        {name: _joined_cells([each.cells[name] for each in pieces]) for name in pieces[0].cells},
        np.concatenate([each.lines for each in pieces]),
        np.concatenate([each.origins for each in pieces]),
        np.concatenate(weights) if any(each.weights is not None for each in pieces) else None,
        _joined_cells([each.strata for each in pieces]).dictionary_encode(),
    )


def rows_stood_for(sample: Rows, sizes: Sizes) -> Floats:
    """For each row, so that every stratum has its true size."""
    drawn = Sizes.of(sample)
    if not (sizes.strata and drawn.strata):
        unknown = (sizes.rows - sizes.known) / max(drawn.rows - drawn.known, 1)
        return np.where(sample.are_known, sizes.known / max(drawn.known, 1), unknown)
    return sample.looked_up({name: sizes.strata[name] / count for name, count in drawn.strata.items()})


def _joined_cells(pieces: list[pa.Array]) -> pa.Array:
    pieces = [each.dictionary_decode() if pa.types.is_dictionary(each.type) else each for each in pieces]
    if len({each.type for each in pieces}) > 1:
        pieces = [each.cast(pa.string()) for each in pieces]
    return pa.concat_arrays(pieces)


def _equal_share(counts: list[int], size: float) -> float:
    """The rows for each stratum, when those that have fewer leave the rest of theirs to the others."""
    ranked = np.sort(counts)
    left = (size - np.cumsum(ranked) + ranked) / np.arange(len(ranked), 0, -1)
    return float(left[np.argmax(left <= ranked)])


def _draws(positions: Indices) -> Floats:
    """Numbers from 0 to 1 that follow no pattern of the positions, by the mixing function of SplitMix64."""
    bits = (positions.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return np.asarray((bits >> np.uint64(11)) / 2.0**53)
