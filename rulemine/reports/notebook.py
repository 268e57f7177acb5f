"""Lines and tables as a piece of HTML, for the output of a notebook's cell."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import groupby

from rulemine.reports.grid import Cell, Grid, shown
from rulemine.rules.tokens import printable

_NO_FORMULAS = "tex2jax_ignore mathjax_ignore"
"""Without these classes, Jupyter would typeset what stands between two dollar signs."""


def to_fragment(blocks: Iterable[Grid | str]) -> str:
    parts: list[str] = []
    for are_tables, run in groupby(blocks, lambda block: isinstance(block, Grid)):
        if are_tables:
            parts += [_table(grid) for grid in run if isinstance(grid, Grid)]
        elif lines := "\n".join(_text(str(line)) for line in run).strip("\n"):
            parts.append(f'<pre style="white-space: pre-wrap">{lines}</pre>')
    return f'<div class="{_NO_FORMULAS}">{"".join(parts)}</div>'


def _table(grid: Grid) -> str:
    sides = ["right" if is_numeric else "left" for is_numeric in grid.numeric_columns()]

    def row(tag: str, cells: Sequence[Cell]) -> str:
        pairs = zip(cells, sides, strict=True)
        return "".join(f'<{tag} style="text-align: {side}">{_text(cell)}</{tag}>' for cell, side in pairs)

    title = f"<p><strong>{_text(grid.title)}</strong></p>" if grid.title else ""
    note = f"<p>{_text(grid.note)}</p>" if grid.note else ""
    body = "".join(f"<tr>{row('td', cells)}</tr>" for cells in grid.rows)
    return f"{title}<table><thead><tr>{row('th', grid.columns)}</tr></thead><tbody>{body}</tbody></table>{note}"


def _text(cell: Cell) -> str:
    return escape(printable(shown(cell)))
