"""Which parts of its dates a table offers: those that come round again, and so say what no threshold can."""

from collections.abc import Iterator

import numpy as np

from rulemine.data.schema import Kind
from rulemine.data.spelling import DAY
from rulemine.data.table import Column, Floats, Table
from rulemine.rules.date_parts import part_of
from rulemine.rules.model import Part

LONGEST_YEAR, TWO_WEEKS, SHORTEST_MONTH = 366, 14, 28
"""In days."""


def useful_parts(table: Table) -> tuple[tuple[str, Part], ...]:
    """The table has to be unfilled, since a mean of whole days has a time of day."""
    dates = (column for name in table.tested if (column := table.columns[name]).spec.kind is Kind.DATE)
    return tuple((column.name, part) for column in dates for part in _parts_of(column))


def _parts_of(column: Column) -> Iterator[Part]:
    known = ~column.valueless
    if not known.any():
        return
    span = np.ptp(column.values[known]) / DAY

    def values_of(part: Part) -> list[int]:
        return [*map(int, np.unique(part_of(column, part).values[known]))]

    if span > 1 and not _is_one_time_of_day(values_of(Part.HOUR)):
        yield Part.HOUR
    if span >= TWO_WEEKS and len(values_of(Part.WEEKDAY)) > 1 and not _are_months_apart(column.values[known]):
        yield Part.WEEKDAY
    if span > LONGEST_YEAR and len(values_of(Part.MONTH)) > 1:
        yield Part.MONTH


def _are_months_apart(seconds: Floats) -> bool:
    """Dates that stand for months or quarters fall on their weekdays by accident."""
    return bool(np.diff(np.unique(seconds // DAY)).min() >= SHORTEST_MONTH)


def _is_one_time_of_day(hours: list[int]) -> bool:
    """In UTC, the midnights of a zone with summer time fall on two neighbouring hours."""
    return len(hours) <= 2 and hours[-1] - hours[0] in (0, 1, 23)
