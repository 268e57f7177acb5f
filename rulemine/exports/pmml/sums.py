"""A sum as a MiningModel with a segment for each rule. A Scorecard would not allow a rule on several columns.

For classes it is a chain: a sum for each class, and then a tree that works out the probabilities and chooses by them.
"""

from xml.etree.ElementTree import Element, SubElement

from rulemine.exports.answers import class_names, cost_terms, points_of, start_of, terms_for
from rulemine.exports.common import unused_name
from rulemine.exports.pmml.expressions import apply, number, reference, types
from rulemine.exports.pmml.fields import Field
from rulemine.exports.pmml.outputs import output_field, probability_names, with_prediction
from rulemine.exports.pmml.predicates import body, is_readable
from rulemine.rules.model import Condition, RuleSet
from rulemine.rules.scoring import TIE
from rulemine.rules.writing import plain_text


def sum_model(rules: RuleSet, fields: dict[str, Field]) -> Element:
    """The outer model only keeps out rows that cannot be read. It passes on the outputs of the last inner one."""
    start = start_of(rules)
    if rules.is_numeric:
        inner = _points(start.head, points_of(start), with_prediction(rules), rules, fields)
    else:
        inner = _chain(rules, fields)
    _add_target(inner, rules)
    model = Element("MiningModel", functionName=inner.attrib["functionName"])
    _add_segment(
        SubElement(model, "Segmentation", multipleModelMethod="selectFirst"), "sum", is_readable(fields), inner
    )
    return model


def _chain(rules: RuleSet, fields: dict[str, Field]) -> Element:
    model = _inner_model("MiningModel", "classification", [field.tested for field in fields.values()])
    chain, points = SubElement(model, "Segmentation", multipleModelMethod="modelChain"), _names("points", rules)
    for name, head in zip(points, rules.classes, strict=True):
        output = Element("Output")
        output_field(output, name, "predictedValue").set("isFinalResult", "false")
        _add_segment(chain, name, Element("True"), _points(head, 0, output, rules, fields))
    _add_segment(chain, "choice", Element("True"), _choice(points, rules))
    return model


def _points(head: Condition, start: float, output: Element, rules: RuleSet, fields: dict[str, Field]) -> Element:
    terms = Element("Segmentation", multipleModelMethod="sum")
    _add_segment(terms, "start", Element("True"), _constant_model(start))
    for rule_number, rule in terms_for(head, rules):
        _add_segment(terms, str(rule_number), body(rule, rules, fields), _constant_model(points_of(rule)))
    model = _inner_model("MiningModel", "regression", [field.tested for field in fields.values()])
    model.extend([output, terms])
    return model


def _constant_model(points: float) -> Element:
    model = _inner_model("RegressionModel", "regression", [])
    SubElement(model, "RegressionTable", intercept=plain_text(points))
    return model


def _choice(points: list[str], rules: RuleSet) -> Element:
    """A RegressionModel would always answer the likeliest class, whatever the costs and the flag are."""
    model = _inner_model("TreeModel", "classification", points)
    _add_target(model, rules)
    model.append(output := with_prediction(rules))
    derived, root = SubElement(model, "LocalTransformations"), SubElement(model, "Node")
    shares = _derive_probabilities(derived, points, rules)
    for name, share in zip(probability_names(rules), shares, strict=True):
        output_field(output, name, "transformedValue").append(reference(share))
    root.append(Element("True"))
    for label, test in _derive_branches(derived, shares, rules):
        SubElement(root, "Node", score=label).append(test)
    return model


def _derive_probabilities(derived: Element, points: list[str], rules: RuleSet) -> list[str]:
    """The names of the fields that hold them. Counted from the most points, no power can overflow."""
    weights, shares = _names("weight", rules), _names("probability", rules)
    most, total = unused_name("(most points)", rules), unused_name("(total weight)", rules)
    _derive(derived, most, apply("max", *map(reference, points)))
    for weight, own, start in zip(weights, points, start_of(rules).probabilities, strict=True):
        doublings = apply("/", apply("-", reference(own), reference(most)), _double(rules.doubling))
        _derive(derived, weight, apply("*", _double(start), apply("pow", _double(2), doublings)))
    _derive(derived, total, apply("sum", *map(reference, weights)))
    for share, weight in zip(shares, weights, strict=True):
        _derive(derived, share, apply("/", reference(weight), reference(total)))
    return shares


def _derive_branches(derived: Element, shares: list[str], rules: RuleSet) -> list[tuple[str, Element]]:
    """Classes with their tests: the flagged one if it is likely enough, then the first of the least expected cost."""
    labels, costs, excesses = class_names(rules), _names("cost", rules), _names("excess cost", rules)
    mistakes, least = cost_terms(rules), unused_name("(least cost)", rules)
    for place, terms in mistakes.items():
        products = [apply("*", _double(cost), reference(shares[true])) for true, cost in terms]
        _derive(derived, costs[place], apply("sum", _double(0), *products))
    _derive(derived, least, apply("min", *(reference(costs[place]) for place in mistakes)))
    branches = []
    if flag := rules.flag:
        branches.append((labels[flag.flagged], _compared(shares[flag.flagged], "greaterOrEqual", flag.threshold - TIE)))
    for place in mistakes:
        _derive(derived, excesses[place], apply("-", reference(costs[place]), reference(least)))
        branches.append((labels[place], _compared(excesses[place], "lessOrEqual", TIE)))
    return branches


def _names(stem: str, rules: RuleSet) -> list[str]:
    return [unused_name(f"({stem} of {label})", rules) for label in class_names(rules)]


def _inner_model(tag: str, function: str, inputs: list[str]) -> Element:
    """A model inside another has to list the fields that it reads."""
    model = Element(tag, functionName=function)
    SubElement(model, "MiningSchema").extend([Element("MiningField", name=name) for name in inputs])
    return model


def _add_segment(segmentation: Element, name: str, predicate: Element, model: Element) -> None:
    SubElement(segmentation, "Segment", id=name).extend([predicate, model])


def _add_target(model: Element, rules: RuleSet) -> None:
    SubElement(model[0], "MiningField", name=str(rules.target), usageType="target")


def _derive(derived: Element, name: str, expression: Element) -> None:
    SubElement(derived, "DerivedField", types(True), name=name).append(expression)


def _double(value: float) -> Element:
    return number(plain_text(value))


def _compared(field: str, operator: str, value: float) -> Element:
    return Element("SimplePredicate", field=field, operator=operator, value=plain_text(value))
