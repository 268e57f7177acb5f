"""Reading the lines that only a contract has: ASSERT, UNIQUE and FALSE ALARMS."""

from dataclasses import replace
from typing import TypeVar

from rulemine.rules.amounts import AmountParser
from rulemine.rules.model import MOST_FALSE_ALARMS, Assertion, Rule, RuleSet
from rulemine.rules.text_form import is_heading

Statement = TypeVar("Statement", Rule, Assertion)


class ContractParser(AmountParser):
    def __init__(self, text: str, source: str, target: str | None = None) -> None:
        super().__init__(text, source, target)
        self.assertions: list[Assertion] = []
        self.false_alarms: float | None = None

    def contract_lines(self, rules_above: int) -> None:
        """contract_lines = {ASSERT sql ending | UNIQUE key ending | FALSE ALARMS share}"""
        while True:
            if self.at_false_alarms():
                self.budget()
            elif self.peek().key in ("assert", "unique"):
                self.assertions.append(replace(self.assertion(), rules_above=rules_above))
            else:
                return

    def at_false_alarms(self) -> bool:
        return (self.peek().key, self.peek(1).key) == ("false", "alarms")

    def budget(self) -> None:
        first = self.peek()
        if self.false_alarms is not None:
            raise self.fault("a file has only one FALSE ALARMS line.", first, "Delete one of them.")
        self.at += 2
        self.false_alarms = self.percentage()
        if not 0 < self.false_alarms <= MOST_FALSE_ALARMS:
            raise self.fault("this is no rate of false alarms.", first, "Give more than 0% and at most 50%.")

    def assertion(self) -> Assertion:
        first = self.peek()
        if self.expect("assert", "unique") == "unique":
            assertion = Assertion(key=self.key(), line=first.line)
        elif self.peek().kind != "sql":
            raise self.fault("ASSERT has to start its line.", first, "Move it to a line of its own.")
        else:
            assertion = Assertion(self.sql(), line=first.line)
        assertion = self.ending(assertion)
        remark = self.comments.get(self.tokens[self.at - 1].line, "")
        return replace(assertion, remark=_words_of(remark))

    def sql(self) -> str:
        first, pieces = self.peek(), []
        while self.peek().kind == "sql":
            pieces.append(self.peek().text)
            self.at += 1
        if not any(pieces):
            raise self.fault("ASSERT has no expression.", first, "Write one in SQL, as in ASSERT ended >= started.")
        return " ".join(filter(None, pieces))

    def key(self) -> tuple[str, ...]:
        """key = ( name, … ) | ( * )"""
        first = self.peek()
        if first.key != "(":
            raise self.fault("the columns of UNIQUE go in brackets.", first, "Write UNIQUE (order_id, line).")
        if (self.peek(1).key, self.peek(2).key) == ("*", ")"):
            self.at += 3
            return ()
        return tuple(self.listed(lambda: self.operand("a column").text, "()"))

    def ending(self, statement: Statement, takes_tolerance: bool = True) -> Statement:
        """ending = {AT LEAST share | NAMED name | AS WARNING}, each at most once"""
        while True:
            if takes_tolerance and statement.at_least is None and self.accept("at"):
                self.expect("least")
                statement = replace(statement, at_least=self.share())
            elif statement.name is None and self.accept("named"):
                if self.peek().kind != "quoted" or not self.peek().text:
                    raise self.error("a name in quotes")
                statement = replace(statement, name=self.take_word("a name").text)
            elif not statement.is_warning and self.accept("as"):
                self.expect("warning")
                statement = replace(statement, is_warning=True)
            else:
                return statement

    def with_comments(self, rules: RuleSet) -> RuleSet:
        """A file with assertions also keeps its lines of comment, each with the statement below it."""
        if not self.assertions:
            return rules
        statements = {each.line: each for each in reversed(rules.statements)}
        above: dict[int, tuple[str, ...]] = {}
        pending: list[str] = []
        for number, line in enumerate(self.lines, 1):
            if number in statements:
                above[id(statements[number])], pending = tuple(pending), []
            elif line.lstrip().startswith("#") and not is_heading(words := _words_of(line)):
                pending.append(words)
        commented = [replace(each, comments=above.get(id(each), ())) for each in rules.statements]
        return replace(rules.with_statements(commented), closing=tuple(pending))


def _words_of(comment: str) -> str:
    return comment.strip().removeprefix("--").removeprefix("#").removeprefix(" ")
