"""A column's text, with each distinct cell held once, so that parsing it costs little."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.data.arrays import as_text
from rulemine.data.spelling import BLANKS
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
        found = pc.is_in(pc.utf8_lower(self.distinct), pa.array([word.lower() for word in words], pa.string()))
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
    # A signed type that holds -(n + 1) also holds n. A gap is -1, and so looks up the -1 that is appended.
    signed_type = np.min_scalar_type(-(int(new.max(initial=0)) + 1))
    table = np.append(new, -1).astype(signed_type)
    return table.take(codes)


def encode(name: str, cells: pa.Array, gap_marks: Sequence[str], place: Callable[[int], str]) -> Cells:
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    typed = cells.dictionary_encode()
    trimmed = pc.utf8_trim(as_text(typed.dictionary), BLANKS)
    is_gap = pc.is_in(trimmed, pa.array(["", *gap_marks], pa.string()))
    clean = pc.if_else(is_gap, None, trimmed).dictionary_encode()
    codes = recode(typed.indices.fill_null(-1).to_numpy(), clean.indices.fill_null(-1).to_numpy())
    return Cells(name, clean.dictionary, codes, place, were_text=not pa.types.is_floating(cells.type))


def join(pieces: Sequence[Cells], place: Callable[[int], str]) -> Cells:
    merged = pa.concat_arrays([piece.distinct for piece in pieces]).dictionary_encode()
    tables = np.split(merged.indices.to_numpy(), np.cumsum([len(piece.distinct) for piece in pieces]))
    codes = [recode(piece.codes, table) for piece, table in zip(pieces, tables, strict=False)]
    return Cells(pieces[0].name, merged.dictionary, np.concatenate(codes), place, pieces[0].were_text)
