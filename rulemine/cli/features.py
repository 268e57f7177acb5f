from typing import Any

import click

from rulemine.cli import invocation, options
from rulemine.cli.options import option
from rulemine.cli.results import Destination
from rulemine.options import commands


@click.command()
@click.argument("data", type=options.FILE)
@option("--top", type=options.COUNT, default=20, metavar="K", help="Features to show in each text table. Default: 20.")
@options.of(commands.Surveying)
@options.common("text", "json", "csv")
def features(data: str, top: int, format: str | None, output: str | None, **flags: Any) -> None:
    """Show the features, and those dropped and why.

    It runs the feature stage alone, for each class against the rest, and says whether the features are
    sufficient: whether some complete and consistent set of rules exists.

    \b
    Examples:
      rulemine features data.csv --class yes
      rulemine features data.csv --reduce --format csv
    """
    from rulemine import api
    from rulemine.reports import surveys
    from rulemine.reports.grid import to_csv

    destination = Destination(output, format)
    result = invocation.call(api.list_features, data, **flags)
    found, specs = result.by_class, result.columns
    match destination.format:
        case "json":
            destination.write_json(surveys.to_json(found, specs))
        case "csv":
            destination.write_data(to_csv(surveys.table(found, specs)))
        case _:
            destination.show(surveys.blocks(found, specs, top, "--top or --format csv shows them."))
