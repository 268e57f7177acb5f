import csv
import re
import runpy
from pathlib import Path

import click
import pytest
from support import ROOT, SAMPLES, run, write

from rulemine.cli.main import rulemine

REFRESH = runpy.run_path(ROOT / "docs" / "refresh.py")


@pytest.mark.parametrize("page", REFRESH["PAGES"], ids=lambda page: page.name)
def test_tables_and_shown_output_are_current(page):
    assert REFRESH["refreshed"](page) == page.read_text("utf-8"), "run `make docs`"


@pytest.mark.parametrize("page", REFRESH["PAGES"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", REFRESH["PAGES"], ids=lambda page: page.name)
def test_links_to_sections_find_their_heading(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#([^)]+)", page.read_text("utf-8"))
    assert [(name, anchor) for name, anchor in links if anchor not in anchors(page.parent / (name or page.name))] == []


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)


def test_the_python_example_runs(capsys):
    Path("sample_data").symlink_to(SAMPLES)
    exec(blocks("python.md", "python")[0], {})
    assert "THEN chd = yes" in capsys.readouterr().out


def test_the_rule_examples_are_valid():
    for text in blocks("rule-language.md", "text"):
        assert run("diff", write("r.rules", text), "r.rules").stdout


@pytest.mark.parametrize(("name", "files"), [("coronary", 3), ("churn", 2), ("houses", 2), ("orders", 7)])
def test_the_sample_tables_come_from_their_script(name, files):
    runpy.run_path(write("make.py", (SAMPLES / f"make_{name}.py").read_bytes()), run_name="__main__")
    assert [path.read_bytes() == (SAMPLES / path).read_bytes() for path in Path().rglob("*.csv")] == [True] * files


@pytest.mark.parametrize("page", ["README.md", "docs/risk.md"])
def test_the_ranked_list_is_sorted_by_risk(page):
    """The pages sort by the place of a column, which a change to predict could move."""
    shown = re.search(r"\$ head -\d+ ranked.csv\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)[1]
    risks = [float(row["p_yes"]) for row in csv.DictReader(shown.splitlines())]
    assert risks == sorted(risks, reverse=True)
    assert risks[-1] > 0.3


@pytest.mark.parametrize("command", ["learn", "mine", "predict"])
def test_help_in_sections_lists_every_option_once(command):
    sections = run(command, "--help").stdout.split("Main options:")[1]
    listed = re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", sections)
    options = [each for each in rulemine.get_command(None, command).params if isinstance(each, click.Option)]
    assert sorted(listed) == sorted(["--help", *(max(each.opts, key=len) for each in options)])
