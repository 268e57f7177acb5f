from typing import Any

import click

from rulemine.cli import invocation, options
from rulemine.cli.options import option
from rulemine.cli.results import Destination
from rulemine.cli.sections import Sectioned
from rulemine.options import commands


@click.command(cls=Sectioned, leading=("keep", "keep_all", "rank", "where", "output"))
@click.argument("rules", type=options.FILE)
@click.argument("data", type=options.FILE, nargs=-1, required=True)
@option("--keep", multiple=True, metavar="COLUMN", help="Copy this column's cells as typed. Repeatable.")
@option("--keep-all", is_flag=True, help="Copy every column.")
@options.of(commands.Ranking)
@options.common("text", "csv", "json", "parquet")
def predict(
    rules: str,
    data: tuple[str, ...],
    keep: tuple[str, ...],
    keep_all: bool,
    format: str | None,
    output: str | None,
    **flags: Any,
) -> None:
    """Give each row its class or number, and the rules behind it.

    Tiers and sums over classes add a column p_LABEL with the probability of each class. The column
    `rule` names the rule that decided the row, or in a sum every rule that was true. `confidence` is
    the probability of the predicted class, which a decision list estimates from its rule's counts.

    DATA needs only the columns that the rules test. Without --rank, the rows keep their order.

    \b
    Examples:
      rulemine predict model.rules new.csv
      rulemine predict model.json new.csv --keep id --output answers.csv
      rulemine predict model.rules lake/ --keep-all --output answers.parquet
    """
    from rulemine import api
    from rulemine.reports.predictions import PredictionWriter

    destination = Destination(output, format)
    model = api.loaded(rules, invocation.chosen(flags))
    writer: Any = PredictionWriter(model, destination.format, with_source=len(data) > 1)
    if destination.format == "parquet":
        from rulemine.reports.parquet import ParquetWriter

        writer = ParquetWriter(model, with_source=len(data) > 1)
    chunks = invocation.call(api.predict_in_batches, model, data, None if keep_all else keep, writer, **flags)
    for content in writer.document(chunks):
        destination.write_data(content)
