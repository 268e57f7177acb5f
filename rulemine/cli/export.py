from importlib import import_module
from pathlib import Path

import click

from rulemine.cli import invocation, options
from rulemine.cli.options import option
from rulemine.cli.results import Destination
from rulemine.errors import InputError

EXTENSIONS = {".sql": "sql", ".py": "python", ".pmml": "pmml"}


@click.command()
@click.argument("rules", type=options.FILE)
@option(
    "--to",
    type=click.Choice(list(EXTENSIONS.values()), case_sensitive=False),
    help="The language. Default: by the extension of --output.",
)
@option(
    "--dialect",
    metavar="NAME",
    help="Of SQL: duckdb, sqlite, postgres or mysql, or an untested one such as bigquery. Default: DuckDB and SQLite.",
)
@options.bare_heads
@options.common()
def export(rules: str, to: str | None, dialect: str | None, target: str | None, output: str | None) -> None:
    """Write the same decisions in SQL, Python or PMML.

    SQL is a CASE expression, Python a function predict(row) with no dependencies, and PMML a RuleSetModel.

    \b
    Examples:
      rulemine export model.json --to sql --dialect postgres
      rulemine export model.rules --to python --output model.py
    """
    if not (to := to or EXTENSIONS.get(Path(output or "").suffix.lower(), dialect and "sql")):
        raise InputError("no language is named.", "export", "Give --to sql, --to python or --to pmml.")
    settings = {"dialect": dialect}
    if to != "sql":
        invocation.refuse(["dialect"], f"to {to}", settings)
    destination, loaded = Destination(output, "text"), invocation.rule_file(rules, target)
    loaded.require_target()
    destination.write_data(getattr(import_module(f"rulemine.exports.{to}"), f"to_{to}")(loaded, **settings))
