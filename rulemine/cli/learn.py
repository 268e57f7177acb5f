from typing import Any

import click

from rulemine.cli import invocation, options
from rulemine.cli.results import Destination
from rulemine.options import commands


@click.command()
@click.argument("data", type=options.FILE)
@options.of(commands.Learning)
@options.common("text", "json", "csv", "html")
def learn(data: str, format: str | None, output: str | None, **flags: Any) -> None:
    """Learn a short list of rules that decides every row.

    DATA is CSV, TSV, ARFF or Parquet, plain or gzipped, or - for standard input. The rules go to
    standard output, and their table of counts to standard error.

    \b
    Examples:
      rulemine learn data.csv
      rulemine learn data.csv --search beam --score m-estimate
      rulemine learn data.csv --target churn --max-rules 5 --output model.json
    """
    from rulemine import api
    from rulemine.cli.rule_results import write_rules

    destination = Destination(output, format)
    write_rules(invocation.call(api.learning, data, **flags), destination)
