"""Lines below the column names that describe the columns: their types, roles or units."""

import re
from collections.abc import Iterator, Sequence

from rulemine.data.spelling import GAP_SPELLINGS, UNIT_SECONDS

_TYPE = re.compile(
    r"[cdst]|continuous|discrete|basket|str(ing)?|text|(var)?char(acter)?|chr|object|nominal|ordinal|factor|fct"
    r"|categor(y|ical)|num(eric|ber)?|real|double|dbl|decimal|(u?int(eger)?|float)\d*|bigint|long"
    r"|bool(ean)?|logical|lgl|date|time(stamp)?|datetime(64.*)?"
)
_ROLES = {"class": "class", "c": "class", "meta": "meta", "m": "meta", "ignore": "ignore", "i": "ignore"}
_UNIT = re.compile(
    r"([kcmμµnd]?(m|g|l|pa|w|wh|v|a|hz|j|n|mol|bar|cal)|t|k|lbs?|oz|ft|in|mi|mph|kph|ppm|ppb|bpm|rpm|psi|db|mmhg"
    rf"|years?|yrs?|months?|{'|'.join(UNIT_SECONDS)})[²³23]?"
    r"|°[cf]?|deg ?[cf]?|[%‰$€£¥]|usd|eur|gbp|chf|jpy|count|units?"
)

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?")

Rows = Sequence[Sequence[str]]


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_line_of_types(cells: Sequence[str], following: Sequence[str], below: Rows) -> bool:
    """Orange writes a type as one letter, or lists a column's labels in its place."""
    names = [re.sub(r"^<|>$|\([0-9, ]*\)$", "", cell.lower()) for cell in cells]
    named = [name for name in names if _TYPE.fullmatch(name)]
    if not 2 * len(named) >= len(cells) > 1:
        return False
    for name, (cell, column) in zip(names, _columns(cells, below), strict=True):
        if cell and name not in named and not (column and set(column) <= set(cell.split())):
            return False
    # Such words could as well be data, unless they stand above numbers or above Orange's roles.
    is_above_numbers = any(cell in named and _are_numbers(column) for cell, column in _columns(names, below))
    is_telling = is_above_numbers or roles_in(following, below) is not None
    return is_telling and not _recurs(cells, below)


def roles_in(cells: Sequence[str], below: Rows) -> list[str] | None:
    """Each column's role, or the empty string, if this is a line of roles."""
    if not all(cell.lower() in _ROLES or not cell for cell in cells) or _recurs(cells, below):
        return None
    return [_ROLES.get(cell.lower(), "") for cell in cells]


def is_line_of_units(cells: Sequence[str], below: Rows) -> bool:
    filled = ((cell, column) for cell, column in _columns(cells, below) if cell not in ("", "-"))
    return bool(set(cells) - {"", "-"}) and all(_is_unit(cell) and _are_numbers(column) for cell, column in filled)


def is_text_above_numbers(cells: Sequence[str], below: Rows) -> bool:
    """Whether a row has text in all the columns of numbers, of which there are several."""
    count = 0
    for cell, column in _columns(cells, below):
        if _are_numbers(column):
            if not _is_filled(cell) or any(map(str.isdigit, cell[:2])):
                return False
            count += 1
    return count > 1


def _are_numbers(column: list[str]) -> bool:
    return bool(column) and all(map(is_number, column))


def _is_unit(text: str) -> bool:
    return _is_filled(text) and all(map(_UNIT.fullmatch, text.strip("[]()").lower().split("/")))


def _is_filled(cell: str) -> bool:
    return cell.lower() not in GAP_SPELLINGS


def _columns(cells: Sequence[str], below: Rows) -> Iterator[tuple[str, list[str]]]:
    """One at a time, since the first few columns mostly show that a line is data."""
    return ((cell, [row[j] for row in below if _is_filled(row[j])]) for j, cell in enumerate(cells))


def _recurs(cells: Sequence[str], below: Rows) -> bool:
    """Whether a cell occurs again further down its column, which marks the line as data. True if none follow."""
    return not below or any(cell in column for cell, column in _columns(cells, below))
