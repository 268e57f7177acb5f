from typing import Any

import click

from rulemine.cli import invocation, options
from rulemine.cli.options import option
from rulemine.cli.results import Destination


@click.command()
@option(
    "--counts",
    metavar="p,n,P,N",
    help="Evaluate the scores for a rule that covers p of P positives and n of N negatives.",
)
@option("--score", multiple=True, metavar="SCORE", help="Only this score or mix of scores. Repeatable.")
@option("--length", type=click.IntRange(0, 10**9), metavar="L", help="The rule's conditions. Default: 1.")
@option(
    "--features",
    type=click.IntRange(1, 10**9),
    metavar="F",
    help="The features that it is chosen from. Default: 100.",
)
@options.common("text", "json", "csv")
def scores(format: str | None, output: str | None, **flags: Any) -> None:
    """List the scores, or evaluate them on counts.

    \b
    Examples:
      rulemine scores
      rulemine scores --counts 30,5,100,200
      rulemine scores --counts 30,5,100,200 --score 'm-estimate(m=2)' --format json
    """
    from rulemine import api
    from rulemine.reports.grid import to_csv
    from rulemine.reports.scores import score_blocks, score_table, scores_json

    destination = Destination(output, format)
    # A config's columns mean nothing here.
    listed = invocation.call(lambda columns=None, **given: api.list_scores(**given), **flags)
    match destination.format:
        case "json":
            destination.write_json(scores_json(listed))
        case "csv":
            destination.write_data(to_csv(score_table(listed)))
        case _:
            destination.show(score_blocks(listed))
