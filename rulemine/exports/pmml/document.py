"""What every PMML document has around its model: the fields that go in, and those that come out."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from rulemine.exports.answers import class_names, list_answers
from rulemine.exports.common import cannot_express
from rulemine.exports.pmml.expressions import nothing, types
from rulemine.exports.pmml.fields import Field
from rulemine.exports.pmml.lists import list_model
from rulemine.exports.pmml.predicates import guards
from rulemine.exports.pmml.sums import sum_model
from rulemine.rules.model import Model, RuleSet

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_pmml(rules: RuleSet) -> str:
    target = str(rules.target)
    if target in rules.body_columns:
        raise cannot_express("PMML", f"a condition on the class column {target!r}", rules)
    root = Element("PMML", xmlns="http://www.dmg.org/PMML-4_4", version="4.4")
    SubElement(SubElement(root, "Header"), "Application", name="rulemine")
    dictionary = SubElement(root, "DataDictionary")
    schema, derived = Element("MiningSchema"), Element("LocalTransformations")
    derived.append(nothing())
    fields = {name: Field(name, rules) for name in rules.body_columns}
    for field in fields.values():
        field.declare(dictionary, schema, derived)
    answer = SubElement(dictionary, "DataField", {"name": target, **types(rules.is_numeric)})
    if not rules.is_numeric:
        labels = class_names(rules) or [*map(str, list_answers(rules)), *guards(fields)]
        answer.extend([Element("Value", value=label) for label in dict.fromkeys(labels)])
    SubElement(schema, "MiningField", name=target, usageType="target")

    model = (sum_model if rules.model is Model.SUM else list_model)(rules, fields)
    # The standard fixes the order: the schema, any outputs, the transformations, and last the rules.
    model.insert(0, schema)
    model.insert(len(model) - 1, derived)
    root.append(model)
    indent(root)
    text = tostring(root, encoding="unicode")
    if _NOT_XML.search(text):
        raise cannot_express("PMML", "a control character in a name or label", rules)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'
