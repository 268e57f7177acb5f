"""A column's text, with each distinct cell held once, so that parsing it costs little."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.data.arrays import as_text
from rulemine.data.spelling import BLANKS, GAP_WORDS
from rulemine.data.table import Indices, Mask
from rulemine.errors import InputError


class BadCells(InputError):
    """Cells that cannot be read as their column is. The message is about the first."""

    rows: Mask


@dataclass(frozen=True)
class Cells:
    name: str
    distinct: pa.Array
    codes: Indices
    """For each row, its place in `distinct`, or -1 for a gap."""
    place: Callable[[int], str]
    """Where a row is in its file."""
    were_text: bool = True
    """False if the cells were floats already, so that a declared decimal mark does not apply to them."""

    @cached_property
    def counts(self) -> Indices:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.distinct))

    @cached_property
    def gap_words(self) -> Mask:
        """Which of the distinct cells are words such as `NA`."""
        return self.among(GAP_WORDS)

    def rows_of(self, chosen: Mask) -> Mask:
        return np.append(chosen, False)[self.codes]

    def first(self, chosen: Mask) -> tuple[str, str]:
        """The first cell that is one of the chosen, and its place."""
        row = int(self.rows_of(chosen).argmax())
        return self.distinct[int(self.codes[row])].as_py(), self.place(row)

    def error(self, chosen: Mask, cause: str, fix: str) -> BadCells:
        cell, place = self.first(chosen)
        error = BadCells(f"{cell[:80]!r} in column {self.name!r} {cause}", place, fix)
        error.rows = self.rows_of(chosen)
        return error

    def among(self, words: Collection[str]) -> Mask:
        found = pc.is_in(pc.utf8_lower(self.distinct), _texts(*map(str.lower, words)))
        return np.asarray(found.to_numpy(zero_copy_only=False))

    def without(self, gaps: Mask) -> "Cells":
        if not gaps.any():
            return self
        renumbered = np.where(gaps, -1, np.cumsum(~gaps) - 1)
        return replace(self, distinct=self.distinct.filter(~gaps), codes=recode(self.codes, renumbered))

    def first_values(self, count: int) -> "Cells":
        """Only the first rows that are not gaps."""
        used, codes = np.unique(self.codes[self.codes >= 0][:count], return_inverse=True)
        return replace(self, distinct=self.distinct.take(used), codes=codes)


def recode(codes: Indices, new: Indices) -> Indices:
    """Look each code up, keeping gaps, into the smallest type that holds the result."""
    # A gap is -1, and so looks up the last entry.
    table = np.full(len(new) + 1, -1, _code_type(int(new.max(initial=0))))
    table[:-1] = new
    return table.take(codes)


def _code_type(largest: int) -> np.dtype[np.signedinteger]:
    """A signed type that holds -(n + 1) also holds n."""
    return np.min_scalar_type(-(max(largest, 0) + 1))


def encode(name: str, cells: pa.Array, gap_marks: Sequence[str], place: Callable[[int], str]) -> Cells:
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    typed = cells.dictionary_encode()
    trimmed = pc.utf8_trim(as_text(typed.dictionary), BLANKS)
    is_gap = pc.is_in(trimmed, _texts("", *gap_marks))
    if is_gap.true_count or not trimmed.equals(typed.dictionary):
        clean = pc.if_else(is_gap, _scalar(None, pa.string()), trimmed).dictionary_encode()
        distinct, codes = clean.dictionary, recode(_codes(typed), _codes(clean))
    else:
        distinct, codes = trimmed, _codes(typed).astype(_code_type(len(trimmed) - 1))
    return Cells(name, distinct, codes, place, were_text=not pa.types.is_floating(cells.type))


# pyarrow takes longer to convert a Python value than to go through a small column. These cannot be constants, since
# its first conversion imports pandas.
_scalar = lru_cache(pa.scalar)


@lru_cache
def _texts(*texts: str) -> pa.Array:
    return pa.array(texts, pa.string())


def _codes(cells: pa.DictionaryArray) -> Indices:
    filled = pc.coalesce(cells.indices, _scalar(-1, pa.int32())) if cells.null_count else cells.indices
    return np.asarray(filled.to_numpy())


def join(pieces: Sequence[Cells], place: Callable[[int], str]) -> Cells:
    merged = pa.concat_arrays([piece.distinct for piece in pieces]).dictionary_encode()
    tables = np.split(merged.indices.to_numpy(), np.cumsum([len(piece.distinct) for piece in pieces]))
    codes = [recode(piece.codes, table) for piece, table in zip(pieces, tables, strict=False)]
    return Cells(pieces[0].name, merged.dictionary, np.concatenate(codes), place, pieces[0].were_text)
