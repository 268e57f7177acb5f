"""Values, conditions and rules as text."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime, timedelta

from rulemine.data.schema import ColumnSpec
from rulemine.data.spelling import UNIT_SECONDS
from rulemine.rules.model import GAP_OPS, Assertion, Condition, Model, Op, Rule, RuleSet, Statement, TimeOfDay, Value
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
    if condition.part:
        name, unit = f"{condition.part}({name})", None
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


def percent_text(share: float) -> str:
    return f"{100 * share:.12g}%"


def conclusion_text(rule: Rule, rules: RuleSet) -> str:
    """What stands after THEN, ELSE or START."""
    return _outcome_text(rule, rules) + _ending_text(rule)


def _ending_text(statement: Statement) -> str:
    tolerance = "" if statement.at_least is None else f" AT LEAST {percent_text(statement.at_least)}"
    name = f" NAMED {in_quotes(statement.name)}" if statement.name else ""
    return tolerance + name + (" AS WARNING" if statement.is_warning else "")


def _outcome_text(rule: Rule, rules: RuleSet) -> str:
    specs, target = rules.columns, rule.head.columns[0]
    if rule.probabilities:
        return _probabilities_text(rule, rules)
    if rule.points is None:
        return condition_text(rule.head, specs)
    amount = value_text(rule.points, specs[target].unit if rules.is_numeric else None)
    if rules.model is Model.MEANS:
        return f"{quote(target)} AVERAGES {amount}"
    if rule is rules.default:
        return f"{quote(target)} = {amount}"
    points = amount if rule.points < 0 else f"+{amount}"
    names_class = len(rules.classes) > 2 or rule.head != rules.with_default[-1].head
    return f"{points} FOR {quote(prediction_text(rule.head))}" if names_class else points


def _probabilities_text(rule: Rule, rules: RuleSet) -> str:
    """The head comes first. Of the other classes, those that share what is left are not named."""
    shares = dict(zip(rules.classes, rule.probabilities, strict=True))
    parts = [f"{condition_text(rule.head, rules.columns)} WITH {percent_text(shares.pop(rule.head))}"]
    times = Counter(shares.values())
    left = min(times, key=lambda share: (-times[share], share), default=None)
    for head, share in sorted(shares.items(), key=lambda pair: -pair[1]):
        if share != left:
            parts.append(f"{quote(prediction_text(head))} WITH {percent_text(share)}")
    return ", ".join(parts)


def opening_of_default(rules: RuleSet) -> str:
    return "START" if rules.model is Model.SUM else "ELSE"


def assertion_text(assertion: Assertion) -> str:
    key = ", ".join('"*"' if name == "*" else quote(name) for name in assertion.key) or "*"
    return (f"ASSERT {assertion.sql}" if assertion.sql else f"UNIQUE ({key})") + _ending_text(assertion)


def rule_text(rule: Statement, rules: RuleSet) -> str:
    if isinstance(rule, Assertion):
        return assertion_text(rule)
    if rule is rules.default:
        return f"{opening_of_default(rules)} {conclusion_text(rule, rules)}"
    return f"IF {body_text(rule.body, rules.columns)} THEN {conclusion_text(rule, rules)}"


def prediction_text(head: Condition) -> str:
    """The label, or the whole condition where the head is not of the form column = label."""
    return plain_text(head.values[0]) if head.is_one_value else condition_text(head, {})
