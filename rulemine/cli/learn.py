from typing import Any

import click

from rulemine.cli import invocation, options
from rulemine.cli.results import Destination
from rulemine.cli.sections import Sectioned
from rulemine.options import commands


@click.command(cls=Sectioned, leading=("target", "risk", "additive", "ignore", "max_rules", "simplicity", "output"))
@click.argument("data", type=options.FILE)
@options.of(commands.Learning)
@options.common("text", "json", "csv", "html")
def learn(data: str, format: str | None, output: str | None, **flags: Any) -> None:
    """Learn short rules that predict a class, a risk or a number.

    For classes the model is a list of decisions, tiers of risk (--risk) or a scorecard (--additive).
    For a number it is a sum of rules in the number's own unit.

    DATA is a CSV, TSV, ARFF, Parquet, JSON Lines or .xlsx file, a folder of CSV or Parquet files, or -
    for standard input. The rules go to standard output, and their counts to standard error.

    \b
    Examples:
      rulemine learn customers.csv --target churned --output model.rules
      rulemine learn customers.csv --target churned --additive --output report.html
      rulemine learn customers.csv --target churned --class yes --max-coverage 10%
      rulemine learn houses.csv --target price --where "built >= 1950"
    """
    from rulemine import api
    from rulemine.cli.rule_results import write_rules

    destination = Destination(output, format)
    write_rules(invocation.call(api.learning, data, **flags), destination)
