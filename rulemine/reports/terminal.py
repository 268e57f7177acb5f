"""Tables for a terminal. Users' text goes in as plain text, so rich finds no markup or emoji in it."""

import io
from collections.abc import Iterable
from typing import IO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from rulemine.reports.grid import Grid, shown
from rulemine.rules.tokens import printable

Block = Grid | str | Text
"""A string is a line, which is never wrapped."""


def render(blocks: Iterable[Block], stream: IO[str] | None) -> str:
    """As text for that stream: in colour and to its width if it is a terminal. None is a file."""
    target = Console(file=stream or io.StringIO())
    is_terminal = stream is not None and target.is_terminal
    text = io.StringIO()
    width = target.width if stream is not None and stream.isatty() else 120
    console = Console(file=text, width=width, force_terminal=is_terminal and not target.no_color, highlight=False)
    for block in blocks:
        if isinstance(block, Grid):
            if text.tell():
                console.line()
            if block.title:
                console.print(styled(block.title, "bold"), soft_wrap=True)
            console.print(_table(block))
            if block.note:
                console.print(styled(block.note, "dim"), soft_wrap=True)
        else:
            console.print(Text(printable(block)) if isinstance(block, str) else block, soft_wrap=True)
    return "".join(line.rstrip() + "\n" for line in text.getvalue().split("\n")[:-1])


def styled(text: str, style: str) -> Text:
    return Text(printable(text), style)


def _table(grid: Grid) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column, (name, is_numeric) in enumerate(zip(grid.columns, grid.numeric_columns(), strict=True)):
        is_short = all(len(shown(row[column])) < 8 for row in grid.rows)
        table.add_column(
            Text(printable(name)),
            justify="right" if is_numeric else "left",
            no_wrap=is_numeric or is_short,
            overflow="fold",
        )
    for row in grid.rows:
        table.add_row(*(Text(printable(shown(cell))) for cell in row))
    return table
