"""A block of JSON Lines as records. pyarrow parses the blocks that are as expected, and Python the others."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from rulemine.data.table import Indices, Mask
from rulemine.data.text import Block
from rulemine.limits import MAX_NESTING

STEP = "\0"
"""It joins the keys that lead into a nested object, since a key itself may hold a dot."""
MIXED = pa.binary()
"""It stands for values of several types, which are read as their text."""
CELLS_PER_BYTE = 4
"""pyarrow makes a cell for every key in every row, so it is not given blocks that lack most of the keys."""

Record = dict[str, Any]
"""With no object among its values."""

_NO_VALUE = r'^(?:[\s{},]|"(?:[^"\\]|\\.)*"\s*:|null|NaN|" *")*$'
_NAN = re.compile(rb'":(?<=\w":) ?NaN')
"""Python writes a gap so, though JSON has no such value. A bare quote after a letter can only be the end of a key."""
_BARE = r"-?(?:0|[1-9][0-9]{0,99})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|true|false"
_WAS_BARE = "\ue000"
"""It starts a string that was put in the place of a number or a truth value."""
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


class Lines:
    """The lines of a block that are not blank."""

    def __init__(self, block: Block) -> None:
        self.text = block.text
        self._all = block.lines
        self._is_filled = ~_as_mask(pc.ascii_is_space(self._all))
        self.numbers: Indices = block.line + np.flatnonzero(self._is_filled)

    @cached_property
    def are_empty(self) -> Mask:
        """Which of them have no value for any key."""
        return _as_mask(pc.match_substring_regex(self._all, _NO_VALUE))[self._is_filled]

    def table(self, types: Mapping[str, pa.DataType], other_keys: str) -> pa.Table | None:
        """None unless every line is one object whose values have these types. `other_keys` is `ignore` or `error`."""
        schema = _schema(types)
        if schema is None or len(self.numbers) * len(types) > CELLS_PER_BYTE * len(self.text):
            return None
        text: pa.Buffer = _NAN.sub(b'":null', self.text) if b"NaN" in self.text else self.text
        try:
            if MIXED in types.values() and (text := _quoted(text, types)) is None:
                return None
            table = pyarrow.json.read_json(
                pa.py_buffer(text),
                pyarrow.json.ReadOptions(use_threads=False, block_size=len(text) + 1),
                pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior=other_keys),
            )
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return None
        return table if table.num_rows == len(self.numbers) else None

    def records(self, part: slice = slice(None)) -> list[Record | str]:
        """For each line its record, or what is wrong with it."""
        return list(map(_record, self._all.filter(self._is_filled)[part].to_pylist()))


def _quoted(text: bytes, types: Mapping[str, pa.DataType]) -> pa.Buffer | None:
    """pyarrow takes one type under a key, so the numbers and truth values under a mixed one become marked strings.

    None if they could be mistaken: the text holds the mark already, or a key at another depth has the same name.
    """
    mixed = {key.split(STEP)[-1] for key, kind in types.items() if kind == MIXED}
    others = {key.split(STEP)[-1] for key, kind in types.items() if kind != MIXED}
    if mixed & others or _WAS_BARE.encode() in text or re.search(rb"\\u[eE]000", text):
        return None
    names = "|".join({re.escape(json.dumps(name, ensure_ascii=escaped)) for name in mixed for escaped in (False, True)})
    pattern, replacement = rf"([{{,] *(?:{names}) *: *)({_BARE})", rf'\1"{_WAS_BARE}\2"'
    return pc.replace_substring_regex(pa.scalar(text, pa.string()), pattern, replacement).as_buffer()


def mixed_values(strings: pa.Array) -> list[Any]:
    """The values that the strings of a mixed column of `Lines.table` stand for."""
    texts = strings.to_pylist()
    bare = iter(json.loads("[" + ",".join(each[1:] for each in texts if each.startswith(_WAS_BARE)) + "]"))
    return [next(bare) if each.startswith(_WAS_BARE) else each for each in texts]


def _as_mask(truths: pa.Array) -> Mask:
    return np.asarray(truths.to_numpy(zero_copy_only=False))


def _schema(types: Mapping[str, pa.DataType]) -> pa.Schema | None:
    """None if a key has both plain values and objects."""
    fields = {key: pa.string() if kind == MIXED else kind for key, kind in types.items() if STEP not in key}
    nested: dict[str, dict[str, pa.DataType]] = {}
    for key in types.keys() - fields.keys():
        outer, _, inner = key.partition(STEP)
        nested.setdefault(outer, {})[inner] = types[key]
    for outer, inner_types in nested.items():
        if outer in fields or (schema := _schema(inner_types)) is None:
            return None
        fields[outer] = pa.struct(schema)
    return pa.schema(fields)


def _without_repeats(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError("it has the same key twice")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def _record(line: str) -> Record | str:
    try:
        record = _DECODER.decode(line)
        if not isinstance(record, dict):
            return "it is not in braces"
        # How deep the decoder itself can go depends on the release of Python.
        if line.count("[") > MAX_NESTING and _is_too_deep(record):
            raise RecursionError
        if _SURROGATE.search(line):
            json.dumps(record, ensure_ascii=False).encode()
        return dict(_leaves(record, "")) if dict in map(type, record.values()) else record
    except json.JSONDecodeError as error:
        return f"{error.msg.removesuffix(' at').lower()} at character {error.pos + 1}"
    except UnicodeError:
        return "it holds half of a character"
    except RecursionError:
        return f"it is nested deeper than the limit of {MAX_NESTING} levels"
    except ValueError as error:
        return str(error).partition(";")[0]


def _is_too_deep(record: Record) -> bool:
    level: list[Any] = [record]
    for _ in range(MAX_NESTING):
        values = (value for each in level for value in (each.values() if isinstance(each, dict) else each))
        level = [value for value in values if isinstance(value, dict | list)]
    return bool(level)


def _leaves(record: Record, above: str) -> Iterator[tuple[str, Any]]:
    if above.count(STEP) >= MAX_NESTING:
        raise RecursionError
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _leaves(value, above + key + STEP)
        else:
            yield above + key, value
