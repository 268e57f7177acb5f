"""What every file format comes down to: named columns of cells, a batch of rows at a time."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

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

    def without(self, rows: Mask) -> "Batch":
        return replace(
            self,
            cells={name: cells.filter(~rows) for name, cells in self.cells.items()},
            lines=line_numbers(self.lines)[~rows],
            weights=None if self.weights is None else self.weights[~rows],
            empty=None if self.empty is None else self.empty[~rows],
        )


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
        self.nameless: set[str] = set()
        self.roles: Mapping[str, str] = {}
        """What the file says that some columns are for: `class`, `meta` or `ignore`."""
        self.types: Mapping[str, str] = {}
        """The `type` of a spec, for the columns that the file does not hold as text."""
        self.doubt: InputError | None = None
        """Why the first row may be no data, which would mislead a guess at the kinds."""
        self.padding = 0
        """The empty records after the last data that have been left out."""
        self.expected: dict[str, pa.DataType] = {}
        """Types to parse columns straight into where they fit, which is quicker than going through text."""

    def place(self, line: int) -> str:
        return f"{self.source}, {self.counts_in} {line}"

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

        def on_rows(batch: Batch) -> tuple[int, T]:
            if skips and batch.empty is not None and batch.empty.any():
                return int(batch.empty.sum()), work(batch.without(batch.empty))
            return 0, work(batch)

        skipped = 0
        for count, result in self._map(on_rows, wanted, jobs):
            skipped += count
            yield result
        places = {"between the rows": skipped, "at the end": self.padding}
        if skips and (counts := [f"{count:,} {place}" for place, count in places.items() if count]):
            log.info("%s: skipped empty records: %s.", self.source, " and ".join(counts))

    @abstractmethod
    def _map(self, work: Callable[[Batch], T], wanted: Sequence[str], jobs: int | None) -> Iterator[T]:
        """The same, with the empty records that come before data still in their batches."""
