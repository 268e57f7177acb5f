from typing import Any

import click

from rulemine.cli import invocation, options
from rulemine.cli.results import Destination
from rulemine.options import commands


@click.command()
@click.argument("data", type=options.FILE, nargs=-1, required=True)
@options.of(commands.Mining)
@options.common("text", "json", "csv", "html")
def mine(data: tuple[str, ...], format: str | None, output: str | None, **flags: Any) -> None:
    """Find the best single rules, or a contract for check.

    Each rule stands alone. By default it has up to 3 conditions, with 15 cut points for a number.

    With --all-targets, DATA is one good file or several good batches, oldest first.

    \b
    Examples:
      rulemine mine data.csv --class yes --top 5 --diverse
      rulemine mine data.csv --head 'price >= 100' --score lift --min-positives 30
      rulemine mine good/*.csv --all-targets --output contract.rules
    """
    from rulemine import api
    from rulemine.cli.rule_results import write_rules

    destination = Destination(output, format)
    write_rules(invocation.call(api.mining, data, **flags), destination)
