"""PMML 4.4's RuleSetModel. A predicate on a gap is unknown, and a rule fires only on true."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from rulemine.data.schema import Kind
from rulemine.exports.common import cannot_express, without_order
from rulemine.exports.pmml_fields import Field, nothing
from rulemine.rules.model import GAP_OPS, Condition, Op, RuleSet, Value
from rulemine.rules.writing import prediction_text

_OPERATORS = {
    Op.EQ: "equal",
    Op.NE: "notEqual",
    Op.LT: "lessThan",
    Op.LE: "lessOrEqual",
    Op.GT: "greaterThan",
    Op.GE: "greaterOrEqual",
    Op.MISSING: "isMissing",
    Op.PRESENT: "isNotMissing",
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_pmml(rules: RuleSet) -> str:
    target = str(rules.target)
    if target in rules.body_columns:
        raise cannot_express("PMML", f"a condition on the class column {target!r}", rules)
    root = Element("PMML", xmlns="http://www.dmg.org/PMML-4_4", version="4.4")
    SubElement(SubElement(root, "Header"), "Application", name="rulemine")
    dictionary = SubElement(root, "DataDictionary")
    model = SubElement(root, "RuleSetModel", functionName="classification")
    schema, derived = SubElement(model, "MiningSchema"), SubElement(model, "LocalTransformations")
    derived.append(nothing())
    fields = {name: Field(name, rules) for name in rules.body_columns}
    for field in fields.values():
        field.declare(dictionary, schema, derived)
    predictions = [prediction_text(rule.head) for rule in rules.with_default]
    guards = {f"(bad cell in {name})": test for name, field in fields.items() if (test := _is_bad(field)) is not None}
    classes = SubElement(dictionary, "DataField", name=target, optype="categorical", dataType="string")
    classes.extend([Element("Value", value=label) for label in dict.fromkeys([*predictions, *guards])])
    SubElement(schema, "MiningField", name=target, usageType="target")

    rule_set = SubElement(model, "RuleSet")
    SubElement(rule_set, "RuleSelectionMethod", criterion="firstHit")
    # PMML has no way to stop, so a cell that cannot be read gets an answer that says so.
    for answer, test in guards.items():
        SubElement(rule_set, "SimpleRule", id=answer, score=answer, confidence="1").append(test)
    for place, (rule, prediction) in enumerate(zip(rules.with_default, predictions, strict=True)):
        confidence = f"{rule.counts.confidence if rule.counts else 1:.6g}"
        if rule is rules.default:
            rule_set.attrib |= {"defaultScore": prediction, "defaultConfidence": confidence}
        else:
            element = SubElement(rule_set, "SimpleRule", id=str(place + 1), score=prediction, confidence=confidence)
            element.append(_joined("and", [_predicate(condition, rules, fields) for condition in rule.body]))
    if not rules.default:
        _as_tree(model, rule_set)
    indent(root)
    text = tostring(root, encoding="unicode")
    if _NOT_XML.search(text):
        raise cannot_express("PMML", "a control character in a name or label", rules)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _is_bad(field: Field) -> Element | None:
    if field.spec.kind in (Kind.TIME, Kind.DURATION):
        return Element("SimplePredicate", field=field.bad_time, operator="equal", value="1")
    return _simple(Condition((field.name,), Op.NOT_IN, field.spec.order), field) if field.spec.order else None


def _as_tree(model: Element, rule_set: Element) -> None:
    """A rule set has to have a default. A tree of one level takes its first true branch, and may have none."""
    model.tag, rule_set.tag = "TreeModel", "Node"
    model.set("noTrueChildStrategy", "returnNullPrediction")
    rule_set[0] = Element("True")
    for rule in rule_set[1:]:
        rule.tag = "Node"
        del rule.attrib["confidence"]


def _predicate(condition: Condition, rules: RuleSet, fields: dict[str, Field]) -> Element:
    if condition.op in (Op.UNDER, Op.CONTAINS, Op.LACKS):
        raise cannot_express("PMML's RuleSetModel", f"{condition.op.upper()} (column {condition.columns[0]!r})", rules)
    condition = without_order(condition, rules.columns[condition.columns[0]])
    names, negated = condition.columns, condition.negated

    def simple(test: Condition) -> Element:
        return _simple(test, fields[test.columns[0]])

    tests = [Condition((name,), op, values) for name in names for op, values in _parts(condition)]
    predicate = _joined("or" if negated else "and", [simple(each.opposite() if negated else each) for each in tests])
    if condition.op in GAP_OPS:
        return predicate
    if rules.missing_is_true:
        return _joined("or", [*(simple(Condition((name,), Op.MISSING)) for name in names), predicate])
    present = [simple(Condition((name,), Op.PRESENT)) for name in names if negated and len(names) > 1]
    return _joined("and", [*present, predicate])


def _parts(condition: Condition) -> list[tuple[Op, tuple[Value, ...]]]:
    return [(op, (value,)) for op, value in condition.bounds] or [(condition.op, condition.values)]


def _simple(condition: Condition, field: Field) -> Element:
    if condition.op in GAP_OPS:
        return Element("SimplePredicate", field=field.tested, operator=_OPERATORS[condition.op])
    # An Array has no way to hold every label, so a set is spelled out.
    op = {Op.IN: Op.EQ, Op.NOT_IN: Op.NE}.get(condition.op, condition.op)
    texts = [text for value in condition.values for text in field.texts(value)]
    tests = [Element("SimplePredicate", field=field.tested, operator=_OPERATORS[op], value=text) for text in texts]
    return _joined("and" if op is Op.NE else "or", tests)


def _joined(how: str, predicates: list[Element]) -> Element:
    if len(predicates) < 2:
        return predicates[0] if predicates else Element("True")
    compound = Element("CompoundPredicate", booleanOperator=how)
    compound.extend(predicates)
    return compound
