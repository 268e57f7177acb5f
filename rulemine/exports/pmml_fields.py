"""The fields of a PMML model. Derived ones fold labels and read times as `predict` does.

Engines disagree about constants that are empty or only a space, so there are none.
"""

import re
from xml.etree.ElementTree import Element, SubElement

from rulemine.data.schema import Kind
from rulemine.data.spelling import BLANKS, DAY
from rulemine.exports import folding
from rulemine.exports.common import cannot_express, gaps_in, labels_named
from rulemine.rules.model import RuleSet, Value
from rulemine.rules.values import position
from rulemine.rules.writing import plain_text

SPACE = "␣"
"""It stands for a space in a folded label."""
GAP = "␀"
"""It stands for a missing cell, which the functions on text do not take."""
NOTHING = "(nothing)"
"""A field that is always missing."""
_TIME = r"^(?:(-?)(\d+) days?,? )?(?:(-)|\+?)(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))?$"
_TIME_PARTS = {
    "days": ("$1", "$2", DAY),
    "hours": ("$3", "$4", 3600),
    "minutes": ("$3", "$5", 60),
    "seconds": ("$3", "$6", 1),
}
"""The groups that hold the sign and the digits of each part, and its length."""


class Field:
    """A column, and the field that conditions on it test."""

    def __init__(self, name: str, rules: RuleSet) -> None:
        self.name, self.spec, self.rules = name, rules.columns[name], rules
        if self.spec.kind is Kind.DATE:
            raise cannot_express("This PMML export", f"the dates of column {name!r}", rules)
        if isinstance(fill := rules.fills.get(name), RuleSet):
            raise cannot_express("PMML's RuleSetModel", f"the model that fills {name!r} (--missing predict)", rules)
        self.fill = None if fill is None else self.texts(fill)[0]
        self.gaps = gaps_in(name, rules).words
        self.tested = name if self.spec.kind is Kind.NUMERIC else f"{name} (as read)"
        while self.tested != name and self.tested in rules.columns:
            self.tested += "_"

    @property
    def bad_time(self) -> str:
        """The field that is 1 where a cell is neither a gap nor a time."""
        return f"{self.tested} is bad"

    def texts(self, value: Value) -> list[str]:
        """What the tested field holds where the cell has this value."""
        if not isinstance(value, str):
            return [plain_text(position(value, self.spec))]
        if self.spec.case == "keep":
            return folding.spellings(self.spec.key(value), exact=True)
        return [text.replace(" ", SPACE) for text in folding.spellings(self.spec.key(value), exact=False)]

    def declare(self, dictionary: Element, schema: Element, derived: Element) -> None:
        field = SubElement(dictionary, "DataField", _types(self.spec.kind is Kind.NUMERIC), name=self.name)
        mining_field = SubElement(schema, "MiningField", name=self.name)
        if self.spec.kind is not Kind.NUMERIC:
            mining_field.set("missingValueReplacement", GAP)
            self._derive(derived)
            return
        spelled = (each for word in self.gaps if word.isprintable() for each in (word, word.upper(), word.title()))
        field.extend([Element("Value", value=word, property="missing") for word in dict.fromkeys(["NaN", *spelled])])
        if self.fill is not None:
            mining_field.set("missingValueReplacement", self.fill)

    def _derive(self, derived: Element) -> None:
        cell, blanks = Element("FieldRef", field=self.name), f"[{_literally(BLANKS)}]*"
        gaps = "|".join(map(_literally, [GAP, *self.gaps]))
        is_filled = _apply("not", _apply("matches", cell, _constant(f"(?iu)^{blanks}(?:{gaps}){blanks}\\z")))
        trimmed = _replace(cell, f"(?s)^{blanks}(.+?){blanks}\\z", "$1")
        is_time = self.spec.kind in (Kind.TIME, Kind.DURATION)
        value = self._seconds(trimmed, derived) if is_time else self._folded(trimmed)
        types = _types(is_time)
        if is_time:
            is_other = _apply("not", _apply("matches", trimmed, _constant(_TIME)))
            check = SubElement(derived, "DerivedField", _types(True), name=self.bad_time)
            check.append(_apply("if", _apply("and", is_filled, is_other), _number("1"), _number("0")))
        # Without a third argument, `if` gives a missing value.
        otherwise = [] if self.fill is None else [(_number if is_time else _constant)(self.fill)]
        SubElement(derived, "DerivedField", types, name=self.tested).append(_apply("if", is_filled, value, *otherwise))

    def _folded(self, cell: Element) -> Element:
        if self.spec.case == "keep":
            return cell
        labels = labels_named(self.name, self.rules)
        texts = [text.replace(SPACE, " ") for label in labels for text in self.texts(label)]
        by_part = {" ": " "}
        for character, part in folding.variants([*texts, " "]).items():
            by_part[part] = by_part.get(part, "") + character
        for part, characters in by_part.items():
            cell = _replace(cell, f"[{_literally(characters)}]", re.sub(r"([\\$])", r"\\\1", part.replace(" ", SPACE)))
        for parts, letter in folding.compositions(texts).items():
            cell = _replace(cell, _literally(parts), letter)
        return _replace(_replace(cell, f"{SPACE}+", SPACE), f"(?s)^{SPACE}?(.+?){SPACE}?\\z", "$1")

    def _seconds(self, cell: Element, derived: Element) -> Element:
        """Each part of `1 day 02:30:15` is a field of its own, since only a field can turn text into a number."""
        terms = []
        for part, (sign, digits, seconds) in _TIME_PARTS.items():
            name = f"{self.tested} {part}"
            text = _apply(
                "if",
                _apply("matches", cell, _constant(_TIME)),
                _replace(cell, _TIME, f"{sign}\\0{digits}"),
                _constant("0"),
            )
            SubElement(derived, "DerivedField", _types(True), name=name).append(text)
            terms.append(_apply("*", Element("FieldRef", field=name), _number(str(seconds))))
        return _apply("sum", *terms)


def _types(is_number: bool) -> dict[str, str]:
    return (
        {"optype": "continuous", "dataType": "double"} if is_number else {"optype": "categorical", "dataType": "string"}
    )


def _apply(function: str, *arguments: Element) -> Element:
    element = Element("Apply", function=function)
    element.extend(arguments)
    return element


def _constant(text: str) -> Element:
    """PMML4S can lose the start of a long Constant's text, but never that of an attribute."""
    return Element("FieldRef", field=NOTHING, mapMissingTo=text)


def _number(text: str) -> Element:
    element = Element("Constant", dataType="double")
    element.text = text
    return element


def nothing() -> Element:
    field = Element("DerivedField", _types(False), name=NOTHING)
    field.append(_apply("if", _apply("equal", _number("0"), _number("1")), _number("0")))
    return field


def _replace(cell: Element, pattern: str, new: str) -> Element:
    return _apply("replace", cell, _constant(pattern), _constant(new))


def _literally(text: str) -> str:
    """As a part of one of Java's patterns."""
    return "".join(each if each.isalnum() and ord(each) < 2**16 else f"\\x{{{ord(each):x}}}" for each in text)
