"""Python values as cells, for the formats in which each cell has a type of its own."""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from itertools import chain
from operator import attrgetter
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.data.arrays import as_cells, as_text
from rulemine.data.spelling import GAP_WORDS

Values = Sequence[Any] | np.ndarray


def typed_cells(values: Values) -> pa.Array:
    """Numbers, dates or truth values if all the values are, and otherwise their text."""
    types = set(map(type, values)) - {NoneType}
    if types == {bool}:
        return pa.array(values, pa.bool_())
    if types == {date}:
        return pa.array(values, pa.date32())
    if types == {date, datetime} or types == {datetime}:
        return _narrowed(pa.array(np.array(values, "datetime64[us]")), pa.timestamp("s"))
    if types and types <= {int, float}:
        return _narrowed(pa.array(values, pa.float64()), pa.int64())
    return text_cells(values)


def _narrowed(cells: pa.Array, kind: pa.DataType) -> pa.Array:
    """In that type, if nothing is lost by it."""
    with suppress(pa.ArrowInvalid):
        return cells.cast(kind)
    return cells


def text_cells(values: Values) -> pa.Array:
    """Each value as a CSV file would spell it. The values of one type are converted together."""
    types = set(map(type, values)) - {NoneType}
    if types <= {str}:
        return pa.array(values, pa.string())
    objects = np.fromiter(values, object, len(values))
    type_names = np.fromiter(map(attrgetter("__class__.__name__"), values), object, len(values))
    rows = {kind: np.flatnonzero(type_names == kind.__name__) for kind in types}
    texts = {kind: _texts(objects[rows[kind]], kind) for kind in types}
    if float in texts and not (str in texts and _has_words(texts[str])):
        # Where the decimal mark is a comma, the text 1.125 would pass for a thousand and more, and 1.1250 cannot.
        texts[float] = pc.replace_substring_regex(texts[float], r"^(-?[1-9][0-9]{0,2}\.[0-9]{3})$", r"\10")
    positions = np.full(len(values), -1)
    filled = np.concatenate([rows[kind] for kind in texts])
    positions[filled] = np.arange(len(filled))
    return pa.concat_arrays(list(texts.values())).take(pa.array(positions, mask=positions < 0))


def _has_words(texts: pa.Array) -> bool:
    is_gap = pc.is_in(pc.utf8_lower(texts), pa.array(GAP_WORDS))
    return bool(pc.any(pc.and_not(pc.match_substring_regex(texts, r"^\pL"), is_gap)).as_py())


def _texts(values: np.ndarray, kind: type) -> pa.Array:
    if kind is float:
        numbers = values.astype(float)
        return as_text(pa.array(numbers, mask=np.isnan(numbers)))
    if kind in (str, bool):
        return pa.array(values).cast(pa.string())
    if kind is list:
        members = [_json(each) if isinstance(each, list) else each for each in chain.from_iterable(values)]
        starts = np.cumsum([0, *map(len, values)], dtype=np.int32)
        lists = pa.ListArray.from_arrays(starts, _members(members))
        return as_cells(lists, pa.field("", lists.type))
    return pa.array(list(map(_json if kind is dict else str, values)), pa.string())


def _members(values: list[Any]) -> pa.Array:
    """They are labels, so a number among them is never padded."""
    return text_cells([repr(each).removesuffix(".0") if isinstance(each, float) else each for each in values])


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
