"""Rule files of either form."""

from collections.abc import Mapping
from pathlib import Path

from rulemine.data.schema import ColumnSpec
from rulemine.data.text import read_document
from rulemine.errors import InputError
from rulemine.limits import MAX_DOCUMENT_BYTES
from rulemine.output import replacing
from rulemine.rules.documents import dumps
from rulemine.rules.file_parser import FileParser
from rulemine.rules.json_form import from_json, to_json
from rulemine.rules.model import RuleSet
from rulemine.rules.resolving import resolve
from rulemine.rules.text_form import to_text


def parse_rules(
    text: str, source: str = "the rules", target: str | None = None, columns: Mapping[str, ColumnSpec] | None = None
) -> RuleSet:
    """`target` is the column of bare heads, and `columns` are declarations from outside the text."""
    is_json = text.lstrip().startswith(("{", "["))
    rules = from_json(text, source) if is_json else FileParser(text, source, target).file()
    return resolve(rules, source, columns)


def load(path: str | Path, target: str | None = None, columns: Mapping[str, ColumnSpec] | None = None) -> RuleSet:
    """Read a rule file, text or JSON."""
    if Path(path).suffix.lower() in (".csv", ".tsv", ".arff", ".parquet", ".gz"):
        raise InputError(
            "this is named like data, and rules are wanted here.", str(path), "Give RULES first, then DATA."
        )
    return parse_rules(read_document(path, MAX_DOCUMENT_BYTES), str(path), target, columns)


def save(rules: RuleSet, path: str | Path) -> None:
    """Write a rule file: JSON if its name ends in `.json`, else text."""
    with replacing(Path(path)) as file:
        file.write((dumps(to_json(rules)) if Path(path).suffix.lower() == ".json" else to_text(rules)).encode())
