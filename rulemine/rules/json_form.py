"""The JSON form of a rule file."""

import sys
from dataclasses import replace
from typing import Any

from rulemine.data.schema import settings_of, spec_from
from rulemine.errors import unknown
from rulemine.rules.documents import Fields, Json, loads
from rulemine.rules.model import GAP_OPS, Condition, Counts, Op, Rule, RuleSet, Value
from rulemine.rules.writing import plain_text

FORMAT = "rulemine-rules"
VERSION = 1

_LISTS = (Op.IN, Op.NOT_IN, Op.BETWEEN)


def to_json(rules: RuleSet) -> Json:
    fills = {
        name: _list_json(fill) if isinstance(fill, RuleSet) else value_json(fill) for name, fill in rules.fills.items()
    }
    return {
        "format": FORMAT,
        "version": VERSION,
        "target": rules.target,
        **_list_json(rules),
        "columns": {name: settings_of(spec) for name, spec in rules.columns.items()},
        "missing": {"is_true": rules.missing_is_true, "fills": fills},
        "search": {"optimal": rules.optimal, "stopped_by": rules.stopped_by},
    }


def _list_json(rules: RuleSet) -> Json:
    document: Json = {
        "ordered": rules.ordered,
        "rules": [
            {"id": number, "conditions": [*map(condition_json, rule.body)], "head": condition_json(rule.head)}
            | _figures(rule)
            for number, rule in enumerate(rules.rules, 1)
        ],
        "default": None,
    }
    if default := rules.default:
        is_label = default.head.op is Op.EQ and not default.head.negated and rules.target is not None
        document["default"] = value_json(default.head.values[0]) if is_label else condition_json(default.head)
        document["default_figures"] = _figures(default)
    return document


def _figures(rule: Rule) -> Json:
    figures = {**counts_json(rule.counts), "score": rule.score, "p_value": rule.p_value, "at_least": rule.at_least}
    figures["lift"] = rule.counts.lift if rule.counts else None
    return {key: value for key, value in figures.items() if value is not None}


def counts_json(counts: Counts | None) -> Json:
    return {key: value_json(round(value, 6)) for key, value in counts._asdict().items()} if counts else {}


def value_json(value: Value) -> str | float:
    if not isinstance(value, int | float):
        return plain_text(value)
    return int(value) if value == int(value) and abs(value) < 2**53 else value


def condition_json(condition: Condition) -> Json:
    names, values = condition.columns, [value_json(value) for value in condition.values]
    document: Json = {"column": names[0]} if len(names) == 1 else {"columns": list(names)}
    document["op"] = condition.op.value
    if values:
        document["value"] = values if condition.op in _LISTS else values[0]
    if condition.op is Op.BETWEEN:
        document["closed"] = list(condition.closed)
    if condition.negated:
        document["not"] = True
    return document


def from_json(text: str, source: str) -> RuleSet:
    top = Fields(loads(text, source, FORMAT, VERSION), source)
    missing, search = (Fields(top.get(key, dict, {}), source) for key in ("missing", "search"))
    fills: dict[str, Value | RuleSet] = {}
    for name, fill in missing.get("fills", dict, {}).items():
        where = f"{source}, fill of {name!r}"
        fills[name] = _list(Fields(fill, where), name) if isinstance(fill, dict) else _value(fill, missing)
    rules = _list(top, top.get("target", str, None))
    return replace(
        rules,
        columns={
            name: spec_from(Fields(each, source).document, source)
            for name, each in top.get("columns", dict, {}).items()
        },
        fills=fills,
        missing_is_true=missing.get("is_true", bool, False),
        optimal=search.get("optimal", bool, False),
        stopped_by=search.get("stopped_by", str, None),
    )


def _list(fields: Fields, target: str | None) -> RuleSet:
    rules = []
    for number, each in enumerate(fields.get("rules", list), 1):
        rule = Fields(each, f"{fields.place}, rule {number}")
        body = tuple(_condition(Fields(condition, rule.place)) for condition in rule.get("conditions", list))
        rules.append(_rule(body, _condition(Fields(rule.get("head", dict), rule.place)), rule))
    default = None
    if (head := fields.document.get("default")) is not None:
        place = f"{fields.place}, default"
        head = head if isinstance(head, dict) else {"column": target, "op": "=", "value": head}
        default = _rule((), _condition(Fields(head, place)), Fields(fields.get("default_figures", dict, {}), place))
    return RuleSet(tuple(rules), default, fields.get("ordered", bool))


def _rule(body: tuple[Condition, ...], head: Condition, fields: Fields) -> Rule:
    return Rule(
        body,
        head,
        fields.counts(),
        fields.number("score", -1e300),
        fields.number("p_value"),
        fields.number("at_least", 0, 1),
    )


def _condition(fields: Fields) -> Condition:
    name = fields.get("op", str).lower()
    if name not in list(Op):
        raise unknown("op", name, Op, fields.place)
    op = Op(name)
    names = fields.get("columns", list, None) or [fields.get("column", str)]
    if not all(isinstance(each, str) for each in names) or (len(names) > 1 and op is not Op.IN):
        raise fields.error("columns")
    asks_of_gaps = op in GAP_OPS
    values = [] if asks_of_gaps else fields.get("value", list) if op in _LISTS else [fields.document.get("value")]
    closed = fields.get("closed", list, [True, False])
    if len(closed) != 2 or (op is Op.BETWEEN and len(values) != 2) or not (values or asks_of_gaps):
        raise fields.error("value" if len(closed) == 2 else "closed")
    typed = tuple(_value(value, fields) for value in values)
    return Condition(tuple(names), op, typed, (bool(closed[0]), bool(closed[1])), fields.get("not", bool, False))


def _value(value: Any, fields: Fields) -> Value:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float) and abs(value) <= sys.float_info.max:
        return float(value)
    raise fields.error("value")
