"""The rules decide how each column is read: this works out its kind from the conditions on it."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from rulemine.data.schema import MEASURED, ColumnSpec, Kind
from rulemine.data.spelling import DAY, duration_seconds, fold
from rulemine.data.times import MAX_SECONDS
from rulemine.errors import InputError, unknown
from rulemine.rules.date_parts import with_part_values
from rulemine.rules.model import Condition, Model, Op, Rule, RuleSet, TimeOfDay, Value
from rulemine.rules.tokens import Bare, Written, bare_value, clock_value, quote
from rulemine.rules.values import value_at
from rulemine.rules.writing import plain_text


def resolve(rules: RuleSet, source: str = "the rules", declared: Mapping[str, ColumnSpec] | None = None) -> RuleSet:
    """Give every column in use a spec, and every value the type of its column."""
    uses: dict[str, list[Condition]] = defaultdict(list)
    for _, condition in rules.conditions(heads=True):
        for name in condition.columns:
            uses[name].append(condition)
    for name, fill in rules.fills.items():
        uses[name] += [] if isinstance(fill, RuleSet) else [Condition((name,), Op.EQ, (fill,))]
    # Only DuckDB can tell which columns an assertion uses, so every declaration is kept for them.
    for name in rules.columns if rules.assertions else ():
        uses.setdefault(name, [])
    stated = {fold(name): spec for name, spec in (declared or {}).items()}
    targets = {rule.head.columns for rule in rules.with_default}
    named, columns = replace(rules, source=source), {}
    for name, conditions in uses.items():
        own, other = rules.columns.get(name, ColumnSpec()), stated.get(fold(name), ColumnSpec())
        if own.unit and other.unit and own.unit != other.unit:
            cause = f"the rules have {name!r} in {own.unit}, and its declared unit is {other.unit}."
            raise InputError(cause, source, "Units are never converted: use the same one in both.")
        spec = own.over(other)
        if rules.is_numeric and (name,) in targets:
            spec = replace(spec, kind=Kind.NUMERIC)
        kind = spec.kind or kind_implied(conditions)
        if kind is Kind.NUMERIC and spec.kind is None:
            _refuse_codes(named, name)
        columns[name] = replace(spec, kind=kind, unit=None if kind is Kind.DURATION else spec.unit)

    def retyped(rule: Rule) -> Rule:
        place = named.place_of(rule)
        if rule.head.part and rules.model is not Model.RULES:
            cause = f"the {rule.head.part} of a date cannot be given a probability, points or a mean."
            raise InputError(cause, place, "Put it in a column of its own, and name that in the head.")
        *body, head = (_typed(condition, columns, place) for condition in (*rule.body, rule.head))
        return replace(rule, body=tuple(body), head=head)

    fills = {name: _typed_fill(name, fill, retyped, source) for name, fill in rules.fills.items()}
    target = next(iter(targets))[0] if len(targets) == 1 else None
    rules = rules.with_rules([retyped(rule) for rule in rules.with_default])
    classes = tuple(_typed(head, columns, source) for head in rules.classes)
    return replace(rules, columns=columns, fills=fills, target=target, source=source, classes=classes)


def kind_implied(conditions: list[Condition]) -> Kind | None:
    """None if the conditions only ask for gaps, which a column of any kind can have."""
    if any(condition.part for condition in conditions):
        return Kind.DATE
    thresholds = [value for condition in conditions if condition.bounds for value in condition.values]
    if any(isinstance(value, timedelta) for value in thresholds):
        return Kind.TIME if all(isinstance(value, TimeOfDay) for value in thresholds) else Kind.DURATION
    for condition in conditions:
        if condition.bounds:
            return Kind.NUMERIC if isinstance(condition.values[0], float) else Kind.DATE
        if condition.op in (Op.UNDER, Op.CONTAINS, Op.LACKS):
            return Kind.HIERARCHY if condition.op is Op.UNDER else Kind.SET
    kinds = {_kind_of(value) for condition in conditions for value in condition.values}
    return Kind.NOMINAL if len(kinds) > 1 else next(iter(kinds), None)


def _kind_of(value: Value) -> Kind:
    if isinstance(value, float):
        return Kind.NOMINAL if isinstance(value, Written) and value.is_code else Kind.NUMERIC
    if isinstance(value, Bare) and isinstance(clock_value(value), TimeOfDay):
        return Kind.TIME
    return Kind.DATE if isinstance(value, datetime) else Kind.NOMINAL


def _refuse_codes(rules: RuleSet, name: str) -> None:
    """On a column that other conditions read as numbers, `= 007` would be true of 7."""
    for rule, condition in rules.conditions(heads=True):
        for value in condition.values if condition.columns == (name,) and not condition.bounds else ():
            if isinstance(value, Written) and value.is_code and value.text.startswith("0"):
                cause = f"{value.text} is a code, and another condition compares {name!r} as a number."
                raise InputError(cause, rules.place_of(rule), f"Write {plain_text(value)}, or test it in one way.")


def _typed_fill(name: str, fill: Value | RuleSet, retyped: Callable[[Rule], Rule], source: str) -> Value | RuleSet:
    if not isinstance(fill, RuleSet):
        return retyped(Rule((), Condition((name,), Op.EQ, (fill,)))).head.values[0]
    heads = {(rule.head.columns, rule.head.is_one_value) for rule in fill.with_default}
    if heads != {((name,), True)} or not fill.default:
        cause = f"the rules that fill {name!r} must each give it a value, and end with ELSE."
        raise InputError(cause, source, f"Write each head as {name} = value.")
    return fill.with_rules([retyped(rule) for rule in fill.with_default])


def _typed(condition: Condition, columns: Mapping[str, ColumnSpec], place: str) -> Condition:
    for name in condition.columns:
        spec = columns[name]
        if condition.part:
            if spec.kind is not Kind.DATE:
                cause = f"{condition.part}() takes dates, and {name!r} is read as {spec.kind}."
                raise InputError(cause, place, "Test the column itself, or change its declared kind.")
            return with_part_values(condition, condition.part, place)
        needed = {Op.UNDER: Kind.HIERARCHY, Op.CONTAINS: Kind.SET, Op.LACKS: Kind.SET}.get(condition.op, spec.kind)
        on_scale = spec.kind in (*MEASURED, Kind.ORDERED)
        if needed is not spec.kind or (condition.bounds and not on_scale):
            cause = f"{condition.op.upper()} cannot test {name!r}, which is read as {spec.kind}."
            raise InputError(cause, place, "Test each column in one way, or change its declared kind.")
        values = tuple(_typed_value(value, name, spec, place) for value in condition.values)
        if len(condition.columns) > 1 and values != condition.values:
            raise InputError(f"{name!r} is read as {spec.kind}.", place, "A group takes columns of labels.")
    return replace(condition, values=values)


def _typed_value(value: Value, name: str, spec: ColumnSpec, place: str) -> Value:
    if spec.kind not in MEASURED:
        label = value if isinstance(value, str) else value.text if isinstance(value, Written) else plain_text(value)
        if spec.order and spec.key(label) not in map(spec.key, spec.order):
            raise unknown(f"label of {name!r} called", label, spec.order, place)
        return label
    if spec.kind in (Kind.TIME, Kind.DURATION):
        return _typed_time(value, name, spec.kind, place)
    typed = bare_value(value) if isinstance(value, str) and spec.kind is Kind.DATE else value
    if not isinstance(typed, float if spec.kind is Kind.NUMERIC else datetime):
        fix = (
            "Write a bare number, an ISO date or a time: a rule cannot compare two columns. "
            f"For labels, declare: COLUMN {quote(name)} (order = {{low, high}})."
        )
        raise InputError(f"{name!r} cannot be compared with {plain_text(value)!r}.", place, fix)
    return float(typed) if isinstance(typed, float) else typed


def _typed_time(value: Value, name: str, kind: Kind, place: str) -> Value:
    text = f"{value.text} {value.unit}" if isinstance(value, Written) and value.unit else plain_text(value)
    seconds = 0 if text == "0" else duration_seconds(text)
    if seconds is None or not (0 <= seconds <= DAY if kind is Kind.TIME else abs(seconds) < 2 * MAX_SECONDS):
        example = "a time of day such as 09:30" if kind is Kind.TIME else "an amount with its unit, such as 90 min"
        raise InputError(f"{name!r} cannot be compared with {text!r}.", place, f"Write {example}.")
    return value_at(seconds, kind)
