"""From the keyword options of the API and the command line to the settings of each part."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import fields
from numbers import Integral, Real
from typing import Any, TypeVar

from rulemine.data.schema import ColumnSpec, Kind, ReadOptions, spec_from
from rulemine.errors import InputError, check_number, unknown

T = TypeVar("T")

_CONVENTIONS = {"decimal": "decimal", "dates": "dates", "case": "case", "missing_values": "missing"}
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_KINDS = (Kind.NOMINAL, Kind.NUMERIC)
_INTERNAL = ("every_column", "empty_records", "carry_on", "began")
_ONE_COLUMN = ("target", "weights")
_COLUMNS = ("ignore", "use", *_KINDS)
FOR_LEARNING_ONLY = ("keep_identifiers", *_COLUMNS)
"""Ways of reading that mean nothing where the rules say which columns are needed, and of which kind."""


class Options:
    """Options of None are not given."""

    def __init__(self, given: Mapping[str, Any], *parts: type, without: Collection[str] = ()) -> None:
        known = [*(field.name for part in (ReadOptions, *parts) for field in fields(part)), *_CONVENTIONS, *_KINDS]
        known = [name for name in known if name not in (*without, *_INTERNAL)]
        for name in given:
            if name not in known:
                raise unknown("option", name, known)
        self.given = {name: _plain(name, value) for name, value in given.items() if value is not None}
        for name in self.given.keys() & {"jobs", "header_line"}:
            check_number(name, self.given[name], 1, math.inf, whole=True)

    def build(self, part: Callable[..., T], **changes: Any) -> T:
        names = {field.name for field in fields(part)}  # type: ignore[arg-type]
        return part(**{name: value for name, value in self.given.items() if name in names} | changes)

    @property
    def columns(self) -> dict[str, ColumnSpec]:
        declared = {
            str(name): spec if isinstance(spec, ColumnSpec) else spec_from(spec, f"columns: {name}")
            for name, spec in self.given.get("columns", {}).items()
        }
        for kind in _KINDS:
            for name in self.given.get(kind, ()):
                declared[name] = ColumnSpec(kind).over(declared.get(name, ColumnSpec()))
        return declared

    @property
    def reading(self) -> ReadOptions:
        conventions = {key: self.given[name] for name, key in _CONVENTIONS.items() if self.given.get(name)}
        every_column = spec_from(conventions, "the options")
        return self.build(
            ReadOptions,
            separator=self._separator(),
            encoding=self._encoding(),
            columns=self.columns,
            every_column=every_column,
        )

    def _separator(self) -> str | None:
        typed: str | None = self.given.get("separator")
        separator = _SEPARATORS.get(str(typed).lower(), typed)
        if separator is not None and (len(separator) != 1 or not separator.isascii() or separator in '"\n\r\0'):
            raise InputError(f"{typed!r} cannot be a separator.", "--separator", "Give one ASCII character, or tab.")
        return separator

    def _encoding(self) -> str | None:
        encoding: str | None = self.given.get("encoding")
        try:
            "a".encode(encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(
                f"there is no encoding {encoding!r}.", "--encoding", "Give one such as utf-8, cp1252 or gbk."
            ) from None
        return encoding


def _plain(option: str, value: Any) -> Any:
    """A frame may name its columns by numbers, and NumPy has numbers of its own."""
    if option in _ONE_COLUMN:
        return str(value)
    if option in (*_COLUMNS, "missing_values"):
        return _texts(value)
    if option == "groups":
        return [group if isinstance(group, str) else _texts(group) for group in value]
    if isinstance(value, Real) and not isinstance(value, bool) and option != "positive":
        return int(value) if isinstance(value, Integral) else float(value)
    return value


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(str, value)) if isinstance(value, Iterable) and not isinstance(value, str) else (str(value),)
