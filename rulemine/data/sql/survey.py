"""Deciding the SQL types of columns from the whole file, before any row is judged.

The reader types a stream batch by batch. An expression needs one type for all, and the same one in every command.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from rulemine.data import kinds
from rulemine.data.cells import Cells, encode
from rulemine.data.columns import stated_specs
from rulemine.data.labels import gap_words
from rulemine.data.numbers import plain_numbers
from rulemine.data.padded_numbers import are_codes
from rulemine.data.schema import CHOICES, MEASURED, ColumnSpec, Kind, find_name
from rulemine.data.sheet import Batch, Sheet, line_numbers
from rulemine.data.sources import Data
from rulemine.data.spelling import GAP_WORDS, TRUTH_VALUES
from rulemine.data.sql.columns import SqlColumn, Type, not_whole
from rulemine.data.sql.samples import Sample, samples_of, scan
from rulemine.data.table import Indices, Mask
from rulemine.errors import InputError

_TYPES = {Kind.NUMERIC: Type.NUMBER, Kind.DATE: Type.DATE, Kind.TIME: Type.TIME, Kind.DURATION: Type.DURATION}


class Survey:
    enough = np.inf
    """The values of a column that are looked at."""

    def __init__(self, data: Data, sheet: Sheet, stored: Mapping[str, ColumnSpec]) -> None:
        """`sheet` gives only the header, and may be closed. `stored` has what some rules say of its columns."""
        self.data, self.sheet, self.options = data, sheet, sheet.options
        stated = stated_specs(sheet, sheet.names, strict=False)
        stored = _by_name_in_file(stored, sheet)
        self.specs = {name: self._merged(spec, stored.get(name, ColumnSpec())) for name, spec in stated.items()}

    def columns(self, names: Sequence[str]) -> dict[str, SqlColumn]:
        samples = samples_of(self.data, self.options, names, self.enough)
        return {name: self._column(sample) for name, sample in samples.items()}

    def _merged(self, stated: ColumnSpec, stored: ColumnSpec) -> ColumnSpec:
        merged = stated.over(stored if self._heeds_kind(stored) else replace(stored, kind=None))
        return replace(merged, missing=stated.missing + stored.missing, labels=stated.labels + stored.labels)

    def _heeds_kind(self, stored: ColumnSpec) -> bool:
        """Rules say how a column is written. Their kind for it is mostly a guess from other rows."""
        return bool(stored.unit) or stored.kind in (Kind.ORDERED, Kind.SET)

    def _looks_further(self, measured: kinds.Measurements) -> bool:
        return measured.spec.kind in (Kind.NUMERIC, Kind.DATE)

    def _column(self, sample: Sample) -> SqlColumn:
        spec, cells = self.specs[sample.name], self._cells(sample)
        present = cells.without(gap_words(cells, spec))
        if measured := self._measured(sample):
            return self._measured_column(sample, measured)
        if not len(present.distinct):
            return SqlColumn(sample.name, Type.EMPTY, spec)
        if present.among(TRUTH_VALUES).any() and present.among([*TRUTH_VALUES, *TRUTH_VALUES.values()]).all():
            return SqlColumn(sample.name, Type.BOOLEAN, spec)
        is_set = spec.kind is Kind.SET or (spec.kind is None and kinds.are_lists(present))
        if spec.kind is not Kind.ORDERED and kinds.are_words(present):
            spec = replace(spec, labels=GAP_WORDS)
        if is_set:
            return SqlColumn(sample.name, Type.SET, replace(spec, kind=Kind.SET))
        return SqlColumn(sample.name, Type.LABEL, spec)

    def _cells(self, sample: Sample) -> Cells:
        return kinds.without_declared_gaps(sample.cells(self.sheet.place), self.specs[sample.name])

    def _measured(self, sample: Sample) -> kinds.Measurements | None:
        spec, cells = self.specs[sample.name], self._cells(sample)
        if spec.kind in MEASURED:
            return kinds.measure(cells.without(cells.among(GAP_WORDS)), spec)
        present = cells.without(gap_words(cells, spec))
        measured = next(kinds.as_measurements(present, spec), None)
        if measured is None or spec.kind is Kind.SET:
            return None
        if measured.spec.kind is not Kind.NUMERIC:
            return None if spec.kind else measured
        if spec.kind:
            return measured if sample.is_complete and _are_just_numbers(measured) else None
        return None if are_codes(present, measured.readings["point"]) else measured

    def _measured_column(self, sample: Sample, measured: kinds.Measurements) -> SqlColumn:
        if not sample.is_complete and self._looks_further(measured):
            measured = self._with_telling_cells(sample, measured)
        is_unread = np.isnan(measured.readings[measured.possible[0]])
        if is_unread.any() or measured.guessed:
            measured = kinds.measure(measured.cells.without(is_unread), measured.spec)
        spec, sql_type = self._settled(measured), _TYPES[measured.spec.kind or Kind.NUMERIC]
        values = measured.readings[getattr(spec, measured.convention) or CHOICES[measured.convention][0]]
        if sql_type is Type.NUMBER and not not_whole(values).any():
            sql_type = Type.WHOLE_NUMBER
        return SqlColumn(sample.name, sql_type, spec)

    def _settled(self, measured: kinds.Measurements) -> ColumnSpec:
        """With the decimal mark or the order of dates. Where the column leaves that open, the others are asked."""
        usual, separator = ColumnSpec(), self.sheet.separator
        first, second = measured.readings.values()
        is_open = len(measured.possible) > 1 and not np.array_equal(first, second, equal_nan=True)
        if is_open and not getattr(measured.spec, measured.convention):
            usual = kinds.evidence(self._all_measurements())
        return kinds.settle(measured, usual, separator).spec

    def _all_measurements(self) -> Iterator[kinds.Measurements]:
        for sample in samples_of(self.data, self.options, self.sheet.names).values():
            if measured := self._measured(sample):
                yield measured

    def _with_telling_cells(self, sample: Sample, measured: kinds.Measurements) -> kinds.Measurements:
        """Look beyond the sample for a fraction, and for cells that only one convention can read."""
        name, spec = sample.name, measured.spec

        def telling(_: Sheet, batch: Batch) -> tuple[Cells, Indices] | None:
            numbers = plain_numbers(batch.cells[name], trust_points=False) if spec.kind is Kind.NUMERIC else None
            if numbers is not None and not not_whole(numbers).any():
                return None
            cells = kinds.without_declared_gaps(encode(name, batch.cells[name], batch.gap_marks, str), spec)
            return cells, line_numbers(batch.lines)

        told = np.asarray(_signs(measured).any(axis=1))
        batches = scan(self.data, self.options, [name], telling)
        for cells, lines in () if _is_decided(told, spec) else filter(None, batches):
            signs = _signs(kinds.measure(cells, spec))
            is_news = signs.any(axis=1) & ~told
            if is_news.any():
                others = ~np.isin(np.arange(len(cells.distinct)), signs[is_news].argmax(axis=1))
                sample.add(cells.without(others), lines, most=np.inf)
                told |= is_news
            if _is_decided(told, spec):
                break
        return kinds.measure(self._cells(sample), spec)


class FirstRowsSurvey(Survey):
    """For a contract, which cannot afford a second pass. A later cell that is unlike the first ones is a bad cell."""

    enough = 1_000

    def _heeds_kind(self, stored: ColumnSpec) -> bool:
        """A contract reads a column in the same way in every file."""
        return True

    def _column(self, sample: Sample) -> SqlColumn:
        spec, cells = self.specs[sample.name], self._cells(sample)
        if spec.kind not in (Kind.NOMINAL, Kind.HIERARCHY):
            return super()._column(sample)
        present = cells.without(gap_words(cells, spec))
        has_words = len(present.distinct) > 0 and kinds.are_words(present)
        return SqlColumn(sample.name, Type.LABEL, replace(spec, labels=GAP_WORDS) if has_words else spec)

    def _looks_further(self, measured: kinds.Measurements) -> bool:
        """Only where the first cells leave open how the later ones are to be read."""
        if len(measured.possible) == 1 or getattr(measured.spec, measured.convention):
            return False
        if measured.spec.kind is Kind.DATE:
            return not all(cell[:4].isdecimal() for cell in measured.cells.distinct.to_pylist())
        differs = not np.array_equal(measured.readings["point"], measured.readings["comma"], equal_nan=True)
        return measured.spec.kind is Kind.NUMERIC and (differs or self.sheet.separator == ";")


def _by_name_in_file(specs: Mapping[str, ColumnSpec], sheet: Sheet) -> dict[str, ColumnSpec]:
    found, names = {}, dict.fromkeys(sheet.names)
    for name, spec in specs.items():
        with suppress(InputError):
            found[find_name(name, names)] = spec
    return found


def _are_just_numbers(labels: kinds.Measurements) -> bool:
    """Whether labels lose nothing by being read as numbers, as the versions 1.1 and 1.10 and the code 007 would."""
    values, spellings = labels.readings[labels.possible[0]], labels.cells.distinct.to_pylist()
    is_padded = any(each.isdecimal() and len(each) > 1 and each[0] == "0" for each in spellings)
    keys = set(map(labels.spec.key, spellings))
    return not is_padded and not np.isnan(values).any() and len(np.unique(values)) == len(keys)


def _signs(measured: kinds.Measurements) -> Mask:
    """Shape (3, distinct cells): only the first convention reads the cell; only the second does; it is not whole."""
    first, second = measured.readings.values()
    return np.array(
        [np.isnan(second) > np.isnan(first), np.isnan(first) > np.isnan(second), not_whole(first) | not_whole(second)]
    )


def _is_decided(told: Mask, spec: ColumnSpec) -> bool:
    return bool(told[:2].any() and (told[2] or spec.kind is Kind.DATE))
