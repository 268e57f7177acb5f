"""The HTML pages of a mined contract and of a check."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from pathlib import Path

from rulemine.checking.check import Report
from rulemine.checking.counts import for_checking
from rulemine.checking.faults import UNREADABLE
from rulemine.checking.model_drift import compared_outcomes
from rulemine.checking.outcomes import outcome_names
from rulemine.checking.tolerances import share_text
from rulemine.data.schema import ReadOptions
from rulemine.data.sources import Data, name_of
from rulemine.data.table import Table
from rulemine.evaluation.funnels import Funnels, funnels_of, funnels_of_file
from rulemine.evaluation.performance import Question, performance_of
from rulemine.evaluation.tested import Trial
from rulemine.reports.cards import card_name, cards_of, meaning_of
from rulemine.reports.checks import example_lines, problem_lines, seen_text
from rulemine.reports.coverage import plural
from rulemine.reports.glossary import notation
from rulemine.reports.grid import Amount, Cell, Count, Grid, Rows, Share, shown
from rulemine.reports.html import to_html
from rulemine.reports.openings import base_rate_of
from rulemine.reports.parts import Caution, Note, Page, Part, Problem, Section, Verdict
from rulemine.reports.phrases import rows_text
from rulemine.reports.quality import quality
from rulemine.reports.sections import curves_section, performance_grids, specialists_section
from rulemine.rules.model import Model, RuleSet
from rulemine.rules.writing import percent_text, rule_text

_RESULTS = {"ok": "passes", "FAIL": "FAILS"}


def contract_page(rules: RuleSet, table: Table, notes: Sequence[Part]) -> Page:
    size, good = plural(len(rules.by_place), "rule"), rows_text(float(table.row_weights.sum()))
    opening = f"This contract has {size}, drawn from {good} that were taken to be good. A new batch must keep them all."
    rows: Rows = []
    for place in rules.places:
        statement = rules.by_place[place]
        rows.append([rules.id_of(place), " ".join(statement.comments), rule_text(statement, rules)])
    sections = [
        Section("The rules", [notation(rules), Grid(["#", "about", "rule"], rows)]),
        Section("Not guarded", _unguarded(rules)),
    ]
    if (between := rules.without_assertions()).rules:
        sections.append(Section("The IF rules on the good rows", [cards_of(funnels_of(between, table), rules)]))
    source = Note(f"From {Path(table.source).name}.")
    return Page("What should a good batch look like?", [source, opening, *_allowance(rules), *notes], sections)


def _unguarded(rules: RuleSet) -> list[str]:
    """The closing comment is a heading and a list, whose items may take several lines."""
    _, *items = "\n".join(rules.closing).split("\n- ")
    return [item.replace("\n  ", " ") for item in items]


def _allowance(rules: RuleSet) -> Iterator[Note]:
    if rules.false_alarms:
        yield Note(
            "A batch may fall a little short of an AT LEAST by chance, and still pass. That allowance is set so that "
            f"chance alone fails no more than {percent_text(rules.false_alarms)} of good batches on those rules."
        )


def check_page(report: Report, rules: RuleSet, sources: Sequence[Data], reading: ReadOptions) -> str:
    """`rules` have the counts of their own file, and not those of the checked data."""
    files = Path(report.files[0]).name if len(report.files) == 1 else plural(len(report.files), "file")
    title = f"{'Does' if len(report.files) == 1 else 'Do'} {files} pass the check against {Path(rules.source).name}?"
    opening: list[Part] = [_verdict(report), _extent(report), *map(Note, report.notes)]
    sections = [Section("What needs attention", [*_problems(report)])]
    if rules.model is Model.RULES:
        sections.append(Section("Every rule", [notation(rules), _results_grid(report), *_allowance(rules)]))
    else:
        sections.append(Section("Expected and observed", [_outcomes_grid(report), notation(rules)]))
    if funnels := _funnels(report, rules.without_assertions(), sources, reading):
        sections += _in_detail(funnels, report)
    return to_html(Page(title, opening, sections))


def _verdict(report: Report) -> Verdict:
    places = report.rules.places
    failed = sum(bool(report.failures_of(place)) for place in places)
    sentences = ["Yes, it passes." if report.passed else "No, it fails."]
    if failed:
        sentences.append(f"{failed:,} of the {plural(len(places), 'rule')} {'fails' if failed == 1 else 'fail'}.")
    if general := report.failures_of(None):
        sentences.append(f"The data as a whole has {plural(len(general), 'fault')}.")
    if report.warnings:
        sentences.append(f"It has {plural(len(report.warnings), 'warning')}.")
    return Verdict(" ".join(sentences), report.passed)


def _extent(report: Report) -> str:
    totals, rules = report.totals, report.rules
    checked = f"Of the {rows_text(totals.all_rows)} checked"
    if rules.model is not Model.RULES:
        return f"{checked}, {rules.target} is known in {shown(Count(totals.judged))}."
    aside = ", warnings aside" if any(each.is_warning for each in rules.by_place) else ""
    verb = "breaks" if totals.violating == 1 else "break"
    broken = f"{checked}, {shown(Count(totals.violating))} {verb} at least one rule{aside}."
    return f"{broken} That is within what is allowed." if report.passed and totals.violating else broken


def _problems(report: Report) -> Iterator[Part]:
    yield from map(Caution, problem_lines(report, None))
    for column, places in report.causes:
        if column is not None:
            yield f"Look at column {column}: {len(places)} rules that test it fail."
    rules = report.rules
    failed = [place for cause in report.causes for place in cause.places]
    for place in dict.fromkeys([*failed, *filter(report.warnings_of, rules.places)]):
        name, text = card_name(rules, place), rule_text(rules.by_place[place], rules)
        messages = problem_lines(report, place)
        if len(report.files) == 1:
            messages = [each.replace(f"{report.files[0]}: ", "", 1) for each in messages]
        yield Problem(name, text, messages, example_lines(report, place))


def _result(report: Report, place: int) -> str:
    return _RESULTS.get(result := report.result_of(place), result)


def _results_grid(report: Report) -> Grid:
    rules = report.rules
    rows: Rows = [
        [rules.id_of(place), rule_text(rules.by_place[place], rules), _result(report, place), _seen(report, place)]
        for place in rules.places
    ]
    return Grid(["#", "rule", "result", "what was seen"], rows)


def _seen(report: Report, place: int) -> str:
    if place in report.file_places or report.totals.unchecked[place]:
        return seen_text(report, place)
    counts, unknown = report.totals.counts(place), report.totals.head_missing(place)
    text = "applies to no row"
    if judged := counts.p + counts.n:
        text = f"holds on {shown(Count(counts.p))} of {rows_text(judged)} ({share_text(counts)})"
    return f"{text}; cannot be judged on {rows_text(unknown)} with empty cells" if unknown else text


def _outcomes_grid(report: Report) -> Grid:
    """Each rule has a line for every class that is compared."""
    rules, totals, outcomes = report.rules, report.totals, report.totals.outcomes
    figure = Amount if rules.is_numeric else Share
    rows: Rows = []
    for place in range(len(rules.with_default)):
        for outcome in compared_outcomes(rules, place):
            means: list[Cell] = [None, None]
            if outcomes.rows[place, 0]:
                means = [figure(each[place, outcome]) for each in (outcomes.expected, outcomes.observed)]
            covered, name = Count(totals.rows_of(place)), outcome_names(rules)[outcome]
            rows.append([card_name(rules, place), covered, name, *means, _result(report, place)])
    what = "means over" if rules.is_numeric else "shares of"
    note = f"Expected and observed are {what} those of the rule's rows that have a known {rules.target}."
    return Grid(
        ["", "rows", "mean of" if rules.is_numeric else "value", "expected", "observed", "result"], rows, note=note
    )


def _funnels(report: Report, rules: RuleSet, sources: Sequence[Data], reading: ReadOptions) -> Funnels | None:
    broken = {fault.source for fault in report.totals.faults if fault.gate == UNREADABLE}
    readable = [each for each in sources if name_of(each) not in broken]
    if not (readable and rules.with_default):
        return None
    unmined = rules.with_rules([replace(rule, p_value=None) for rule in rules.with_default])
    return reduce(add, (funnels_of_file(unmined, each, for_checking(reading)) for each in readable))


def _in_detail(funnels: Funnels, report: Report) -> list[Section]:
    rules = funnels.rules
    title = f"The {'IF rules' if report.rules.assertions else 'rules'} on the checked rows"
    cards = Section(title, [meaning_of(rules), cards_of(funnels, report.rules, report)])
    # Findings and contracts do not answer for every row, so they get no figures as a whole.
    if not (rules.default and funnels.outcomes.rows):
        return [cards]
    performance = performance_of([Trial(rules, funnels.outcomes)], Question())
    return [
        Section("How well do the rules do here?", [*base_rate_of(funnels), *quality(rules, performance, "checked")]),
        cards,
        curves_section(rules, performance, "checked"),
        specialists_section(performance_grids(performance, "checked"), funnels),
    ]
