import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from rulemine.cli import invocation, options
from rulemine.cli.options import option
from rulemine.cli.results import Destination
from rulemine.errors import InputError, unknown
from rulemine.options import commands
from rulemine.options.groups import Reading, SearchStage

if TYPE_CHECKING:
    from rulemine.reports.plots import Panel
    from rulemine.rules.model import RuleSet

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
    destination = Destination(output, format)
    if destination.stream.isatty():
        raise InputError("a picture needs a file.", "plot", "Give --output with a name that ends in .svg or .png.")
    if given["frontier_report"] or given["evaluation_report"]:
        destination.write(_of_report(given, destination.format))
    elif rules and data:
        destination.write(_of_rules(rules, data, given, destination.format))
    elif given["score"] and not rules:
        invocation.refuse(given.keys() - {"score", "totals"}, "without RULES and DATA")
        destination.write(_of_scores(given["score"], given["totals"] or (100, 100), destination.format))
    else:
        fix = "Give both RULES and DATA, or --score, --evaluation or --frontier."
        raise InputError("there is nothing to draw.", "plot", fix)


def _of_report(given: dict[str, Any], format: str) -> bytes:
    from rulemine.reports.curve_plots import curves_plot
    from rulemine.reports.evaluation_json import curves_of, frontier_of, read_report
    from rulemine.reports.plots import frontier_plot

    if path := given.pop("frontier_report"):
        invocation.refuse([*given, "rules"], "with --frontier")
        return frontier_plot(frontier_of(read_report(path), path), format)
    path = given.pop("evaluation_report")
    invocation.refuse([*given, "rules"], "with --evaluation")
    return curves_plot(curves_of(read_report(path), path), format)


def _of_scores(scores: Sequence[str], totals: tuple[int, int], format: str) -> bytes:
    from rulemine.reports.plots import Panel

    return _pn_plot([Panel("", *totals)], scores, format)


def _of_rules(path: str, data: str, given: dict[str, Any], format: str) -> bytes:
    from rulemine import api
    from rulemine.rules.model import Model

    invocation.refuse(["totals"], "with data")
    rules = api.loaded(path, invocation.chosen(given))
    if rules.assertions:
        rules.require_target()
    reading = {name: given[name] for name in Reading.declarations()}
    if rules.is_numeric:
        invocation.refuse(["score", "rule"], "to a numeric target")
    if given["curves"]:
        invocation.refuse(["score", "rule"], "with --curves")
    is_pn_asked_for = given["score"] or given["rule"] or rules.model is Model.RULES
    if given["curves"] or rules.is_numeric or not is_pn_asked_for:
        return _curves(rules, data, {**reading, "positive": given["positive"]}, format)
    return _pn_plot(_panels(rules, data, given["rule"], given["positive"], reading), given["score"], format)


def _curves(rules: "RuleSet", data: str, flags: dict[str, Any], format: str) -> bytes:
    from rulemine import api
    from rulemine.reports.curve_plots import curves_plot
    from rulemine.reports.performance import remarks

    performance = invocation.call(api.evaluate, data, rules=rules, **flags).results[0].performance
    if performance.curves is None:
        cause = " ".join(remarks(performance)) or "no row has a class that these rules give a probability to."
        raise InputError(cause, rules.source, "Use rules that `learn` wrote, on rows that have the class.")
    for line in remarks(performance):
        log.info("%s", line)
    return curves_plot([("", performance.curves)], format)


def _pn_plot(panels: list["Panel"], scores: Sequence[str], format: str) -> bytes:
    from rulemine.reports.plots import pn_plot
    from rulemine.scores.combination import parse_score

    scored = [
        panel._replace(score=score, title=f"{panel.title}\n{score}".strip())
        for panel in panels
        for score in map(parse_score, scores)
    ]
    return pn_plot(scored or panels, format)


def _panels(
    loaded: "RuleSet", data: str, number: int | None, label: str | None, reading: dict[str, Any]
) -> list["Panel"]:
    from rulemine import api
    from rulemine.data.spelling import fold
    from rulemine.reports.panels import heads_of, path_panel, rules_panel
    from rulemine.rules.writing import prediction_text

    if not loaded.rules or (number or 0) > len(loaded.rules):
        raise InputError(f"there is no rule {number or 1}.", loaded.source, f"The file has {len(loaded.rules)} rules.")
    if number:
        invocation.refuse(["positive"], "with --rule")
    funnels = invocation.call(api.funnels, loaded, data, **reading)
    if number:
        return [path_panel(funnels, number - 1)]
    named = {fold(prediction_text(rule.head)): rule.head for rule in loaded.with_default}
    if label and fold(label) not in named:
        raise unknown("rule for the class", label, map(prediction_text, named.values()), "--class")
    heads = [named[fold(label)]] if label else heads_of(funnels)
    if len(heads) > MAX_PANELS:
        log.warning("Drawing the first %d of %d heads; --class names another.", MAX_PANELS, len(heads))
    return [rules_panel(funnels, head) for head in heads[:MAX_PANELS]]
