"""Reading the text form of conditions. Each method of the parser is one line of the grammar."""

import re
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from rulemine.data.schema import ColumnSpec, Kind
from rulemine.data.spelling import duration_seconds
from rulemine.data.times import MAX_SECONDS, unit_seconds
from rulemine.errors import InputError
from rulemine.rules.cursor import Cursor
from rulemine.rules.model import Condition, Op, Part, Value
from rulemine.rules.tokens import (
    KEYWORDS,
    Bare,
    Quoted,
    Token,
    Written,
    bare_value,
    clock_value,
    is_stray,
    is_unit,
    scales_number,
    split_unit,
    tokenize,
)

_ORDERINGS = ("<", "<=", ">", ">=")
_FLIPPED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
TESTS = ("=", "!=", *_ORDERINGS, "in", "∉", "not", "is", "under", "contains", "lacks")
_EXAMPLE = "A rule looks like: IF age >= 50 AND smoker = yes THEN risk = high. Quote a name or label that holds a sign."


class Operand(NamedTuple):
    """Words that stand together on a line: a name, a label, or a number with its unit."""

    tokens: list[Token]
    part: Part | None = None
    """The words are the name in `hour(name)` or its like."""

    @property
    def text(self) -> str:
        return " ".join(token.text for token in self.tokens)


class Parser(Cursor):
    def __init__(self, text: str, source: str, target: str | None = None) -> None:
        super().__init__(tokenize(text, source), text, source, _EXAMPLE)
        self.target = target
        self.columns: dict[str, ColumnSpec] = {}
        self.in_head = False
        self.gives_probabilities = False
        """An earlier line has shown that the rules do."""
        self.unless_counted: list[InputError] = []
        """Likely slips in the rule being read. A rule with counts was written by a learner, which meant them."""

    def condition(self, is_head: bool = False) -> Condition:
        """condition = {NOT} (group | interval | name test)"""
        negated = False
        while self.accept("not"):
            negated = not negated
        if self.peek().key == "{":
            names = self.listed(lambda: self.operand("a column").text)
            self.expect("in")
            labels = self.listed(lambda: self.operand("a label", takes_keywords=True).text)
            return Condition(tuple(names), Op.IN, tuple(labels), negated=negated)
        first = self.subject("a condition")
        if is_head and self.peek().key not in TESTS and not first.part:
            if self.target is None:
                fix = "Write column = label, or name the column on a TARGET line or with --target."
                if re.match(r"[-+−–] ?[0-9]", first.text):
                    fix = "If these are points, put a line such as START price = 100 above the first rule."
                raise self.fault("this head has a label but no column.", first.tokens[0], fix)
            return Condition((self.target,), Op.EQ, (first.text,), negated=negated)
        condition = self.comparison(first) if self.peek().key in _ORDERINGS else self.test(first)
        return replace(condition, negated=negated)

    def subject(self, what: str) -> Operand:
        """subject = (HOUR | WEEKDAY | MONTH) ( name ) | operand"""
        word = self.peek()
        if word.kind != "word" or word.key in KEYWORDS or self.peek(1).key != "(":
            return self.operand(what)
        if word.key not in list(Part):
            fix = "A rule can take hour(), weekday() or month() of a date. Quote a name or label that holds a sign."
            raise self.fault(f"{word.text!r} cannot stand before a bracket.", word, fix)
        self.at += 2
        name = self.operand("a column of dates")
        self.expect(")")
        return name._replace(part=Part(word.key))

    def comparison(self, first: Operand) -> Condition:
        """comparison = name < value | number < name | value < name < value"""
        sign, second = self.expect(*_ORDERINGS), self.subject("a number, a date or a label")
        if first.part and (second.part or self.peek().key in _ORDERINGS):
            fix = "Compare it with a value, as in hour(departure) >= 17 or 9 <= hour(departure) < 17."
            raise self.fault(f"the {first.part} of a date cannot be compared with a column.", first.tokens[0], fix)
        if self.peek().key in _ORDERINGS:
            other = self.expect("<", "<=") if sign[0] == "<" else self.expect(">", ">=")
            ends = [
                (self.compared_with(second, each), "=" in how)
                for each, how in ((first, sign), (self.operand("the other end"), other))
            ]
            (low, low_closed), (high, high_closed) = ends if sign[0] == "<" else ends[::-1]
            return Condition((second.text,), Op.BETWEEN, (low, high), (low_closed, high_closed), part=second.part)
        if second.part or (_is_measure(first) and not _is_measure(second) and not first.part):
            first, second, sign = second, first, _FLIPPED[sign]
        return Condition((first.text,), Op(sign), (self.compared_with(first, second),), part=first.part)

    def compared_with(self, subject: Operand, bound: Operand) -> Value:
        # What a part of a date is compared with has no unit, and is checked when the rules are resolved.
        return _bare(bound.text) if subject.part else self.meaning(bound, subject.text, True)

    def test(self, subject: Operand) -> Condition:
        """test = = value | != value | [NOT] IN {value, …} | IS [NOT] MISSING | IS PRESENT | UNDER path | …"""
        name = subject.text

        def condition(op: Op, *values: Value) -> Condition:
            return Condition((name,), op, values, part=subject.part)

        if not (word := self.accept(*TESTS)):
            raise self.error("=, !=, <, <=, >, >=, IN, IS, UNDER, CONTAINS or LACKS")
        if word == "is":
            flipped = bool(self.accept("not"))
            is_missing = (self.expect("missing", "present") == "missing") != flipped
            return condition(Op.MISSING if is_missing else Op.PRESENT)
        if word in ("in", "∉", "not"):
            if word == "not":
                self.expect("in")
            values = self.listed(lambda: self.value(name))
            return condition(Op.IN if word == "in" else Op.NOT_IN, *values)
        if word in ("=", "!="):
            return condition(Op(word), self.value(name))
        label = self.operand("a label", takes_keywords=True)
        return condition(Op(word), (Quoted if label.tokens[0].kind == "quoted" else Bare)(label.text))

    def value(self, column: str) -> Value:
        return self.meaning(self.operand("a label or a number", takes_keywords=True), column, False)

    def meaning(self, operand: Operand, column: str, is_compared: bool) -> Value:
        """A label, a date, a time or a number. A number's unit is noted with its column."""
        first, *rest = operand.tokens
        if first.kind == "quoted":
            return Quoted(first.text)
        value, unit = bare_value(first.text), " ".join(token.text for token in rest)
        spec = self.columns.get(column, ColumnSpec())
        if is_compared and not spec.order:
            if isinstance(value, str) and (parts := split_unit(value)):
                value, unit = parts[0], f"{parts[1]} {unit}".strip()
            if (time := _time_value(operand.text, unit, spec)) is not None:
                return time
        if not isinstance(value, Written):
            return _bare(operand.text)
        if not unit:
            return value
        if not is_compared:
            return value if unit == spec.unit else Bare(operand.text)
        if not (rest and rest[0].kind == "quoted"):
            self.check_unit(unit, operand, spec)
        self.note_unit(unit, column, first)
        value.unit = unit
        return value

    def check_unit(self, unit: str, operand: Operand, spec: ColumnSpec) -> None:
        if is_unit(unit) and (unit == spec.unit or not scales_number(unit)):
            return
        fix = "Write one plain number, such as 50000. A unit like this one needs quotes."
        error = self.fault(f"{operand.text!r} is not a number with a unit.", operand.tokens[0], fix)
        if not is_unit(unit):
            raise error
        self.unless_counted.append(error)

    def note_unit(self, unit: str, column: str, token: Token) -> None:
        spec = self.columns.get(column, ColumnSpec())
        if spec.kind is Kind.DURATION or spec.unit == unit:
            return
        if spec.unit is None:
            self.columns[column] = replace(spec, unit=unit)
        elif spec.kind is None and unit_seconds(unit) and unit_seconds(spec.unit):
            self.columns[column] = replace(spec, kind=Kind.DURATION, unit=None)
        else:
            cause = f"the unit of {column!r} is {spec.unit}, not {unit}."
            raise self.fault(cause, token, "Units are never converted: write the number in the column's unit.")

    def operand(self, what: str, takes_keywords: bool = False) -> Operand:
        first = self.peek()
        if first.key in KEYWORDS and not (takes_keywords and first.key not in ("and", "then", "else", "if")):
            raise self.error(what)
        tokens = [self.take_word(what)]
        while first.kind == "word" and self._continues(tokens):
            tokens.append(self.take_word(what))
        stray = [each for each in tokens if each.kind == "word" and is_stray(each.text)]
        if stray or (first.key in KEYWORDS and len(tokens) > 1):
            fix = "Comments start with #, no sign ends a rule, and != says not. Quote it if it is part of a label."
            raise self.fault(f"{(stray or tokens)[0].text!r} does not belong here.", (stray or tokens)[0], fix)
        return Operand(tokens)

    def _continues(self, tokens: list[Token]) -> bool:
        following = self.peek()
        if following.line != tokens[0].line or following.key in KEYWORDS:
            return False
        if following.kind == "quoted":
            return len(tokens) == 1 and _is_measure(Operand(tokens))
        return following.kind == "word" and not self.at_ending() and not self.at_with()

    def at_ending(self) -> bool:
        """Whether a tolerance, a name or AS WARNING follows."""
        word, after = self.peek(), self.peek(1)
        if (word.key, after.key) == ("as", "warning"):
            return word.text.isupper() or (self.in_head and not self._is_in_braces())
        return (word.key, after.key) == ("at", "least") or (word.key, after.kind) == ("named", "quoted")

    def at_with(self) -> bool:
        """Whether a head ends here with its probability. In `tea with 2 sugars`, the word is part of a label."""
        word, share = self.peek(), self.peek(1)
        if not (self.in_head and word.key == "with" and share.kind == "word") or self._is_in_braces():
            return False
        if not isinstance(bare_value(share.key.removesuffix("%")), float):
            return False
        has_sign_apart = self.peek(2).key == "%"
        after = self.peek(3 if has_sign_apart else 2)
        is_last = after.kind == "end" or after.key in (",", "if", "else") or after.line != share.line
        # A label can show any one of these marks of a probability, and hardly ever shows two.
        marks = [word.text.isupper(), share.key.endswith("%") or has_sign_apart, is_last or self.peek(3).key == "with"]
        return self.gives_probabilities or sum(marks) >= 2

    def _is_in_braces(self) -> bool:
        earlier = (self.tokens[at].key for at in reversed(range(self.at)))
        return next((key for key in earlier if key in ("{", "}", "then", "else")), None) == "{"


def _is_measure(operand: Operand) -> bool:
    first = operand.tokens[0]
    return first.kind == "word" and (not isinstance(bare_value(first.text), str) or clock_value(first.text) is not None)


def _bare(text: str) -> Value:
    return Bare(value) if isinstance(value := bare_value(text), str) else value


def _time_value(text: str, unit: str, spec: ColumnSpec) -> timedelta | None:
    """A clock reading, or a duration of several parts. One number with one unit is left to be a number."""
    if spec.kind is Kind.NUMERIC or unit == spec.unit:
        return None
    if (clock := clock_value(text)) is not None:
        return clock
    seconds = None if unit.isalpha() else duration_seconds(text)
    return None if seconds is None or abs(seconds) > MAX_SECONDS else timedelta(seconds=seconds)


def parse_condition(text: str, source: str, target: str | None = None) -> tuple[Condition, dict[str, ColumnSpec]]:
    """One condition, with the units that it names."""
    parser = Parser(text, source, target)
    condition = parser.condition(is_head=target is not None)
    if parser.peek().kind != "end":
        raise parser.error("the end of the condition")
    if parser.unless_counted:
        raise parser.unless_counted[0]
    return condition, parser.columns
