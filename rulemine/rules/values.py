"""Where values lie on the scale of their column, and back."""

from datetime import datetime, timedelta

from rulemine.data.schema import ColumnSpec, Kind
from rulemine.data.table import from_seconds, to_seconds
from rulemine.rules.model import TimeOfDay, Value


def position(value: Value, spec: ColumnSpec) -> float:
    """Of a number, a date, a time, a duration or an ordered label."""
    if isinstance(value, str):
        return [spec.key(label) for label in spec.order].index(spec.key(value))
    if isinstance(value, timedelta):
        return value.total_seconds()
    return to_seconds(value) if isinstance(value, datetime) else value


def value_at(position: float, kind: Kind | None) -> Value:
    if kind in (Kind.TIME, Kind.DURATION):
        return (TimeOfDay if kind is Kind.TIME else timedelta)(seconds=position)
    return from_seconds(position) if kind is Kind.DATE else position
