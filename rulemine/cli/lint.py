from typing import Any

import click

from rulemine.cli import invocation, options
from rulemine.cli.results import Destination
from rulemine.options import commands


@click.command()
@click.argument("rules", type=options.FILE)
@options.of(commands.Loading)
@options.common("text", "json")
def lint(rules: str, format: str | None, output: str | None, **flags: Any) -> None:
    """Find faults in a rule file, by logic alone.

    It finds bodies that cannot be true, needless conditions, rules that earlier ones hide or that change
    nothing, and rules that repeat or contradict each other. The exit status is then 1.

    \b
    Examples:
      rulemine lint contract.rules
    """
    from rulemine import api
    from rulemine.reports.logic import lint_json, lint_lines

    destination = Destination(output, format)
    findings = invocation.call(api.lint, rules, **flags)
    if destination.format == "json":
        destination.write_json(lint_json(findings.rules, findings.faults))
    else:
        destination.show(lint_lines(findings.rules, findings.faults))
    invocation.finish(not findings.faults)
