from typing import TYPE_CHECKING, Any

import click

from rulemine.cli import invocation, options
from rulemine.cli.options import option
from rulemine.cli.results import Destination, tell
from rulemine.errors import InputError
from rulemine.options import commands

if TYPE_CHECKING:
    from rulemine.checking.check import Report
    from rulemine.data.schema import ReadOptions
    from rulemine.rules.model import RuleSet


@click.command()
@click.argument("rules", type=options.FILE)
@click.argument("data", type=options.FILE, nargs=-1, required=True)
@option("--violations", type=options.FILE, metavar="FILE", help="Write every violation as CSV.")
@option("--junit", type=options.FILE, metavar="FILE", help="Write a test case for each rule.")
@options.of(commands.Checking)
@options.common("text", "json", "csv", "html")
def check(rules: str, data: tuple[str, ...], format: str | None, output: str | None, **flags: Any) -> None:
    """Hold data to rules, as a gate in CI.

    One violation fails the check, unless its rule ends in a tolerance such as AT LEAST 99%, or an
    option allows it. The exit status is then 1. A bad cell or an absent column is reported with the rest,
    and makes it 2.

    Beside IF/THEN rules, the file may hold ASSERT with a SQL expression, and UNIQUE. A line that ends in
    AS WARNING is reported, and does not fail the check.

    No row can violate tiers, a sum or means. They fail on broken data, on drift since --baseline, and on
    rates that are far from their probabilities. DATA need not have their target yet.

    \b
    Examples:
      rulemine check contract.rules today.csv --junit report.xml
      rulemine check model.json march.csv april.csv --min-accuracy 0.9
      rulemine check contract.rules today.csv --baseline last-week.json
    """
    from rulemine import api
    from rulemine.checking.statements import all_columns
    from rulemine.data.sources import rereadable
    from rulemine.options.reading import read_options
    from rulemine.reports.checks import to_junit
    from rulemine.reports.coverage import plural
    from rulemine.reports.predictions import violation_rows, violations_header

    destination = Destination(output, format)
    junit, violations = (
        Destination(path, "text") if path else None for path in (flags.pop("junit"), flags.pop("violations"))
    )
    model = api.loaded(rules, invocation.chosen(flags))
    # A page looks at the data a second time.
    sources = [rereadable(path) for path in data] if destination.format == "html" else list(data)
    columns = all_columns(model)
    if violations:
        violations.write_data(violations_header(columns))
    record = (lambda batch: violations.write_data(violation_rows(model, columns, batch))) if violations else None
    report = invocation.call(api.check_in_batches, model, sources, record, **flags)
    if junit:
        junit.write(to_junit(report))
    bad_input = [failure.message for failure in report.failures if failure.is_bad_input]
    if bad_input and not report.totals.by_rule.any():
        # Nothing was checked, so the other files stay as they were. A green report of an earlier run must not.
        if junit:
            junit.commit()
        raise InputError("\n".join(bad_input))
    _write(report, model, destination, sources, read_options(invocation.chosen(flags)))
    if bad_input:
        first, *others = bad_input
        more = f"\nThe report has {plural(len(others), 'more fault')} of the input."
        invocation.fail(first + more if others else first)
    invocation.finish(report.passed)


def _write(
    report: "Report", rules: "RuleSet", destination: Destination, sources: list[Any], reading: "ReadOptions"
) -> None:
    from rulemine.reports.checks import check_csv, check_table, failure_lines, verdict
    from rulemine.reports.grid import to_csv

    failures = [*failure_lines(report), *report.notes, verdict(report)]
    match destination.format:
        case "json":
            destination.write_json(report.to_json())
        case "csv":
            destination.write_data(to_csv(check_csv(report)))
        case "html":
            from rulemine.reports.contract_pages import check_page

            destination.write(check_page(report, rules, sources, reading))
        case _:
            destination.show([check_table(report), "", *failures])
    if destination.is_file or destination.format != "text":
        tell(failures)
