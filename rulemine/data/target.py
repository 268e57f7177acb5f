"""The class column: which one it is, and whether it holds classes at all."""

import logging
import re

from rulemine.data import kinds
from rulemine.data.cells import Cells
from rulemine.data.labels import gap_words
from rulemine.data.schema import ColumnSpec, Kind, ReadOptions
from rulemine.data.sheet import Sheet
from rulemine.data.spelling import fold
from rulemine.data.table import Column
from rulemine.errors import InputError
from rulemine.limits import MAX_CLASSES

log = logging.getLogger(__name__)

NAMES = ("class", "target", "label")
MANY_VALUES = 30
_NUMBER = re.compile(r"\W{0,2}[0-9][0-9.,' ]*(e[-+]?[0-9]+)?\W{0,2}", re.IGNORECASE)


def default_target(sheet: Sheet, options: ReadOptions) -> str:
    taken = {fold(name) for name in (*options.ignore, options.weights or "")}
    names = [name for name in sheet.names if name not in sheet.nameless and fold(name) not in taken] or sheet.names
    marked = [name for name in names if sheet.roles.get(name) == "class"]
    named = [name for word in NAMES for name in names if fold(name) == word]
    unmarked = [name for name in reversed(names) if name not in sheet.roles]
    return (marked or named or unmarked or names)[0]


def label_kind(declared: Kind | None) -> Kind:
    """Classes are labels as typed, even if they look like numbers."""
    return Kind.ORDERED if declared is Kind.ORDERED else Kind.NOMINAL


def class_column(cells: Cells, spec: ColumnSpec) -> Column | kinds.Measurements:
    """Of a class column whose kind was not declared. Among classes that are numbers, `NA` is a gap."""
    words = gap_words(cells, spec)
    if not words.any() or words.all() or kinds.are_words(cells.without(words)):
        return kinds.guess(cells, spec)
    word, _ = cells.first(words)
    log.warning("%r in %r is read as a gap. If it is a class, give --nominal %r.", word, cells.name, cells.name)
    return kinds.without_gap_words(kinds.without_declared_gaps(cells, spec), spec)


def check_classes(column: Column, may_be_measured: bool, source: str) -> None:
    labels, name = column.labels, column.name
    numbers = [label for label in labels[:1000] if _NUMBER.fullmatch(label)]
    whole = all(fold(number).lstrip("-").isdecimal() for number in numbers)
    many = len(labels) > MANY_VALUES or 2 * len(labels) > max(10, len(column.values))
    are_class_numbers = whole and fold(name) in ("class", "label")
    if may_be_measured and many and len(numbers) >= 0.9 * len(labels[:1000]) and not are_class_numbers:
        middle = sorted(numbers, key=lambda number: (len(number.split(".")[0]), number))[len(numbers) // 2]
        fix = (
            f"Name a condition with --head '{name} >= {middle}', or another --target. "
            f"If the numbers are classes, give --nominal {name!r}."
        )
        raise InputError(f"the target {name!r} is a number with {len(labels):,} different values.", source, fix)
    if len(labels) > MAX_CLASSES:
        cause = f"the target {name!r} has {len(labels):,} classes, and the limit is {MAX_CLASSES:,}."
        raise InputError(cause, source, "Name another --target, or one class with --head.")
