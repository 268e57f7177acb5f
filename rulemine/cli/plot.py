import logging
from typing import TYPE_CHECKING, Any

import click

from rulemine.cli import invocation, options
from rulemine.cli.options import option
from rulemine.cli.results import Destination
from rulemine.errors import InputError, unknown
from rulemine.options import commands
from rulemine.options.groups import SearchStage

if TYPE_CHECKING:
    from rulemine.reports.plots import Panel

log = logging.getLogger(__name__)

MAX_PANELS = 9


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
    help="Accuracy against size, from the JSON of evaluate.",
)
@options.of(commands.Applying)
@options.common("svg", "png")
def plot(rules: str | None, data: str | None, format: str | None, output: str | None, **given: Any) -> None:
    """Draw PN plots, or accuracy against size.

    With RULES and DATA, a decision list is drawn as a path and independent rules as points, in one plot
    for each class. Without them, each --score gets a plot of its isometrics.

    \b
    Examples:
      rulemine plot --score precision --score wracc --output scores.png
      rulemine plot model.rules data.csv --score m-estimate --output list.svg
      rulemine plot model.rules data.csv --rule 1 --output rule.svg
      rulemine plot --frontier frontier.json --output frontier.svg
    """
    from rulemine.reports.evaluations import read_frontier
    from rulemine.reports.plots import Panel, frontier_plot, pn_plot
    from rulemine.scores.combination import parse_score

    destination = Destination(output, format)
    if destination.stream.isatty():
        raise InputError("a picture needs a file.", "plot", "Give --output with a name that ends in .svg or .png.")
    if not (data if rules else given["score"] or given["frontier_report"]):
        raise InputError("there is nothing to draw.", "plot", "Give both RULES and DATA, or --score, or --frontier.")
    if report := given.pop("frontier_report"):
        invocation.refuse([*given, "rules"], "with --frontier")
        destination.write(frontier_plot(read_frontier(report), destination.format))
        return
    scores = [parse_score(each) for each in given.pop("score")]
    if rules and data:
        invocation.refuse(["totals"], "with data")
        del given["totals"]
        panels = _of_rules(rules, data, given)
    else:
        totals = given.pop("totals") or (100, 100)
        invocation.refuse(given, "without RULES and DATA")
        panels = [Panel("", *totals)]
    scored = [
        panel._replace(score=score, title=f"{panel.title}\n{score}".strip()) for panel in panels for score in scores
    ]
    destination.write(pn_plot(scored or panels, destination.format))


def _of_rules(rules: str, data: str, given: dict[str, Any]) -> list["Panel"]:
    from rulemine import api
    from rulemine.data.spelling import fold
    from rulemine.reports.panels import heads_of, path_panel, rules_panel
    from rulemine.rules.writing import prediction_text

    loaded, number = api.loaded(rules, invocation.chosen(given)), given.pop("rule")
    if not loaded.rules or (number or 0) > len(loaded.rules):
        raise InputError(f"there is no rule {number or 1}.", rules, f"The file has {len(loaded.rules)} rules.")
    if number:
        invocation.refuse(["positive"], "with --rule")
    label = given.pop("positive", None)
    funnels = invocation.call(api.funnels, loaded, data, **{**given, "target": None})
    if number:
        return [path_panel(funnels, number - 1)]
    named = {fold(prediction_text(rule.head)): rule.head for rule in loaded.with_default}
    if label and fold(label) not in named:
        raise unknown("rule for the class", label, map(prediction_text, named.values()), "--class")
    heads = [named[fold(label)]] if label else heads_of(funnels)
    if len(heads) > MAX_PANELS:
        log.warning("Drawing the first %d of %d heads; --class names another.", MAX_PANELS, len(heads))
    return [rules_panel(funnels, head) for head in heads[:MAX_PANELS]]
