"""The columns of a JSON Lines file. A key may first turn up on the last line, so this reads all of it."""

from collections.abc import Iterable, Iterator
from itertools import chain
from types import NoneType
from typing import Any, NamedTuple

import pyarrow as pa

from rulemine.data.json_records import MIXED, STEP, Lines, Record
from rulemine.data.text import Block
from rulemine.errors import InputError
from rulemine.limits import MAX_JSON_KEYS
from rulemine.parallel import in_threads

FIRST_LINES = 100
_TYPES = {NoneType: pa.null(), bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
_LARGEST_INTEGER = 2**63 - 1


class Keys(NamedTuple):
    types: dict[str, pa.DataType]
    """In the order of the columns."""
    last_line: int
    """Of those that hold a value."""
    padding: int
    """The empty records after it."""


def find_keys(blocks: Iterator[Block], source: str, jobs: int | None) -> Keys:
    types: dict[str, pa.DataType] = {}
    order: list[str] = []
    expected: dict[str, pa.DataType] = {}

    def fits(lines: Lines) -> bool:
        return bool(expected) and lines.table(expected, "error") is not None

    def look(block: Block) -> tuple[Lines, bool]:
        lines = Lines(block)
        return lines, fits(lines)

    last_line = padding = 0
    for lines, is_as_expected in in_threads(look, blocks, jobs, first_alone=True):
        # Python is slow, and a few lines mostly show all that is new in a block.
        for part in () if is_as_expected else (slice(FIRST_LINES), slice(FIRST_LINES, None)):
            records = [record for record in lines.records(part) if isinstance(record, dict)]
            _add_keys(records, order, source)
            for key, kind in _types_in(records):
                types[key] = _common(types.get(key, pa.null()), kind)
            expected = _without_outer_nulls(types)
            if part.stop and fits(lines):
                break
        if len(filled := lines.numbers[~lines.are_empty]):
            last_line, padding = int(filled[-1]), 0
        padding += int((lines.numbers > last_line).sum())
    types = _without_outer_nulls(types)
    return Keys({key: types[key] for key in order if key in types}, last_line, padding)


def _add_keys(records: list[Record], order: list[str], source: str) -> None:
    """A new key goes after the one that it follows in its record, since many programs leave out the keys of gaps."""
    known = set(order)
    for keys in dict.fromkeys(map(tuple, records)):
        for position, key in enumerate(keys) if not known.issuperset(keys) else ():
            if key in known:
                continue
            if len(known) == MAX_JSON_KEYS:
                cause = f"there are more different keys than the limit of {MAX_JSON_KEYS:,}, such as {key[:50]!r}."
                raise InputError(cause, source, "Each key becomes a column, so make such names the values of one key.")
            order.insert(order.index(keys[position - 1]) + 1 if position else 0, key)
            known.add(key)


def _types_in(records: list[Record]) -> Iterator[tuple[str, pa.DataType]]:
    values: dict[str, list[Any]] = {}
    for key, value in chain.from_iterable(map(dict.items, records)):
        values.setdefault(key, []).append(value)
    return ((key, _type_of(each)) for key, each in values.items())


def _type_of(values: Iterable[Any], may_be_lists: bool = True) -> pa.DataType:
    # Only NaN differs from itself. It is a gap, and says nothing of its column.
    present = [value for value in values if value is not None and value == value]
    types = set(map(type, present))
    if types == {list} and may_be_lists:
        members = _type_of(chain.from_iterable(present), may_be_lists=False)
        return MIXED if members == MIXED else pa.list_(members)
    if int in types and types <= {int, float} and any(abs(x) > _LARGEST_INTEGER for x in present if type(x) is int):
        return MIXED
    kind = pa.null()
    for each in types:
        kind = _common(kind, _TYPES.get(each, MIXED))
    return kind


def _common(one: pa.DataType, other: pa.DataType) -> pa.DataType:
    if one == other or other == pa.null():
        return one
    if one == pa.null():
        return other
    if pa.types.is_list(one) and pa.types.is_list(other):
        members = _common(one.value_type, other.value_type)
        return MIXED if members == MIXED else pa.list_(members)
    return pa.float64() if {one, other} == {pa.int64(), pa.float64()} else MIXED


def _without_outer_nulls(types: dict[str, pa.DataType]) -> dict[str, pa.DataType]:
    """A null in the place of an object is a gap in each of the object's columns, and no column itself."""
    paths = [key.split(STEP) for key in types]
    outer = {STEP.join(path[:depth]) for path in paths for depth in range(1, len(path))}
    return {key: kind for key, kind in types.items() if key not in outer or kind != pa.null()}
