"""The parts of a folder, read one after another as one table."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rulemine.data.arrow import BATCH_ROWS
from rulemine.data.files import SharedFile
from rulemine.data.layout import Layout
from rulemine.data.places import LINES_OF_A_PART, Places
from rulemine.data.schema import EmptyRecords, ReadOptions
from rulemine.data.sheet import Batch, Sheet, T, line_numbers
from rulemine.limits import MAX_ROW_BYTES
from rulemine.parallel import in_threads

Opener = Callable[[SharedFile, ReadOptions], AbstractContextManager[Sheet]]


class FolderPart(NamedTuple):
    """One file of a folder. It is data like any other, with the columns of the whole folder, and can be pickled."""

    file: SharedFile
    partition: dict[str, str | None]
    """What its `key=value` folders say of all its rows."""
    layout: Layout


class FolderSheet(Sheet):
    def __init__(self, source: str, parts: Sequence[FolderPart], open_file: Opener, options: ReadOptions) -> None:
        layout = parts[0].layout
        # These come first, so that the files' last column is still the one that is learned by default.
        self.keys = [key for key in layout.keys if key not in layout.columns]
        declared = {name: column.spec for name, column in layout.columns.items()}
        super().__init__(source, [*self.keys, *layout.columns], declared, options)
        self.parts, self.open_file = parts, open_file
        self.places = Places(tuple(part.file.name for part in parts), "row" if layout.format == "Parquet" else "line")
        self.separator, self.doubt = layout.separator, layout.doubt
        self.nameless, self.roles = layout.nameless, layout.roles
        self.types = {name: column.type_name for name, column in layout.columns.items() if column.type_name}
        self.booleans = {name for name, type_name in self.types.items() if type_name == "boolean"}

    def _map(self, work: Callable[[Batch], T], wanted: Sequence[str], jobs: int | None) -> Iterator[T]:
        batches = (batch for number in range(len(self.parts)) for batch in self._batches(number, wanted, jobs))
        return in_threads(work, _gathered(batches), jobs, first_alone=True)

    def _batches(self, number: int, wanted: Sequence[str], jobs: int | None) -> Iterator[Batch]:
        file, partition, layout = self.parts[number]
        # The value of a folder fills a cell of each row, so none of them is an empty record.
        is_filled = any(partition[key] is not None for key in self.keys)
        options = replace(self.options, empty_records=EmptyRecords.KEEP) if is_filled else self.options
        start = number * LINES_OF_A_PART

        def cells_of(batch: Batch, name: str) -> pa.Array:
            if name in self.keys:
                return pa.repeat(pa.scalar(partition[name], pa.string()), len(batch.lines))
            kind = layout.columns[name].cells
            return batch.cells[name] if kind == pa.null() else batch.cells[name].cast(kind, safe=False)

        def completed(batch: Batch) -> Batch:
            return replace(
                batch,
                cells={name: cells_of(batch, name) for name in wanted},
                lines=start + line_numbers(batch.lines),
                empty=np.zeros(len(batch.lines), bool) if is_filled or batch.empty is None else batch.empty,
                faults=tuple(fault._replace(lines=start + fault.lines) for fault in batch.faults),
            )

        with self.open_file(file, options) as sheet:
            yield from sheet._map(completed, [name for name in wanted if name not in self.keys], jobs)
            self.padding += sheet.padding


def _gathered(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Small parts are joined. Each batch has a cost, and the first must show how numbers and dates are written."""
    held: list[Batch] = []
    rows = size = 0
    for batch in batches:
        held.append(batch)
        rows += len(batch.lines)
        size += sum(cells.nbytes for cells in batch.cells.values())
        if rows >= BATCH_ROWS or size >= MAX_ROW_BYTES:
            yield _joined(held)
            held, rows, size = [], 0, 0
    if held:
        yield _joined(held)


def _joined(batches: list[Batch]) -> Batch:
    if len(batches) == 1:
        return batches[0]
    return Batch(
        {name: pa.concat_arrays([batch.cells[name] for batch in batches]) for name in batches[0].cells},
        np.concatenate([batch.lines for batch in batches]),
        empty=np.concatenate([np.asarray(batch.empty) for batch in batches]),
        faults=tuple(fault for batch in batches for fault in batch.faults),
    )
