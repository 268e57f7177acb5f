"""The report of a check, for people and for CI servers."""

from collections import Counter
from collections.abc import Iterator

from rulemine.checking.causes import Cause
from rulemine.checking.check import Example, Report
from rulemine.checking.gates import Failure
from rulemine.checking.model_drift import compared_outcomes
from rulemine.checking.outcomes import outcome_names
from rulemine.checking.tolerances import share_text
from rulemine.reports.coverage import SHOWN_RULES, plural
from rulemine.reports.grid import Cell, Count, Grid, Rows
from rulemine.rules.model import Counts, Model, RuleSet
from rulemine.rules.tokens import printable, quote
from rulemine.rules.writing import percent_text, rule_text

SHOWN_FAILED_RULES = 10
"""In the table of a long contract."""


def verdict(report: Report) -> str:
    totals, rules = report.totals, plural(len(report.rules.rules) + len(report.rules.assertions), "rule")
    amounts = {"failure": len(report.failures), "warning": len(report.warnings)}
    outcome = "PASSED" if report.passed else "FAILED"
    if counted := ", ".join(plural(amount, noun) for noun, amount in amounts.items() if amount):
        outcome += f" ({counted})"
    files = report.files[0] if len(report.files) == 1 else plural(len(report.files), "file")
    if report.rules.model is Model.RULES:
        ending = plural(totals.violating, "violating row")
    else:
        ending = f"{quote(str(report.rules.target))} is known in {plural(totals.judged, 'row')}"
    return f"{outcome}: {rules} on {plural(totals.all_rows, 'row')} of {files}; {ending}."


def failure_text(failure: Failure) -> str:
    return f"{failure.source}: {failure.message}" if failure.source and not failure.is_bad_input else failure.message


def example_lines(report: Report, place: int) -> list[str]:
    return [f"{each.file}:{each.line}: {_cells_text(each)}" for each in report.examples(place)]


def _cells_text(example: Example) -> str:
    if example.is_empty_record:
        return "the record is empty"
    cells = [f"{quote(name)} = {'(missing)' if cell is None else cell}" for name, cell in example.cells.items()]
    if example.repeats_line is not None:
        of_part = f" of {example.repeats_file}" if example.repeats_file else ""
        cells.append(f"{'' if cells else 'the same '}as on line {example.repeats_line}{of_part}")
    return ", ".join(cells) or "this row"


def title_of(rules: RuleSet, place: int) -> str:
    """Without the rule's name, which its text shows."""
    number = rules.id_of(place)
    return f"rule {number}" if isinstance(number, int) else f"the {number}"


def failure_lines(report: Report) -> Iterator[str]:
    rules = report.rules
    yield from map(failure_text, report.failures_of(None))
    for cause in report.causes[:SHOWN_RULES]:
        yield from cause_lines(report, cause)
    if not report.causes and not report.passed and rules.model is Model.RULES:
        violated = [place for place in rules.places if report.totals.counts(place).n and not report.warnings_of(place)]
        yield from (line for place in violated[:5] for line in _rule_lines(report, place))
    yield from (f"Warning: {failure_text(warning)}" for warning in report.warnings_of(None))
    warned = [place for place in rules.places if report.warnings_of(place)]
    yield from (line for place in warned[:SHOWN_RULES] for line in _rule_lines(report, place))


def cause_lines(report: Report, cause: Cause) -> Iterator[str]:
    first, *others = cause.places
    if cause.column is None:
        yield from _rule_lines(report, first)
        return
    yield f"Look at column {quote(cause.column)}: {len(cause.places)} rules that test it fail."
    yield from _rule_lines(report, first)
    if len(others) == 1:
        # Two failures may well share a column by chance.
        yield from _rule_lines(report, others[0])
        return
    numbers = ", ".join(str(report.rules.id_of(place)) for place in report.rules.places if place in others)
    yield f"  The others are rules {numbers}."


def _rule_lines(report: Report, place: int) -> Iterator[str]:
    yield f"{title_of(report.rules, place).capitalize()}: {rule_text(report.rules.by_place[place], report.rules)}"
    yield from (f"  {line}" for line in problem_lines(report, place))
    yield from (f"    {line}" for line in example_lines(report, place))


def problem_lines(report: Report, place: int | None) -> list[str]:
    warnings = (f"Warning: {failure_text(warning)}" for warning in report.warnings_of(place))
    return [*map(failure_text, report.failures_of(place)), *warnings]


def check_table(report: Report) -> Grid:
    if report.rules.assertions:
        return _contract_table(report)
    grid = _violations_table(report) if report.rules.model is Model.RULES else _outcomes_table(report)
    return grid.head(SHOWN_RULES, "--format csv has them all.")


def _contract_table(report: Report) -> Grid:
    """Of a long contract, it shows only the lines that need attention."""
    places = report.rules.places
    if len(places) <= SHOWN_RULES:
        return contract_grid(report, places)
    leading = {cause.places[0] for cause in report.causes}
    results = Counter(map(report.result_of, places))
    shown = [place for place in places if place in leading or report.warnings_of(place)][:SHOWN_FAILED_RULES]
    summary = ", ".join(f"{count:,} {result}" for result, count in results.items())
    return contract_grid(report, shown)._replace(note=f"In all: {summary}; --format csv has them all.")


def contract_grid(report: Report, places: list[int]) -> Grid:
    rules, rows = report.rules, []
    for place in places:
        rule, counts = rules.by_place[place], report.totals.counts(place)
        figures: list[Cell] = [None] * 4
        if place not in report.file_places and not report.totals.unchecked[place]:
            figures = [*map(Count, (counts.p, counts.n, report.totals.head_missing(place)))]
            figures.append(None if counts.precision is None else share_text(counts))
        least = None if rule.at_least is None else percent_text(rule.at_least)
        rows.append([rules.id_of(place), *figures, least, report.result_of(place), rule.name or ""])
    columns = ["#", "true", "false", "null", "share", "at least", "result", "name"]
    width = len(columns) if any(rule.name for rule in rules.by_place) else -1
    return Grid(columns[:width], [row[:width] for row in rows])


def _violations_table(report: Report) -> Grid:
    rows = []
    for place, rule in enumerate(report.rules.with_default):
        counts, missing = report.totals.counts(place), Count(report.totals.head_missing(place))
        number = "else" if rule is report.rules.default else place + 1
        result = report.result_of(place)
        rows.append(
            [number, Count(counts.p), Count(counts.n), counts.precision, rule.at_least, counts.recall, missing, result]
        )
    return Grid(["#", "P̂", "N̂", "precision", "at least", "recall", "head missing", "result"], rows)


def _outcomes_table(report: Report) -> Grid:
    """Each rule has a line for every class that is compared."""
    rules, totals = report.rules, report.totals
    rows: Rows = []
    for place in range(len(rules.with_default)):
        number = "else" if rules.id_of(place) == "default" else rules.id_of(place)
        covered = Count(totals.rows_of(place))
        coverage = covered / totals.all_rows if totals.all_rows else None
        for line, outcome in enumerate(compared_outcomes(rules, place)):
            known, expected, observed = _outcome_figures(report, place, outcome)
            if rules.is_numeric and expected is not None and observed is not None and abs(observed) >= 1000:
                expected, observed = Count(round(expected)), Count(round(observed))
            figures = outcome_names(rules)[outcome], expected, observed
            if line:
                rows.append(["", "", "", "", *figures, ""])
            else:
                rows.append([number, covered, coverage, known, *figures, report.result_of(place)])
    subject = "mean of" if rules.is_numeric else "rate of"
    return Grid(["#", "rows", "coverage", "known", subject, "expected", "observed", "result"], rows)


def _outcome_figures(report: Report, place: int, outcome: int) -> tuple[Count, float | None, float | None]:
    """The rule's rows with a known target, and what was expected and observed on them."""
    outcomes = report.totals.outcomes
    if not (known := Count(outcomes.rows[place, 0])):
        return known, None, None
    return known, float(outcomes.expected[place, outcome]), float(outcomes.observed[place, outcome])


def _outcomes_csv(report: Report) -> Grid:
    rules, names = report.rules, outcome_names(report.rules)
    rows: Rows = []
    for place, rule in enumerate(rules.with_default):
        figures = [_outcome_figures(report, place, outcome) for outcome in range(len(names))]
        counts = Count(report.totals.rows_of(place)), figures[0][0]
        means = [mean for _, *both in figures for mean in both]
        rows.append([rules.id_of(place), rule_text(rule, rules), *counts, *means, report.result_of(place) == "ok"])
    columns = [f"{side}_{name}" for name in names for side in ("expected", "observed")]
    return Grid(["id", "rule", "rows", "known", *columns, "passed"], rows)


def check_csv(report: Report) -> Grid:
    if report.rules.model is not Model.RULES:
        return _outcomes_csv(report)
    rules, rows = report.rules, []
    for place in rules.places:
        counts = report.totals.counts(place)
        row: list[Cell] = [rules.id_of(place), rule_text(rules.by_place[place], rules), *map(Count, counts)]
        row += [counts.precision, counts.recall, counts.complete, counts.consistent]
        row += [Count(report.totals.head_missing(place)), report.result_of(place) == "ok"]
        rows.append([*row, seen_text(report, place)] if rules.assertions else row)
    columns = ["id", "rule", *Counts._fields, "precision", "recall", "complete", "consistent", "head_missing", "passed"]
    return Grid([*columns, "seen"] if rules.assertions else columns, rows)


def seen_text(report: Report, place: int) -> str:
    """The figures of an assertion with aggregates, for each file."""
    seen = [each for each in report.totals.seen if each.place == place]
    return "; ".join(each.text if len(report.files) == 1 else f"{each.source}: {each.text}" for each in seen)


def to_junit(report: Report) -> str:
    """A test case for each rule, and one for the data as a whole if that fails."""
    from xml.etree.ElementTree import Element, SubElement, indent, tostring

    rules = report.rules
    cases: dict[int | None, str] = {
        place: printable(f"{title_of(report.rules, place)}: {rule_text(rules.by_place[place], rules)}")
        for place in rules.places
    }
    if problem_lines(report, None):
        cases[None] = "the data as a whole"
    totals = {
        "tests": str(len(cases)),
        "failures": str(len({failure.place for failure in report.failures})),
        "errors": "0",
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, name=printable(rules.source))
    for place, name in cases.items():
        case = SubElement(suite, "testcase", classname=printable(rules.source), name=name)
        lines = [*problem_lines(report, place), *([] if place is None else example_lines(report, place))]
        if failures := report.failures_of(place):
            element = SubElement(case, "failure", type=failures[0].gate, message=printable(lines[0]))
            element.text = "\n".join(map(printable, lines))
        elif report.warnings_of(place):
            SubElement(case, "system-out").text = "\n".join(map(printable, lines))
        elif place is not None and report.totals.unchecked[place]:
            SubElement(case, "skipped", message="It could not be applied to all the data.")
    if report.notes:
        SubElement(suite, "system-out").text = "\n".join(map(printable, report.notes))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
