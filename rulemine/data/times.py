"""Times of day and durations. Both are held as seconds, to the microsecond."""

from contextlib import suppress
from datetime import timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.data.spelling import DAY, UNIT_SECONDS, clock_seconds, duration_seconds, fold
from rulemine.data.table import Floats

MAX_SECONDS = timedelta.max.total_seconds() / 4
"""Leaves room for a threshold beyond the longest duration."""
_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def unit_seconds(unit: str | None) -> float | None:
    """How long a unit is, if it is one of time. Standing alone, `m` is the metre."""
    return None if unit in (None, "m") else UNIT_SECONDS.get(fold(str(unit)))


def typed_seconds(cells: pa.Array) -> Floats:
    """The seconds of Arrow dates, timestamps, times or durations. A timestamp with a zone is in UTC already."""
    if pa.types.is_date(cells.type):
        cells = cells.cast(pa.timestamp("s"))
    elif cells.type == pa.time32("s") or cells.type == pa.time32("ms"):
        cells = cells.cast(pa.time64("us"))
    ticks, per_second = cells.cast(pa.int64()).fill_null(0).to_numpy(), _TICKS_PER_SECOND[cells.type.unit]
    seconds = ticks // 1000 / 1e6 if cells.type.unit == "ns" else ticks / per_second
    return np.where(cells.is_null().to_numpy(zero_copy_only=False), np.nan, seconds)


def read_durations(cells: pa.Array) -> Floats:
    """NaN where a cell is neither a duration nor a time of day."""
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return typed_seconds(cells.cast(pa.time64("us")))
    seconds = np.array([duration_seconds(cell) for cell in cells.to_pylist()], float)
    # In a column that also has cells like `1:00:10`, `59:10` is ambiguous and is left unread: a stopwatch means
    # minutes and seconds by it, and a spreadsheet means hours and minutes.
    if pc.any(pc.match_substring_regex(cells, r"^[0-9]+:[0-9]{2}:")).as_py():
        is_ambiguous = pc.match_substring_regex(cells, r"^(2[5-9]|[3-5][0-9]):[0-9]{2}$")
        seconds[is_ambiguous.to_numpy(zero_copy_only=False)] = np.nan
    return np.where(np.abs(seconds) < MAX_SECONDS, seconds, np.nan)


def read_times(cells: pa.Array) -> Floats:
    """NaN also where a clock shows no time of day, as at `25:10`."""
    seconds = read_durations(cells)
    for place in np.flatnonzero((seconds < 0) | (seconds > DAY)).tolist():
        if clock_seconds(cells[place].as_py()) is not None:
            seconds[place] = np.nan
    return seconds
