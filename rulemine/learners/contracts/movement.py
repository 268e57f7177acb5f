"""Which columns move with time, so that a contract must not pin them."""

import re
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from rulemine import tuning
from rulemine.data.schema import Kind
from rulemine.data.table import Column, Floats
from rulemine.learners.contracts.history import History

IDENTIFIERS = ("identifier", "row counter")
"""The reader's reasons for keeping a column out of rules. Such a column still gets its guards."""
_MONTHS = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
]
_DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_CALENDARS = (
    _MONTHS,
    [month[:3] for month in _MONTHS],
    _DAYS,
    [day[:3] for day in _DAYS],
    ["Spring", "Summer", "Autumn", "Fall", "Winter"],
    ["Q1", "Q2", "Q3", "Q4"],
)
_WITH_YEAR = re.compile(r"(?<![0-9])(19|20)[0-9]{2}(?![0-9])")


class Movement(Enum):
    STEADY = auto()
    SHIFTS = auto()
    """The batches differ by more than chance, and still overlap, as with seasons."""
    MOVES = auto()
    """Each batch has values of its own, as with a date or a counter."""


@dataclass(frozen=True)
class Extent:
    """Where the finite values of a measured column lie."""

    low: float
    """Hardly any value of any batch is below it."""
    middle: float
    high: float
    movement: Movement
    keeps_growing: bool
    """Each batch reaches further than the one before."""


def extent_of(column: Column, history: History) -> Extent | None:
    """None if it has no finite value."""
    batches = [finite for values in history.split(column.values) if len(finite := values[np.isfinite(values)])]
    if not batches:
        return None
    shares = [tuning.RANGE_TAIL, 0.5, 1 - tuning.RANGE_TAIL]
    lows, middles, highs = np.array([np.quantile(values, shares, method="nearest") for values in batches]).T
    low, high = float(lows.min()), float(highs.max())
    width, travel = np.median(highs - lows), np.ptp(middles)
    chance = 1 / np.sqrt(np.median([len(values) for values in batches]))
    # A number that has been the same so far may be this year or this month.
    is_constant = low == high and low != 0
    if (
        column.spec.kind is Kind.DATE
        or is_constant
        or (travel > tuning.MOVING_WIDTHS * width and not _is_flag(lows, highs))
    ):
        movement = Movement.MOVES
    else:
        movement = Movement.SHIFTS if travel > (tuning.SHIFTING_WIDTHS + chance) * width else Movement.STEADY
    keeps_growing = len(highs) > 2 and bool((np.diff(highs) > 0).all())
    return Extent(low, float(np.median(middles)), high, movement, keeps_growing)


def _is_flag(lows: Floats, highs: Floats) -> bool:
    return bool(lows.min() == 0 and highs.max() == 1 and (lows < highs).any())


def calendar_of(column: Column) -> list[str] | None:
    """All the months, weekdays, seasons or quarters, if the labels are some of them."""
    spelled = ([*map(spell, names)] for names in _CALENDARS for spell in (str, str.lower, str.upper))
    return next((names for names in spelled if all(label in names for label in column.labels)), None)


def labels_move(column: Column, history: History) -> bool:
    """Whether the labels name the period of a batch, so that later ones cannot be known yet."""
    if len(column.labels) <= tuning.MOST_LABELS and all(map(_WITH_YEAR.search, column.labels)):
        return True
    if len(column.labels) == 1:
        return any(map(str.isdigit, column.labels[0]))
    batches = [present for codes in history.split(column.values) if len(present := codes[codes >= 0])]
    return sum(codes.min() == codes.max() for codes in batches) == len(batches)
