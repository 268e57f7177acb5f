"""Values, conditions and rules as text."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from rulemine.data.schema import ColumnSpec
from rulemine.data.spelling import UNIT_SECONDS
from rulemine.rules.model import GAP_OPS, Condition, Op, Rule, TimeOfDay, Value
from rulemine.rules.tokens import in_quotes, is_unit, quote, scales_number

Specs = Mapping[str, ColumnSpec]


def plain_text(value: Value) -> str:
    """A value as a cell would hold it. A number gets the fewest digits that read back to it."""
    if isinstance(value, datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, TimeOfDay):
        minutes, rest = divmod(value, timedelta(minutes=1))
        seconds = f":{rest.total_seconds():09.6f}".rstrip("0").rstrip(".") if rest else ""
        return f"{minutes // 60:02}:{minutes % 60:02}{seconds}"
    if isinstance(value, timedelta):
        return _duration_text(value)
    return str(value) if isinstance(value, str) else repr(float(value) + 0.0).removesuffix(".0")


def _duration_text(duration: timedelta) -> str:
    """In the largest unit that it is a whole number of."""
    for unit in ("d", "h", "min", "s", "ms") if duration else ("s",):
        count, rest = divmod(duration, timedelta(seconds=UNIT_SECONDS[unit]))
        if not rest and (unit != "ms" or abs(count) < 1000):
            return f"{count} {unit}"
    return f"{plain_text(duration.total_seconds())} s"


def count_text(weight: float) -> str:
    return plain_text(round(weight, 6))


def value_text(value: Value, unit: str | None = None) -> str:
    if isinstance(value, str):
        return quote(value)
    if not (unit and isinstance(value, float)):
        return plain_text(value)
    return f"{plain_text(value)} {quote(unit) if is_unit(unit) and not scales_number(unit) else in_quotes(unit)}"


def condition_text(condition: Condition, specs: Specs) -> str:
    op, name = condition.op, ", ".join(map(quote, condition.columns))
    unit = specs.get(condition.columns[0], ColumnSpec()).unit if condition.bounds else None
    values = [value_text(value, unit) for value in condition.values]
    if op is Op.BETWEEN:
        low, high = ("<=" if closed else "<" for closed in condition.closed)
        text = f"{values[0]} {low} {name} {high} {values[1]}"
    elif op in GAP_OPS:
        text = f"{name} IS {op.upper()}"
    elif op in (Op.IN, Op.NOT_IN):
        text = f"{name if len(condition.columns) == 1 else braced(name)} {op.upper()} {braced(', '.join(values))}"
    else:
        text = f"{name} {op.upper()} {values[0]}"
    return f"NOT {text}" if condition.negated else text


def braced(text: str) -> str:
    return "{" + text + "}"


def body_text(body: tuple[Condition, ...], specs: Specs) -> str:
    return " AND ".join(condition_text(condition, specs) for condition in body) or "TRUE"


def conclusion_text(rule: Rule, specs: Specs) -> str:
    tolerance = "" if rule.at_least is None else f" AT LEAST {100 * rule.at_least:.10g}%"
    return condition_text(rule.head, specs) + tolerance


def rule_text(rule: Rule, specs: Specs, is_default: bool = False) -> str:
    conclusion = conclusion_text(rule, specs)
    return f"ELSE {conclusion}" if is_default else f"IF {body_text(rule.body, specs)} THEN {conclusion}"


def prediction_text(head: Condition) -> str:
    """The label, or the whole condition where the head is not of the form column = label."""
    return plain_text(head.values[0]) if head.op is Op.EQ and not head.negated else condition_text(head, {})
