"""Drawing a sample while the data streams by, here or part by part on a cluster."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rulemine.data.arrays import as_text
from rulemine.data.columns import no_rows
from rulemine.data.passes import Passes
from rulemine.data.places import LINES_OF_A_PART
from rulemine.data.reservoir import Quota, Reservoir, Rows, Sizes, joined
from rulemine.data.schema import ColumnSpec
from rulemine.data.sheet import Batch, Sheet, T, line_numbers
from rulemine.data.stream import stream_tables
from rulemine.data.table import Indices, Mask, Table


class Strata(NamedTuple):
    """What sorts rows into the groups that a sample keeps apart: the cells of one column, or a test."""

    column: str | None = None
    specs: Mapping[str, ColumnSpec] = {}
    test: Callable[[Table], Indices] | None = None
    """It is given the columns in `specs`."""

    def of(self, table: Table, batch: Batch) -> pa.DictionaryArray:
        if self.column:
            cells = batch.cells[self.column]
        else:
            cells = pa.array(self.test(table) if self.test else np.zeros(table.rows, np.int8))
        cells = cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
        return as_text(cells).fill_null("").dictionary_encode()


class DrawnSheet(Sheet):
    """Rows that were drawn from a sheet, to be read as it would be."""

    def __init__(self, sheet: Sheet, rows: Rows, gap_marks: tuple[str, ...]) -> None:
        super().__init__(sheet.source, sheet.names, sheet.declared, sheet.options)
        self.separator, self.places, self.selection = sheet.separator, sheet.places, sheet.selection
        self.nameless, self.roles, self.types = sheet.nameless, sheet.roles, sheet.types
        self.batch = Batch(rows.cells, rows.lines, rows.weights, gap_marks)

    def map(self, work: Callable[[Batch], T], wanted: Sequence[str], jobs: int | None) -> Iterator[T]:
        """The rows have been selected already."""
        return self._map(work, wanted, jobs)

    def _map(self, work: Callable[[Batch], T], wanted: Sequence[str], jobs: int | None) -> Iterator[T]:
        yield work(self.batch)


class Drawn(NamedTuple):
    rows: Rows
    sizes: Sizes
    """Of all the rows."""
    gap_marks: tuple[str, ...]


class _Reading:
    """One pass over a sheet, which numbers its rows from `start` on."""

    def __init__(self, sheet: Sheet, names: Sequence[str], strata: Strata, start: int = 0) -> None:
        self.sheet, self.names, self.strata, self.position = sheet, names, strata, start
        self.gap_marks: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[Rows]:
        selected: list[Mask] = []
        self.sheet.on_selection = selected.append
        copied = [*self.names, *filter(None, [self.strata.column])] or self.sheet.names[:1]
        for batch, strata in stream_tables(self.sheet, self.strata.specs, self._with_strata, copied):
            is_kept = np.concatenate(selected) if selected else np.ones(len(batch.lines), bool)
            selected.clear()
            origins = self.position + np.flatnonzero(is_kept)
            self.position, self.gap_marks = self.position + len(is_kept), batch.gap_marks
            cells = {name: batch.cells[name] for name in self.names}
            yield Rows(cells, line_numbers(batch.lines), origins, batch.weights, strata)
        self.position += sum(map(len, selected))

    def _with_strata(self, table: Table, batch: Batch) -> tuple[Batch, pa.DictionaryArray]:
        return batch, self.strata.of(table, batch)


def draw(passes: Passes, names: Sequence[str], strata: Strata, quota: Quota, most_held: float) -> Drawn:
    """A sample of these columns. The workers of a cluster give all the rows, unless there are over `most_held`."""
    if passes.spread:
        return _draw_on_workers(passes, names, strata, quota, most_held)
    reservoir = Reservoir(quota)
    with passes.sheet(is_quiet=strata.test is not None) as sheet:
        reading = _Reading(sheet, names, strata)
        for rows in reading:
            reservoir.add(rows)
    reservoir.thin()
    return Drawn(joined(reservoir.held), reservoir.sizes, reading.gap_marks)


def _draw_on_workers(passes: Passes, names: Sequence[str], strata: Strata, quota: Quota, most_held: float) -> Drawn:
    """The parts are counted first, so that each knows the positions of its rows and their chances."""
    assert passes.spread
    parts = passes.parts
    counts = list(passes.spread(partial(_count_part, strata), parts))
    sizes, starts = sum((each for each, _ in counts), Sizes()), [0, *accumulate(rows for _, rows in counts)]
    with passes.sheet() as sheet:
        if passes.selection and not strata.test:
            sheet.report_selection(sizes.rows, starts[-1])
        if not sizes.rows:
            raise no_rows(sheet)
    work = partial(_draw_part, names, strata, quota if sizes.rows > most_held else Quota(math.inf), sizes)
    drawn = [each for each in passes.spread(work, zip(range(len(parts)), parts, starts, strict=False)) if each]
    return Drawn(joined([each.rows for each in drawn]), sizes, drawn[0].gap_marks)


def _count_part(strata: Strata, part: Passes) -> tuple[Sizes, int]:
    """The rows that are selected, and the number of all."""
    with part.sheet() as sheet:
        reading = _Reading(sheet, (), strata)
        return sum(map(Sizes.of, reading), Sizes()), reading.position


def _draw_part(
    names: Sequence[str], strata: Strata, quota: Quota, sizes: Sizes, task: tuple[int, Passes, int]
) -> Drawn | None:
    number, part, start = task
    with part.sheet() as sheet:
        reading = _Reading(sheet, names, strata, start)
        pieces = [rows.only(quota.keeps(rows, sizes)) for rows in reading]
    if not pieces:
        return None
    rows = joined(pieces)
    return Drawn(rows._replace(lines=rows.lines + number * LINES_OF_A_PART), sizes, reading.gap_marks)
