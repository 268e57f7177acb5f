"""Conditions as PMML's predicates. A predicate on a gap is unknown, and a rule fires only on true."""

from xml.etree.ElementTree import Element

from rulemine.exports.common import cannot_express, without_order
from rulemine.exports.pmml.fields import Field
from rulemine.rules.model import GAP_OPS, Condition, Op, Rule, RuleSet, Value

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


def body(rule: Rule, rules: RuleSet, fields: dict[str, Field]) -> Element:
    return _joined("and", [_predicate(condition, rules, fields) for condition in rule.body])


def guards(fields: dict[str, Field]) -> dict[str, Element]:
    """PMML has no way to stop, so a cell that cannot be read gets an answer that says so. These are its tests."""
    return {f"(bad cell in {name})": test for name, field in fields.items() if (test := _is_bad(field)) is not None}


def is_readable(fields: dict[str, Field]) -> Element:
    """True where no guard is, for a model that gives numbers or probabilities, which cannot say what is wrong."""
    tests = []
    for field in fields.values():
        if field.is_time:
            tests.append(Element("SimplePredicate", field=field.bad_time, operator="equal", value="0"))
        elif field.spec.order:
            ways = [Condition((field.name,), Op.MISSING), Condition((field.name,), Op.IN, field.spec.order)]
            tests.append(_joined("or", [_simple(way, field) for way in ways]))
    return _joined("and", tests)


def _is_bad(field: Field) -> Element | None:
    if field.is_time:
        return Element("SimplePredicate", field=field.bad_time, operator="equal", value="1")
    return _simple(Condition((field.name,), Op.NOT_IN, field.spec.order), field) if field.spec.order else None


def _predicate(condition: Condition, rules: RuleSet, fields: dict[str, Field]) -> Element:
    if condition.op in (Op.UNDER, Op.CONTAINS, Op.LACKS):
        raise cannot_express("This PMML export", f"{condition.op.upper()} (column {condition.columns[0]!r})", rules)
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
