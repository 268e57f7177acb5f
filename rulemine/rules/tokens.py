"""The words of the rule language and of formulas, and errors that point at one of them."""

import math
import re
import unicodedata
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from rulemine.data.spelling import DAY, clock_seconds
from rulemine.errors import InputError
from rulemine.rules.model import TimeOfDay, Value
from rulemine.rules.sql_text import continues, sql_end

KEYWORDS = frozenset({"if", "then", "else", "and", "or", "not", "in", "is", "under", "contains", "lacks"})

_SIGNS = "=!<>{},()#＝！＜＞｛｝，（）＃≠≤≥≦≧∈∉∧"
_OPENING_QUOTES = '"“”„«「＂'
_TOKEN = re.compile(
    rf"""(?P<comment>[#＃].*)
    | (?P<quoted>"(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+' | [“”„＂](?:[^“”"＂\\\n]|\\.)*+[“”"＂]
        | [‘’](?:[^’\\\n]|’(?=\w)|\\.)*+’ | «[^»\n]*+» | 「[^」\n]*+」)
    | (?P<open>[{_OPENING_QUOTES}'‘’])
    | (?P<sign>[<>!=＜＞！＝][=＝] | <> | [{_SIGNS}])
    | (?P<word>[^\s{_SIGNS}{_OPENING_QUOTES}]++)""",
    re.VERBOSE,
)
_ASSERT = re.compile(r"(\s*)(assert)\b", re.IGNORECASE)
_PLAIN_SIGNS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≦": "<=", "≥": ">=", "≧": ">=", "∈": "in", "∧": "and"}
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|U0010[0-9a-fA-F]{4}|.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", '"': '"', "'": "'", "“": '"', "”": '"'}
_NUMBER = re.compile(r"[-+]?(?:[0-9]++(?:\.[0-9]*+)?|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ].+)?")
_MULTIPLIER = re.compile(
    r"(?i:k|bn|bln|mn|mln|mil|mille|mila|mio|mrd|tsd|tausend|(?:dozen|hundred|thousand|grand|lakh|crore)s?)\b"
    r"|(?i:(?:m|b|tr)il+[ijh]?(?:[oóõã]|ard))|(?:MM?|B)\b|[kKMT](?:[$€£]|EUR|USD|GBP|CHF)|[百千万萬亿億]"
)


class Written(float):
    """A bare number with its spelling, which counts if its column turns out to hold labels, such as 007."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.unit: str | None = None

    @property
    def is_code(self) -> bool:
        """A leading zero, or more digits than a float can hold, would be lost in a number."""
        return self.text.isdecimal() and ((self.text[0] == "0" and len(self.text) > 1) or self >= 2**53)


class Bare(str):
    """A label that a person wrote without quotes, and so may have meant as something else."""


class Quoted(str):
    """A label that a person wrote in quotes, which it keeps when it is written again."""


class Token(NamedTuple):
    kind: str
    """`word`, `quoted`, `sign`, `sql`, `comment` or `end`."""
    text: str
    line: int
    column: int

    @property
    def key(self) -> str:
        """What it is as a keyword or a sign."""
        return unicodedata.normalize("NFKC", self.text).lower() if self.kind in ("word", "sign") else ""


def tokenize(text: str, source: str) -> Iterator[Token]:
    lines = text.split("\n")
    last = Token("end", "", 1, 0)
    previous: Token | None = None
    indent: int | None = None
    """Of the ASSERT whose SQL may go on."""
    for number, line in enumerate(lines, 1):
        start = 0
        if (opening := _ASSERT.match(line)) and _may_end_statement(previous):
            indent, start = len(opening[1]), opening.end()
            yield Token("word", opening[2], number, indent)
        elif indent is not None and not continues(line, indent):
            indent = None
        if indent is not None:
            end = sql_end(line, start)
            yield (previous := Token("sql", line[start:end].strip(), number, start))
            last, start = Token("end", "", number, end), end
            if line.startswith("--", end):
                yield Token("comment", line[end:], number, end)
                continue
        for match in _TOKEN.finditer(line, start):
            kind, word = str(match.lastgroup), match[0]
            if kind == "open":
                fix = "Close it on the same line; a line break inside quotes is written \\n."
                raise pointing("this quote is never closed.", f"{source}, line {number}", line, match.start(), fix)
            if kind == "quoted":
                word = _ESCAPE.sub(_unescaped, word[1:-1])
            elif kind == "sign":
                word = unicodedata.normalize("NFKC", word)
                word = _PLAIN_SIGNS.get(word, word)
            if kind != "comment":
                last, indent = Token("end", "", number, match.end()), None
                previous = Token(kind, word, number, match.start())
            yield Token(kind, word, number, match.start())
    yield last


def _may_end_statement(token: Token | None) -> bool:
    """After any other token, `assert` is the name of a column, or a label."""
    return token is None or token.key in ("}", ")") or (token.kind != "sign" and token.key not in KEYWORDS)


def _unescaped(match: re.Match[str]) -> str:
    if len(match[1]) == 1:
        return _ESCAPED.get(match[1], match[0])
    code = int(match[1][1:], 16)
    return "\ufffd" if 0xD800 <= code < 0xE000 else chr(code)


def pointing(cause: str, place: str, line: str, column: int, fix: str) -> InputError:
    """An error that shows the line, with a caret under the place."""
    start = max(0, column - 60)
    shown = "".join(each if each.isprintable() else " " for each in line[start : column + 40])
    return InputError(f"{cause}\n    {shown}\n    {' ' * width(shown[: column - start])}^", place, fix)


def width(text: str) -> int:
    """In a terminal's cells."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else not unicodedata.combining(each) for each in text)


def bare_value(word: str) -> Value:
    """A number or an ISO date if the word is one, else the word."""
    plain = unicodedata.normalize("NFKC", word).replace("−", "-").replace("–", "-")
    if _NUMBER.fullmatch(plain) and math.isfinite(number := Written(plain)):
        return number
    try:
        if _DATE.fullmatch(plain):
            moment = datetime.fromisoformat(plain)
            return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        pass
    return word


def clock_value(word: str) -> timedelta | None:
    """A time of day such as `09:30`, or a duration such as `36:00:00`."""
    if (seconds := clock_seconds(word)) is None:
        return None
    return TimeOfDay(seconds=seconds) if 0 <= seconds <= DAY else timedelta(seconds=seconds)


def split_unit(word: str) -> tuple[float, str] | None:
    """`30kg` as a number and a unit."""
    number = _NUMBER.match(word)
    value = bare_value(number[0]) if number else None
    if not number or not isinstance(value, float) or word[number.end() : number.end() + 1] in ".-/:":
        return None
    return value, word[number.end() :].strip()


def is_stray(word: str) -> bool:
    """Comment marks and statement ends from other languages, which would pass for part of a label."""
    return word.startswith(("//", "/*")) or word.endswith(";") or word == "--"


def is_unit(text: str) -> bool:
    """Whether words after a number can be its unit, and are not more digits, arithmetic or thousands."""
    return text != "k" and not any(re.match(r"[\d.*+^_-]|['’]\d{3}|[/x×]$", word) for word in text.split())


def scales_number(unit: str) -> bool:
    """Whether words after a number may be meant to multiply it, as in `1 million`."""
    return _MULTIPLIER.match(unit) is not None


def quote(text: str) -> str:
    """A name or a label, in quotes only where it would otherwise be read as something else."""
    match = _TOKEN.fullmatch(text)
    is_word = match is not None and match.lastgroup == "word" and text.isprintable() and not is_stray(text)
    is_plain = is_word and Token("word", text, 0, 0).key not in KEYWORDS and bare_value(text) is text
    needs_quotes = isinstance(text, Quoted) or (text[:1].isdigit() and clock_value(text) is not None)
    return text if is_plain and not needs_quotes else in_quotes(text)


def in_quotes(text: str) -> str:
    return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def printable(text: str) -> str:
    """With control characters written as escapes, so that they cannot act on a terminal."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else _escape(each) for each in text)


def _escape(character: str) -> str:
    code = ord(character)
    return {"\n": "\\n", "\t": "\\t", "\r": "\\r"}.get(character) or (
        f"\\u{code:04x}" if code < 2**16 else f"\\U{code:08x}"
    )
