"""The target: which column it is, and whether it holds classes or a number."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rulemine.data import kinds
from rulemine.data.cells import Cells
from rulemine.data.labels import gap_words
from rulemine.data.numbers import plain_numbers
from rulemine.data.schema import ColumnSpec, Kind, ReadOptions
from rulemine.data.sheet import Sheet
from rulemine.data.spelling import fold
from rulemine.data.table import Column
from rulemine.errors import InputError
from rulemine.limits import MAX_CLASSES

NAMES = ("class", "target", "label")
CLASS_NAMES = ("class", "label")
MANY_VALUES = 30
SAMPLED = 1000
MAX_TARGET = 1e90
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


def class_column(cells: Cells, spec: ColumnSpec, doubts: list[str]) -> Column | kinds.Measurements:
    """Of a class column whose kind was not declared. Among classes that are numbers, `NA` is a gap.

    That is added to `doubts`, which matter only if the column does turn out to hold classes.
    """
    if numbers := _as_plain_numbers(cells, spec):
        return numbers
    words = gap_words(cells, spec)
    if not words.any() or words.all() or kinds.are_words(cells.without(words)):
        return kinds.guess(cells, spec)
    word, _ = cells.first(words)
    doubts.append(f"{word!r} in {cells.name!r} is read as a gap. If it is a class, give --nominal {cells.name!r}.")
    return kinds.without_gap_words(kinds.without_declared_gaps(cells, spec), spec)


def _as_plain_numbers(cells: Cells, spec: ColumnSpec) -> Column | None:
    """Where `is_measured` is sure to hold. That spares making a label of each number, and reading the file again."""
    if len(cells.distinct) <= MANY_VALUES or spec.missing or spec.labels:
        return None
    if (numbers := plain_numbers(cells.distinct, trust_points=False)) is None:
        return None
    finite = np.unique(numbers[np.isfinite(numbers)])
    if len(finite) <= MANY_VALUES or (fold(cells.name) in CLASS_NAMES and (finite == np.floor(finite)).all()):
        return None
    return Column(cells.name, replace(spec, kind=Kind.NUMERIC, type=None), np.append(numbers, np.nan).take(cells.codes))


def is_measured(column: Column) -> bool:
    """Whether a target that was read as labels is rather a number, since it has many values."""
    labels = column.labels
    numbers = [label for label in labels[:SAMPLED] if _NUMBER.fullmatch(label)]
    are_class_numbers = fold(column.name) in CLASS_NAMES and all(fold(each).lstrip("-").isdecimal() for each in numbers)
    are_many = len(labels) > MANY_VALUES or 2 * len(labels) > max(10, len(column.values))
    return are_many and len(numbers) >= 0.9 * len(labels[:SAMPLED]) and not are_class_numbers


def refuse_huge(column: Column, place: Callable[[int], str]) -> None:
    if column.is_numeric and (is_huge := np.abs(column.values) > MAX_TARGET).any():
        row = int(is_huge.argmax())
        cause = f"the target {column.name!r} is {column.values[row]:g} here, so it has no usable mean."
        raise InputError(cause, place(row), "Correct such cells, or empty them.")


def check_target(column: Column, source: str, place: Callable[[int], str]) -> None:
    name, values = column.name, column.values
    if len(column.labels) > MAX_CLASSES:
        cause = f"the target {name!r} has {len(column.labels):,} classes, and the limit is {MAX_CLASSES:,}."
        raise InputError(cause, source, "Name another --target, or one class with --head.")
    if not column.is_numeric:
        return
    if column.gaps.all():
        raise InputError(f"the target {name!r} has no number.", source, "Is --target the right column?")
    refuse_huge(column, place)
    if np.nanmin(values) == np.nanmax(values):
        cause = f"the target {name!r} is always {np.nanmin(values):g}, so there is nothing to explain."
        raise InputError(cause, source, "Name another --target.")
