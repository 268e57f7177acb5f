"""What every file format comes down to: named columns of cells, a batch of rows at a time."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
import pyarrow as pa

from rulemine.data.places import NOWHERE, Places
from rulemine.data.schema import ColumnSpec, EmptyRecords, ReadOptions
from rulemine.data.table import Floats, Indices, Mask
from rulemine.data.text import Block
from rulemine.errors import InputError
from rulemine.limits import MAX_COLUMNS

log = logging.getLogger(__name__)

T = TypeVar("T")
Lines = range | Indices


def line_numbers(lines: Lines) -> Indices:
    return np.arange(lines.start, lines.stop) if isinstance(lines, range) else lines


class Fault(NamedTuple):
    """Bad cells of one column, or a bad row, that the reader has passed over."""

    error: InputError
    """About the first of them."""
    lines: Indices
    column: str | None = None


@dataclass(frozen=True)
class Batch:
    cells: Mapping[str, pa.Array]
    """As typed, with null for an empty cell."""
    lines: Lines
    """The line on which each row starts."""
    weights: Floats | None = None
    gap_marks: tuple[str, ...] = ("", "?")
    empty: Mask | None = None
    """The rows that are records of two or more fields, all of them empty."""
    faults: tuple[Fault, ...] = ()
    unfinished: Block | None = None
    """A last row whose quoted cell runs on into the next block."""
    places: Places = NOWHERE
    """What the lines stand for."""

    def without(self, rows: Mask) -> "Batch":
        return replace(
            self,
            cells={name: _filtered(cells, ~rows) for name, cells in self.cells.items()},
            lines=line_numbers(self.lines)[~rows],
            weights=None if self.weights is None else self.weights[~rows],
            empty=None if self.empty is None else self.empty[~rows],
        )


def _filtered(cells: pa.Array, rows: Mask) -> pa.Array:
    """A dictionary is made anew, or it would keep the labels of the rows that are gone."""
    cells = cells.filter(rows)
    return cells.dictionary_decode().dictionary_encode() if pa.types.is_dictionary(cells.type) else cells


def _with_only(batch: Batch, names: Sequence[str]) -> Batch:
    faults = tuple(fault for fault in batch.faults if fault.column is None or fault.column in names)
    return replace(batch, cells={name: batch.cells[name] for name in names}, faults=faults)


class Selection(Protocol):
    """A choice among the rows of a file."""

    names: list[str]
    """The columns that it looks at."""
    conventions: dict[str, ColumnSpec]
    """How the whole file writes their numbers and dates, which the chosen rows alone may not show."""

    def select(self, sheet: "Sheet", batch: Batch) -> tuple[Mask, Batch]:
        """The rows to keep, and a batch of them with the faults that still matter."""


class Sheet(ABC):
    counts_in = "line"
    separator = ","

    def __init__(
        self, source: str, names: Sequence[str], declared: Mapping[str, ColumnSpec], options: ReadOptions
    ) -> None:
        if len(names) > MAX_COLUMNS:
            cause = f"there are {len(names):,} columns, and the limit is {MAX_COLUMNS:,}."
            raise InputError(cause, source, "Check the separator, or leave columns out.")
        first: dict[str, int] = {}
        for position, name in enumerate(names, 1):
            if first.setdefault(name, position) != position:
                cause = f"the name {name!r} is repeated, in columns {first[name]} and {position}."
                raise InputError(cause, source, "Rename one of them.")
        self.source, self.names, self.declared, self.options = source, list(names), declared, options
        self.places = Places((source,), self.counts_in)
        self.nameless: set[str] = set()
        self.roles: Mapping[str, str] = {}
        """What the file says that some columns are for: `class`, `meta` or `ignore`."""
        self.types: Mapping[str, str] = {}
        """The `type` of a spec, for the columns that the file does not hold as text."""
        self.booleans: set[str] = set()
        """The columns that the file holds as truth values. Their cells are the text `true` and `false`."""
        self.doubt: InputError | None = None
        """Why the first row may be no data, which would mislead a guess at the kinds."""
        self.padding = 0
        """The empty records after the last data that have been left out."""
        self.expected: dict[str, pa.DataType] = {}
        """Types to parse columns straight into where they fit, which is quicker than going through text."""
        self.batch_bytes = 0
        """The least text to put in a batch, for work that costs much for each."""
        self.is_quiet = False
        """The rows are being read again, or are only a part, so nothing is said of how many there are."""
        self.selection: Selection | None = None
        self.on_selection: Callable[[Mask], None] = lambda is_kept: None
        """It is told which rows of each batch the selection keeps, in order."""

    def place(self, line: int) -> str:
        return self.places.text(line)

    def fault(self, error: InputError, lines: Sequence[int] | Indices, column: str | None = None) -> Fault:
        """Raise the error, unless the reader is to carry on."""
        if not self.options.carry_on:
            raise error from None
        return Fault(error, np.asarray(lines), column)

    def map(self, work: Callable[[Batch], T], wanted: Sequence[str], jobs: int | None) -> Iterator[T]:
        """Give each batch of the wanted columns to `work`, and yield the results in order.

        The first batch is done before any other starts. The others run side by side.
        """
        skips = self.options.empty_records is EmptyRecords.SKIP
        selection = self.selection

        def on_rows(batch: Batch) -> tuple[int, Mask | None, T]:
            empty, is_kept = 0, None
            if skips and batch.empty is not None and batch.empty.any():
                empty, batch = int(batch.empty.sum()), batch.without(batch.empty)
            if selection:
                is_kept, batch = selection.select(self, batch)
                batch = _with_only(batch, wanted)
            batch = replace(batch, faults=(*batch.faults, *self._bad_cells(batch)), places=self.places)
            if batch.faults and not self.options.carry_on:
                raise min(batch.faults, key=lambda fault: fault.lines[0]).error
            return empty, is_kept, work(batch)

        skipped = kept = rows = 0
        needed = list(dict.fromkeys([*wanted, *selection.names])) if selection else wanted
        for empty, is_kept, result in self._map(on_rows, needed, jobs):
            skipped += empty
            if is_kept is not None:
                kept, rows = kept + int(is_kept.sum()), rows + len(is_kept)
                self.on_selection(is_kept)
            yield result
        if self.is_quiet:
            return
        places = {"between the rows": skipped, "at the end": self.padding}
        if skips and (counts := [f"{count:,} {place}" for place, count in places.items() if count]):
            log.info("%s: skipped empty records: %s.", self.source, " and ".join(counts))
        self.report_selection(kept, rows)

    def report_selection(self, kept: int, rows: int) -> None:
        if rows and not kept:
            fix = "Check its values against the file's. A row on which it is NULL is not kept."
            raise InputError(f"--where keeps none of the {rows:,} rows.", self.source, fix)
        if rows:
            log.info("%s: --where keeps %s of %s rows.", self.source, f"{kept:,}", f"{rows:,}")

    def _bad_cells(self, batch: Batch) -> Iterator[Fault]:
        """What the format itself forbids. It is asked after the selection, since other rows do not matter."""
        return iter(())

    @abstractmethod
    def _map(self, work: Callable[[Batch], T], wanted: Sequence[str], jobs: int | None) -> Iterator[T]:
        """The same, with the empty records that come before data still in their batches."""
