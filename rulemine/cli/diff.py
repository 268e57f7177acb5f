from typing import Any

import click

from rulemine.cli import invocation, options
from rulemine.cli.options import option
from rulemine.cli.results import Destination
from rulemine.options import commands


@click.command()
@click.argument("old", type=options.FILE)
@click.argument("new", type=options.FILE)
@option(
    "--data", type=options.FILE, metavar="FILE", help="Also count the rows of this file that change, and say how far."
)
@options.of(commands.Applying)
@options.common("text", "json")
def diff(old: str, new: str, data: str | None, format: str | None, output: str | None, **flags: Any) -> None:
    """Say whether two rule files decide every row alike.

    If not, it shows a row on which they differ, and the exit status is 1. Probabilities and numbers
    have to agree too. Files with heads on several columns are compared by which rows violate them.

    \b
    Examples:
      rulemine diff old.rules new.rules
      rulemine diff old.json new.json --data customers.csv
    """
    from rulemine import api
    from rulemine.reports.logic import diff_blocks, diff_json

    destination = Destination(output, format)
    comparison = invocation.call(api.diff, old, new, data, **flags)
    if destination.format == "json":
        destination.write_json(diff_json(comparison))
    else:
        destination.show(diff_blocks(comparison))
    invocation.finish(bool(comparison.same))
