"""Dates and times as people write them. They are held as seconds since 1970, in UTC if a zone is given."""

import re
import unicodedata
from datetime import datetime
from functools import cache

import numpy as np
import pyarrow as pa

from rulemine.data.table import Floats, to_seconds
from rulemine.data.times import typed_seconds

_PROBE = 30
MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_TIME = (
    r"(?:(?:T|,? )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?P<half>[AP]M)? ?(?:Z|UTC|GMT|(?P<zone>[-+]\d\d):?(?P<zone_minutes>\d\d)?)?)?"
)
_DATES = (
    r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
    r"(?P<first>\d\d?)(?P<mark>[-/])(?P<other>\d\d?)(?P=mark)(?P<year>\d{4}|\d\d)",
    r"(?P<first>\d\d?)\. ?(?P<other>\d\d?)\. ?(?P<year>\d{4})",
    r"(?P<first>\d\d)\.(?P<other>\d\d)\.(?P<year>\d\d)",
    r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- /]?(?P<month>[a-z]{3,9})\.?,?[- /]?(?P<year>\d{4}|\d\d)",
    r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
    r"(?P<year>\d{4})年(?P<month>\d\d?)月(?P<day>\d\d?)日",
)
_PERIOD = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d)/\d{4}-\d\d-\d\d)?|[- ]?Q([1-4]))?", re.IGNORECASE | re.ASCII)
"""A year, a month, a week from one day to another, or a quarter. Each stands for its first day."""


def may_be_dates(cells: pa.Array) -> bool:
    """A year alone is a number, and `2011-12` is a month only if no `2012-13` shows it to be a season."""
    first = cells[:_PROBE].to_pylist()
    if any(map(_PERIOD.fullmatch, first)):
        return not any(map(str.isdecimal, first)) and not np.isnan(read_dates(cells)["day-first"]).any()
    return any(map(_parts, first))


def read_dates(cells: pa.Array) -> dict[str, Floats]:
    """The values under each order of day and month, with NaN where a cell is no date under it."""
    try:
        values = typed_seconds(cells.cast(pa.timestamp("us")))
    except pa.ArrowInvalid:
        parts = [_parts(cell) for cell in cells.to_pylist()]
        return {
            "day-first": np.array([_seconds(each, "first", "other") for each in parts]),
            "month-first": np.array([_seconds(each, "other", "first") for each in parts]),
        }
    return {"day-first": values, "month-first": values}


@cache
def _spellings() -> list[re.Pattern[str]]:
    """They are slow to compile, and many tables have no cell to try them on."""
    weekday = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    return [re.compile(weekday + date + _TIME, re.IGNORECASE | re.ASCII) for date in _DATES]


def _parts(cell: str) -> dict[str, str] | None:
    cell = unicodedata.normalize("NFKC", cell)
    if period := _PERIOD.fullmatch(cell):
        year, month, day, quarter = period.groups()
        first_month = 3 * int(quarter) - 2 if quarter else 1
        cell = f"{year}-{month or first_month}-{day or 1}"
    return next((match.groupdict("") for each in _spellings() if (match := each.fullmatch(cell))), None)


def _seconds(parts: dict[str, str] | None, day_field: str, month_field: str) -> float:
    if parts is None:
        return np.nan
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year < 69 else 1900  # as POSIX has it
    month = parts.get("month") or parts[month_field]
    named = [number for number, name in enumerate(MONTHS, 1) if name.startswith(month.lower())]
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour %= 12
        if parts["half"].upper() == "PM":
            hour += 12
    try:
        day = int(parts.get("day") or parts[day_field])
        moment = datetime(year, named[0] if named else int(month), day, hour, int(parts["minute"] or 0))
    except ValueError:
        return np.nan
    zone = parts["zone"] or "+0"
    offset = int(zone) * 3600 + int(zone[0] + (parts["zone_minutes"] or "0")) * 60
    whole, _, fraction = parts["second"].replace(",", ".").partition(".")
    if int(whole or 0) > 60:
        return np.nan
    seconds = int(to_seconds(moment)) + int(whole or 0) - offset
    return (seconds * 10**6 + int(fraction[:6].ljust(6, "0"))) / 10**6
