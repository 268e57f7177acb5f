"""Dates in the patterns of Java's SimpleDateFormat, which ARFF files declare, read as Weka reads them."""

import calendar
import re
from datetime import date, datetime, timedelta

from rulemine.data.dates import MONTHS

_PIECE = re.compile(r"'(?P<quoted>(?:[^']|'')*)'|(?P<field>(?P<letter>[A-Za-z])(?P=letter)*)|(?P<other>.)", re.DOTALL)
_NUMBERS = "yMLdDHkKhmsS"
_WORDS = {"M": "[a-z]+", "L": "[a-z]+", "E": "[a-z]+", "a": "[ap]m"} | dict.fromkeys("zZX", r"[a-z]*(?:[-+][0-9:]+)?")
_ZONE = re.compile(r"([a-z]*)(?:([-+])([0-9]{1,2}):?([0-9]{2})?)?")
_ZONE_HOURS = {
    "": 0, "z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3,
    "msk": 3, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13, "est": -5, "edt": -4,
    "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "akst": -9, "akdt": -8, "hst": -10,
}  # fmt: skip
_HOURS = {"H": range(24), "k": range(1, 25), "K": range(12), "h": range(1, 13)}
YEARS_BACK = 80
"""A two-digit year is placed in the hundred years that began this many years ago, as Java does."""


class JavaDateFormat:
    """Both methods raise ValueError for what they cannot read."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self.fields: list[str] = []
        pieces, parts = list(_PIECE.finditer(pattern)), []
        for piece, following in zip(pieces, [*pieces[1:], None], strict=True):
            if not (field := piece["field"]):
                literal = piece["other"] or piece["quoted"].replace("''", "'") or "'"
                parts.append(re.escape(literal))
                continue
            self.fields.append(field)
            if _is_number(field):
                # Where two numbers touch, as in yyyyMMdd, the count of letters says how many digits the first has.
                is_packed = following is not None and _is_number(following["field"] or "-")
                parts.append(f" *([0-9]{{{len(field)}}})" if is_packed else " *([0-9]{1,9})")
            elif field[0] in _WORDS:
                parts.append(f" *({_WORDS[field[0]]})")
            else:
                raise ValueError(f"{field!r} is not supported")
        self._regex = re.compile("".join(parts), re.IGNORECASE)

    def read(self, cell: str) -> datetime:
        """In UTC, if the cell has a zone."""
        if not (match := self._regex.fullmatch(cell.strip())):
            raise ValueError(cell)
        found = {
            field[0].replace("L", "M"): text.lower() for field, text in zip(self.fields, match.groups(), strict=True)
        }
        month, year = found.get("M", "1"), int(found.get("y", 1970))
        month_number = int(month) if month.isdecimal() else _month_number(month)
        day = int(found.get("d", 1))
        if len(found.get("y", "")) == 2 and "yyy" not in "".join(self.fields):
            year = _full_year(year, month_number, day)
        minute, second, milliseconds = (int(found.get(letter, 0)) for letter in "msS")
        moment = datetime(year, month_number, day, _hour(found), minute, second, 1000 * milliseconds)
        if "D" in found:
            days_in_year = 366 if calendar.isleap(year) else 365
            if not 1 <= int(found["D"]) <= days_in_year:
                raise ValueError(cell)
            moment = moment.replace(month=1, day=1) + timedelta(days=int(found["D"]) - 1)
        return moment - sum((_offset(found[letter]) for letter in "zZX" if letter in found), timedelta())


def _is_number(field: str) -> bool:
    return field[0] in _NUMBERS and not (field[0] in "ML" and len(field) >= 3)


def _month_number(name: str) -> int:
    for number, month in enumerate(MONTHS, 1):
        if name in (month, month[:3]):
            return number
    raise ValueError(name)


def _full_year(two_digits: int, month: int, day: int) -> int:
    today = date.today()
    start = today.year - YEARS_BACK, today.month, today.day
    year = start[0] // 100 * 100 + two_digits
    return year if (year, month, day) >= start else year + 100


def _hour(found: dict[str, str]) -> int:
    afternoon = 12 if found.get("a") == "pm" else 0
    for letter, hours in _HOURS.items():
        if letter in found:
            if int(found[letter]) not in hours:
                raise ValueError(found[letter])
            return int(found[letter]) % len(hours) + (afternoon if letter in "Kh" else 0)
    return afternoon


def _offset(zone: str) -> timedelta:
    match = _ZONE.fullmatch(zone)
    if not zone or not match or match[1] not in _ZONE_HOURS:
        raise ValueError(zone)
    name, sign, hours, minutes = match.groups("0")
    shift = timedelta(hours=int(hours), minutes=int(minutes))
    return timedelta(hours=_ZONE_HOURS[name]) + (-shift if sign == "-" else shift)
