"""JSON Lines: an object on each line, whose keys are the columns."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.data.arrays import as_cells
from rulemine.data.json_keys import Keys
from rulemine.data.json_records import MIXED, STEP, Lines, mixed_values
from rulemine.data.schema import EmptyRecords, ReadOptions
from rulemine.data.sheet import Batch, line_numbers
from rulemine.data.text import Block
from rulemine.data.text_sheet import TextSheet
from rulemine.data.values import text_cells
from rulemine.errors import InputError

_FIX = 'Write each row as one object on one line, such as {"age": 41, "town": "Ely"}.'


class JsonLinesSheet(TextSheet):
    def __init__(self, source: str, keys: Keys, body: Iterator[Block], options: ReadOptions) -> None:
        super().__init__(source, [key.replace(STEP, ".") for key in keys.types], {}, options)
        if not self.names:
            raise InputError("no line holds a whole JSON object with keys.", source, _FIX)
        self.keys, self.body = keys, body
        self.key_of = dict(zip(self.names, keys.types, strict=True))
        self.booleans = {name for name, key in self.key_of.items() if keys.types[key] == pa.bool_()}
        self.has_padding = len(self.names) > 1 and options.empty_records is not EmptyRecords.KEEP
        self.padding = keys.padding if self.has_padding else 0

    def parse(self, block: Block, wanted: Sequence[str]) -> Batch:
        lines = Lines(block)
        keys = {name: self.key_of[name] for name in wanted or self.names[:1]}
        table = lines.table({key: self.keys.types[key] for key in keys.values()}, "ignore")
        if table is None:
            batch = self._line_by_line(lines, keys)
        else:
            cells = {name: _from_array(_column(table, key), self.keys.types[key]) for name, key in keys.items()}
            batch = Batch(cells, lines.numbers, empty=lines.are_empty if len(self.names) > 1 else None)
        is_padding = line_numbers(batch.lines) > self.keys.last_line
        return batch.without(is_padding) if self.has_padding and is_padding.any() else batch

    def _line_by_line(self, lines: Lines, keys: dict[str, str]) -> Batch:
        found = lines.records()
        records = [record for record in found if isinstance(record, dict)]
        is_good = np.array([isinstance(record, dict) for record in found], bool)
        faults = []
        if not is_good.all():
            bad_lines = lines.numbers[~is_good]
            cause = f"this line is not a JSON object: {found[is_good.argmin()]}."
            faults.append(self.fault(InputError(cause, self.place(bad_lines[0]), _FIX), bad_lines))
        cells = {
            name: _from_values(list(map(dict.get, records, repeat(key))), self.keys.types[key])
            for name, key in keys.items()
        }
        empty = lines.are_empty[is_good] if len(self.names) > 1 else None
        return Batch(cells, lines.numbers[is_good], empty=empty, faults=tuple(faults))


def _column(table: pa.Table, key: str) -> pa.Array:
    outer, *steps = key.split(STEP)
    array = table[outer].combine_chunks()
    return pc.struct_field(array, steps) if steps else array


def _cells(array: pa.Array) -> pa.Array:
    return as_cells(array, pa.field("", array.type))


def _from_array(array: pa.Array, kind: pa.DataType) -> pa.Array:
    if kind != MIXED:
        return _cells(array)
    coded = array.dictionary_encode()
    return text_cells(mixed_values(coded.dictionary)).take(coded.indices)


def _from_values(values: list[Any], kind: pa.DataType) -> pa.Array:
    if kind == MIXED:
        return text_cells(values)
    if kind == pa.float64():
        numbers = np.array(values, float)
        return pa.array(numbers, mask=np.isnan(numbers))
    try:
        return _cells(pa.array(values, kind, from_pandas=True))
    except pa.ArrowInvalid:
        return text_cells(values)
