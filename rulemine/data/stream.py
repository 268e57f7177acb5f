"""Reading a stream of small tables, whose columns have the kinds that some rules need."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from rulemine.data import kinds
from rulemine.data.cells import BadCells, Cells
from rulemine.data.columns import no_rows, part_of, stated_specs, table_of
from rulemine.data.labels import gap_words, label_column
from rulemine.data.schema import MEASURED, ColumnSpec, Kind, find_name
from rulemine.data.sheet import Batch, Fault, Sheet, T, line_numbers
from rulemine.data.table import Column, Mask, Table

log = logging.getLogger(__name__)


def specs_in_file(sheet: Sheet, specs: Mapping[str, ColumnSpec]) -> dict[str, ColumnSpec]:
    """The rules say what a column is. The user or the file may know better how it is written."""
    in_file = {name: find_name(name, sheet.names, sheet.source) for name in specs}
    stated = stated_specs(sheet, list(in_file.values()), strict=False)
    merged = {}
    for name, stored in specs.items():
        own = stated[in_file[name]]
        conventions = ColumnSpec(decimal=own.decimal, dates=own.dates, case=own.case or stored.case or "fold")
        merged[name] = replace(
            conventions.over(stored), missing=stored.missing + own.missing, labels=stored.labels + own.labels
        )
    return merged


def stream_tables(
    sheet: Sheet,
    specs: Mapping[str, ColumnSpec],
    work: Callable[[Table, Batch], T],
    copied: Sequence[str] = (),
) -> Iterator[T]:
    """Read the columns in `specs`, by those names and as those kinds, and give each batch to `work`.

    A column with no kind is only asked for its gaps.
    """
    wanted = specs_in_file(sheet, specs)
    if weights := sheet.options.weights:
        wanted.setdefault(find_name(weights, sheet.names, sheet.source), ColumnSpec(Kind.NUMERIC))
    in_file = {name: find_name(name, sheet.names, sheet.source) for name in wanted}
    # Rules that state no decimal mark were made with points, but semicolons hint that this file is not.
    assumed = ColumnSpec(decimal=None if sheet.separator == ";" else "point")
    is_first = True

    def process(batch: Batch) -> tuple[bool, T]:
        nonlocal is_first
        renamed = replace(batch, cells={name: batch.cells[actual] for name, actual in in_file.items()})
        reader = _BatchReader(sheet, batch)
        table = table_of(sheet, [part_of(sheet, renamed, wanted)], wanted, assumed, reader.examine, reader.settle)
        if is_first:
            is_first = False
            # What the first batch shows of how the file writes numbers and dates holds for all the others.
            wanted.update({name: column.spec for name, column in table.columns.items() if wanted[name].kind})
            _warn_of_fractions(table)
        faults = (*batch.faults, *reader.faults)
        return bool(table.rows or faults), work(table.only(specs), replace(batch, faults=faults))

    is_empty = True
    for has_rows, result in sheet.map(process, list(dict.fromkeys([*in_file.values(), *copied])), sheet.options.jobs):
        if has_rows:
            is_empty = False
            yield result
    if is_empty and not sheet.is_quiet:
        raise no_rows(sheet)


class _BatchReader:
    """Types the columns of one batch. If the sheet is to carry on, a bad cell has no value and is no gap either."""

    def __init__(self, sheet: Sheet, batch: Batch) -> None:
        self.sheet, self.lines = sheet, batch.lines
        self.faults: list[Fault] = []
        self.bad_rows: dict[str, Mask] = {}

    def examine(self, cells: Cells, spec: ColumnSpec) -> Column | kinds.Measurements:
        while True:
            try:
                return kinds.examine(cells, spec) if spec.kind in MEASURED else self._labels(cells, spec)
            except BadCells as error:
                cells = self._without(cells, error)

    def settle(self, found: Column | kinds.Measurements, usual: ColumnSpec, separator: str) -> Column:
        try:
            column = kinds.settle(found, usual, separator)
        except BadCells as error:
            assert isinstance(found, kinds.Measurements)
            return self.settle(self.examine(self._without(found.cells, error), found.spec), usual, separator)
        bad_rows = self.bad_rows.get(column.name)
        return column if bad_rows is None else replace(column, true_gaps=column.gaps & ~bad_rows)

    def _without(self, cells: Cells, error: BadCells) -> Cells:
        self.faults.append(self.sheet.fault(error, line_numbers(self.lines)[error.rows], cells.name))
        self.bad_rows[cells.name] = error.rows | self.bad_rows.get(cells.name, False)
        return cells.without(np.bincount(cells.codes[error.rows], minlength=len(cells.distinct)) > 0)

    def _labels(self, cells: Cells, spec: ColumnSpec) -> Column:
        cells = kinds.without_declared_gaps(cells, spec)
        are_gaps = gap_words(cells, spec)
        if spec.kind is None:
            is_gap = cells.without(are_gaps).codes < 0
            return Column(cells.name, spec, np.where(is_gap, np.int8(-1), np.int8(0)), ("present",))
        if spec.kind is Kind.ORDERED or not are_gaps.any():
            return label_column(cells.without(are_gaps), spec)
        column = label_column(cells, spec)
        return replace(column, true_gaps=column.gaps | cells.rows_of(are_gaps))


def _warn_of_fractions(table: Table) -> None:
    for name, column in table.columns.items():
        if column.spec.unit == "%" and column.is_numeric and 0 < np.fmax.reduce(column.values, initial=0) < 1:
            log.warning("The rules have %r in per cent, and its values are all below 1: 0.5 is read as 0.5%%.", name)
