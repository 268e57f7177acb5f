"""From the tables that programs hold in memory to Arrow."""

import sys
from typing import Any

import pyarrow as pa

from rulemine.errors import InputError


def as_arrow(data: Any) -> pa.Table:
    # A caller who passes a frame has already imported its library, so neither is imported here.
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if polars and isinstance(data, polars.DataFrame):
        # Python objects would come over as their addresses.
        objects = [each for each in data if each.dtype == polars.Object]
        data = data.with_columns(
            polars.Series(each.name, [None if x is None else str(x) for x in each]) for each in objects
        )
    try:
        if pandas and isinstance(data, pandas.DataFrame):
            return _from_pandas(data, pandas)
        return pa.table({str(name): cells for name, cells in data.items()} if isinstance(data, dict) else data)
    except (TypeError, ValueError) as error:
        fix = "Give a path or an Arrow-compatible table, with one type in each column."
        raise InputError(f"cannot read this as a table: {error}.", type(data).__name__, fix) from None


def _from_pandas(frame: Any, pandas: Any) -> pa.Table:
    """A named index comes first, as in the frame's CSV file. A nameless one only numbers the rows."""
    index = frame.index
    columns = [
        (name, index.get_level_values(level))
        for level, name in enumerate(index.names)
        if name is not None and name not in frame.columns
    ]
    columns += frame.items()
    names = [".".join(map(str, name)) if isinstance(name, tuple) else str(name) for name, _ in columns]
    return pa.table([_array(cells, pandas) for _, cells in columns], names=names)


def _array(cells: Any, pandas: Any) -> pa.Array:
    if isinstance(cells.dtype, pandas.SparseDtype):
        cells = cells.array.to_dense()
    try:
        return pa.array(cells, from_pandas=True)
    except (TypeError, OverflowError, pa.ArrowException):
        # Numbers and text in one column are read as they would be from a file.
        return pa.array(map(str, cells), pa.string(), mask=pandas.isna(cells.to_numpy()), size=len(cells))
