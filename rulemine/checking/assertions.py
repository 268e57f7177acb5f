"""Holding one file to a contract's ASSERT and UNIQUE lines. It is imported only when there are some.

Assertions of a row are evaluated batch by batch. What the others need goes into a spool on the way, and they are
evaluated when the file has ended. So the file is read once, and may be a pipe.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pyarrow as pa

from rulemine.applying.reading import Rows
from rulemine.checking.faults import ABSENT_COLUMN, BAD_EXPRESSION, DataFault
from rulemine.checking.statements import columns_by_place
from rulemine.checking.totals import Seen, Tally, Totals
from rulemine.checking.unique import Key, Keys
from rulemine.data.schema import ReadOptions, find_name
from rulemine.data.sheet import Batch, Fault, Sheet, line_numbers
from rulemine.data.sources import Data, open_sheet
from rulemine.data.spelling import fold
from rulemine.data.sql.binding import AbsentColumn, Binding, names_in_file
from rulemine.data.sql.columns import Values
from rulemine.data.sql.inputs import Inputs, as_table
from rulemine.data.sql.masks import to_mask
from rulemine.data.sql.survey import FirstRowsSurvey
from rulemine.data.table import Table
from rulemine.errors import InputError
from rulemine.expressions.evaluation import Condition
from rulemine.expressions.spool import Spool, spooling
from rulemine.expressions.syntax import Expression
from rulemine.expressions.together import Conditions
from rulemine.limits import MEGABYTE
from rulemine.rules.assertions import expressions_of
from rulemine.rules.model import RuleSet
from rulemine.rules.tokens import quote

BATCH_BYTES = 6 * MEGABYTE
"""DuckDB plans its query anew for each batch, so they are larger than for rules alone."""


class Assertions:
    def __init__(self, rules: RuleSet, data: Data, options: ReadOptions) -> None:
        """`data` has to be previewable."""
        self.rules, self.inputs, expressions = rules, Inputs(), expressions_of(rules)
        with open_sheet(data, options.for_a_look) as sheet:
            self.source = sheet.source
        self.faults: list[DataFault] = []
        self.unchecked = np.zeros(len(rules.by_place), bool)
        self.in_file = self._columns_in_file(sheet, expressions)
        keys = {
            place: [*names.values()] or sheet.names for place, names in self.in_file.items() if place not in expressions
        }
        used = [*(names.values() for names in self.in_file.values()), *keys.values()]
        self.needed = list(dict.fromkeys(name for names in used for name in names))
        columns = FirstRowsSurvey(data, sheet, rules.columns).columns(self.needed)

        of_rows: dict[int, Condition] = {}
        of_file: dict[int, Condition] = {}
        for place in (place for place in expressions if place in self.in_file):
            expression = expressions[place]
            by_name = {name: columns[find_name(name, columns)] for name in expression.columns}
            binding = Binding(expression, by_name, self.inputs)
            (of_file if expression.is_aggregate else of_rows)[place] = Condition(binding.expression, binding.explain)
        self.asserted = list(self.inputs.by_name)
        """The inputs in which a bad cell matters. UNIQUE compares such cells as they are written."""
        self.aggregated = {name for each in of_file.values() for name in each.expression.columns}
        self.keys = Keys(
            {
                place: Key([columns[name] for name in key], self.in_file[place], self.inputs)
                for place, key in keys.items()
            }
        )
        self.of_rows, self.of_file = Conditions(of_rows), Conditions(of_file)
        no_rows = self.inputs.no_rows(sheet)
        for conditions in (self.of_rows, self.of_file):
            self._give_up(conditions.type_errors(no_rows))

    def _columns_in_file(self, sheet: Sheet, expressions: Mapping[int, Expression]) -> dict[int, dict[str, str]]:
        """The file's names for the columns of each assertion. One that needs an absent column is left out."""
        found, names = {}, dict.fromkeys(sheet.names)
        for place, columns in list(enumerate(columns_by_place(self.rules)))[len(self.rules.with_default) :]:
            try:
                if place in expressions:
                    names_in_file(expressions[place], names, sheet.source)
                found[place] = {name: self._find(name, names, place) for name in columns}
            except AbsentColumn as error:
                column = next(name for name in columns if fold(name) == fold(error.name))
                self.faults.append(DataFault(ABSENT_COLUMN, sheet.source, error, column))
                self.unchecked[place] = True
        return found

    def _find(self, name: str, names: Mapping[str, None], place: int) -> str:
        try:
            return find_name(name, names)
        except InputError as error:
            raise AbsentColumn(name, self.source, self.rules.place_of(self.rules.by_place[place]), error.fix) from None

    def _give_up(self, errors: Mapping[int, InputError]) -> None:
        """These assertions cannot be evaluated on this file. The others still are."""
        for place, error in errors.items():
            self.faults.append(DataFault(BAD_EXPRESSION, self.source, error, place=place))
            self.unchecked[place] = True
            self.of_rows.drop(place)
            self.of_file.drop(place)

    def totals(
        self, rows: Rows, count: Callable[[Table, Batch], Tally], finish: Callable[[Tally], Totals], most: int | None
    ) -> Iterator[Totals]:
        """`count` applies the IF/THEN rules to a batch, and `finish` adds up its tally."""
        needs_spool = bool(self.of_file.conditions or self.keys.keys)

        def work(table: Table, batch: Batch) -> tuple[Totals, dict[int, InputError], pa.Table | None]:
            values = self.inputs.values(rows.sheet, batch)
            tally = count(table, self._with_bad_cells(values, rows, batch))
            errors = self._count(values, rows.sheet, tally)
            return finish(tally), errors, self._to_spool(values, tally) if needs_spool else None

        rows.sheet.batch_bytes = BATCH_BYTES
        with ExitStack() as stack:
            spool = stack.enter_context(spooling()) if needs_spool else None
            # A block can be parsed twice, so only the results that arrive here may leave a trace.
            for totals, errors, kept in rows.tables(work, self.needed):
                self._give_up(errors)
                if spool is not None and kept:
                    spool.add(kept)
                yield totals
            if spool is not None and spool.rows:
                # DuckDB is about to need the memory that reading took.
                pa.default_memory_pool().release_unused()
                yield from self.keys.totals(self.rules, rows.sheet, spool, most)
                yield self._of_file(spool)
        yield replace(Totals.zeros(self.rules, self.source), unchecked=self.unchecked, faults=self.faults)

    def _with_bad_cells(self, values: Mapping[str, Values], rows: Rows, batch: Batch) -> Batch:
        """A column's bad cells are told once, however many lines read it."""
        told = {rows.in_file.get(fault.column, fault.column) for fault in batch.faults if fault.column}
        faults = list(batch.faults)
        for name in self.asserted:
            column, bad = self.inputs.by_name[name][0].name, values[name].bad
            if bad.any() and column not in told:
                told.add(column)
                cell, complaint, place = self.inputs.first_bad_cell(name, bad, rows.sheet, batch)
                fix = (
                    f"Correct it, or give --missing-value {cell!r} if it marks a gap. "
                    f"To read the column as text, declare COLUMN {quote(column)} (kind = nominal)."
                )
                faults.append(Fault(InputError(f"{complaint}.", place, fix), line_numbers(batch.lines)[bad], column))
        return replace(batch, faults=tuple(faults))

    def _count(self, values: Mapping[str, Values], sheet: Sheet, tally: Tally) -> dict[int, InputError]:
        lines = line_numbers(tally.batch.lines)
        errors: dict[int, InputError] = {}
        if not len(lines):
            return {}
        results = self.of_rows.on_rows(as_table(values, len(lines)), lambda row: sheet.place(lines[row]))
        for place, result in results.items():
            if isinstance(result, InputError):
                errors[place] = result
            else:
                tally.note_verdicts(
                    place, to_mask(result.is_valid()), ~to_mask(result.fill_null(True)), self.in_file[place]
                )
        return errors

    def _to_spool(self, values: Mapping[str, Values], tally: Tally) -> pa.Table:
        columns = {"nothing": pa.nulls(tally.table.rows)} | {name: values[name].array for name in self.aggregated}
        return pa.table(columns | self.keys.columns(values, tally))

    def _of_file(self, spool: Spool) -> Totals:
        totals = Totals.zeros(self.rules, self.source)
        for place, verdict in self.of_file.on_file(spool).items():
            if isinstance(verdict, InputError):
                self._give_up({place: verdict})
            else:
                p, n = verdict.holds is True, verdict.holds is False
                totals.by_rule[place] = p, n, p, n, verdict.holds is None
                totals.seen.append(Seen(self.source, place, verdict.measures))
        return totals
