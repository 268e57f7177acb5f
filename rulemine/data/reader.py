"""Reading a whole table to learn from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from rulemine.data import kinds
from rulemine.data.cells import Cells
from rulemine.data.columns import Part, no_rows, part_of, stated_specs, table_of
from rulemine.data.identifiers import why_identifier
from rulemine.data.schema import ColumnSpec, Kind, ReadOptions, find_name
from rulemine.data.sheet import Selection, Sheet
from rulemine.data.sources import Data, open_sheet, rereadable, selection_of
from rulemine.data.spelling import fold
from rulemine.data.table import Column, Mask, Table
from rulemine.data.target import check_target, class_column, default_target, is_measured, label_kind

COUNTED_ROWS = 12
"""Fewer rows may hold their own numbers by chance."""


def read_table(
    data: Data, options: ReadOptions, target: str | None = None, *, labelled: bool = True, needed: Sequence[str] = ()
) -> Table:
    """Read everything, guessing what is not declared.

    A `labelled` table has a class column. Those `needed` are read even if rules are not to test them.
    """
    data = rereadable(data)
    selection = selection_of(data, options, {})
    kept: list[Mask] = []
    with open_sheet(data, options, selection) as sheet:
        if sheet.doubt:
            raise sheet.doubt
        sheet.on_selection = kept.append
        specs = stated_specs(sheet, sheet.names)
        target = _find(target, sheet) if target else default_target(sheet, options) if labelled else None
        may_be_measured = bool(target) and specs[str(target)].kind in (None, Kind.NUMERIC)
        if target and not _is_declared_number(target, options):
            specs[target] = replace(specs[target], kind=label_kind(specs[target].kind), type=sheet.types.get(target))
        left_out = _unwanted(sheet, target)
        required = {target, *(_find(name, sheet) for name in (*needed, options.weights) if name)}
        specs = {name: spec for name, spec in specs.items() if name not in left_out or name in required}
        parts = list(_parts(sheet, specs))
    if not parts:
        raise no_rows(sheet)
    _read_mixed_as_text(data, options, selection, parts)

    def examine(cells: Cells, spec: ColumnSpec) -> Column | kinds.Measurements:
        is_class = cells.name == target and may_be_measured and spec.kind is not Kind.NUMERIC
        return class_column(cells, spec) if is_class else kinds.guess(cells, spec)

    table = replace(table_of(sheet, parts, specs, ColumnSpec(), examine), target=target)
    if kept:
        table = replace(table, origins=np.flatnonzero(np.concatenate(kept)))
    if target and may_be_measured and is_measured(table.columns[target]):
        table = replace(table, columns={**table.columns, target: _as_numbers(target, data, options, selection)})
    if target:
        check_target(table.columns[target], table.source)
    return _with_left_out(table, left_out, sheet)


def _is_declared_number(name: str, options: ReadOptions) -> bool:
    """By the user. A file that declares a column of 0 and 1 as numeric still means classes."""
    return any(spec.kind is Kind.NUMERIC and fold(each) == fold(name) for each, spec in options.columns.items())


def _as_numbers(name: str, data: Data, options: ReadOptions, selection: Selection | None) -> Column:
    """Read one column again, so that a cell which is no number is reported as in any other column."""
    with open_sheet(data, replace(options, weights=None), selection) as sheet:
        specs = {name: replace(stated_specs(sheet, sheet.names)[name], kind=Kind.NUMERIC)}
        return table_of(sheet, list(_parts(sheet, specs)), specs, ColumnSpec()).columns[name]


def _find(name: str, sheet: Sheet) -> str:
    return find_name(name, sheet.names, sheet.source)


def _read_mixed_as_text(data: Data, options: ReadOptions, selection: Selection | None, parts: list[Part]) -> None:
    """Text that turns up late in a column of numbers changes how its earlier cells are to be read."""
    names = [name for name in parts[0].columns if len({type(part.columns[name]) for part in parts}) > 1]
    if not names:
        return
    mixed = dict.fromkeys(names, ColumnSpec(Kind.NOMINAL))
    with open_sheet(data, options, selection) as sheet:
        # The size of a batch depends on how many columns are wanted, and has to be as it was.
        again = sheet.map(lambda batch: part_of(sheet, batch, mixed), list(parts[0].columns), options.jobs)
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


def _parts(sheet: Sheet, specs: Mapping[str, ColumnSpec]) -> Iterator[Part]:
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
