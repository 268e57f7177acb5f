from typing import Any

import click

from rulemine.cli import invocation, options
from rulemine.cli.options import option
from rulemine.cli.results import Destination
from rulemine.errors import InputError
from rulemine.options import commands
from rulemine.options.groups import SearchStage


@click.command()
@click.argument("rules", type=options.FILE, required=False)
@click.argument("data", type=options.FILE, required=False)
@option(
    "--score",
    multiple=True,
    metavar="NAME",
    registry=SearchStage.declarations()["score"].registry,
    help="Draw its isometrics. Repeatable.",
)
@option(
    "--totals",
    type=(options.COUNT, options.COUNT),
    metavar="P N",
    help="The size of a plot without data. Default: 100 100.",
)
@option("--class", "positive", metavar="LABEL", help="Only the plot for this class.")
@option("--rule", type=options.COUNT, metavar="N", help="The path of this rule, as each condition is added.")
@option(
    "--frontier",
    "frontier_report",
    type=options.FILE,
    metavar="REPORT",
    help="Accuracy, AUC or R² against size, from the JSON of evaluate.",
)
@option("--curves", is_flag=True, default=None, help="Gains and calibration. Default: for all but plain rules.")
@option(
    "--evaluation",
    "evaluation_report",
    type=options.FILE,
    metavar="REPORT",
    help="Gains and calibration on unseen rows, from the JSON of evaluate.",
)
@options.of(commands.Applying)
@options.common("svg", "png")
def plot(rules: str | None, data: str | None, format: str | None, output: str | None, **given: Any) -> None:
    """Draw gains, calibration, PN plots, or quality against size.

    With RULES and DATA, tiers and sums get their gains and calibration, and a model of a number gets its
    predictions and errors. A decision list is drawn as a path and independent rules as points, in one
    PN plot for each class. Without RULES and DATA, each --score gets a plot of its isometrics.

    \b
    Examples:
      rulemine plot --score precision --score wracc --output scores.png
      rulemine plot model.rules data.csv --score m-estimate --output list.svg
      rulemine plot model.rules data.csv --rule 1 --output rule.svg
      rulemine plot tiers.rules new.csv --class bad --output gains.svg
      rulemine plot --evaluation report.json --output gains.svg
      rulemine plot --frontier frontier.json --output frontier.svg
    """
    from rulemine import api

    destination = Destination(output, format)
    if destination.stream.isatty():
        raise InputError("a picture needs a file.", "plot", "Give --output with a name that ends in .svg or .png.")
    reports = {"frontier": given.pop("frontier_report"), "evaluation": given.pop("evaluation_report")}
    destination.write(invocation.call(api.plot, rules, data, format=destination.format, **reports, **given).content)
