"""The fields of a PMML model. Derived ones fold labels and read times as `predict` does.

Engines disagree about constants that are empty or only a space, so there are none.
"""

import re
from xml.etree.ElementTree import Element, SubElement

from rulemine.data.schema import Kind
from rulemine.data.spelling import BLANKS, DAY
from rulemine.exports import folding
from rulemine.exports.common import cannot_express, gaps_in, labels_named
from rulemine.exports.pmml.expressions import apply, constant, number, reference, types
from rulemine.rules.model import RuleSet, Value
from rulemine.rules.values import position
from rulemine.rules.writing import plain_text

SPACE = "␣"
"""It stands for a space in a folded label."""
GAP = "␀"
"""It stands for a missing cell, which the functions on text do not take."""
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
            raise cannot_express("This PMML export", f"the model that fills {name!r} (--missing predict)", rules)
        self.fill = None if fill is None else self.texts(fill)[0]
        self.is_time = self.spec.kind in (Kind.TIME, Kind.DURATION)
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
        field = SubElement(dictionary, "DataField", types(self.spec.kind is Kind.NUMERIC), name=self.name)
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
        cell, blanks = reference(self.name), f"[{_literally(BLANKS)}]*"
        gaps = "|".join(map(_literally, [GAP, *self.gaps]))
        is_filled = apply("not", apply("matches", cell, constant(f"(?iu)^{blanks}(?:{gaps}){blanks}\\z")))
        trimmed = _replace(cell, f"(?s)^{blanks}(.+?){blanks}\\z", "$1")
        value = self._seconds(trimmed, derived) if self.is_time else self._folded(trimmed)
        if self.is_time:
            is_other = apply("not", apply("matches", trimmed, constant(_TIME)))
            check = SubElement(derived, "DerivedField", types(True), name=self.bad_time)
            check.append(apply("if", apply("and", is_filled, is_other), number("1"), number("0")))
        # Without a third argument, `if` gives a missing value.
        otherwise = [] if self.fill is None else [(number if self.is_time else constant)(self.fill)]
        SubElement(derived, "DerivedField", types(self.is_time), name=self.tested).append(
            apply("if", is_filled, value, *otherwise)
        )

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
            text = apply(
                "if",
                apply("matches", cell, constant(_TIME)),
                _replace(cell, _TIME, f"{sign}\\0{digits}"),
                constant("0"),
            )
            SubElement(derived, "DerivedField", types(True), name=name).append(text)
            terms.append(apply("*", reference(name), number(str(seconds))))
        return apply("sum", *terms)


def _replace(cell: Element, pattern: str, new: str) -> Element:
    return apply("replace", cell, constant(pattern), constant(new))


def _literally(text: str) -> str:
    """As a part of one of Java's patterns."""
    return "".join(each if each.isalnum() and ord(each) < 2**16 else f"\\x{{{ord(each):x}}}" for each in text)
