"""From the probabilities, costs and points that a file states to a whole model, or to what is wrong with them.

Both the text form and the JSON form go through this.
"""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from rulemine.data.schema import ColumnSpec, Kind
from rulemine.errors import InputError, unknown
from rulemine.rules.model import DOUBLING, Condition, Cost, Flag, Model, Op, Rule, RuleSet, has_number
from rulemine.rules.tokens import Written, bare_value
from rulemine.rules.writing import percent_text, plain_text, prediction_text

Shares = list[tuple[Condition | str, float]]
"""Classes, or their names, with their probabilities."""

ROUNDING = 1e-9
MAY_LACK = 0.01
"""Probabilities for all the classes may add up to so much less than 1, as 33%, 33% and 33% do."""
MAX_POINTS = 1e100


class StatedCost(NamedTuple):
    true: str
    predicted: str | None
    """None stands for every other class."""
    amount: float
    place: str


class StatedFlag(NamedTuple):
    label: str
    threshold: float
    place: str


def completed(named: dict[int, float], classes: int) -> tuple[float, ...]:
    """A probability for every class. Those that are not named share equally what is left."""
    total = math.fsum(named.values())
    if len(named) == classes:
        return tuple(named[each] if total > 1 - ROUNDING else named[each] / total for each in range(classes))
    rest = round(max(0, 1 - total) / (classes - len(named)), 14)
    return tuple(named.get(each, rest) for each in range(classes))


@dataclass
class Stated:
    source: str
    declared: list[Condition] = field(default_factory=list)
    """The classes, if the file lists them."""
    costs: list[StatedCost] = field(default_factory=list)
    flag: StatedFlag | None = None
    needs_probabilities: str | None = None
    """The place of a statement that means nothing without them."""
    shares: list[Shares] = field(default_factory=list)
    """Of each rule that has some, in the order of the file."""

    def noted(self, rule: Rule, shares: Shares) -> Rule:
        """The rule with the probabilities that it names. `applied_to` adds those of the other classes."""
        self.shares.append(shares)
        return replace(rule, probabilities=tuple(share for _, share in shares))

    def applied_to(self, rules: RuleSet) -> RuleSet:
        rules = replace(rules, model=_model_of(rules))
        _check_contract(rules)
        _check_form(rules)
        if len(self.shares) != sum(bool(rule.probabilities) for rule in rules.with_default):
            raise InputError("a rule that fills gaps cannot have a probability.", self.source, "Delete its WITH.")
        if not self.shares:
            if self.needs_probabilities:
                fix = "Delete it, or give the rules probabilities, as in THEN loan = bad WITH 31%."
                raise InputError("this is only for rules that give probabilities.", self.needs_probabilities, fix)
            return rules
        classes, shares = _Classes(self._classes(rules), rules), iter(self.shares)

        def whole(rule: Rule) -> Rule:
            place = rules.place_of(rule)
            head = classes.heads[classes.index(rule.head, place)]
            given = _probabilities(next(shares), classes, place, rules.model) if rule.probabilities else ()
            return replace(rule, head=head, probabilities=given)

        flag = self.flag and Flag(classes.index(self.flag.label, self.flag.place), self.flag.threshold)
        if self.flag and self.costs:
            raise InputError("FLAG and COST both say where to draw the line.", self.flag.place, "Delete one.")
        rules = rules.with_rules([whole(rule) for rule in rules.with_default])
        return replace(rules, classes=tuple(classes.heads), costs=self._costs(classes), flag=flag)

    def _classes(self, rules: RuleSet) -> list[Condition]:
        """Those declared, or else those named. One class alone stands against its opposite."""
        named = self.declared or [head for shares in self.shares for head, _ in shares if isinstance(head, Condition)]
        if not named:
            raise InputError('"classes" is absent.', self.source, "Compare it with a file that rulemine wrote.")
        spec = rules.columns.get(named[0].columns[0], ColumnSpec())
        distinct: dict[str, Condition] = {}
        for head in named:
            distinct.setdefault(_key(head, spec), head)
        heads = list(distinct.values())
        if len(heads) == 1 and not self.declared:
            return [heads[0].opposite(), heads[0]]
        are_labels = all(each.op is Op.EQ and not each.negated and each.columns == heads[0].columns for each in heads)
        if not are_labels and heads != [heads[-1].opposite(), heads[-1]]:
            cause = "the classes have to be labels of one column, or one condition and its opposite."
            raise InputError(cause, self.source, "Write each as column = label.")
        return heads

    def _costs(self, classes: "_Classes") -> tuple[Cost, ...]:
        amounts: dict[tuple[int, int], float] = {}
        for cost in self.costs:
            true = classes.index(cost.true, cost.place)
            others = [each for each in range(len(classes.heads)) if each != true]
            predicted = others if cost.predicted is None else [classes.index(cost.predicted, cost.place)]
            if true in predicted or not 0 <= cost.amount <= MAX_POINTS:
                raise InputError("this is not the cost of a mistake.", cost.place, "Name two classes and 0 or more.")
            amounts |= {(true, each): cost.amount for each in predicted}
        return tuple(Cost(*cell, amount) for cell, amount in sorted(amounts.items()) if amount != 1)


def _key(head: Condition | str, spec: ColumnSpec) -> str:
    """Equal for the spellings of a class, while its values do not yet have the type of their column."""
    if isinstance(head, str):
        return spec.key(head)
    if head.op is not Op.EQ or head.negated:
        if spec.kind is Kind.DURATION:
            texts = (f"{each.text} {each.unit}" if isinstance(each, Written) else each for each in head.values)
            head = replace(head, values=tuple(texts))
        # A date or a duration has quotes here, and none once it is typed.
        return spec.key(prediction_text(head).replace('"', ""))
    label = head.values[0]
    return spec.key(label.text if isinstance(label, Written) and label.is_code else plain_text(label))


class _Classes:
    """Finds a class however its label is spelled."""

    def __init__(self, heads: list[Condition], rules: RuleSet) -> None:
        self.heads, self.names = heads, [prediction_text(head) for head in heads]
        self.spec = rules.columns.get(heads[0].columns[0], ColumnSpec())
        self.places = {_key(head, self.spec): place for place, head in enumerate(heads)}

    def index(self, head: Condition | str, place: str) -> int:
        if isinstance(head, Condition) and head.columns != self.heads[0].columns:
            cause = f"this is about {head.columns[0]!r}, and the classes are those of {self.heads[0].columns[0]!r}."
            raise InputError(cause, place, "Keep the rules for one column.")
        name = head if isinstance(head, str) else prediction_text(head)
        for spelling in (head, plain_text(bare_value(name)), name.replace('"', "")):
            if (key := _key(spelling, self.spec)) in self.places:
                return self.places[key]
        error = unknown("class", name, self.names, place)
        raise InputError(error.cause, place, f"{error.fix} A CLASSES line lists them all.")


def _probabilities(shares: Shares, classes: _Classes, place: str, model: Model) -> tuple[float, ...]:
    named = {classes.index(head, place): share for head, share in shares}
    total = math.fsum(named.values())
    if len(named) < len(shares):
        raise InputError("a class has two probabilities here.", place, "Delete one of them.")
    if total > 1 + ROUNDING:
        raise InputError(f"the probabilities add up to {percent_text(total)}.", place, "Lower them to 100% in all.")
    if len(named) == len(classes.heads) and total < 1 - MAY_LACK - ROUNDING:
        fix = "Raise them to 100% in all, or list further classes on a CLASSES line."
        raise InputError(f"the probabilities of all the classes add up to {percent_text(total)}.", place, fix)
    probabilities = completed(named, len(classes.heads))
    if model is Model.SUM and not all(probabilities):
        raise InputError("no points can move a class that starts at 0%.", place, "Leave every class a little.")
    return probabilities


def _model_of(rules: RuleSet) -> Model:
    if rules.model is Model.RULES and any(rule.probabilities for rule in rules.with_default):
        return Model.TIERS
    if rules.model is Model.RULES and any(rule.points is not None for rule in rules.with_default):
        return Model.MEANS
    return rules.model


def _check_contract(rules: RuleSet) -> None:
    if rules.assertions and (rules.model is not Model.RULES or rules.ordered or rules.default):
        cause = "ASSERT and UNIQUE can stand only among independent IF/THEN rules."
        raise InputError(cause, rules.place_of(rules.assertions[0]), "Put them in a file of their own.")
    if rules.false_alarms is not None and rules.model is not Model.RULES:
        raise InputError("FALSE ALARMS is for rules with tolerances, and these have none.", rules.source, "Delete it.")


def _check_form(rules: RuleSet) -> None:
    """Every rule has to be of the model's kind."""
    if rules.model is Model.RULES:
        return
    place = rules.source
    start = rules.default if rules.model is Model.SUM else None
    is_numeric = rules.model is Model.MEANS or (start is not None and not start.probabilities)
    for rule in rules.with_default:
        place = rules.place_of(rule)
        wants_probabilities = rules.model is Model.TIERS or (rule is start and not is_numeric)
        if wants_probabilities and (not rule.probabilities or rule.points is not None):
            fix = "End it as the others do, as in THEN loan = bad WITH 31%."
            raise InputError("this rule has no probability, and others have.", place, fix)
        if not wants_probabilities and (rule.points is None or rule.probabilities or abs(rule.points) > MAX_POINTS):
            raise InputError("this rule lacks a usable number, and others have one.", place, "End it as they do.")
        if is_numeric and rule.head != has_number(rules.with_default[0].head.columns[0]):
            raise InputError("this rule is about another column.", place, "Keep the rules for one column.")
    if rules.model is Model.SUM and (start is None or rules.ordered):
        raise InputError("a sum has a start, and no order.", rules.source, "Compare it with one that rulemine wrote.")
    if rules.model is Model.TIERS and not (rules.ordered and rules.default):
        fix = "Start every rule after the first with ELSE IF, and end with a line such as ELSE loan = bad WITH 2%."
        raise InputError("tiers are a list that gives every row a probability.", place, fix)
    if rules.model is Model.TIERS and rules.doubling != DOUBLING:
        raise InputError("tiers have no points that could double the odds.", rules.source, "Delete the ODDS line.")
