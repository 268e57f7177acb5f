"""Dates that stand for all the others, where rules test their hour, weekday or month."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np

from rulemine.data.schema import ColumnSpec, Kind
from rulemine.data.table import Column, Table
from rulemine.rules.apply import holds
from rulemine.rules.model import Condition

ENOUGH = timedelta(days=400)
"""So long a stretch holds a whole one of each month, and so every hour of every weekday of it."""
_HOUR = np.timedelta64(1, "h")


def dates_for_parts(name: str, named: list[datetime], tests: Sequence[Condition]) -> list[datetime]:
    """The named dates, which are sorted, and around them one date for each way in which the tests can come out."""
    first, last = named[0], named[-1]
    ends = [first - min(ENOUGH, first - datetime.min), *named, last + min(ENOUGH, datetime.max - last)]
    dates = set(ends)
    for low, high in pairwise(ends):
        moments = _one_in_each_hour(low, low + min(ENOUGH, high - low))
        column = Column(name, ColumnSpec(Kind.DATE), moments.astype(np.int64) / 1e6)
        outcomes = np.array([holds(test, Table("", len(moments), {name: column})) for test in tests])
        dates.update(moments[np.unique(np.packbits(outcomes, axis=0), axis=1, return_index=True)[1]].tolist())
    return sorted(dates)


def _one_in_each_hour(low: datetime, high: datetime) -> np.ndarray:
    """Between two dates. The whole hours come first, since they make the plainest examples."""
    start, end = np.datetime64(low, "us"), np.datetime64(high, "us")
    next_hour = (start.astype("datetime64[h]") + _HOUR).astype(start.dtype)
    return np.append(np.arange(next_hour, end, _HOUR), start + (min(next_hour, end) - start) // 2)
