"""Arrow arrays of any type as cells: numbers and times as they are, and everything else as text."""

import json
import uuid
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_PERIOD_UNITS = {"D": "D", "H": "h", "MIN": "m", "T": "m", "S": "s", "MS": "ms", "US": "us", "NS": "ns"}


def extension(field: pa.Field) -> tuple[str, bytes]:
    """The name and settings of a field's extension type. Without pandas loaded, its types are only metadata."""
    if isinstance(field.type, pa.BaseExtensionType):
        is_python = isinstance(field.type, pa.ExtensionType)
        return field.type.extension_name, field.type.__arrow_ext_serialize__() if is_python else b""
    metadata = field.metadata or {}
    return metadata.get(b"ARROW:extension:name", b"").decode(), metadata.get(b"ARROW:extension:metadata", b"")


def is_list(kind: pa.DataType) -> bool:
    return isinstance(
        kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType | pa.ListViewType | pa.LargeListViewType
    )


def as_cells(array: pa.Array, field: pa.Field) -> pa.Array:
    name, settings = extension(field)
    array = array.storage if isinstance(array, pa.ExtensionArray) else array
    kind = array.type
    if name == "pandas.period":
        return _period_starts(array, json.loads(settings)["freq"])
    if name == "pandas.interval":
        closed = json.loads(settings)["closed"]
        start, end = "[" if closed in ("left", "both") else "(", "]" if closed in ("right", "both") else ")"
        return _each(array, lambda ends: f"{start}{ends['left']}, {ends['right']}{end}")
    if name == "arrow.uuid":
        return _each(array, lambda content: str(uuid.UUID(bytes=content)))
    if pa.types.is_dictionary(kind):
        return as_cells(array.dictionary, pa.field("", kind.value_type)).take(array.indices)
    if (
        pa.types.is_float64(kind)
        or pa.types.is_integer(kind)
        or (pa.types.is_temporal(kind) and not pa.types.is_interval(kind))
    ):
        return array
    if pa.types.is_floating(kind) or (pa.types.is_decimal(kind) and kind.scale > 0):
        # By way of its text, 0.7 in single precision stays 0.7.
        return array.cast(pa.string()).cast(pa.float64())
    if is_list(kind):
        return _bracketed(array)
    try:
        return array.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return _each(array, lambda value: value.hex() if isinstance(value, bytes) else str(value))


def as_text(cells: pa.Array) -> pa.Array:
    """Whole numbers are written without an exponent, and durations with their unit."""
    if pa.types.is_duration(cells.type):
        return pc.binary_join_element_wise(cells.cast(pa.int64()).cast(pa.string()), cells.type.unit, " ")
    if pa.types.is_float64(cells.type):
        is_whole = pc.and_(pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), 2.0**63))
        whole = pc.if_else(is_whole, cells, None).cast(pa.int64())
        return pc.coalesce(whole.cast(pa.string()), cells.cast(pa.string()))
    return cells.cast(pa.string())


def is_blank(cells: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(cells.type):
        return is_blank(cells.dictionary).take(cells.indices).fill_null(True)
    if not pa.types.is_string(cells.type):
        return cells.is_null(nan_is_null=True)
    return pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)).fill_null(True)


def has_blank(cells: pa.Array) -> bool:
    return bool(cells.null_count or is_blank(cells).true_count)


def _each(array: pa.Array, text_of: Callable[[Any], str]) -> pa.Array:
    return pa.array([None if value is None else text_of(value) for value in array.to_pylist()], pa.string())


def _bracketed(lists: pa.Array) -> pa.Array:
    """As JSON, in which a member may hold any character, and an empty list is not an empty cell."""
    members = as_text(as_cells(lists.flatten(), lists.type.value_field))
    escaped = pc.replace_substring(pc.replace_substring(members, "\\", "\\\\"), '"', '\\"')
    quoted = pc.binary_join_element_wise('"', escaped, '"', "").fill_null("null")
    offsets = np.append(0, np.cumsum(pc.list_value_length(lists).fill_null(0).to_numpy()))
    joined = pc.binary_join(pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), quoted), ", ")
    return pc.if_else(lists.is_null(), None, pc.binary_join_element_wise("[", joined, "]", ""))


def _period_starts(ordinals: pa.Array, frequency: str) -> pa.Array:
    """pandas numbers periods from 1970. Years, quarters and weeks are named after where they end."""
    unit, _, ending = frequency.upper().lstrip("0123456789").partition("-")
    number = ordinals.fill_null(0).to_numpy()
    if unit in ("Y", "A", "Q", "M"):
        months = {"Q": 3, "M": 1}.get(unit, 12)
        starts = (number * months + _MONTHS.index(ending or "DEC") - 11).astype("datetime64[M]")
    elif unit == "W":
        # The first day of 1970 was a Thursday.
        starts = (number * 7 + _WEEKDAYS.index(ending or "SUN") - 10).astype("datetime64[D]")
    elif unit == "B":
        starts = np.busday_offset(np.datetime64("1970-01-01"), number)
    else:
        starts = number.astype(f"datetime64[{_PERIOD_UNITS[unit]}]")
    return pa.array(starts.astype("datetime64[us]"), mask=ordinals.is_null().to_numpy(zero_copy_only=False))
