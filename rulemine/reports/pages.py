"""What goes on the HTML page of each command."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from pathlib import Path

from rulemine.checking.check import Report
from rulemine.checking.counts import for_checking
from rulemine.checking.faults import UNREADABLE
from rulemine.data.schema import ReadOptions
from rulemine.data.sources import Data, name_of
from rulemine.data.table import Table
from rulemine.evaluation.funnels import Funnels, funnels_of, funnels_of_file
from rulemine.evaluation.performance import Performance, Question, performance_of
from rulemine.evaluation.tested import Trial
from rulemine.evaluation.trials import Evaluation, question_of
from rulemine.learners.classes import classes_of
from rulemine.learners.settings import Settings
from rulemine.reports import evaluations
from rulemine.reports.cards import cards_of
from rulemine.reports.checks import assertions_table, check_table, failure_lines, failure_text, verdict
from rulemine.reports.coverage import assertions_grid
from rulemine.reports.curve_plots import Named, charts_for, curves_plot
from rulemine.reports.evaluation_json import frontier_of, to_json
from rulemine.reports.grid import Amount, Count, Grid, shown
from rulemine.reports.html import Page, to_html
from rulemine.reports.panels import heads_of, rules_panel
from rulemine.reports.performance import curve_grids, detail_grids, figures_grid, remarks, shown_figures
from rulemine.reports.plots import frontier_plot, pn_plot
from rulemine.rules.model import Model, RuleSet

MAX_PANELS = 4
LISTED_CLASSES = 4
_MEANINGS = {
    "accuracy": "Accuracy is the share of all rows that get the right class.",
    "balanced_accuracy": "Balanced accuracy is the mean of that share over the classes.",
    "auc": "AUC is the chance that a row of a class ranks above a row of another.",
    "log_loss": "Log loss and the Brier score measure the probabilities, and lower is better.",
    "lift": "Lift is how many times as common the class is in the tenth of the rows that ranks highest.",
    "r2": "R² is the share of the variance that the rules explain.",
    "rmse": "RMSE and MAE are the root mean square error and the mean absolute error, in the target's unit.",
}


def rules_page(rules: RuleSet, table: Table, settings: Settings, lines: Sequence[str]) -> str:
    subject = f"for {rules.target} " if rules.target else ""
    page = Page(f"Rules {subject}from {Path(table.source).name}", lines)
    if rules.default:
        page = replace(
            page, lines=[*lines, "These rows flatter the rules. `rulemine evaluate` tests them on new ones."]
        )
    if settings.all_targets:
        page = replace(page, lines=[*lines, *rules.closing], summary=[assertions_grid(rules)])
        if not (between := rules.without_assertions()).rules:
            return to_html(page)
        return to_html(_with_rules(page, funnels_of(between, table), Question(), "On the training rows"))
    funnels = funnels_of(rules, table, classes_of(table, settings).heads)
    return to_html(_with_rules(page, funnels, question_of(table, settings), "On the training rows"))


def check_page(report: Report, rules: RuleSet, sources: Sequence[Data], reading: ReadOptions) -> str:
    """`rules` have the counts of their own file, and not those of the checked data."""
    page = Page(
        f"Check against {Path(rules.source).name}",
        [verdict(report), *report.notes],
        [failure_text(failure) for failure in report.failures_of(None)],
        [] if rules.model is Model.RULES else [check_table(report)._replace(title="Expected and observed")],
    )
    if rules.assertions:
        page = replace(page, failures=list(failure_lines(report)), summary=[assertions_table(report)])
        rules = rules.without_assertions()
        if not rules.rules:
            return to_html(page)
    broken = {fault.source for fault in report.totals.faults if fault.gate == UNREADABLE}
    if not (readable := [each for each in sources if name_of(each) not in broken]):
        return to_html(page)
    unmined = rules.with_rules([replace(rule, p_value=None) for rule in rules.with_default])
    funnels = reduce(add, (funnels_of_file(unmined, each, for_checking(reading)) for each in readable))
    return to_html(_with_rules(page, funnels, Question(), "On the checked rows", report))


def evaluation_page(evaluation: Evaluation, source: str) -> str:
    source, (first, *others) = Path(source).name, evaluation.results
    performance, funnels = first.performance, None if others else first.funnels
    lines = [_base_rate(performance, str(first.trials[0].model.target)), *evaluations.introduction(evaluation)]
    pictures = _curve_pictures(
        [(each.name, curves) for each in evaluation.results if (curves := each.performance.curves)]
    )
    *summary, last = evaluations.grids(evaluation) if others else [figures_grid(performance, "On the test rows")]
    if others:
        pictures["Up and left is better."] = frontier_plot(frontier_of(to_json(evaluation), source), "svg")
    elif len(first.trials) > 1:
        lines.append("The rules shown are those of the last fold, counted on its test rows.")
    return to_html(
        Page(
            f"Evaluation on {source}",
            lines,
            summary=[*summary, _explained(last, performance)],
            rules=cards_of(funnels) if funnels else None,
            pictures=pictures | (_pn_pictures(funnels) if funnels else {}),
            details=[] if others else list(detail_grids(performance)),
        )
    )


def _with_rules(page: Page, funnels: Funnels, question: Question, title: str, report: Report | None = None) -> Page:
    """With the rules, and with how well they do together if they are about one column."""
    rules = funnels.rules
    page = replace(page, rules=cards_of(funnels, report), pictures=_pn_pictures(funnels))
    if not funnels.outcomes.rows:
        return page
    performance = performance_of([Trial(rules, funnels.outcomes)], question)
    base_rate, curves = _base_rate(performance, str(rules.target)), performance.curves
    if performance.unanswered:
        rows = performance.rows + performance.unanswered
        base_rate = _mean_text(str(rules.target), rows, funnels.sums[0][0] / rows)
    lines = [*page.lines, base_rate]
    if curves:
        page = replace(page, pictures={**_curve_pictures([("", curves)]), **page.pictures})
    if rules.default:
        summary = [*page.summary, _explained(figures_grid(performance, title), performance)]
        return replace(page, lines=lines, summary=summary, details=list(detail_grids(performance)))
    # Findings and contracts do not answer for every row, so they get no figures as a whole.
    if curves:
        lines += ["In the curves and their tables, a row goes by the first rule that covers it.", *remarks(performance)]
    return replace(page, lines=lines, details=list(curve_grids(curves)) if curves else [])


def _base_rate(performance: Performance, target: str) -> str:
    if not performance.confusion:
        assert performance.curves
        return _mean_text(target, performance.rows, performance.curves.overall)
    classes = sorted(performance.confusion.totals.items(), key=lambda pair: -pair[1])
    shares = ", ".join(f"{name} ({weight / performance.rows:.1%})" for name, weight in classes[:LISTED_CLASSES])
    rest = f" and {len(classes) - LISTED_CLASSES:,} more" if len(classes) > LISTED_CLASSES else ""
    return f"The classes of {target}, over {shown(Count(performance.rows))} rows: {shares}{rest}."


def _mean_text(target: str, rows: float, mean: float) -> str:
    return f"The mean of {target} is {shown(Amount(mean))}, over {shown(Count(rows))} rows."


def _explained(grid: Grid, performance: Performance) -> Grid:
    if performance.confusion:
        baseline = "The baseline uses no rules: it gives every row the same answer and the same probabilities."
    else:
        baseline = "The baseline uses no rules: it always answers with the mean."
    meanings = (_MEANINGS[name] for name in shown_figures(performance) if name in _MEANINGS)
    return grid._replace(note=" ".join([baseline, *meanings]))


def _curve_pictures(named: Named) -> dict[str, bytes]:
    """A picture for each chart, so that a narrow screen can put one below the other."""
    charts = charts_for(named[0][1]) if named else {}
    return {caption: curves_plot(named, "svg", [chart]) for chart, caption in charts.items()}


def _pn_pictures(funnels: Funnels) -> dict[str, bytes]:
    """Only plain rules aim to cover no negatives."""
    if funnels.rules.model is not Model.RULES or not (heads := heads_of(funnels)):
        return {}
    caption = "A perfect rule lies in the top left corner, and guessing on the dotted line."
    some = f" The first {MAX_PANELS} of {len(heads)} heads are shown." if len(heads) > MAX_PANELS else ""
    return {caption + some: pn_plot([rules_panel(funnels, head) for head in heads[:MAX_PANELS]], "svg")}
