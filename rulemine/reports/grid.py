"""A small table of results, which the terminal, CSV and HTML each show in their own way."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pyarrow as pa

from rulemine.rules.writing import count_text

Cell = str | int | float | bool | None
Rows = list[list[Cell]]

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_HARMLESS = re.compile(r"\s*[-+]([0-9][0-9.,]*([eE][-+]?[0-9]+)?%?|\.[0-9]+)?\s*")


class Count(float):
    """A number of rows, or their weight, which is shown whole and not to three places."""


class Share(float):
    """A part of 1, which is shown in per cent."""


class Amount(float):
    """A number in the target's unit, which is shown to four digits, or whole if it has more."""


class Fixed(float):
    """A figure that is shown to three places however small it is, since the further ones say nothing."""


class Grid(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    title: str = ""
    note: str = ""

    def numeric_columns(self) -> list[bool]:
        columns = zip(self.columns, *self.rows, strict=True)
        return [any(isinstance(cell, int | float) and not isinstance(cell, bool) for cell in each) for each in columns]

    def head(self, count: int, more: str) -> "Grid":
        """With only the first rows, and a note that says where the others are."""
        hidden = len(self.rows) - count
        return self if hidden <= 0 else self._replace(rows=self.rows[:count], note=f"… and {hidden:,} more; {more}")

    def to_arrow(self) -> pa.Table:
        return pa.table([[row[place] for row in self.rows] for place in range(len(self.columns))], list(self.columns))


def shown(cell: Cell) -> str:
    if cell is None or isinstance(cell, bool):
        return {None: "–", True: "yes", False: "no"}[cell]
    if isinstance(cell, Count):
        return f"{cell:,.0f}" if cell.is_integer() else f"{cell:,.2f}"
    if isinstance(cell, Share):
        return f"{cell:.1%}"
    if isinstance(cell, Amount):
        return f"{cell:,.0f}" if 999.95 <= abs(cell) < 1e12 else f"{cell:#.4g}"
    if isinstance(cell, Fixed):
        return f"{cell:z.3f}"
    if isinstance(cell, float):
        return f"{cell:.3f}" if cell == 0 or 0.001 <= abs(cell) < 1e5 else f"{cell:.1e}"
    return str(cell)


def csv_cell(cell: Cell) -> str:
    """Quoted where needed. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if cell is None or isinstance(cell, bool):
        return {None: "", True: "true", False: "false"}[cell]
    if not isinstance(cell, str):
        return count_text(cell) if isinstance(cell, Count) else f"{cell:.10g}"
    if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell):
        cell = "'" + cell
    return '"' + cell.replace('"', '""') + '"' if re.search('[",;\t\n\r]', cell) else cell


def csv_line(cells: Iterable[Cell]) -> str:
    return ",".join(map(csv_cell, cells)) + "\n"


def to_csv(grid: Grid) -> str:
    return "".join(map(csv_line, [grid.columns, *grid.rows]))
