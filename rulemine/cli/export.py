from pathlib import Path
from typing import Any

import click

from rulemine.cli import invocation, options
from rulemine.cli.options import option
from rulemine.cli.results import Destination
from rulemine.errors import InputError
from rulemine.options import commands

EXTENSIONS = {".sql": "sql", ".py": "python", ".pmml": "pmml"}


@click.command()
@click.argument("rules", type=options.FILE)
@option(
    "--to",
    type=click.Choice(list(EXTENSIONS.values()), case_sensitive=False),
    help="The language. Default: by the extension of --output.",
)
@options.of(commands.Exporting)
@options.common()
def export(rules: str, to: str | None, output: str | None, **flags: Any) -> None:
    """Write the same decisions in SQL, Python or PMML.

    SQL is one expression, Python a function predict(row) with no dependencies, and PMML a document of version 4.4.
    Where the rules give probabilities, Python adds probabilities(row), PMML adds fields p_LABEL, and SQL gives
    one of them with --probability.

    A contract becomes a SQL query for its violating rows, which gives none if the table passes.

    \b
    Examples:
      rulemine export model.json --to sql --dialect postgres
      rulemine export risk.rules --dialect postgres --probability bad
      rulemine export model.rules --to python --output model.py
      rulemine export contract.rules --dialect postgres --table "{{ ref('orders') }}"
    """
    from rulemine import api

    implied = "sql" if flags["dialect"] or flags["probability"] or flags["table"] else None
    if not (to := to or EXTENSIONS.get(Path(output or "").suffix.lower(), implied)):
        raise InputError("no language is named.", "export", "Give --to sql, --to python or --to pmml.")
    Destination(output, "text").write_data(invocation.call(api.export, rules, to, **flags))
