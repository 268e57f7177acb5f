"""What is wrong with a file apart from its violations: bad cells and rows, absent columns, or all of it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rulemine.data.arrays import as_text
from rulemine.data.places import NOWHERE, Places
from rulemine.data.sheet import Batch, Fault, line_numbers
from rulemine.data.table import Indices
from rulemine.errors import InputError

FAULT_GATES = "bad-cell", "bad-row", "absent-column", "bad-expression", "unreadable"
BAD_CELL, BAD_ROW, ABSENT_COLUMN, BAD_EXPRESSION, UNREADABLE = FAULT_GATES
SHOWN = 10
"""The bad cells of a column, or the bad rows, whose lines a report gives."""


class DataFault(NamedTuple):
    gate: str
    source: str
    error: InputError
    """About the first case."""
    column: str | None = None
    cases: int = 1
    lines: Indices = np.zeros(0, np.int64)
    cells: pa.Array | None = None
    """The bad cells on those lines."""
    place: int | None = None
    """Of the assertion, if the fault is that it could not be evaluated."""
    places: Places = NOWHERE

    @staticmethod
    def of(fault: Fault, batch: Batch, source: str, in_file: dict[str, str]) -> "DataFault":
        """`in_file` has the file's name for each column of the rules."""
        error, lines, column = fault
        if column is None:
            return DataFault(BAD_ROW, source, error, None, len(lines), lines, places=batch.places)
        name = next(name for name, actual in in_file.items() if column in (name, actual))
        cells = batch.cells[in_file[name]].take(np.searchsorted(line_numbers(batch.lines), lines))
        return DataFault(BAD_CELL, source, error, name, len(lines), lines, as_text(cells), places=batch.places)

    @property
    def message(self) -> str:
        """The cause, place and fix of the first case, and where the others are."""
        error = self.error
        text = " ".join(filter(None, [f"{error.place}:" if error.place else "", error.cause, error.fix]))
        if self.cases == 1:
            return text
        others = [self.places.text(line, seen_from=self.lines[0]) for line in self.lines[1:].tolist()]
        if self.cells is not None:
            others = [
                f"{(cell or '')[:40]!r} ({at})" for cell, at in zip(self.cells[1:].to_pylist(), others, strict=True)
            ]
        ending = "." if self.cases == len(self.lines) else ", …; --violations lists all."
        return f"{text} There {'is' if self.cases == 2 else 'are'} {self.cases - 1:,} more: {', '.join(others)}{ending}"


def merged(faults: Iterable[DataFault]) -> list[DataFault]:
    """One for each file, gate and column, with only its first few cases."""
    groups: dict[tuple[str, str, str | None, int | None], list[DataFault]] = {}
    for fault in faults:
        groups.setdefault((fault.source, fault.gate, fault.column, fault.place), []).append(fault)
    return [_joined(group) for group in groups.values()]


def _joined(group: list[DataFault]) -> DataFault:
    if not len(group[0].lines):
        return group[0]
    lines = np.concatenate([each.lines for each in group])
    first = np.argsort(lines, kind="stable")[:SHOWN]
    cells = None if group[0].cells is None else pa.concat_arrays([each.cells for each in group]).take(first)
    earliest = min(group, key=lambda each: each.lines[0])
    return earliest._replace(cases=sum(each.cases for each in group), lines=lines[first], cells=cells)
