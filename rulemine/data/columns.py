"""From batches of cells to typed columns, for a whole table and for a stream alike."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rulemine.data import kinds
from rulemine.data.cells import Cells, encode, join
from rulemine.data.numbers import plain_numbers
from rulemine.data.schema import ColumnSpec, Kind, find_name
from rulemine.data.sheet import Batch, Lines, Sheet
from rulemine.data.spelling import fold
from rulemine.data.table import Column, Floats, Table
from rulemine.data.times import typed_seconds
from rulemine.errors import InputError
from rulemine.limits import MEGABYTE
from rulemine.parallel import in_threads

LARGE_COLUMN_BYTES = 4 * MEGABYTE

Examiner = Callable[[Cells, ColumnSpec], Column | kinds.Measurements]
Settler = Callable[[Column | kinds.Measurements, ColumnSpec, str], Column]


class Part(NamedTuple):
    """A batch with its columns as numbers where they plainly are, and as distinct cells elsewhere."""

    columns: dict[str, Floats | Cells]
    lines: Lines
    weights: Floats | None


def stated_specs(sheet: Sheet, names: list[str], strict: bool = True) -> dict[str, ColumnSpec]:
    """What the user says of a column wins over what the file says."""
    options, known, in_file = sheet.options, set(map(fold, names)), dict.fromkeys(sheet.names)
    stated = {
        find_name(name, in_file, sheet.source): spec
        for name, spec in options.columns.items()
        if strict or fold(name) in known
    }
    specs, unstated = {}, ColumnSpec()
    for name in names:
        by_user, by_file = stated.get(name, unstated), sheet.declared.get(name, unstated)
        if by_user.kind not in (None, Kind.ORDERED):
            by_file = replace(by_file, order=())
        specs[name] = by_user.over(by_file.over(options.every_column))
        if sheet.selection and name in sheet.selection.conventions:
            specs[name] = specs[name].over(sheet.selection.conventions[name])
    return specs


def no_rows(sheet: Sheet) -> InputError:
    return InputError("there are no rows.", sheet.source, "Add rows below the column names.")


def part_of(sheet: Sheet, batch: Batch, specs: Mapping[str, ColumnSpec]) -> Part:
    columns: dict[str, Floats | Cells] = {}
    lines = batch.lines
    for name, spec in specs.items():
        cells, numbers = batch.cells[name], None
        if not spec.missing and spec.kind in _temporal_kinds(cells.type):
            numbers = typed_seconds(cells)
        elif not spec.missing and (spec.kind is Kind.NUMERIC or not (spec.kind or spec.labels)):
            trust_points = spec.decimal == "point" or (spec.decimal is None and sheet.separator == ",")
            numbers = plain_numbers(cells, trust_points)
        if numbers is None:
            columns[name] = encode(name, cells, batch.gap_marks, lambda row: sheet.place(lines[row]))
        else:
            columns[name] = numbers
    return Part(columns, lines, batch.weights)


def _temporal_kinds(kind: pa.DataType) -> tuple[Kind, ...]:
    """The kinds of column that can be read from this Arrow type without going through text."""
    if pa.types.is_time(kind) or pa.types.is_duration(kind):
        return Kind.TIME, Kind.DURATION
    return (Kind.DATE,) if pa.types.is_temporal(kind) else ()


def place_of(sheet: Sheet, parts: list[Part], row: int) -> str:
    return sheet.place(np.concatenate([part.lines for part in parts])[row])


def table_of(
    sheet: Sheet,
    parts: list[Part],
    specs: Mapping[str, ColumnSpec],
    assumed: ColumnSpec,
    examine: Examiner = kinds.examine,
    settle: Settler = kinds.settle,
) -> Table:
    """`assumed` has the conventions that hold where neither a spec nor the cells show one."""
    place = partial(place_of, sheet, parts)

    def examined(name: str) -> Column | kinds.Measurements:
        # Each piece is let go as soon as it is joined, so the table is never held twice.
        pieces = [part.columns.pop(name) for part in parts]
        if text := [piece for piece in pieces if isinstance(piece, Cells)]:
            return examine(join(text, place) if len(text) > 1 else text[0], specs[name])
        numbers = np.concatenate([piece for piece in pieces if not isinstance(piece, Cells)])
        del pieces
        if numbers.nbytes > LARGE_COLUMN_BYTES:
            pa.default_memory_pool().release_unused()
        return Column(name, replace(specs[name], kind=specs[name].kind or Kind.NUMERIC), numbers)

    options = sheet.options
    found = list(in_threads(examined, specs, options.jobs if len(parts) > 1 else 1))
    usual = kinds.evidence(found) if any(isinstance(each, kinds.Measurements) for each in found) else ColumnSpec()
    usual = usual.over(assumed)
    columns = {name: settle(each, usual, sheet.separator) for name, each in zip(specs, found, strict=True)}
    table = Table(sheet.source, sum(len(part.lines) for part in parts), columns)
    if options.weights:
        return replace(table, weights=_weights(table.column(options.weights), place))
    if any(part.weights is not None for part in parts):
        weights = [np.ones(len(part.lines)) if part.weights is None else part.weights for part in parts]
        return replace(table, weights=np.concatenate(weights))
    return table


def _weights(column: Column, place: Callable[[int], str]) -> Floats:
    is_weight = (column.values >= 0) & (column.values < np.inf) & (column.spec.kind is Kind.NUMERIC)
    if not is_weight.all():
        cause = f"column {column.name!r} has no weight here."
        raise InputError(cause, place(int(is_weight.argmin())), "Give every row a number, 0 or more.")
    return np.asarray(column.values, np.float64)
