from typing import Any

import click

from rulemine.cli import invocation, options
from rulemine.cli.results import Destination
from rulemine.cli.sections import Sectioned
from rulemine.options import commands


@click.command(cls=Sectioned, leading=("target", "positive", "direction", "top", "where", "all_targets", "output"))
@click.argument("data", type=options.FILE, nargs=-1, required=True)
@options.of(commands.Mining)
@options.common("text", "json", "csv", "html")
def mine(data: tuple[str, ...], format: str | None, output: str | None, **flags: Any) -> None:
    """Find segments that stand out, or a contract for check.

    A segment is a group of rows in which a class is unusually common, or a number unusually high or
    low. Each is one rule that stands alone, with a p-value that allows for the search.

    With --all-targets, DATA is one good file or several good batches, oldest first.

    \b
    Examples:
      rulemine mine customers.csv --target churned --class yes
      rulemine mine houses.csv --target price --direction high --where "district = 'centre'"
      rulemine mine houses.csv --head 'price >= 350000' --score lift --min-positives 30
      rulemine mine good/*.csv --all-targets --output contract.rules
    """
    from rulemine import api
    from rulemine.cli.rule_results import write_rules

    destination = Destination(output, format)
    write_rules(invocation.call(api.mining, data, **flags), destination)
