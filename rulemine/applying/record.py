"""Reading a single row that a program holds in memory, without the set-up that the reader needs for a stream.

Only cells that can mean just one thing are read here. If any other turns up, the row goes to the reader.
"""

import math
import sys
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa

from rulemine.data.arrays import as_cells, is_list
from rulemine.data.frames import as_arrow
from rulemine.data.schema import MEASURED, ColumnSpec, Kind
from rulemine.data.spelling import BLANKS, GAP_WORDS
from rulemine.data.table import Column, Table, to_seconds

EXACT_BELOW = 2**53
LONGEST_LABEL = 1000
_MAY_BE_GAPS = {"", "?", *GAP_WORDS}


def record_of(data: Any) -> dict[str, Any] | None:
    """The cells of a table of one row, by name, with None or NaN for a gap. For any other data it is None."""
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(data, pandas.DataFrame):
        if len(data) != 1 or not data.columns.is_unique:
            return None
        if all(map(_keeps_its_digits, data.dtypes.tolist())):
            cells = data.to_numpy(object)[0]
            return dict(zip(data.columns.tolist(), np.where(pandas.isna(cells), None, cells), strict=True))
    elif isinstance(data, dict):
        if not all(isinstance(cells, list) and len(cells) == 1 for cells in data.values()):
            return None
    elif not (isinstance(data, pa.Table) or (polars and isinstance(data, polars.DataFrame))) or len(data) != 1:
        return None
    table = as_arrow(data)
    if len(set(table.column_names)) < table.num_columns:
        return None
    return {
        field.name: as_cells(cells.combine_chunks(), field)[0].as_py()
        for field, cells in zip(table.schema, table.columns, strict=True)
        if not (is_list(field.type) or pa.types.is_struct(field.type) or pa.types.is_duration(field.type))
    }


def _keeps_its_digits(dtype: Any) -> bool:
    """As a Python float, 0.7 in single precision would be 0.69999999."""
    values = dtype.categories.dtype if hasattr(dtype, "categories") else dtype
    return bool(values.kind in "biuO" or (values.kind == "f" and values.itemsize == 8))


def plain_table(record: Mapping[str, Any], names: Collection[str], specs: Mapping[str, ColumnSpec]) -> Table | None:
    """None if a column is absent, or if its cell needs a closer look."""
    columns = {}
    for name in names:
        if name not in record or (column := _column(name, specs[name], record[name])) is None:
            return None
        columns[name] = column
    return Table("the table", 1, columns)


def _column(name: str, spec: ColumnSpec, cell: Any) -> Column | None:
    if spec.missing or spec.kind not in (Kind.NUMERIC, Kind.DATE, Kind.NOMINAL, Kind.ORDERED):
        return None
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return Column(name, spec, np.array([np.nan if spec.kind in MEASURED else -1]), spec.order)
    if spec.kind in MEASURED:
        number = _number(cell, spec)
        return None if number is None else Column(name, spec, np.array([number]))
    if (label := _label(cell)) is None:
        return None
    if spec.kind is Kind.NOMINAL:
        return Column(name, spec, np.array([0]), (label,))
    return Column(name, spec, np.array([spec.order.index(label)]), spec.order) if label in spec.order else None


def _number(cell: Any, spec: ColumnSpec) -> float | None:
    if spec.kind is Kind.DATE:
        return to_seconds(cell) if type(cell) is datetime and cell.tzinfo is None and not cell.microsecond else None
    if type(cell) not in (int, float) or abs(cell) >= EXACT_BELOW:
        return None
    # The reader warns of what looks like a fraction in a column of per cent.
    return None if spec.unit == "%" and 0 < cell < 1 else float(cell)


def _label(cell: Any) -> str | None:
    if isinstance(cell, int):
        return str(cell).lower()
    is_plain = isinstance(cell, str) and len(cell) <= LONGEST_LABEL and cell == cell.strip(BLANKS)
    return cell if is_plain and cell.lower() not in _MAY_BE_GAPS else None
