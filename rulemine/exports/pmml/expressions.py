"""The elements of which PMML's expressions are made."""

from xml.etree.ElementTree import Element

NOTHING = "(nothing)"
"""A field that is always missing."""


def types(is_number: bool) -> dict[str, str]:
    return (
        {"optype": "continuous", "dataType": "double"} if is_number else {"optype": "categorical", "dataType": "string"}
    )


def apply(function: str, *arguments: Element) -> Element:
    element = Element("Apply", function=function)
    element.extend(arguments)
    return element


def constant(text: str) -> Element:
    """PMML4S can lose the start of a long Constant's text, but never that of an attribute."""
    return Element("FieldRef", field=NOTHING, mapMissingTo=text)


def number(text: str) -> Element:
    element = Element("Constant", dataType="double")
    element.text = text
    return element


def nothing() -> Element:
    field = Element("DerivedField", types(False), name=NOTHING)
    field.append(apply("if", apply("equal", number("0"), number("1")), number("0")))
    return field


def reference(field: str) -> Element:
    return Element("FieldRef", field=field)
