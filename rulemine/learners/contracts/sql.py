"""Names, labels and numbers as SQL."""

import re
from functools import cache

import pyarrow as pa

from rulemine.expressions import sandbox
from rulemine.expressions.functions import CLOCKS

_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")


def can_be_named(name: str) -> bool:
    """SQL has no escapes in a name, and a rule file has to be safe to print."""
    return " ".join(name.split()).isprintable() and bool(name.strip())


def name_sql(name: str) -> str:
    """A column is found whatever its spacing, so a line break in its name is written as a space."""
    if _PLAIN_NAME.fullmatch(name) and name.lower() not in _keywords():
        return name
    return '"' + (name if name.isprintable() else " ".join(name.split())).replace('"', '""') + '"'


def label_sql(label: str) -> str:
    return "'" + label.replace("'", "''") + "'"


@cache
def _keywords() -> frozenset[str]:
    query = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'"
    return frozenset({*sandbox.run(query, pa.table({"nothing": [0]}))[0].to_pylist(), *CLOCKS, "at", "least", "named"})
