"""The report of a check, for people and for CI servers."""

from collections.abc import Iterator

from rulemine.checking.check import Example, Report
from rulemine.checking.gates import Failure
from rulemine.checking.model_drift import compared_outcomes
from rulemine.checking.outcomes import outcome_names
from rulemine.reports.coverage import SHOWN_RULES, coverage_report, plural
from rulemine.reports.grid import Count, Grid, Rows
from rulemine.rules.model import Model
from rulemine.rules.tokens import printable, quote
from rulemine.rules.writing import rule_text


def verdict(report: Report) -> str:
    totals, rules = report.totals, plural(len(report.rules.rules), "rule")
    outcome = "PASSED" if report.passed else f"FAILED ({plural(len(report.failures), 'failure')})"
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
    return ", ".join(f"{quote(name)} = {'(missing)' if cell is None else cell}" for name, cell in example.cells.items())


def failure_lines(report: Report) -> Iterator[str]:
    rules = report.rules
    places = sorted({failure.place for failure in report.failures if failure.place is not None})
    yield from map(failure_text, report.failures_of(None))
    if not places and not report.passed and rules.model is Model.RULES:
        places = [place for place in range(len(rules.with_default)) if report.totals.counts(place).n][:5]
    for place in places[:SHOWN_RULES]:
        rule = rules.with_default[place]
        yield f"{rules.name_of(place).capitalize()}: {rule_text(rule, rules)}"
        yield from (f"  {failure_text(failure)}" for failure in report.failures_of(place))
        yield from (f"    {line}" for line in example_lines(report, place))


def check_table(report: Report) -> Grid:
    grid = _violations_table(report) if report.rules.model is Model.RULES else _outcomes_table(report)
    return grid.head(SHOWN_RULES, "--format csv has them all.")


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
    grid = coverage_report(report.rules)
    shared = grid.columns.index("score")
    rows = [
        [*row[:shared], Count(report.totals.head_missing(place)), report.result_of(place) == "ok"]
        for place, row in enumerate(grid.rows)
    ]
    return Grid([*grid.columns[:shared], "head_missing", "passed"], rows)


def to_junit(report: Report) -> str:
    """A test case for each rule, and one for the data as a whole if that fails."""
    from xml.etree.ElementTree import Element, SubElement, indent, tostring

    rules = report.rules
    cases: dict[int | None, str] = {
        place: f"{rules.name_of(place)}: {rule_text(rule, rules)}" for place, rule in enumerate(rules.with_default)
    }
    if report.failures_of(None):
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
        if failures := report.failures_of(place):
            lines = [*map(failure_text, failures), *([] if place is None else example_lines(report, place))]
            element = SubElement(case, "failure", type=failures[0].gate, message=printable(lines[0]))
            element.text = "\n".join(map(printable, lines))
        elif place is not None and report.totals.unchecked[place]:
            SubElement(case, "skipped", message="It could not be applied to all the data.")
    if report.notes:
        SubElement(suite, "system-out").text = "\n".join(map(printable, report.notes))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
