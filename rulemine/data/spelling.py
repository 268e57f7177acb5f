"""What the text of one cell means. The Python export carries this file, so it needs only the standard library."""

import ast
import json
import re
import unicodedata

BLANKS = " \t\n\r\u00a0\u2009\u202f\u3000\u200b\ufeff"
"""What is trimmed from both ends of a cell."""
GAP_WORDS = ("na", "n/a", "#n/a", "nan", "null", "none", "nil", "-", "--", "–", "—", ".", "\\n", "<na>", "nat")
"""Gaps among numbers, dates and times, in any letter case. Among other words they are labels."""
GAP_SPELLINGS = frozenset({"", "?", *GAP_WORDS})
"""All that may stand for a gap, in lower case."""
TRUTH_VALUES = {"true": "1", "false": "0"}
"""Databases and data frames write a truth value either way."""
DAY = 86_400

_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)[.,]0")
_CLOSING_ZEROS = re.compile(r"(?:(?<=-[0-9]{2}-[0-9]{2})[ t]00:00:00(?:\.0+)?|(?<=:[0-9]{2}:[0-9]{2})\.0+)$")
"""Libraries differ in whether they write a date's midnight, and a time's fraction of a second."""
_ITEM = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[-+.0-9e]++|(?i:true|false|null|none|nan)\b"""
_LIST = re.compile(rf"[\[({{][\s,]*+(?:(?:np\.\w++\()?(?:{_ITEM})\)??[\s,]*+)*[\])}}]", re.DOTALL)
_LIST_OF_WORDS = re.compile(r"\[([^\[\]]*)\]|\{([^{}]*)\}")

_AMOUNT = r"[0-9]{1,20}(?:[.,][0-9]+)?(?:e-?[0-9]{1,2})?"
_CLOCK = re.compile(
    r"(?:(?P<days>[-+]?[0-9]{1,9}) days?,? )?(?P<sign>[-+]?)(?P<hours>[0-9]{1,9}):(?P<minutes>[0-5][0-9])"
    r"(?::(?P<seconds>[0-5][0-9](?:[.,][0-9]+)?))?"
)
_TWELVE_HOURS = re.compile(r"(0?[1-9]|1[0-2])(:[0-9:.,]+)? ?([ap])\.?m\.?")
_STOPWATCH = re.compile(r"([0-5]?[0-9]):([0-5][0-9][.,][0-9]+)")
_ISO_DURATION = re.compile(rf"-?p(?:{_AMOUNT}[wd])*(?:t(?:{_AMOUNT}[hms])+)?")
_AMOUNT_OF_UNIT = re.compile(rf"({_AMOUNT}) ?([a-zμ]+),? ?")
_UNIT_NAMES = {
    7 * DAY: ("w", "wk", "week", "weeks"),
    DAY: ("d", "day", "days"),
    3600: ("h", "hr", "hrs", "hour", "hours"),
    60: ("min", "mins", "minute", "minutes", "m"),
    1: ("s", "sec", "secs", "second", "seconds"),
    1e-3: ("ms", "millisecond", "milliseconds"),
    1e-6: ("us", "μs", "microsecond", "microseconds"),
    1e-9: ("ns",),
}
UNIT_SECONDS = {name: seconds for seconds, names in _UNIT_NAMES.items() for name in names}


def fold(text: str) -> str:
    """Text without what people do not see as a difference: case, spacing and Unicode form."""
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    if ":" in plain:
        plain = _CLOSING_ZEROS.sub("", plain)
    # A data frame writes the class 1 as 1.0 as soon as one cell is empty.
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(plain)) else plain


def label_key(label: str, exact: bool = False) -> str:
    """Labels with the same key are one label."""
    key = label if exact else fold(label)
    return TRUTH_VALUES.get(key.lower(), key)


def is_list(cell: str) -> bool:
    """Whether a cell is a list as JSON, Python or NumPy writes one."""
    return _LIST.fullmatch(cell) is not None and (cell[0] != "(" or "," in cell or cell == "()")


def members_of(cell: str, separator: str) -> list[str]:
    """The members of a list in brackets, or else the parts between the separators."""
    if is_list(cell):
        parts = [_unquoted(item) for item in re.findall(rf"np\.\w+|({_ITEM})", cell, re.DOTALL) if item]
    elif words := _LIST_OF_WORDS.fullmatch(cell):
        # Databases write `[a, b]` or `{a,b}`. A lone word in brackets may as well be a member as it stands.
        parts = [word.strip(" '\"") for word in (words[1] or words[2]).split(",")]
        parts += [cell] if len(parts) == 1 else []
    else:
        parts = cell.split(separator)
    return [member for part in parts if (member := part.strip())]


def _unquoted(item: str) -> str:
    if item[0] not in "\"'":
        return "" if item.lower() in GAP_WORDS else item
    try:
        if "\\" in item:
            return str(json.loads(item, strict=False) if item[0] == '"' else ast.literal_eval(item))
    except (SyntaxError, ValueError):
        pass
    return item[1:-1]


def clock_seconds(cell: str) -> float | None:
    """The seconds of `9:30`, `09:30:15`, `9:30 PM` or `36:00:00`."""
    text = fold(cell)
    if half_day := _TWELVE_HOURS.fullmatch(text):
        hours = int(half_day[1]) % 12 + (12 if half_day[3] == "p" else 0)
        text = f"{hours}{half_day[2] or ':00'}"
    clock = _CLOCK.fullmatch(text)
    return _total(clock) if clock and not clock["days"] else None


def duration_seconds(cell: str) -> float | None:
    """The seconds of a clock reading, or of `1 day 02:00:00`, `1:23.45`, `1h 30min` or `PT1H30M`."""
    text = fold(cell)
    if stopwatch := _STOPWATCH.fullmatch(text):
        text = f"0:{int(stopwatch[1]):02}:{stopwatch[2]}"
    if clock := _CLOCK.fullmatch(text):
        return _total(clock)
    if _ISO_DURATION.fullmatch(text):
        text = text.replace("p", "").replace("t", "")
    amounts = _AMOUNT_OF_UNIT.findall(text)
    left_over = _AMOUNT_OF_UNIT.sub("", text.removeprefix("-"))
    if left_over or not amounts or any(unit not in UNIT_SECONDS for _, unit in amounts):
        return clock_seconds(cell)
    seconds = sum(float(amount.replace(",", ".")) * UNIT_SECONDS[unit] for amount, unit in amounts)
    return round(-seconds if text.startswith("-") else seconds, 6)


def _total(clock: re.Match[str]) -> float:
    seconds = float((clock["seconds"] or "0").replace(",", "."))
    seconds += int(clock["hours"]) * 3600 + int(clock["minutes"]) * 60
    return round(int(clock["days"] or 0) * DAY + (-seconds if clock["sign"] == "-" else seconds), 6)
