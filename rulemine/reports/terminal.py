"""Tables for a terminal. rich measures and wraps the cells, but its own tables take a millisecond for each row."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import IO, Any

import click
from rich.cells import cell_len

from rulemine.reports.grid import Grid, shown
from rulemine.rules.tokens import printable

Block = Grid | str
"""A string is a line, which is never wrapped."""

FILE_WIDTH, TERMINAL_WIDTH = 120, 80
"""The second is for a terminal that does not tell its own."""
SHORT_CELL = 7
"""A column with no cell longer than this is not wrapped."""
_GAP = "  "


def render(blocks: Iterable[Block], stream: IO[str] | None) -> str:
    """As text for that stream: in colour and to its width if it is a terminal. None is a file."""
    width = _width_of(stream) if stream and stream.isatty() else FILE_WIDTH
    has_colour = stream is not None and _has_colour(stream)

    def styled(text: str, **style: Any) -> str:
        return click.style(printable(text), **style) if has_colour else printable(text)

    lines: list[str] = []
    for block in blocks:
        if isinstance(block, str):
            lines.append(printable(block))
            continue
        head, body = _table(block, width)
        lines += [""] if lines else []
        lines += [styled(block.title, bold=True)] if block.title else []
        lines += [*(styled(line, bold=True) for line in head), *body]
        lines += [styled(block.note, dim=True)] if block.note else []
    return "".join(line.rstrip() + "\n" for line in lines)


def _width_of(terminal: IO[str]) -> int:
    with suppress(OSError, ValueError):
        return int(os.environ.get("COLUMNS") or os.get_terminal_size(terminal.fileno()).columns) or TERMINAL_WIDTH
    return TERMINAL_WIDTH


def _has_colour(stream: IO[str]) -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") in ("dumb", "unknown"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or stream.isatty()


def _table(grid: Grid, width: int) -> tuple[list[str], list[str]]:
    """The lines of the heading, and those below it."""
    names = [*map(printable, grid.columns)]
    rows = [[printable(shown(cell)) for cell in row] for row in grid.rows]
    columns, is_numeric = list(zip(names, *rows, strict=True)), grid.numeric_columns()
    wrappable = [
        place
        for place, (_, *cells) in enumerate(columns)
        if not is_numeric[place] and any(len(cell) > SHORT_CELL for cell in cells)
    ]
    gaps = len(_GAP) * (len(columns) - 1)
    widths = _narrowed([max(map(cell_len, column)) for column in columns], wrappable, width - gaps)

    def lines_of(cells: Sequence[str]) -> Iterator[str]:
        for parts in zip_longest(*map(_wrapped, cells, widths), fillvalue=""):
            yield _GAP.join(map(_padded, parts, widths, is_numeric)).rstrip()

    return [*lines_of(names)], ["─" * (sum(widths) + gaps), *(line for row in rows for line in lines_of(row))]


def _narrowed(widths: list[int], wrappable: list[int], room: int) -> list[int]:
    """The widest columns give way first. A table that still does not fit runs over, so that no figure is cut."""
    widths = [min(width, max(room, SHORT_CELL)) if place in wrappable else width for place, width in enumerate(widths)]
    while wrappable and sum(widths) > room:
        widest = max(wrappable, key=widths.__getitem__)
        if widths[widest] <= SHORT_CELL:
            break
        widths[widest] -= 1
    return widths


def _wrapped(cell: str, width: int) -> list[str]:
    if cell_len(cell) <= width:
        return [cell]

    from rich.console import Console
    from rich.text import Text

    return [line.plain.rstrip() for line in Text(cell).wrap(Console(), width, overflow="fold")]


def _padded(text: str, width: int, is_numeric: bool) -> str:
    padding = " " * (width - cell_len(text))
    return padding + text if is_numeric else text + padding
