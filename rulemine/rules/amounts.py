"""Reading the numbers that end a rule: shares, points and amounts."""

import re

from rulemine.errors import InputError
from rulemine.rules.parsing import Parser
from rulemine.rules.tokens import bare_value


class AmountParser(Parser):
    def error(self, expected: str) -> InputError:
        return self.comma_in_number() or super().error(expected)

    def comma_in_number(self) -> InputError | None:
        """The error, if the next token is a comma with digits on both sides of it."""
        comma = self.peek()
        around = self.lines[comma.line - 1][max(comma.column - 1, 0) : comma.column + 2]
        if comma.key != "," or not re.fullmatch("[0-9],[0-9]", around):
            return None
        return self.fault("a number in a rule cannot hold a comma.", comma, "Write 9.1 for 9,1 and 32000 for 32,000.")

    def term_amount(self, column: str) -> float:
        """Its unit has to be that of the START, so that `+5%` or `+5 FOR bad` is never taken for +5."""
        self.join_sign()
        first, unit = self.peek(), self.columns[column].unit
        if self.peek(1).key in ("points", "point") and self.peek(1).text != unit:
            return self.points()
        amount = self.amount(column)
        if (found := self.columns[column].unit) != unit:
            fix = "A rule adds a plain amount. If this is the unit of the number, write it after the START too."
            raise self.fault(f"{found!r} follows this amount, and not that of the START.", first, fix)
        return amount

    def points(self) -> float:
        """points = number [POINTS]"""
        self.join_sign()
        points = self.number("points such as +5")
        self.accept("points", "point")
        return points

    def join_sign(self) -> None:
        """Let `+ 5` be read as `+5`."""
        sign, digits = self.peek(), self.peek(1)
        if sign.key in ("+", "-", "−", "–") and digits.kind == "word" and digits.line == sign.line:
            self.at += 1
            self.tokens[self.at] = sign._replace(text=sign.text + digits.text)

    def amount(self, column: str) -> float:
        """A number, with or without the column's unit."""
        operand = self.operand("a number")
        if not isinstance(value := self.meaning(operand, column, True), float):
            fix = "Write one plain number, such as +32000. For classes, write START loan = bad WITH 5%."
            raise self.fault(f"{operand.text!r} is not a number.", operand.tokens[0], fix)
        return float(value)

    def number(self, what: str) -> float:
        if not is_number(self.peek().text):
            raise self.error(what)
        return float(bare_value(self.take_word(what).text))  # type: ignore[arg-type]

    def percentage(self) -> float:
        """A share with its sign, since a bare 1 could be meant as 1% or as 100%."""
        start = self.peek()
        if start.kind == "word" and not start.key.endswith("%") and self.peek(1).key != "%":
            self.at += 1
            fix = "Write it from 0% to 100%, with the sign. If this is part of a label, quote the label."
            raise self.comma_in_number() or self.fault(f"{start.text!r} is not a percentage.", start, fix)
        return self.share()

    def share(self) -> float:
        start = self.peek()
        text = self.take_word("a share such as 99%").text.replace("％", "%") + (self.accept("%") or "")
        share = bare_value(text.removesuffix("%"))
        if isinstance(share, float) and text.endswith("%"):
            share = float(f"{share / 100:.15g}")
        if not isinstance(share, float) or not 0 <= share <= 1:
            raise self.fault(f"{text!r} is not a share.", start, "Write it from 0% to 100%.")
        return float(share)


def is_number(word: str) -> bool:
    return isinstance(bare_value(word), float)
