"""The report of a check, for people and for CI servers."""

from collections.abc import Iterator

from rulemine.checking.check import Example, Report
from rulemine.checking.gates import Failure
from rulemine.reports.coverage import SHOWN_RULES, coverage_report, plural
from rulemine.reports.grid import Count, Grid
from rulemine.rules.tokens import printable, quote
from rulemine.rules.writing import rule_text


def verdict(report: Report) -> str:
    totals, rules = report.totals, plural(len(report.rules.rules), "rule")
    outcome = "PASSED" if report.passed else f"FAILED ({plural(len(report.failures), 'failure')})"
    files = report.files[0] if len(report.files) == 1 else plural(len(report.files), "file")
    rows, violating = plural(totals.all_rows, "row"), plural(totals.violating, "violating row")
    return f"{outcome}: {rules} on {rows} of {files}; {violating}."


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
    if not places and not report.passed:
        places = [place for place in range(len(rules.with_default)) if report.totals.counts(place).n][:5]
    for place in places[:SHOWN_RULES]:
        rule = rules.with_default[place]
        yield f"{rules.name_of(place).capitalize()}: {rule_text(rule, rules)}"
        yield from (f"  {failure_text(failure)}" for failure in report.failures_of(place))
        yield from (f"    {line}" for line in example_lines(report, place))


def check_table(report: Report) -> Grid:
    rows = []
    for place, rule in enumerate(report.rules.with_default):
        counts, missing = report.totals.counts(place), Count(report.totals.head_missing(place))
        number = "else" if rule is report.rules.default else place + 1
        result = report.result_of(place)
        rows.append(
            [number, Count(counts.p), Count(counts.n), counts.precision, rule.at_least, counts.recall, missing, result]
        )
    grid = Grid(["#", "P̂", "N̂", "precision", "at least", "recall", "head missing", "result"], rows)
    return grid.head(SHOWN_RULES, "--format csv has them all.")


def check_csv(report: Report) -> Grid:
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
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
