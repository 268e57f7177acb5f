"""Keeping only the rows on which `--where` is true."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from rulemine.data.schema import ColumnSpec, ReadOptions
from rulemine.data.sheet import Batch, Fault, Sheet, line_numbers
from rulemine.data.sources import Data, open_sheet
from rulemine.data.sql.binding import Binding, names_in_file
from rulemine.data.sql.inputs import Inputs, as_table
from rulemine.data.sql.survey import Survey
from rulemine.data.table import Mask
from rulemine.errors import InputError
from rulemine.expressions.evaluation import Condition
from rulemine.expressions.syntax import parse

FLAG = "--where"


class Where:
    """A `Selection` for one file, which has to be one that can be opened again."""

    def __init__(self, data: Data, options: ReadOptions, stored: Mapping[str, ColumnSpec]) -> None:
        expression = parse(str(options.where), FLAG)
        with open_sheet(data, options.for_a_look) as sheet:
            in_file = names_in_file(expression, sheet.names, sheet.source)
        self.names = list(dict.fromkeys(in_file.values()))
        columns = Survey(data, sheet, stored).columns(self.names)
        self.conventions = {
            name: ColumnSpec(decimal=column.spec.decimal, dates=column.spec.dates) for name, column in columns.items()
        }
        self.inputs = Inputs()
        binding = Binding(expression, {name: columns[actual] for name, actual in in_file.items()}, self.inputs)
        self.condition = Condition(binding.expression, binding.explain)
        self.condition.check_type(self.inputs.no_rows(sheet))

    def select(self, sheet: Sheet, batch: Batch) -> tuple[Mask, Batch]:
        lines, inputs = line_numbers(batch.lines), self.inputs.values(sheet, batch)
        verdicts = self.condition.on(as_table(inputs, len(lines)), lambda row: sheet.place(lines[row]))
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

    def _bad_cells(self, name: str, rows: Mask, sheet: Sheet, batch: Batch) -> Fault:
        cell, complaint, place = self.inputs.first_bad_cell(name, rows, sheet, batch)
        fix = f"Correct the cell or the expression, or give --missing-value {cell!r} if it marks a gap."
        error = InputError(f"{complaint}, so {FLAG} cannot judge this row.", place, fix)
        return Fault(error, line_numbers(batch.lines)[rows])
