"""The hour, weekday and month of a date: what a rule may compare them with, and what they are on a table's rows."""

from dataclasses import replace
from datetime import datetime
from weakref import WeakKeyDictionary

import numpy as np

from rulemine.data.dates import MONTHS
from rulemine.data.schema import ColumnSpec, Kind
from rulemine.data.spelling import DAY, fold
from rulemine.data.table import EPOCH, Column, Indices, to_seconds
from rulemine.errors import InputError
from rulemine.rules.model import Condition, Op, Part, Value
from rulemine.rules.tokens import bare_value
from rulemine.rules.writing import condition_text, plain_text

HOUR = 3600
_FULL_NAMES = {
    Part.WEEKDAY: ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"),
    Part.MONTH: MONTHS,
}
_SHORT = 3
SPECS = {Part.HOUR: ColumnSpec(Kind.NUMERIC)} | {
    part: ColumnSpec(Kind.ORDERED, order=tuple(name[:_SHORT].title() for name in names))
    for part, names in _FULL_NAMES.items()
}
"""An hour is a number. Weekdays and months are ordered labels, which rules write with three letters."""
_ADVICE = {
    Part.HOUR: "Write a whole hour from 0 to 23.",
    Part.WEEKDAY: "Write the name of a day, such as Sat or Saturday.",
    Part.MONTH: "Write the name of a month, such as Dec or December, or its number.",
}
_LAST_SECOND = to_seconds(datetime.max.replace(microsecond=0))
_worked_out: WeakKeyDictionary[Column, dict[Part, Column]] = WeakKeyDictionary()


def part_of(column: Column, part: Part | None) -> Column:
    """A part of some dates as a column of the same name, or the column itself. Each is worked out only once."""
    if part is None:
        return column
    known = _worked_out.setdefault(column, {})
    if part not in known:
        # Tables often end open periods at the last moment of the year 9999, which a float rounds into the next year.
        seconds = np.floor(np.minimum(np.where(column.valueless, 0, column.values), _LAST_SECOND)).astype(np.int64)
        values = np.where(column.valueless, np.nan if part is Part.HOUR else -1, _counted_from_zero(seconds, part))
        known[part] = Column(column.name, SPECS[part], values, SPECS[part].order)
    return known[part]


def _counted_from_zero(seconds: Indices, part: Part) -> Indices:
    if part is Part.HOUR:
        return seconds // HOUR % 24
    if part is Part.WEEKDAY:
        return (seconds // DAY + EPOCH.weekday()) % 7
    return seconds.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64) % 12


def numbered(condition: Condition) -> Condition:
    """With numbers in the place of the names of weekdays and months. Monday and January are 1."""
    if not (condition.part and (names := SPECS[condition.part].order)):
        return condition
    return replace(condition, values=tuple(names.index(str(value)) + 1.0 for value in condition.values))


def with_part_values(condition: Condition, part: Part, place: str) -> Condition:
    """With each value checked, and spelled as rules write it."""
    if condition.op in (Op.UNDER, Op.CONTAINS, Op.LACKS):
        raise InputError(f"{condition.op.upper()} cannot test the {part} of a date.", place, "Use =, IN, < or >=.")
    values = []
    for value in condition.values:
        if (meant := _meant(plain_text(value), part, is_bound=bool(condition.bounds))) is None:
            cause = f"the {part} of {condition.columns[0]!r} cannot be compared with {plain_text(value)!r}."
            raise InputError(cause, place, _ADVICE[part])
        values.append(meant)
    condition = replace(condition, values=tuple(values))
    if condition.op is Op.BETWEEN and list(ends := numbered(condition).values) != sorted(ends):
        low, high = condition.closed
        rest = replace(
            condition, values=condition.values[::-1], closed=(not high, not low), negated=not condition.negated
        )
        cause = f"an interval cannot run from a later {part} to an earlier one."
        raise InputError(cause, place, f"Write {condition_text(rest, {})}.")
    return condition


def _meant(text: str, part: Part, is_bound: bool) -> Value | None:
    if isinstance(number := bare_value(text), float):
        if part is Part.HOUR:
            return float(number) if number in range(25 if is_bound else 24) else None
        # Weekdays have no numbers here, since people start the week on different days, and at 0 or at 1.
        return SPECS[part].order[int(number) - 1] if part is Part.MONTH and number in range(1, 13) else None
    pairs = zip(SPECS[part].order, _FULL_NAMES.get(part, ()), strict=True)
    return next((short for short, full in pairs if len(text) >= _SHORT and full.startswith(fold(text))), None)
