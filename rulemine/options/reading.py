"""From the options as users give them to those of the reader."""

from collections.abc import Mapping
from typing import Any

from rulemine.data.schema import ColumnSpec, Kind, ReadOptions, spec_from
from rulemine.errors import InputError
from rulemine.options.groups import Columns, Reading

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def read_options(given: Mapping[str, Any]) -> ReadOptions:
    reading, columns = Reading.among(given), Columns.among(given)
    conventions = {
        "decimal": reading.decimal,
        "dates": reading.dates,
        "case": reading.case,
        "missing": reading.missing_values,
    }
    return ReadOptions(
        encoding=_encoding(reading.encoding),
        separator=_separator(reading.separator),
        header=reading.header,
        header_line=reading.header_line,
        sheet=None if reading.sheet is None else str(reading.sheet),
        where=reading.where,
        weights=None if columns.weights is None else str(columns.weights),
        ignore=tuple(map(str, columns.ignore)),
        use=tuple(map(str, columns.use)),
        keep_identifiers=columns.keep_identifiers,
        columns=declared_columns(given),
        every_column=spec_from({key: value for key, value in conventions.items() if value}, "the options"),
        jobs=reading.jobs,
    )


def declared_columns(given: Mapping[str, Any]) -> dict[str, ColumnSpec]:
    declared = {
        str(name): spec if isinstance(spec, ColumnSpec) else spec_from(spec, f"columns: {name}")
        for name, spec in given.get("columns", {}).items()
    }
    for kind in (Kind.NOMINAL, Kind.NUMERIC):
        for name in given.get(kind, ()):
            declared[name] = ColumnSpec(kind).over(declared.get(name, ColumnSpec()))
    return declared


def _separator(typed: str | None) -> str | None:
    separator = _SEPARATORS.get(str(typed).lower(), typed)
    if separator is not None and (len(separator) != 1 or not separator.isascii() or separator in '"\n\r\0'):
        raise InputError(f"{typed!r} cannot be a separator.", "--separator", "Give one ASCII character, or tab.")
    return separator


def _encoding(encoding: str | None) -> str | None:
    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        fix = "Give one such as utf-8, cp1252 or gbk."
        raise InputError(f"there is no encoding {encoding!r}.", "--encoding", fix) from None
    return encoding
