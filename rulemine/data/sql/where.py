"""Keeping only the rows on which `--where` is true."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa

from rulemine.data.arrays import as_text
from rulemine.data.schema import ColumnSpec, ReadOptions, find_name
from rulemine.data.sheet import Batch, Fault, Sheet, line_numbers
from rulemine.data.sources import Data, open_sheet
from rulemine.data.sql.binding import Binding, names_in_file
from rulemine.data.sql.columns import Values
from rulemine.data.sql.survey import Survey
from rulemine.data.table import Mask
from rulemine.errors import InputError
from rulemine.expressions.evaluation import RowCondition
from rulemine.expressions.syntax import parse

FLAG = "--where"


class Where:
    """A `Selection` for one file, which has to be one that can be opened again."""

    def __init__(self, data: Data, options: ReadOptions, stored: Mapping[str, ColumnSpec]) -> None:
        expression = parse(str(options.where), FLAG)
        with open_sheet(data, options.for_a_look) as sheet:
            in_file = names_in_file(expression, sheet.names, sheet.source)
        self.names = list(dict.fromkeys(in_file.values()))
        columns = Survey(data, sheet, _by_name_in_file(stored, sheet)).columns(self.names)
        self.conventions = {
            name: ColumnSpec(decimal=column.spec.decimal, dates=column.spec.dates) for name, column in columns.items()
        }
        self.binding = Binding(expression, {name: columns[actual] for name, actual in in_file.items()})
        no_rows = Batch(dict.fromkeys(self.names, pa.array([], pa.string())), range(0))
        no_cells = _table(self._inputs(sheet, no_rows), 0)
        self.condition = RowCondition(self.binding.expression, no_cells, self.binding.explain)

    def select(self, sheet: Sheet, batch: Batch) -> tuple[Mask, Batch]:
        lines, inputs = line_numbers(batch.lines), self._inputs(sheet, batch)
        verdicts = self.condition.on(_table(inputs, len(lines)), lambda row: sheet.place(lines[row]))
        is_kept = verdicts.fill_null(False).to_numpy(zero_copy_only=False)
        is_open = verdicts.is_null().to_numpy(zero_copy_only=False)
        # A bad cell counts only in a row that is kept, or that is left undecided.
        faults = [fault for fault in batch.faults if fault.column is None]
        for fault in (fault for fault in batch.faults if fault.column):
            rows = np.searchsorted(lines, fault.lines)
            if is_kept[rows].any():
                faults.append(fault)
            elif fault.column in self.names and is_open[rows].any():
                faults.append(fault._replace(column=None))
        for name, values in inputs.items():
            if (is_undecided := values.bad & is_open).any():
                faults.append(self._bad_cells(name, is_undecided, sheet, batch))
                is_open = is_open & ~is_undecided
        return is_kept, replace(batch.without(~is_kept), faults=tuple(faults))

    def _inputs(self, sheet: Sheet, batch: Batch) -> dict[str, Values]:
        return {name: column.values(view, sheet, batch) for name, (column, view) in self.binding.inputs.items()}

    def _bad_cells(self, name: str, rows: Mask, sheet: Sheet, batch: Batch) -> Fault:
        (column, view), lines = self.binding.inputs[name], line_numbers(batch.lines)[rows]
        cell = as_text(batch.cells[column.name].filter(rows))[0].as_py().strip()[:80]
        cause = f"{cell!r} in column {column.name!r} {column.complaint(view)}, so {FLAG} cannot judge this row."
        fix = f"Correct the cell or the expression, or give --missing-value {cell!r} if it marks a gap."
        return Fault(InputError(cause, sheet.place(lines[0]), fix), lines)


def _table(inputs: Mapping[str, Values], rows: int) -> pa.Table:
    """An expression that names no column still needs its rows."""
    return pa.table({name: values.array for name, values in inputs.items()} or {"nothing": pa.nulls(rows)})


def _by_name_in_file(specs: Mapping[str, ColumnSpec], sheet: Sheet) -> dict[str, ColumnSpec]:
    found, names = {}, dict.fromkeys(sheet.names)
    for name, spec in specs.items():
        with suppress(InputError):
            found[find_name(name, names)] = spec
    return found
