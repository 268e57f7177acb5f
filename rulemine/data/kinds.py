"""Deciding what kind a column of text is, and what its cells mean where they could mean two things."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.data.cells import Cells
from rulemine.data.dates import may_be_dates, read_dates
from rulemine.data.labels import gap_words, label_column
from rulemine.data.numbers import read_numbers
from rulemine.data.padded_numbers import are_codes
from rulemine.data.schema import CHOICES, MEASURED, ColumnSpec, Kind
from rulemine.data.spelling import DAY, TRUTH_VALUES, clock_seconds, duration_seconds, is_list
from rulemine.data.table import Column, Floats, Mask
from rulemine.data.times import read_durations, read_times, unit_seconds
from rulemine.errors import InputError

log = logging.getLogger(__name__)

_DIGIT, _PROBE = re.compile(r"\d"), 1000
_ONE_LETTER = re.compile(r"[0-9.,]+ ?[A-Za-z]")
_NOUN = {Kind.NUMERIC: "number", Kind.DATE: "date", Kind.TIME: "time of day", Kind.DURATION: "duration"}
FEW_AMOUNTS = 8
"""Fewer different cells such as `30 days` than this are labels."""


class Measurements(NamedTuple):
    """A column of numbers, dates or times, read under each convention."""

    cells: Cells
    spec: ColumnSpec
    readings: dict[str, Floats]
    guessed: bool
    signs: np.ndarray | None = None
    """Of numbers: each distinct cell's currency or unit, or the empty string."""

    @property
    def convention(self) -> str:
        return "dates" if self.spec.kind is Kind.DATE else "decimal"

    @property
    def possible(self) -> list[str]:
        """The conventions under which the most cells make sense."""
        failures = {name: np.isnan(values).sum() for name, values in self.readings.items()}
        return [name for name, count in failures.items() if count == min(failures.values())]


def guess(cells: Cells, spec: ColumnSpec) -> Column | Measurements:
    """Read a column to learn from. Its spec then says how words such as `NA` were read, for the files to come."""
    if spec.kind in MEASURED:
        return examine(cells, spec)
    cells = without_declared_gaps(cells, spec)
    if spec.kind is None:
        present = cells.without(gap_words(cells, spec))
        if measured := next(as_measurements(present, spec), None):
            if measured.spec.kind is Kind.NUMERIC and are_codes(present, measured.readings["point"]):
                return without_gap_words(cells, spec)
            if measured.spec.kind is Kind.DURATION:
                log.info(
                    "Column %r is read as durations. If it holds labels, give --nominal %r.", cells.name, cells.name
                )
            return _with_unit(measured)
        if _are_truth_values(present):
            return without_gap_words(cells, spec)
        if are_lists(present):
            return without_gap_words(cells, replace(spec, kind=Kind.SET))
    if spec.kind is Kind.ORDERED:
        return label_column(cells.without(gap_words(cells, spec)), spec)
    return label_column(cells, replace(spec, labels=(*spec.labels, *_spelled_gap_words(cells, spec))))


def without_gap_words(cells: Cells, spec: ColumnSpec) -> Column:
    """Labels that are not words, such as codes, among which `NA` is a gap."""
    noted = replace(spec, missing=(*spec.missing, *_spelled_gap_words(cells, spec)))
    return label_column(cells.without(gap_words(cells, spec)), noted)


def _spelled_gap_words(cells: Cells, spec: ColumnSpec) -> list[str]:
    found = sorted((cells.distinct[at].as_py() for at in np.flatnonzero(gap_words(cells, spec))), reverse=True)
    return sorted({word.lower(): word for word in found}.values())


def examine(cells: Cells, spec: ColumnSpec) -> Measurements:
    """Read a column that is known to hold numbers, dates, times or durations."""
    cells = without_declared_gaps(cells, spec)
    return _with_unit(measure(cells.without(cells.gap_words), spec))


def without_declared_gaps(cells: Cells, spec: ColumnSpec) -> Cells:
    """Turn the declared marks into gaps. Trailing zeros are ignored, so that `-999` also matches `-999.0`."""
    if not spec.missing:
        return cells
    written, marks = (_without_closing_zeros(each) for each in (cells.distinct, pa.array(spec.missing)))
    return cells.without(pc.is_in(written, marks).to_numpy(zero_copy_only=False))


def _without_closing_zeros(texts: pa.Array) -> pa.Array:
    # Exactly three zeros are kept, since `1.000` may mean a thousand.
    number = r"^([-+]?[0-9]+)[.,](?:00?|0{4,})$|^([-+]?[0-9]+[.,][0-9]*[1-9])0+$"
    midnight = r"(-[0-9]{2})[ t]00:00:00(?:\.0+)?z?$"
    return pc.replace_substring_regex(pc.utf8_lower(texts), f"{number}|{midnight}", r"\1\2\3")


def are_words(cells: Cells) -> bool:
    """Whether the cells are not truth values, lists, or numbers, dates or times with a few mistakes among them."""
    return not (_are_truth_values(cells) or are_lists(cells) or any(as_measurements(cells, ColumnSpec(), fewest=1)))


def _are_truth_values(cells: Cells) -> bool:
    return all(cell.as_py().lower() in TRUTH_VALUES for cell in cells.distinct)


def are_lists(cells: Cells) -> bool:
    return all(is_list(cell.as_py()) for cell in cells.distinct)


def as_measurements(cells: Cells, spec: ColumnSpec, fewest: int = FEW_AMOUNTS) -> Iterator[Measurements]:
    """The ways in which the cells can be read, the likeliest first."""
    for possible in _possible_specs(cells, spec, len(cells.distinct) >= fewest):
        if _mostly_read(measured := measure(cells, possible, guessed=True)):
            yield measured


def _possible_specs(cells: Cells, spec: ColumnSpec, is_varied: bool) -> Iterator[ColumnSpec]:
    first = cells.distinct[:_PROBE].to_pylist()
    if not any(map(_DIGIT.search, first)):
        return
    if may_be_dates(cells.distinct):
        yield replace(spec, kind=Kind.DATE)
    yield replace(spec, kind=Kind.NUMERIC)
    if is_varied and not spec.unit and (unit := _unit_of_all(cells)):
        yield replace(spec, kind=Kind.NUMERIC, unit=unit)
    amounts = [cell for cell in first if (is_varied or ":" in cell) and duration_seconds(cell) is not None]
    # Seat 3D, 10W and 5m are no durations, unless other cells have other units of time.
    letters = {cell[-1] for cell in amounts}
    may_be_codes = all(map(_ONE_LETTER.fullmatch, amounts)) and (len(letters) < 2 or not "".join(letters).islower())
    if not may_be_codes:
        on_clock = all(clock_seconds(cell) is not None for cell in amounts)
        seconds = read_durations(cells.distinct)
        is_time = on_clock and not ((seconds < 0) | (seconds > DAY)).any()
        yield replace(spec, kind=Kind.TIME if is_time else Kind.DURATION)


def measure(cells: Cells, spec: ColumnSpec, guessed: bool = False) -> Measurements:
    """Read cells as the kind in their spec, under each convention. One that cannot be read is NaN."""
    if spec.kind is Kind.DATE:
        return Measurements(cells, spec, read_dates(cells.distinct), guessed)
    if spec.kind is not Kind.NUMERIC:
        seconds = (read_times if spec.kind is Kind.TIME else read_durations)(cells.distinct)
        return Measurements(cells, spec, dict.fromkeys(CHOICES["decimal"], seconds), guessed)
    readings, signs = read_numbers(cells.distinct, spec.unit)
    if not cells.were_text:
        readings = dict.fromkeys(readings, readings["point"])
    if not guessed:
        for word, digit in TRUTH_VALUES.items():
            is_word = cells.among([word])
            readings = {name: np.where(is_word, float(digit), values) for name, values in readings.items()}
    if (length := unit_seconds(spec.unit)) and (others := np.isnan(np.fmax(*readings.values()))).any():
        converted = np.full(len(others), np.nan)
        converted[others] = np.round(read_durations(cells.distinct.filter(others)) / length, 9)
        readings = {name: np.where(others, converted, values) for name, values in readings.items()}
    return Measurements(cells, spec, readings, guessed, np.array(signs.to_pylist(), str))


def _unit_of_all(cells: Cells) -> str | None:
    """The unit, if every cell is a number and that unit, as in `72 kg`."""
    found = pc.extract_regex(cells.distinct, r"^[-+]?[0-9][0-9.,]* (?P<unit>[\pL°][^\s]{0,9})$")
    units = pc.unique(found.flatten()[0]).to_pylist()
    return units[0] if len(units) == 1 else None


def _mostly_read(column: Measurements) -> bool:
    """Whether cells that are no measurement are mistakes, as against labels such as `5more`."""
    is_read = ~np.isnan(np.fmax(*column.readings.values()))
    distinct, rows = is_read.sum(), column.cells.counts[is_read].sum()
    other_distinct, other_rows = (~is_read).sum(), column.cells.counts[~is_read].sum()
    varied = distinct >= 12 or (distinct >= 5 and 2 * distinct > rows)
    return bool(not other_rows or (varied and 5 * other_distinct <= distinct) or 200 * other_rows < rows)


def _with_unit(column: Measurements) -> Measurements:
    """A per cent sign is a unit, and is never converted. A currency sign is dropped."""
    cells, spec, signs = column.cells, column.spec, column.signs
    if signs is None:
        return column
    is_number = ~np.isnan(np.fmax(*column.readings.values()))
    written = list(dict.fromkeys(signs[is_number & (signs != "")]))
    if len(written) > 1:
        fix = "Convert the column to one unit."
        raise cells.error(signs == written[1], f"is in {written[1]}, and other cells are in {written[0]}.", fix)
    if written != ["%"] or spec.unit == "%":
        return column
    if (bare := is_number & (signs == "") & (column.readings["point"] != 0)).any():
        raise cells.error(bare, "has no per cent sign, and other cells have one.", "Write them all alike.")
    if not column.guessed:
        fix = "Write plain numbers, or give the column the unit %."
        raise cells.error(signs == "%", "is a percentage, and the column is read as plain numbers.", fix)
    return column._replace(spec=replace(spec, unit="%"))


def evidence(columns: Iterable[Column | Measurements]) -> ColumnSpec:
    """The conventions on which all the columns that show one agree."""
    shown: dict[str, set[str]] = {"decimal": set(), "dates": set()}
    for column in columns:
        if isinstance(column, Measurements) and len(column.possible) == 1:
            shown[column.convention].update(column.possible)
        elif (
            isinstance(column, Column)
            and column.spec.kind is Kind.NUMERIC
            and (np.floor(column.values[:999]) < column.values[:999]).any()
        ):
            shown["decimal"].add("point")
    agreed = {name: values.pop() for name, values in shown.items() if len(values) == 1}
    return ColumnSpec(decimal=agreed.get("decimal"), dates=agreed.get("dates"))


def settle(column: Column | Measurements, usual: ColumnSpec, separator: str) -> Column:
    """Choose a reading: the only one possible, else the one stated, else that of the rest of the file."""
    if isinstance(column, Column):
        return column
    cells, spec, readings, *_ = column
    possible, convention = column.possible, column.convention
    first, second = readings.values()
    differs = ~np.isclose(first, second, rtol=0, atol=0, equal_nan=True)
    chosen = possible[0] if len(possible) == 1 else getattr(spec.over(usual), convention)
    chosen = chosen or _default_convention(column, differs, separator)
    values = readings[chosen or possible[0]]
    noun = _NOUN[spec.kind or Kind.NUMERIC]
    if np.isnan(values).any():
        raise _unreadable(column, np.isnan(values))
    if differs.any():
        if not chosen:
            fix = "Give " + " or ".join(f"--{convention} {name}" for name in CHOICES[convention]) + "."
            raise cells.error(differs, f"can be read as two different {noun}s.", fix)
        # Points are assumed in new files anyway, so they are noted only if a cell here could have been misread.
        if spec.kind is Kind.DATE:
            spec = replace(spec, dates=chosen)
        elif chosen == "comma" or spec.decimal or (len(possible) > 1 and separator == ";"):
            spec = replace(spec, decimal=chosen)
    return Column(cells.name, spec, np.append(values, np.nan).take(cells.codes))


def _unreadable(column: Measurements, failed: Mask) -> InputError:
    cells, spec = column.cells, column.spec
    cell, place = cells.first(failed)
    fixes = [f"Correct it, or give --missing-value {cell[:80]!r} if it marks a gap."]
    if column.guessed:
        fixes.append(f"To learn from the column as labels, give --nominal {cells.name!r}.")
    if column.guessed and place == cells.place(0):
        fixes.append("If this line holds the column names, give its number as --header-line.")
    if spec.kind in (Kind.TIME, Kind.NUMERIC) and not column.guessed and duration_seconds(cell) is not None:
        fixes.append("If it is a duration, compare the column with an amount such as 90 min.")
    noun = _NOUN[spec.kind or Kind.NUMERIC] + (f" in {spec.unit}" if spec.unit else "")
    cause = f"is not a {noun} like the others." if column.guessed else f"is not a {noun}."
    return cells.error(failed, cause, " ".join(fixes))


def _default_convention(column: Measurements, differs: np.ndarray, separator: str) -> str | None:
    """The usual meaning of a dot in an ambiguous cell.

    Dates with dots put the day first. In a number a dot is the decimal point, unless the file is separated by
    semicolons, which suggests a locale where it groups thousands.
    """
    if not differs.any() or "." not in column.cells.first(differs)[0].split()[0]:
        return None
    if column.spec.kind is Kind.DATE:
        return "day-first"
    return None if separator == ";" else "point"
