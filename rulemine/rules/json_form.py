"""The JSON form of a rule file."""

import sys
from dataclasses import replace
from typing import Any

from rulemine.data.schema import settings_of, spec_from
from rulemine.errors import unknown
from rulemine.rules.contract_json import contract_json, marks_from, marks_json, with_contract
from rulemine.rules.documents import Fields, Json, loads
from rulemine.rules.model import DOUBLING, GAP_OPS, Condition, Counts, Model, Op, Part, Rule, RuleSet, Summary, Value
from rulemine.rules.stated import MAX_POINTS, Shares, Stated, StatedCost, StatedFlag
from rulemine.rules.writing import plain_text, prediction_text

FORMAT = "rulemine-rules"
VERSION = 2

_LISTS = (Op.IN, Op.NOT_IN, Op.BETWEEN)


def to_json(rules: RuleSet) -> Json:
    fills = {
        name: _list_json(fill) if isinstance(fill, RuleSet) else value_json(fill) for name, fill in rules.fills.items()
    }
    return {
        "format": FORMAT,
        "version": VERSION,
        "model": rules.model.value,
        "target": rules.target,
        **_classes_json(rules),
        **_list_json(rules),
        **contract_json(rules),
        "columns": {name: settings_of(spec) for name, spec in rules.columns.items()},
        "missing": {"is_true": rules.missing_is_true, "fills": fills},
        "search": {"optimal": rules.optimal, "stopped_by": rules.stopped_by},
    }


def _classes_json(rules: RuleSet) -> Json:
    if not rules.classes:
        return {}
    names = [*map(prediction_text, rules.classes)]
    document: Json = {
        "classes": [*map(condition_json, rules.classes)],
        "costs": [
            {"true": names[true], "predicted": names[predicted], "cost": value_json(amount)}
            for true, predicted, amount in rules.costs
        ],
        "flag": rules.flag and {"class": names[rules.flag.flagged], "from": rules.flag.threshold},
    }
    if rules.model is Model.SUM:
        document["points_to_double_odds"] = value_json(rules.doubling)
    return document


def _list_json(rules: RuleSet) -> Json:
    document: Json = {
        "ordered": rules.ordered,
        "rules": [
            {
                "id": rules.id_of(place),
                "conditions": [*map(condition_json, rule.body)],
                "head": condition_json(rule.head),
            }
            | _figures(rule, rules)
            for place, rule in enumerate(rules.rules)
        ],
        "default": None,
    }
    if (default := rules.default) and rules.model is Model.SUM:
        document["start"] = {"head": condition_json(default.head)} | _figures(default, rules)
    elif default:
        is_label = default.head.is_one_value and rules.target is not None
        document["default"] = value_json(default.head.values[0]) if is_label else condition_json(default.head)
        document["default_figures"] = _figures(default, rules)
    return document


def _figures(rule: Rule, rules: RuleSet) -> Json:
    figures = {**counts_json(rule.counts), "score": rule.score, "p_value": rule.p_value, "at_least": rule.at_least}
    if rules.is_numeric:
        figures["rows"] = value_json(round(rule.counts.p, 6)) if rule.counts else None
        figures |= rule.summary._asdict() if rule.summary else {}
    else:
        figures["lift"] = rule.counts.lift if rule.counts else None
    if rule.p_value is not None:
        figures["may_be_chance"] = rule.may_be_chance
    if rule.probabilities:
        figures["probabilities"] = dict(zip(map(prediction_text, rules.classes), rule.probabilities, strict=True))
    if rule.points is not None:
        figures["mean" if rules.model is Model.MEANS else "points"] = value_json(rule.points)
    return {key: value for key, value in figures.items() if value is not None} | marks_json(rule)


def counts_json(counts: Counts | None) -> Json:
    return {key: value_json(round(value, 6)) for key, value in counts._asdict().items()} if counts else {}


def value_json(value: Value) -> str | float:
    if not isinstance(value, int | float):
        return plain_text(value)
    return int(value) if value == int(value) and abs(value) < 2**53 else value


def condition_json(condition: Condition) -> Json:
    names, values = condition.columns, [value_json(value) for value in condition.values]
    document: Json = {"column": names[0]} if len(names) == 1 else {"columns": list(names)}
    if condition.part:
        document["part"] = condition.part.value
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
        fills[name] = (
            _list(Fields(fill, where), name, Stated(where)) if isinstance(fill, dict) else _value(fill, missing)
        )
    stated = _stated(top)
    rules = replace(
        _list(top, top.get("target", str, None), stated),
        doubling=top.number("points_to_double_odds", 1 / MAX_POINTS, MAX_POINTS) or DOUBLING,
        source=source,
        columns={
            name: spec_from(Fields(each, source).document, source)
            for name, each in top.get("columns", dict, {}).items()
        },
        fills=fills,
        missing_is_true=missing.get("is_true", bool, False),
        optimal=search.get("optimal", bool, False),
        stopped_by=search.get("stopped_by", str, None),
    )
    return stated.applied_to(with_contract(rules, top))


def _stated(top: Fields) -> Stated:
    stated = Stated(top.place, [_condition(Fields(each, top.place)) for each in top.get("classes", list, [])])
    for cost in (Fields(each, f"{top.place}, costs") for each in top.get("costs", list, [])):
        amount = cost.required_number("cost")
        stated.costs.append(StatedCost(cost.get("true", str), cost.get("predicted", str), amount, cost.place))
    if document := top.get("flag", dict, None):
        flag = Fields(document, f"{top.place}, flag")
        stated.flag = StatedFlag(flag.get("class", str), flag.required_number("from", 0, 1), flag.place)
    if stated.declared or stated.costs or stated.flag:
        stated.needs_probabilities = top.place
    return stated


def _list(fields: Fields, target: str | None, stated: Stated) -> RuleSet:
    if (name := fields.get("model", str, Model.RULES)) not in list(Model):
        raise unknown("model", name, Model, fields.place)
    model, rules, default = Model(name), [], None

    def rule_of(body: tuple[Condition, ...], head: Any, figures: Fields) -> Rule:
        rule = _rule(body, _condition(Fields(head, figures.place)), figures, model)
        return stated.noted(rule, shares) if (shares := _shares(figures)) else rule

    for number, each in enumerate(fields.get("rules", list), 1):
        rule = Fields(each, f"{fields.place}, rule {number}")
        body = tuple(_condition(Fields(condition, rule.place)) for condition in rule.get("conditions", list))
        rules.append(rule_of(body, rule.get("head", dict), rule))
    if model is Model.SUM:
        start = Fields(fields.get("start", dict), f"{fields.place}, start")
        default = rule_of((), start.get("head", dict), start)
    elif (head := fields.document.get("default")) is not None:
        head = head if isinstance(head, dict) else {"column": target, "op": "=", "value": head}
        default = rule_of((), head, Fields(fields.get("default_figures", dict, {}), f"{fields.place}, default"))
    return RuleSet(tuple(rules), default, fields.get("ordered", bool), model=model)


def _rule(body: tuple[Condition, ...], head: Condition, fields: Fields, model: Model) -> Rule:
    mean, median, difference, share = (fields.number(key, -1e300) for key in Summary._fields)
    return Rule(
        body,
        head,
        fields.counts(),
        fields.number("score", -1e300),
        fields.number("p_value"),
        fields.number("at_least", 0, 1),
        points=mean if model is Model.MEANS else fields.number("points", -1e300),
        summary=None if mean is None or median is None else Summary(mean, median, difference or 0, share),
        **marks_from(fields),
    )


def _shares(fields: Fields) -> Shares:
    shares = Fields(fields.get("probabilities", dict, {}), fields.place)
    return [(name, shares.required_number(name, 0, 1)) for name in shares.document]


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
    is_negated, part = fields.get("not", bool, False), _part(fields)
    if part and len(names) > 1:
        raise fields.error("columns")
    return Condition(tuple(names), op, typed, (bool(closed[0]), bool(closed[1])), is_negated, part)


def _part(fields: Fields) -> Part | None:
    if (name := fields.get("part", str, None)) is None:
        return None
    if name.lower() not in list(Part):
        raise unknown("part of a date called", name, Part, fields.place)
    return Part(name.lower())


def _value(value: Any, fields: Fields) -> Value:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float) and abs(value) <= sys.float_info.max:
        return float(value)
    raise fields.error("value")
