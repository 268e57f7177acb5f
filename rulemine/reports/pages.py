"""What goes on the HTML page of each command."""

from collections.abc import Sequence
from functools import reduce
from operator import add
from pathlib import Path

from rulemine.checking.check import Report
from rulemine.checking.counts import for_checking
from rulemine.checking.faults import UNREADABLE
from rulemine.data.schema import ReadOptions
from rulemine.data.sources import Data, name_of
from rulemine.data.table import Table
from rulemine.evaluation.funnels import funnels_of, funnels_of_file
from rulemine.evaluation.trials import Evaluation
from rulemine.reports.checks import verdict
from rulemine.reports.evaluations import confusion_grids, frontier_points, grids, to_json
from rulemine.reports.html import Page, to_html
from rulemine.reports.plots import frontier_plot
from rulemine.rules.model import RuleSet


def rules_page(rules: RuleSet, table: Table, lines: list[str]) -> str:
    funnels = funnels_of(rules, table)
    tables = confusion_grids(funnels.confusion, ", on the training rows") if rules.default else ()
    subject = f"for {rules.target} " if rules.target else ""
    return to_html(Page(f"Rules {subject}from {Path(table.source).name}", lines, tables, funnels))


def check_page(report: Report, sources: Sequence[Data], reading: ReadOptions) -> str:
    broken = {fault.source for fault in report.totals.faults if fault.gate == UNREADABLE}
    title, readable = (
        f"Check against {Path(report.rules.source).name}",
        [each for each in sources if name_of(each) not in broken],
    )
    if not readable:
        return to_html(Page(title, [verdict(report)], report=report))
    funnels = reduce(add, (funnels_of_file(report.rules, each, for_checking(reading)) for each in readable))
    tables = confusion_grids(funnels.confusion) if report.rules.default and funnels.confusion.rows else ()
    return to_html(Page(title, [verdict(report)], tables, funnels, report))


def evaluation_page(evaluation: Evaluation, source: str) -> str:
    source = Path(source).name
    first, *others = evaluation.results
    lines = ["The baseline always answers with the largest class. Balanced accuracy is the mean recall of the classes."]
    if others:
        picture = frontier_plot(frontier_points(to_json(evaluation), source), "svg")
        return to_html(
            Page(f"Evaluation on {source}", lines, grids(evaluation), pictures={"Up and left is better.": picture})
        )
    if first.funnels and len(first.trials) > 1:
        lines.append("The rules shown are those of the last fold, counted on its test rows.")
    return to_html(Page(f"Evaluation on {source}", lines, grids(evaluation), first.funnels))
