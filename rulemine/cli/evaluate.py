import logging
from typing import Any

import click

from rulemine.cli import invocation, options
from rulemine.cli.results import Destination
from rulemine.options import commands

log = logging.getLogger(__name__)


@click.command()
@click.argument("data", type=options.FILE)
@options.of(commands.Evaluating)
@options.common("text", "json", "csv", "html")
def evaluate(data: str, format: str | None, output: str | None, **flags: Any) -> None:
    """Measure a model on unseen rows, and compare settings.

    Everything is learned from the training folds alone. Repeat --search, --score, --missing or
    --preset to compare every combination on the same folds. --risk and --additive together compare
    decisions, tiers and a sum.

    \b
    Examples:
      rulemine evaluate data.csv
      rulemine evaluate loans.csv --risk --additive --class bad
      rulemine evaluate data.csv --score laplace --score wracc --no-optimize
      rulemine evaluate visits.csv --group patient --frontier
      rulemine evaluate new.csv --rules model.json
    """
    from rulemine import api
    from rulemine.reports import evaluations
    from rulemine.reports.coverage import coverage_report
    from rulemine.reports.evaluation_json import to_json
    from rulemine.reports.grid import to_csv

    destination = Destination(output, format)
    evaluation, rules = invocation.call(api.evaluate, data, **flags), flags["rules"]
    funnels = evaluation.results[0].funnels
    match destination.format:
        case "json":
            destination.write_json(to_json(evaluation))
        case "csv" if rules and funnels and not funnels.rules.is_numeric:
            destination.write_data(to_csv(coverage_report(funnels.counted)))
        case "csv":
            destination.write_data(to_csv(evaluations.summary(evaluation)))
        case "html":
            from rulemine.reports.pages import evaluation_page

            destination.write(evaluation_page(evaluation, data))
        case _:
            destination.show(evaluations.blocks(evaluation))
    # The time goes beside the result and not into it, so that the same input gives the same bytes.
    for result in evaluation.results if not rules else ():
        log.info(
            "Learning %s took %.2f s a model.",
            f"with {result.name}" if result.choices else "the rules",
            result.mean("seconds"),
        )
        if stopped := {trial.model.stopped_by for trial in result.trials if trial.model.stopped_by}:
            log.warning("Some searches were stopped by their %s.", " or ".join(sorted(stopped)))
