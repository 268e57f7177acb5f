"""Reading a whole table to learn from."""

import logging
import math
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rulemine.data import kinds
from rulemine.data.cells import Cells
from rulemine.data.columns import Part, no_rows, part_of, place_of, stated_specs, table_of
from rulemine.data.identifiers import why_identifier
from rulemine.data.schema import ColumnSpec, Kind, ReadOptions, find_name
from rulemine.data.sheet import Sheet
from rulemine.data.sources import Data, open_sheet, rereadable, selection_of
from rulemine.data.spelling import fold
from rulemine.data.table import Column, Indices, Mask, Table
from rulemine.data.target import check_target, class_column, default_target, is_measured, label_kind

log = logging.getLogger(__name__)

COUNTED_ROWS = 12
"""Fewer rows may hold their own numbers by chance."""

Opener = Callable[[], AbstractContextManager[Sheet]]


class TooManyRows(Exception):
    """More than the reader was to hold."""


class Plan(NamedTuple):
    specs: dict[str, ColumnSpec]
    """Of the columns to read."""
    target: str | None
    may_be_measured: bool
    left_out: dict[str, str]


def read_table(
    data: Data, options: ReadOptions, target: str | None = None, *, labelled: bool = True, needed: Sequence[str] = ()
) -> Table:
    """Read everything, guessing what is not declared.

    A `labelled` table has a class column. Those `needed` are read even if rules are not to test them.
    """
    data = rereadable(data)
    opened = partial(open_sheet, data, options, selection_of(data, options, {}))
    return read_sheet(opened, partial(plan_of, target=target, labelled=labelled, needed=needed))


def plan_of(sheet: Sheet, target: str | None, labelled: bool, needed: Sequence[str]) -> Plan:
    if sheet.doubt:
        raise sheet.doubt
    options, specs = sheet.options, stated_specs(sheet, sheet.names)
    target = _find(target, sheet) if target else default_target(sheet, options) if labelled else None
    may_be_measured = bool(target) and specs[str(target)].kind in (None, Kind.NUMERIC)
    if target and not _is_declared_number(target, options):
        specs[target] = replace(specs[target], kind=label_kind(specs[target].kind), type=sheet.types.get(target))
    left_out = _unwanted(sheet, target)
    required = {target, *(_find(name, sheet) for name in (*needed, options.weights) if name)}
    specs = {name: spec for name, spec in specs.items() if name not in left_out or name in required}
    return Plan(specs, target, may_be_measured, left_out)


def read_sheet(
    opened: Opener,
    planned: Callable[[Sheet], Plan],
    most_rows: Callable[[int], float] = lambda columns: math.inf,
    origins: Indices | None = None,
) -> Table:
    """`origins` are those of the sheet's rows, if it holds only some of a table's."""
    kept: list[Mask] = []
    parts: list[Part] = []
    with opened() as sheet:
        specs, target, may_be_measured, left_out = planned(sheet)
        sheet.on_selection = kept.append
        room = most_rows(len(specs))
        with closing(_parts(sheet, specs)) as stream:
            for part in stream:
                parts.append(part)
                if (room := room - len(part.lines)) < 0:
                    raise TooManyRows
    if not parts:
        raise no_rows(sheet)
    _read_mixed_as_text(opened, parts)
    doubts: list[str] = []

    def examine(cells: Cells, spec: ColumnSpec) -> Column | kinds.Measurements:
        is_class = cells.name == target and may_be_measured and spec.kind is not Kind.NUMERIC
        return class_column(cells, spec, doubts) if is_class else kinds.guess(cells, spec)

    table = table_of(sheet, parts, specs, ColumnSpec(), examine)
    table = replace(table, target=target, origins=np.flatnonzero(np.concatenate(kept)) if kept else origins)
    if target and may_be_measured and is_measured(table.columns[target]):
        table = replace(table, columns={**table.columns, target: _as_numbers(target, opened)})
    elif doubts:
        log.warning("%s", *doubts)
    if target:
        check_target(table.columns[target], table.source, partial(place_of, sheet, parts))
    return _with_left_out(table, left_out, sheet)


def _is_declared_number(name: str, options: ReadOptions) -> bool:
    """By the user. A file that declares a column of 0 and 1 as numeric still means classes."""
    return any(spec.kind is Kind.NUMERIC and fold(each) == fold(name) for each, spec in options.columns.items())


def _as_numbers(name: str, opened: Opener) -> Column:
    """Read one column again, so that a cell which is no number is reported as in any other column."""
    with opened() as sheet:
        sheet.options, sheet.is_quiet = replace(sheet.options, weights=None), True
        specs = {name: replace(stated_specs(sheet, sheet.names)[name], kind=Kind.NUMERIC)}
        parts = list(_parts(sheet, specs))
    _read_mixed_as_text(opened, parts)
    return table_of(sheet, parts, specs, ColumnSpec()).columns[name]


def _find(name: str, sheet: Sheet) -> str:
    return find_name(name, sheet.names, sheet.source)


def _read_mixed_as_text(opened: Opener, parts: list[Part]) -> None:
    """Text that turns up late in a column of numbers changes how its earlier cells are to be read."""
    names = [name for name in parts[0].columns if len({type(part.columns[name]) for part in parts}) > 1]
    if not names:
        return
    mixed = dict.fromkeys(names, ColumnSpec(Kind.NOMINAL))
    with opened() as sheet:
        sheet.is_quiet = True
        # The size of a batch depends on how many columns are wanted, and has to be as it was.
        again = sheet.map(lambda batch: part_of(sheet, batch, mixed), list(parts[0].columns), sheet.options.jobs)
        for part, as_text in zip(parts, (part for part in again if len(part.lines)), strict=True):
            part.columns.update(as_text.columns)


def _unwanted(sheet: Sheet, target: str | None) -> dict[str, str]:
    options = sheet.options

    def listed(names: Sequence[str]) -> list[str]:
        parts = (part for name in names for part in ([name] if name in sheet.names else name.split(",")))
        return [_find(part.strip(), sheet) for part in parts]

    if used := set(listed(options.use)):
        left_out = {name: "not in --use" for name in sheet.names if name not in used}
    else:
        left_out = {name: f"marked as {role}" for name, role in sheet.roles.items() if role != "class"}
    left_out |= dict.fromkeys(listed(options.ignore), "--ignore")
    if options.weights:
        left_out[_find(options.weights, sheet)] = "row weights"
    return {name: reason for name, reason in left_out.items() if name != target}


def _with_left_out(table: Table, left_out: dict[str, str], sheet: Sheet) -> Table:
    columns, options = dict(table.columns), sheet.options
    looks_for_identifiers = not (options.use or options.keep_identifiers) and len(columns) > 2
    for name, column in table.columns.items():
        if name == table.target or name in left_out:
            continue
        if column.gaps.all():
            if name in sheet.nameless:
                del columns[name]
            else:
                left_out[name] = "empty"
        elif looks_for_identifiers and _counted_all_rows(column, table):
            left_out[name] = "row counter"
        elif looks_for_identifiers and (reason := why_identifier(column, name in sheet.nameless)):
            left_out[name] = reason
    return replace(table, columns=columns, left_out=left_out)


def _counted_all_rows(column: Column, table: Table) -> bool:
    """Whether a column numbers the rows of the file, of which the table has only some."""
    if table.origins is None or column.spec.kind is not Kind.NUMERIC or table.rows < COUNTED_ROWS:
        return False
    starts = column.values - table.origins
    return bool(starts[0] in (0, 1) and (starts == starts[0]).all())


def _parts(sheet: Sheet, specs: Mapping[str, ColumnSpec]) -> Generator[Part, None, None]:
    """The first batch shows what to expect of the others."""
    batches = sheet.map(lambda batch: part_of(sheet, batch, specs), list(specs), sheet.options.jobs)
    for number, part in enumerate(part for part in batches if len(part.lines)):
        for name, piece in part.columns.items() if number == 0 else ():
            # The selection needs its cells as they are written, and the kept rows say nothing of the others.
            if sheet.selection and name in sheet.selection.names:
                continue
            if isinstance(piece, Cells):
                sheet.expected[name] = pa.dictionary(pa.int32(), pa.string())
            # Whole numbers may turn out to be codes, and outside comma files a point may mark thousands.
            elif sheet.separator == "," and (np.floor(piece) < piece).any():
                sheet.expected[name] = pa.float64()
        yield part
