"""Reading a few rows that a program holds in memory, without the set-up that the reader needs for a stream.

Only cells that can mean just one thing are read here. If any other turns up, the rows go to the reader.
"""

import sys
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rulemine.data.arrays import as_cells, is_list
from rulemine.data.frames import as_arrow
from rulemine.data.schema import MEASURED, ColumnSpec, Kind
from rulemine.data.spelling import BLANKS, GAP_SPELLINGS
from rulemine.data.table import Column, Table, to_seconds

MOST_ROWS = 100
"""With more, the reader's set-up costs less than going through the cells one by one."""
EXACT_BELOW = 2**53
LONGEST_LABEL = 1000


class FewRows(NamedTuple):
    names: list[Any]
    rows: int
    cells: dict[str, list[Any]]
    """The wanted columns as Python values, with None for a gap. Those of lists or the like are left out."""


def few_rows(data: Any, wanted: Collection[str]) -> FewRows | None:
    """None unless the data is a small table in memory."""
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(data, pandas.DataFrame):
        if not (_is_few(data) and data.columns.is_unique):
            return None
        names = data.columns.tolist()
        return FewRows(names, len(data), _of_pandas(data, [name for name in wanted if name in names], pandas))
    if isinstance(data, dict):
        if not all(isinstance(cells, list) and _is_few(cells) for cells in data.values()):
            return None
    elif not (isinstance(data, pa.Table) or (polars and isinstance(data, polars.DataFrame))) or not _is_few(data):
        return None
    table = as_arrow(data)
    names = table.column_names
    return FewRows(names, len(table), _of_arrow(table, wanted)) if len(set(names)) == len(names) else None


def _is_few(rows: Any) -> bool:
    return 0 < len(rows) <= MOST_ROWS


def _of_pandas(frame: Any, wanted: list[str], pandas: Any) -> dict[str, list[Any]]:
    # Picking out a column costs as much as converting a few.
    if len(frame.columns) > 3 * len(wanted):
        frame = frame.take([*map(frame.columns.get_loc, wanted)], axis=1)
    if not all(map(_keeps_its_digits, frame.dtypes.tolist())):
        return _of_arrow(as_arrow(frame), wanted)
    cells = frame.to_numpy(object).T
    columns = np.where(pandas.isna(cells), np.array(None), cells).tolist()
    return dict(zip(frame.columns.tolist(), columns, strict=True))


def _keeps_its_digits(dtype: Any) -> bool:
    """As a Python float, 0.7 in single precision would be 0.69999999."""
    values = dtype.categories.dtype if hasattr(dtype, "categories") else dtype
    return bool(values.kind in "biuO" or (values.kind == "f" and getattr(values, "itemsize", 0) == 8))


def _of_arrow(table: pa.Table, wanted: Collection[str]) -> dict[str, list[Any]]:
    fields = (table.field(name) for name in set(wanted).intersection(table.column_names))
    return {
        field.name: as_cells(table[field.name].combine_chunks(), field).to_pylist()
        for field in fields
        if not (is_list(field.type) or pa.types.is_struct(field.type) or pa.types.is_duration(field.type))
    }


def plain_table(few: FewRows, names: Collection[str], specs: Mapping[str, ColumnSpec]) -> Table | None:
    """None if a column is absent, or if a cell needs a closer look."""
    columns = {}
    for name in names:
        if name not in few.cells or (column := _column(name, specs[name], few.cells[name])) is None:
            return None
        columns[name] = column
    return Table("the table", few.rows, columns)


def _column(name: str, spec: ColumnSpec, cells: list[Any]) -> Column | None:
    if spec.missing or spec.kind not in (Kind.NUMERIC, Kind.DATE, Kind.NOMINAL, Kind.ORDERED):
        return None
    # The reader takes cells of several types by their text.
    if len(set(map(type, cells)) - {type(None)}) > 1:
        return None
    if spec.kind in MEASURED:
        numbers = [np.nan if cell is None else _number(cell, spec) for cell in cells]
        return None if None in numbers else Column(name, spec, np.array(numbers))
    if not all(cell is None or isinstance(cell, int | str) for cell in cells):
        return None
    label_of = {cell: _label(cell) for cell in dict.fromkeys(cells) if cell is not None}
    labels = spec.order if spec.kind is Kind.ORDERED else tuple(filter(None, label_of.values()))
    code_of = {label: code for code, label in enumerate(labels)}
    # The reader has something to say of a label that is spelled in two ways.
    if not all(label in code_of for label in label_of.values()) or len(set(map(spec.key, labels))) < len(labels):
        return None
    return Column(name, spec, np.array([code_of.get(label_of.get(cell) or "", -1) for cell in cells]), labels)


def _number(cell: Any, spec: ColumnSpec) -> float | None:
    if spec.kind is Kind.DATE:
        return to_seconds(cell) if type(cell) is datetime and cell.tzinfo is None and not cell.microsecond else None
    if type(cell) not in (int, float) or abs(cell) >= EXACT_BELOW:
        return None
    # The reader warns of what looks like a fraction in a column of per cent.
    return None if spec.unit == "%" and 0 < cell < 1 else float(cell)


def _label(cell: int | str) -> str | None:
    if isinstance(cell, int):
        return str(cell).lower()
    is_plain = len(cell) <= LONGEST_LABEL and cell == cell.strip(BLANKS)
    return cell if is_plain and cell.lower() not in GAP_SPELLINGS else None
