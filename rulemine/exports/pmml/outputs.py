"""The results of a PMML model, under the names that `predict` gives them."""

from xml.etree.ElementTree import Element, SubElement

from rulemine.exports.answers import class_names
from rulemine.exports.common import unused_name
from rulemine.exports.pmml.expressions import types
from rulemine.rules.model import RuleSet


def output_field(output: Element, name: str, feature: str, is_number: bool = True) -> Element:
    return SubElement(output, "OutputField", types(is_number), name=name, feature=feature)


def with_prediction(rules: RuleSet) -> Element:
    """An Output whose first field is the class or the number."""
    output = Element("Output")
    output_field(output, unused_name("prediction", rules), "predictedValue", rules.is_numeric)
    return output


def probability_names(rules: RuleSet) -> list[str]:
    return [unused_name(f"p_{label}", rules) for label in class_names(rules)]
