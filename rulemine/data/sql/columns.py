"""From the cells of a batch to the Arrow arrays that DuckDB is given."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rulemine.data import kinds
from rulemine.data.cells import Cells, encode
from rulemine.data.columns import part_of
from rulemine.data.labels import gap_words
from rulemine.data.schema import CHOICES, MEASURED, ColumnSpec, Kind
from rulemine.data.sheet import Batch, Sheet
from rulemine.data.spelling import DAY, GAP_WORDS, label_key
from rulemine.data.sql.keys import keys_of
from rulemine.data.sql.masks import to_array, to_mask
from rulemine.data.table import Floats, Mask
from rulemine.data.times import typed_seconds


class Type(Enum):
    """The value is what messages call it."""

    WHOLE_NUMBER = "whole numbers"
    NUMBER = "numbers"
    DATE = "dates"
    TIME = "times of day"
    DURATION = "durations"
    BOOLEAN = "truth values"
    LABEL = "text"
    SET = "lists"
    EMPTY = "only gaps"


class View(Enum):
    """What an expression gets of a column, which depends on what the column is compared with."""

    VALUE = auto()
    PRESENCE = auto()
    """Null for a gap, but not for a bad cell."""
    KEY = auto()
    """Of a label: the same for all its spellings."""
    NUMBER_KEY = auto()
    """Of a label: the same for `07` and `7`."""
    NUMBER = auto()
    """Of a label: the number that it spells."""
    RANK = auto()
    """Of a label: its place in the declared order."""


class Values(NamedTuple):
    array: pa.Array
    bad: Mask
    """The rows whose cell cannot be read. They are null."""


_MICROSECONDS = {Type.DATE: pa.timestamp("us"), Type.TIME: pa.time64("us"), Type.DURATION: pa.duration("us")}
_PROBE = 16
_LONGEST = 2.0**62 / 1e6


def number_key(label: str) -> str:
    key = label_key(label)
    return re.sub(r"^0+(?=[0-9]+$)", "", key)


@dataclass(frozen=True)
class SqlColumn:
    name: str
    type: Type
    spec: ColumnSpec

    @property
    def ranks(self) -> dict[str, int]:
        return {self.spec.key(label): rank for rank, label in enumerate(self.spec.order)}

    def values(self, views: Sequence[View], sheet: Sheet, batch: Batch) -> list[Values]:
        """For each view. A row's value depends on its own cell alone."""
        if self.spec.kind in MEASURED:
            values = self._measurements(sheet, batch)
            is_gap = _is_null(values.array) & ~values.bad
            return [_presence(is_gap) if view is View.PRESENCE else values for view in views]
        cells = self._cells(batch)

        def of_labels(view: View) -> Values:
            if view is View.NUMBER:
                as_numbers = SqlColumn(self.name, Type.NUMBER, replace(self.spec, kind=Kind.NUMERIC))
                return as_numbers._measurements(sheet, batch)
            return _presence(cells.codes < 0) if view is View.PRESENCE else self._labels(view, cells)

        return [*map(of_labels, views)]

    def complaint(self, view: View) -> str:
        """What is wrong with a bad cell."""
        if view is View.RANK:
            return "is not in its declared order"
        return "is not a number" if view is View.NUMBER else f"is not like the column's other {self.type.value}"

    def _cells(self, batch: Batch) -> Cells:
        cells = kinds.without_declared_gaps(encode(self.name, batch.cells[self.name], batch.gap_marks, str), self.spec)
        return cells.without(cells.among(GAP_WORDS) if self.spec.kind in MEASURED else gap_words(cells, self.spec))

    def _measurements(self, sheet: Sheet, batch: Batch) -> Values:
        numbers, is_present = self._numbers(sheet, batch)
        if self.type is Type.NUMBER or (self.type is Type.WHOLE_NUMBER and not_whole(numbers).any()):
            is_read = ~np.isnan(numbers)
            return Values(to_array(numbers, is_read), is_present & ~is_read)
        if self.type is Type.WHOLE_NUMBER:
            is_read = np.isfinite(numbers)
            array = to_array(np.where(is_read, numbers, 0).astype(np.int64), is_read)
        else:
            is_read = (numbers >= 0) & (numbers <= DAY) if self.type is Type.TIME else np.abs(numbers) < _LONGEST
            ticks = np.round(np.where(is_read, numbers, 0) * 1e6).astype(np.int64)
            array = to_array(ticks, is_read).cast(_MICROSECONDS[self.type])
        return Values(array, is_present & ~is_read)

    def _numbers(self, sheet: Sheet, batch: Batch) -> tuple[Floats, Mask]:
        """The numbers or seconds, and the rows that are not gaps."""
        cells = batch.cells[self.name]
        if self.type is Type.DATE and not self.spec.missing and (seconds := _iso_seconds(cells)) is not None:
            return seconds, ~np.isnan(seconds)
        if self.spec.decimal != "comma":
            quickly = part_of(sheet, batch, {self.name: replace(self.spec, decimal="point")}).columns[self.name]
            if not isinstance(quickly, Cells):
                return quickly, ~np.isnan(quickly)
        measured = kinds.measure(self._cells(batch), self.spec)
        values = measured.readings[getattr(self.spec, measured.convention) or CHOICES[measured.convention][0]]
        return np.append(values, np.nan)[measured.cells.codes], measured.cells.codes >= 0

    def _labels(self, view: View, cells: Cells) -> Values:
        def each(convert: Callable[[str], Any], kind: pa.DataType) -> pa.Array:
            return pa.array([convert(label) for label in cells.distinct.to_pylist()], kind)

        spec = self.spec
        if self.type is Type.EMPTY:
            distinct = pa.nulls(len(cells.distinct))
        elif self.type is Type.BOOLEAN:
            distinct = each(lambda label: {"1": True, "0": False}.get(label_key(label)), pa.bool_())
        elif view is View.RANK:
            ranks = self.ranks
            distinct = each(lambda label: ranks.get(spec.key(label)), pa.int64())
        else:
            key = {View.KEY: spec.key, View.NUMBER_KEY: number_key}.get(view)
            if self.type is Type.SET:
                distinct = each(lambda label: [*map(key or str, spec.members(label))], pa.list_(pa.string()))
            elif view is View.KEY:
                distinct = keys_of(cells.distinct, spec)
            else:
                distinct = each(key, pa.string()) if key else cells.distinct
        rows = to_array(cells.codes.astype(np.int32), cells.codes >= 0)
        # DuckDB works out a function of a dictionary once for each label.
        is_text = pa.types.is_string(distinct.type)
        array = pa.DictionaryArray.from_arrays(rows, distinct, safe=False) if is_text else distinct.take(rows)
        return Values(array, cells.rows_of(_is_null(distinct)))


def not_whole(values: Floats) -> Mask:
    return (np.floor(values) < values) | (np.abs(values) >= 2.0**53)


def _iso_seconds(cells: pa.Array) -> Floats | None:
    """The quick way for dates as machines write them: all without a zone, or all with one."""
    for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")) if pa.types.is_string(cells.type) else ():
        with suppress(pa.ArrowInvalid):
            # A cast that fails is slow, so it is tried on a few cells first.
            cells[:_PROBE].cast(kind)
            return typed_seconds(cells.cast(kind))
    return None


def _presence(is_gap: Mask) -> Values:
    return Values(to_array(~is_gap, ~is_gap), np.zeros(len(is_gap), bool))


def _is_null(array: pa.Array) -> Mask:
    return to_mask(array.is_null())
