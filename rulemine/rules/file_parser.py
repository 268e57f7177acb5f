"""Reading the text form of a rule file. Each method of the parser is one line of the grammar."""

import logging
import re
from dataclasses import replace
from typing import Any

from rulemine.data.schema import ColumnSpec, Kind, spec_from
from rulemine.rules.amounts import is_number
from rulemine.rules.contract_parser import ContractParser
from rulemine.rules.model import DOUBLING, Condition, Counts, Model, Op, Rule, RuleSet, Value, has_number
from rulemine.rules.parsing import TESTS, Operand
from rulemine.rules.stated import MAX_POINTS, Shares, Stated, StatedCost, StatedFlag
from rulemine.rules.tokens import KEYWORDS, Bare, Quoted, Token

log = logging.getLogger(__name__)

_AMOUNT = r"([0-9]{1,20}(?:\.[0-9]+)?(?:e-[0-9]+)?)"
_COUNTS = re.compile(rf"P̂ {_AMOUNT}, N̂ {_AMOUNT}(?: \(P {_AMOUNT}, N {_AMOUNT}\))?".replace(" ", r"\s+"), re.IGNORECASE)
_ROWS = re.compile(rf"{_AMOUNT} of {_AMOUNT} rows")
_DECLARATIONS = ("target", "column", "fill", "missing", "classes", "cost", "flag", "odds", "start")
_ONLY_ONCE = ("classes", "flag", "odds", "start")
_LABEL_AND_PERCENT = re.compile(r".*\S\s+[0-9.]+ ?%")


class FileParser(ContractParser):
    def __init__(self, text: str, source: str, target: str | None = None) -> None:
        super().__init__(text, source, target)
        self.stated = Stated(source)
        self.fills: dict[str, Value | RuleSet] = {}
        self.missing_is_true = False
        self.start: Rule | None = None
        self.doubling: float | None = None
        self.declared: set[str] = set()
        """The keywords of the declarations so far."""

    def file(self) -> RuleSet:
        """file = {declaration} (rules | terms)"""
        self.contract_lines(0)
        while (keyword := self.peek().key) in _DECLARATIONS:
            if keyword in self.declared and keyword in _ONLY_ONCE:
                raise self.fault(f"a file has only one {keyword.upper()} line.", self.peek(), "Delete one of them.")
            self.declared.add(keyword)
            self.declaration()
            self.contract_lines(0)
        rules = self.terms(self.start) if self.start else self.rules(is_whole_file=True)
        self.contract_lines(len(rules.rules))
        if self.peek().key in _DECLARATIONS:
            raise self.fault("this line comes too late.", self.peek(), "Move it above the first rule.")
        if self.peek().kind != "end":
            statements = "IF, ASSERT or UNIQUE" if self.assertions else "IF or ELSE"
            raise self.error("IF" if self.start else "the end of the file" if rules.default else statements)
        rules = replace(
            rules,
            target=self.target,
            columns=self.columns,
            fills=self.fills,
            missing_is_true=self.missing_is_true,
            doubling=self.doubling or DOUBLING,
            source=self.source,
        )
        rules = replace(rules, assertions=tuple(self.assertions), false_alarms=self.false_alarms)
        rules = self.with_comments(self.stated.applied_to(rules))
        _warn_of_missing_with(rules)
        return rules

    def declaration(self) -> None:
        """declaration = TARGET name | COLUMN … | FILL … | MISSING IS TRUE | CLASSES … | COST … | FLAG … | …"""
        first = self.peek()
        keyword = self.expect(*_DECLARATIONS)
        if keyword in ("classes", "cost", "flag", "odds"):
            self.stated.needs_probabilities = self.place(first)
            self.gives_probabilities = True
        match keyword:
            case "target":
                self.target = self.operand("a column").text
            case "column":
                self.column()
            case "fill":
                name = self.take_word("a column").text
                self.fills[name] = self.fill(name)
            case "missing":
                self.expect("is")
                self.missing_is_true = self.expect("true", "false") == "true"
            case "classes":
                self.classes(first)
            case "cost":
                self.cost(first)
            case "flag":
                self.flag(first)
            case "odds":
                self.odds(first)
            case "start":
                self.gives_probabilities = True
                self.start = self.beginning(first)

    def fill(self, name: str) -> Value | RuleSet:
        """fill = = value | BY rules"""
        if self.expect("=", "by") == "=":
            return _as_meant(self.value(name))
        rules = self.rules()
        return rules.with_rules([_with_values_as_meant(rule) for rule in rules.with_default])

    def column(self) -> None:
        """column = name ( key = setting, … )"""
        start = self.peek()
        name = self.operand("a column").text

        def setting() -> tuple[str, Any]:
            key = self.operand("a setting").text.lower()
            self.expect("=")
            if key == "parents":
                return key, dict(self.listed(pair))
            return key, self.listed(label) if self.peek().key == "{" else label()

        def pair() -> tuple[str, str]:
            child = label()
            self.expect("under")
            return child, label()

        def label() -> str:
            return self.operand("a label").text

        self.columns[name] = spec_from(dict(self.listed(setting, "()")), self.place(start))

    def classes(self, first: Token) -> None:
        """classes = name IN {label, …}"""
        listed = None if self.peek().key == "{" else self.condition()
        if listed is None or listed.op is not Op.IN or listed.negated or len(listed.columns) > 1:
            raise self.fault("this is not a list of classes.", first, "Write CLASSES loan IN {bad, good}.")
        self.stated.declared = [Condition(listed.columns, Op.EQ, (_as_meant(value),)) for value in listed.values]

    def cost(self, first: Token) -> None:
        """cost = label [AS label] = number"""
        true = self.words("the true class", until="as")
        predicted = self.words("the predicted class") if self.accept("as") else None
        self.expect("=")
        self.stated.costs.append(StatedCost(true, predicted, self.number("a cost"), self.place(first)))

    def flag(self, first: Token) -> None:
        """flag = label FROM share"""
        label = self.words("a class", until="from")
        self.expect("from")
        self.stated.flag = StatedFlag(label, self.percentage(), self.place(first))

    def odds(self, first: Token) -> None:
        """odds = DOUBLE EVERY number POINTS"""
        self.expect("double")
        self.expect("every")
        self.doubling = self.number("a number of points")
        self.expect("points", "point")
        if not 1 / MAX_POINTS <= self.doubling <= MAX_POINTS:
            raise self.fault("the odds cannot double at these points.", first, "Give a number above 0.")

    def beginning(self, first: Token) -> Rule:
        """beginning = name = number | head WITH share {, head WITH share}"""
        at, self.in_head = self.at, True
        head = self.condition(is_head=True)
        is_of_classes, self.in_head = self.at_with(), False
        if is_of_classes:
            self.at = at
            return self.conclusion((), first)
        if head.op is not Op.EQ or head.negated or all(token.key != "=" for token in self.tokens[at : self.at]):
            fix = "Write START price = 100 for a number, or START loan = bad WITH 5% for classes."
            raise self.fault("a sum cannot start so.", first, fix)
        self.at = at
        return self.amount_of((), first, "=")

    def terms(self, start: Rule) -> RuleSet:
        """terms = {IF body THEN number [FOR label]}"""
        rules, target = [], start.head.columns[0]
        while self.peek().key in ("if", "else"):
            first = self.peek()
            if self.expect("if", "else") == "else":
                fix = "Start each rule with IF, or delete START and write tiers."
                raise self.fault("a sum cannot hold ELSE, since every true rule adds its points.", first, fix)
            body, head = self.body(), start.head
            if start.points is not None:
                points = self.term_amount(target)
            else:
                points = self.points()
                if self.accept("for"):
                    head = Condition((target,), Op.EQ, (self.words("a class"),))
            rules.append(self.with_counts(Rule(body, head, line=first.line, points=points)))
        return RuleSet(tuple(rules), start, model=Model.SUM)

    def rules(self, is_whole_file: bool = False) -> RuleSet:
        """rules = [IF body THEN conclusion {[ELSE] IF body THEN conclusion}] [ELSE conclusion]"""
        rules: list[Rule] = []
        chained: set[bool] = set()
        while self.peek().key in ("if", "else"):
            start, has_else = self.peek(), bool(self.accept("else"))
            if not self.accept("if"):
                return RuleSet(tuple(rules), self.conclusion((), start), ordered=False not in chained)
            if rules:
                chained.add(has_else)
            if len(chained) > 1:
                fix = "Start every rule after the first with ELSE IF, or none of them."
                raise self.fault("a decision list and independent rules are mixed.", start, fix)
            rules.append(self.conclusion(self.body(), start))
            if is_whole_file:
                self.contract_lines(len(rules))
        return RuleSet(tuple(rules), ordered=True in chained)

    def body(self) -> tuple[Condition, ...]:
        """body = TRUE | condition {AND condition}"""
        body = []
        if self.peek().key == "true" and self.peek(1).key == "then":
            self.at += 1
        else:
            body.append(self.condition())
            while self.accept("and"):
                body.append(self.condition())
        if self.peek().key == "or":
            raise self.fault("a rule cannot hold OR.", self.peek(), "Write two rules, or use a IN {u, v}.")
        if not self.accept("then"):
            raise self.error("AND or THEN")
        return tuple(body)

    def conclusion(self, body: tuple[Condition, ...], start: Token) -> Rule:
        """conclusion = head [AT LEAST share] | head WITH share {, head WITH share} | name AVERAGES number"""
        if self.at_mean():
            return self.amount_of(body, start, "averages")
        self.in_head = True
        rule = Rule(body, self.condition(is_head=True), line=start.line)
        if self.at_with():
            self.gives_probabilities = True
            rule = self.stated.noted(rule, self.shares(rule.head))
        else:
            rule = self.ending(rule)
        self.in_head = False
        return self.with_counts(rule)

    def at_mean(self) -> bool:
        """Whether a name, AVERAGES and a number follow. They could also be part of a name, or a bare label."""
        length = 1
        while self.peek(length).kind == "word" and self.peek(length).key not in (*KEYWORDS, "averages"):
            length += 1
        word, number = self.peek(length), self.peek(length + 1)
        if word.key != "averages" or word.line != self.peek().line or not is_number(number.text):
            return False
        end = length
        while self.peek(end).kind == "word" and self.peek(end).key not in KEYWORDS:
            end += 1
        if self.peek(end).key in TESTS:
            return False
        name = Operand([*map(self.peek, range(length))]).text
        # A target from a config may be meant for other files, but a TARGET line is not.
        return self.target in (None, name) or (word.text.isupper() and "target" not in self.declared)

    def shares(self, head: Condition) -> Shares:
        """shares = WITH share {, head WITH share}"""
        target, self.target = self.target, head.columns[0]
        self.expect("with")
        shares = [(head, self.percentage())]
        while self.accept(","):
            first, other = self.peek(), self.condition(is_head=True)
            if not self.accept("with"):
                raise self.fault("this class has no probability.", first, "Write bad WITH 31%, late WITH 9%.")
            shares.append((other, self.percentage()))
        self.target = target
        return [(replace(each, values=tuple(map(_as_meant, each.values))), share) for each, share in shares]

    def amount_of(self, body: tuple[Condition, ...], start: Token, sign: str) -> Rule:
        name = self.words("a column", until=sign)
        self.expect(sign)
        self.columns[name] = replace(self.columns.get(name, ColumnSpec()), kind=Kind.NUMERIC)
        return self.with_counts(Rule(body, has_number(name), line=start.line, points=self.amount(name)))

    def words(self, what: str, until: str = "") -> str:
        """A name or a label, which may be several bare words on one line."""
        tokens = [self.take_word(what)]
        while tokens[0].kind == self.peek().kind == "word" and self.peek().line == tokens[0].line:
            if self.peek().key in (*KEYWORDS, until) or (until != "as" and self.at_ending()):
                break
            tokens.append(self.take_word(what))
        return Operand(tokens).text

    def with_counts(self, rule: Rule) -> Rule:
        """The rule that ends here, with its name and the counts of its comment."""
        rule = self.ending(rule, takes_tolerance=False)
        comment = self.comments.get(self.tokens[self.at - 1].line, "")
        if rule.points is not None and (found := _ROWS.search(comment)):
            rule = replace(rule, counts=Counts(float(found[1]), 0, float(found[2]), 0))
        elif found := _COUNTS.search(comment):
            rule = replace(rule, counts=Counts(*(float(each or 0) for each in found.groups())))
        if self.unless_counted and not rule.counts:
            raise self.unless_counted[0]
        self.unless_counted.clear()
        return _with_values_as_meant(rule) if rule.counts else rule


def _warn_of_missing_with(rules: RuleSet) -> None:
    """Labels can end in a percentage, so this is no error."""
    labels = [value for rule in rules.with_default for value in rule.head.values]
    if len(labels) > 1 and all(isinstance(each, Bare) and _LABEL_AND_PERCENT.fullmatch(each) for each in labels):
        advice = "For a probability, put WITH before the percentage. For a label, quote it."
        log.warning("%s: %r is read as a label. %s", rules.source, str(labels[0]), advice)


def _as_meant(value: Value) -> Value:
    """Without the marks of how a person wrote it."""
    return str(value) if isinstance(value, Bare | Quoted) else value


def _with_values_as_meant(rule: Rule) -> Rule:
    *body, head = (replace(each, values=tuple(map(_as_meant, each.values))) for each in (*rule.body, rule.head))
    return replace(rule, body=tuple(body), head=head)
