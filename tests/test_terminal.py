"""The layout of tables as text."""

import io

import pytest

from rulemine.reports.grid import Grid, shown
from rulemine.reports.performance import figure_cell
from rulemine.reports.terminal import render


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def lines_in(monkeypatch):
    def lines(width, *blocks):
        monkeypatch.setenv("COLUMNS", str(width))
        monkeypatch.setenv("NO_COLOR", "1")
        return render(blocks, Terminal()).splitlines()

    return lines


def test_columns_line_up_by_the_cells_of_the_terminal(lines_in):
    grid = Grid(["name", "P̂", "ok"], [["西瓜", 120, True], ["[b]a", None, False]], "Title", "Note")
    assert lines_in(80, "first", grid) == [
        *("first", "", "Title"),
        "name    P̂  ok",
        "──────────────",
        "西瓜  120  yes",
        "[b]a    –  no",
        "Note",
    ]


@pytest.mark.parametrize(("name", "text"), [("r2", "0.000"), ("accuracy", "0.000"), ("cost", "-2.2e-05")])
def test_only_figures_without_a_fixed_scale_get_an_exponent(name, text):
    assert shown(figure_cell(name, -0.000022)) == text
