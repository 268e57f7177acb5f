import json
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from rulemine.cli import invocation, options
from rulemine.cli.results import Destination
from rulemine.options import commands

if TYPE_CHECKING:
    from rulemine.data.table import Column, Table

SUGGESTED = {
    "ignore": "[]",
    "where": "COLUMN IS NOT NULL",
    "simplicity": "2",
    "max-rules": "10",
    "max-length": "3",
    "min-positives": "5",
    "missing": "special",
}
SUGGESTED_FOR_CLASSES = {"risk": "true", "additive": "true", "cost": "[[TRUE, PREDICTED, 5]]"}


@click.command()
@click.argument("data", type=options.FILE)
@options.of(commands.Inspecting)
@options.common()
def init(data: str, output: str | None, **given: Any) -> None:
    """Write a commented config for a data file.

    \b
    Examples:
      rulemine init data.csv --output rulemine.yaml
      rulemine learn data.csv --config rulemine.yaml
    """
    from rulemine import api

    destination = Destination(output, "text")
    table = invocation.call(api.read, data, **given)
    destination.write("\n".join(_lines(table, given)) + "\n")


def _lines(table: "Table", given: dict[str, Any]) -> Iterator[str]:
    from rulemine.cli.learn import learn

    by_key = {each.opts[0][2:]: each for each in learn.params if isinstance(each, click.Option)}
    yield "# Every option of `rulemine learn` is a key here, and a flag wins over this file."
    yield "# Options of other commands go into a section, such as `mine:` or `check:`."
    yield f"\ntarget: {_yaml(table.target)}"
    for key, option in by_key.items():
        value = given.get(str(option.name))
        if key != "target" and (value or (key == "header" and value is False)):
            yield f"{key}: {_yaml(value)}"
    is_numeric = table.target is not None and table.columns[table.target].is_numeric
    for key, example in (SUGGESTED if is_numeric else SUGGESTED_FOR_CLASSES | SUGGESTED).items():
        if not given.get(key):
            _, text = by_key[key].get_help_record(click.get_current_context()) or ("", "")
            yield "\n" + textwrap.fill(text, 100, initial_indent="# ", subsequent_indent="# ", break_on_hyphens=False)
            yield f"# {key}: {example}"
    yield "\n# The kinds as they were read. Others: {order: [low, high]}, {kind: set, separator: ';'},"
    yield "# {kind: hierarchy, separator: /}, and {kind: numeric, unit: kg, missing: ['-999']}."
    yield "columns:"
    for name, column in table.columns.items():
        if name != table.target:
            yield f"  {_yaml(name)}: {_yaml(_settings(column))}  # {_remark(column, table)}"


def _settings(column: "Column") -> Any:
    from rulemine.data.schema import settings_of

    settings = settings_of(column.spec)
    return settings if len(settings) > 1 else settings["kind"]


def _remark(column: "Column", table: "Table") -> str:
    from rulemine.rules.tokens import printable

    known = column.values[~column.gaps]
    if column.name in table.left_out:
        return f"left out: {table.left_out[column.name]}"
    if column.spec.kind == "numeric":
        values = f"{known.min():g} to {known.max():g}"
    else:
        values = printable(", ".join(label[:20] for label in column.labels[:5]))
        if len(column.labels) > 5:
            values += ", …"
    gaps = f"{table.rows - len(known):,} missing" if len(known) < table.rows else ""
    return "; ".join(filter(None, [values, gaps])) or "no gaps"


def _yaml(value: Any) -> str:
    """A plain word is written bare. Anything else is written as JSON, which is valid YAML."""
    from rulemine.rules.tokens import printable

    is_plain = isinstance(value, str) and value.replace("-", "_").isidentifier() and value[0] != "-" and value != "null"
    return str(value) if is_plain else printable(json.dumps(value, ensure_ascii=False))
