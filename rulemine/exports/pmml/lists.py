"""Models whose first true rule decides: a RuleSetModel for decisions, and else a TreeModel."""

from xml.etree.ElementTree import Element, SubElement

from rulemine.exports.answers import class_names, list_answers
from rulemine.exports.pmml.fields import Field
from rulemine.exports.pmml.outputs import output_field, probability_names, with_prediction
from rulemine.exports.pmml.predicates import body, guards, is_readable
from rulemine.rules.model import Model, RuleSet
from rulemine.rules.writing import plain_text


def list_model(rules: RuleSet, fields: dict[str, Field]) -> Element:
    """A rule set has to have a default, and gives no numbers. A tree takes its first true branch, and may have none."""
    return _rule_set(rules, fields) if rules.model is Model.RULES and rules.default else _tree(rules, fields)


def _rule_set(rules: RuleSet, fields: dict[str, Field]) -> Element:
    model = Element("RuleSetModel", functionName="classification")
    rule_set = SubElement(model, "RuleSet")
    SubElement(rule_set, "RuleSelectionMethod", criterion="firstHit")
    for answer, test in guards(fields).items():
        SubElement(rule_set, "SimpleRule", id=answer, score=answer, confidence="1").append(test)
    for place, (rule, score) in enumerate(zip(rules.with_default, map(plain_text, list_answers(rules)), strict=True)):
        confidence = f"{rule.counts.confidence if rule.counts else 1:.6g}"
        if rule is rules.default:
            rule_set.attrib |= {"defaultScore": score, "defaultConfidence": confidence}
        else:
            element = SubElement(rule_set, "SimpleRule", id=str(place + 1), score=score, confidence=confidence)
            element.append(body(rule, rules, fields))
    return model


def _tree(rules: RuleSet, fields: dict[str, Field]) -> Element:
    function = "regression" if rules.is_numeric else "classification"
    model = Element("TreeModel", functionName=function, noTrueChildStrategy="returnNullPrediction")
    parent = root = Element("Node")
    root.append(Element("True"))
    if rules.model is Model.RULES:
        for answer, test in guards(fields).items():
            SubElement(root, "Node", id=answer, score=answer).append(test)
    else:
        model.append(output := with_prediction(rules))
        for name, label in zip(probability_names(rules), class_names(rules), strict=True):
            output_field(output, name, "probability").set("value", label)
        # JPMML would give a node with no id the number of a rule, and PMML4S does not test the root's predicate.
        root.set("id", "all")
        parent = SubElement(root, "Node", id="readable")
        parent.append(is_readable(fields))
    for place, (rule, score) in enumerate(zip(rules.with_default, map(plain_text, list_answers(rules)), strict=True)):
        node = SubElement(parent, "Node", id=str(rules.id_of(place)), score=score)
        node.append(body(rule, rules, fields))
        # The standard asks for a count of rows. The share stands in, for engines that divide the counts.
        for label, share in zip(class_names(rules), map(plain_text, rule.probabilities), strict=True):
            SubElement(node, "ScoreDistribution", value=label, recordCount=share, probability=share)
    model.append(root)
    return model
