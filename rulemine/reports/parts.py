"""What a page is made of. The template has a macro for each kind of part, under the name of its class."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rulemine.reports.cards import RuleCards
from rulemine.reports.grid import Grid


class Note(NamedTuple):
    """Small print."""

    text: str


class Caution(NamedTuple):
    text: str


class Verdict(NamedTuple):
    text: str
    passed: bool


class Code(NamedTuple):
    lines: Sequence[str]


class Tile(NamedTuple):
    """A figure in large type, the rest of its sentence, and what it would be without rules."""

    figure: str
    meaning: str
    baseline: str


class Tiles(NamedTuple):
    tiles: Sequence[Tile]


class Bar(NamedTuple):
    label: str
    length: float
    """From 0 to 1."""
    figure: str


class Bars(NamedTuple):
    bars: Sequence[Bar]


class Problem(NamedTuple):
    """A rule that failed a check."""

    name: str
    rule: str
    messages: Sequence[str]
    examples: Sequence[str]


class Pictures(NamedTuple):
    by_caption: Mapping[str, bytes]
    """Each is SVG."""


class Glossary(NamedTuple):
    title: str
    meanings: Mapping[str, str]


Part = str | Note | Caution | Verdict | Code | Tiles | Bars | Problem | Pictures | Glossary | Grid | RuleCards


class Section(NamedTuple):
    title: str
    parts: Sequence[Part]
    """Without any, the section is left out."""


class Page(NamedTuple):
    title: str
    opening: Sequence[Part]
    sections: Sequence[Section]
