"""The columns that some expressions use, under the names by which DuckDB knows them."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from rulemine.data.arrays import as_text
from rulemine.data.schema import MEASURED
from rulemine.data.sheet import Batch, Sheet, line_numbers
from rulemine.data.sql.columns import SqlColumn, Values, View
from rulemine.data.table import Mask


class Inputs:
    """Expressions that share these read each column once."""

    def __init__(self) -> None:
        self.names: dict[tuple[SqlColumn, View], str] = {}
        self.by_name: dict[str, tuple[SqlColumn, View]] = {}

    def name_of(self, column: SqlColumn, view: View) -> str:
        if column.spec.kind in MEASURED and view is View.KEY:
            view = View.VALUE
        name = self.names.setdefault((column, view), f"input{len(self.names)}")
        self.by_name[name] = column, view
        return name

    def values(self, sheet: Sheet, batch: Batch) -> dict[str, Values]:
        views = defaultdict(list)
        for column, view in self.names:
            views[column].append(view)
        return {
            self.names[column, view]: values
            for column, wanted in views.items()
            for view, values in zip(wanted, column.values(wanted, sheet, batch), strict=True)
        }

    def no_rows(self, sheet: Sheet) -> pa.Table:
        """It shows the types."""
        cells = {column.name: pa.array([], pa.string()) for column, _ in self.names}
        return as_table(self.values(sheet, Batch(cells, range(0))), 0)

    def first_bad_cell(self, name: str, rows: Mask, sheet: Sheet, batch: Batch) -> tuple[str, str, str]:
        """Of these rows: the cell, what is wrong with it, and its place."""
        (column, view), row = self.by_name[name], int(np.argmax(rows))
        cell = as_text(batch.cells[column.name][row : row + 1])[0].as_py().strip()[:80]
        complaint = f"{cell!r} in column {column.name!r} {column.complaint(view)}"
        return cell, complaint, sheet.place(line_numbers(batch.lines)[row])


def as_table(inputs: Mapping[str, Values], rows: int) -> pa.Table:
    """An expression that names no column still needs its rows."""
    return pa.table({name: values.array for name, values in inputs.items()} or {"nothing": pa.nulls(rows)})
