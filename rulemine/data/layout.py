"""The columns that all the parts of a folder share."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import pyarrow as pa

from rulemine.data.arrow import ArrowSheet
from rulemine.data.delimited import DelimitedSheet
from rulemine.data.folder import listed
from rulemine.data.schema import ColumnSpec, Kind
from rulemine.data.sheet import Sheet
from rulemine.errors import InputError

_FIX = "The files of a folder are read as one table. Move this one away, or give the files one by one."


class Stored(NamedTuple):
    """How a column is stored."""

    cells: pa.DataType
    """The null type where a Parquet file has no value to show one."""
    spec: ColumnSpec = ColumnSpec()
    type_name: str | None = None


class Layout(NamedTuple):
    file: str
    """The first part."""
    format: str
    separator: str
    keys: list[str]
    """Of the `key=value` folders."""
    columns: dict[str, Stored]
    """Those in the files."""
    nameless: set[str]
    roles: Mapping[str, str]
    doubt: InputError | None


def layout_of(sheet: Sheet, keys: Iterable[str]) -> Layout:
    if isinstance(sheet, DelimitedSheet):
        format, columns = "CSV", dict.fromkeys(sheet.names, Stored(pa.string()))
    elif type(sheet) is ArrowSheet:
        format = "Parquet"
        columns = {
            name: Stored(sheet.type_of_cells(name), sheet.declared[name], sheet.types.get(name)) for name in sheet.names
        }
    else:
        raise InputError("this is not Parquet or CSV.", sheet.source, _FIX)
    return Layout(sheet.source, format, sheet.separator, list(keys), columns, sheet.nameless, sheet.roles, sheet.doubt)


def joined(first: Layout, other: Layout) -> Layout:
    """Columns are matched by name, so their order may differ."""

    def disagreement(cause: str) -> InputError:
        return InputError(cause, other.file, _FIX)

    if other.format != first.format:
        raise disagreement(f"this is {other.format}, and {first.file} is {first.format}.")
    if other.separator != first.separator:
        raise disagreement(f"its separator is {other.separator!r}, and that of {first.file} is {first.separator!r}.")
    if difference := _difference(other.keys, first.keys):
        raise disagreement(f"its key=value folders differ from those of {first.file}: {difference}.")
    if difference := _difference(other.columns, first.columns):
        raise disagreement(f"its columns differ from those of {first.file}: {difference}.")
    columns = {}
    for name, before in first.columns.items():
        if (common := _common(before, here := other.columns[name])) is None:
            raise disagreement(f"column {name!r} holds {_noun(here)} here, and {_noun(before)} in the parts before it.")
        columns[name] = common
    return first._replace(columns=columns)


def _difference(names: Iterable[str], expected: Iterable[str]) -> str:
    names, expected = dict.fromkeys(names), dict.fromkeys(expected)
    found = {
        "lacks": [name for name in expected if name not in names],
        "adds": [name for name in names if name not in expected],
    }
    return ", and ".join(f"it {verb} {listed(each)}" for verb, each in found.items() if each)


def _common(one: Stored, other: Stored) -> Stored | None:
    """A data frame turns whole numbers into floats in just those parts that have a gap, so both are one type here."""
    if one == other or other.cells == pa.null():
        return one
    if one.cells == pa.null():
        return other
    if _noun(one) != _noun(other):
        return None
    try:
        schemas = [pa.schema({"": each.cells}) for each in (one, other)]
        cells = pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except (pa.ArrowTypeError, pa.ArrowInvalid):
        return None
    if one.spec.kind is Kind.ORDERED or other.spec.kind is Kind.ORDERED:
        spec = one.spec if one.spec == other.spec else ColumnSpec(Kind.NOMINAL)
    else:
        spec = one.spec.over(other.spec)
    return Stored(cells, spec, one.type_name if one.cells == cells else other.type_name)


def _noun(column: Stored) -> str:
    if column.spec.kind is Kind.SET:
        return "lists"
    if column.type_name == "boolean":
        return "truth values"
    if pa.types.is_integer(column.cells) or pa.types.is_floating(column.cells):
        return "numbers"
    if pa.types.is_timestamp(column.cells):
        return f"timestamps in {column.cells.tz}" if column.cells.tz else "timestamps"
    return f"{column.spec.kind}s" if pa.types.is_temporal(column.cells) and column.spec.kind else "text"
