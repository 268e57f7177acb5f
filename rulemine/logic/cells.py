"""What a cell can hold, as far as some rules can tell: a few values stand for all the others."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np

from rulemine.data.schema import MEASURED, ColumnSpec, Kind
from rulemine.data.spelling import DAY
from rulemine.data.table import Column, Mask, Table
from rulemine.errors import InputError
from rulemine.logic.dates import dates_for_parts
from rulemine.rules.apply import holds
from rulemine.rules.model import Condition, Op, Value
from rulemine.rules.values import position, value_at


def stand_ins(name: str, specs: Sequence[ColumnSpec], conditions: Sequence[Condition]) -> list[Value]:
    """One value for each way in which the conditions on a column can come out, in order."""
    named = [value for condition in conditions if not condition.part for value in condition.values]
    of_parts = list(dict.fromkeys(condition for condition in conditions if condition.part))
    kinds, families = {spec.kind for spec in specs}, {_family(value) for value in named}
    structured = [spec for spec in specs if spec.kind in (Kind.SET, Kind.HIERARCHY)]
    differences = {
        "kinds": len(families) > 1
        or len({kind is Kind.SET for kind in kinds}) > 1
        or bool(of_parts and kinds - {Kind.DATE, None}),
        "separators": len({spec.mark for spec in structured}) > 1,
        "words for a gap": len({frozenset(spec.missing) for spec in specs}) > 1,
    }
    if what := next((what for what, differs in differences.items() if differs), None):
        cause = f"the files read column {name!r} with different {what}, so their rules cannot be compared."
        raise InputError(cause, fix="Declare the column alike in both.")
    if not any(isinstance(value, str) for value in named):
        if Kind.NUMERIC in kinds:
            return list(_around_numbers(sorted({value for value in named if isinstance(value, float)}) or [0.0]))
        if kind := next((kind for kind in (Kind.DURATION, Kind.TIME) if kind in kinds), None):
            return _around_times([each.total_seconds() for each in named if isinstance(each, timedelta)], kind)
        if Kind.DATE in kinds:
            dates = sorted({each for each in named if isinstance(each, datetime)}) or [datetime(2000, 1, 1)]
            return list(dates_for_parts(name, dates, of_parts) if of_parts else _around_dates(dates))
    if orders := [spec for spec in specs if spec.order]:
        return [
            label for label in orders[0].order if all(spec.key(label) in map(spec.key, spec.order) for spec in orders)
        ]
    labels = {str(value) for condition in conditions if condition.op is not Op.UNDER for value in condition.values}
    taken = {str(value).casefold() for value in named}
    # This stands for every label that no rule names, so it must not occur in any that they do.
    other = "other"
    while any(other in each for each in taken):
        other += "other"
    for spec in specs:
        separator = spec.mark
        nodes = {separator.join(spec.steps(str(each.values[0]))) for each in conditions if each.op is Op.UNDER}
        labels |= {*nodes, *(f"{node}{separator}{other}" for node in nodes), *(child for child, _ in spec.parents)}
    if len({spec.case == "keep" for spec in specs}) > 1:
        labels |= {label.swapcase() for label in labels}
    return [*sorted(labels), other]


def _family(value: Value) -> type:
    return next(kind for kind in (str, float, datetime, timedelta) if isinstance(value, kind))


def _around_times(seconds: list[float], kind: Kind) -> list[Value]:
    around = _around_numbers(sorted(set(seconds)) or [0.0])
    if kind is Kind.TIME:
        around = [min(max(each, 0), DAY) for each in around]
    return list(dict.fromkeys(value_at(each, kind) for each in around))


def _around_numbers(numbers: list[float]) -> list[float]:
    between = [low / 2 + high / 2 for low, high in pairwise(numbers)]
    beyond = [numbers[0] - max(1, abs(numbers[0]) / 2), numbers[-1] + max(1, abs(numbers[-1]) / 2)]
    return sorted({*numbers, *between, *filter(math.isfinite, beyond)})


def _around_dates(dates: list[datetime]) -> list[datetime]:
    day = timedelta(days=1)
    between = [low + min(day, (high - low) / 2) for low, high in pairwise(dates)]
    beyond = [dates[0] - min(day, dates[0] - datetime.min), dates[-1] + min(day, datetime.max - dates[-1])]
    return sorted({*dates, *between, *beyond})


def column_of(name: str, spec: ColumnSpec, values: Sequence[Value]) -> Column:
    if spec.kind in (*MEASURED, Kind.ORDERED):
        return Column(name, spec, np.array([position(value, spec) for value in values]), spec.order)
    return Column(name, spec, np.arange(len(values)), tuple(map(str, values)))


def truth_on(condition: Condition, column: Column) -> Mask:
    """The solver learns what a condition means from the code that applies it."""
    return holds(condition, Table("", len(column.values), {column.name: column}))
