"""Conditions, rules and rule sets, as plain values that know nothing of training."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from rulemine.data.schema import ColumnSpec
from rulemine.display import Displayed
from rulemine.errors import InputError

Value = str | float | datetime | timedelta


class TimeOfDay(timedelta):
    """The time since midnight. Unlike `datetime.time`, it can be 24:00."""


class Op(StrEnum):
    EQ = "="
    NE = "!="
    LT = "<"
    LE = "<="
    GT = ">"
    GE = ">="
    BETWEEN = "between"
    IN = "in"
    NOT_IN = "not in"
    UNDER = "under"
    CONTAINS = "contains"
    LACKS = "lacks"
    MISSING = "missing"
    PRESENT = "present"


GAP_OPS = frozenset({Op.MISSING, Op.PRESENT})
_OPPOSITES = {Op.EQ: Op.NE, Op.LT: Op.GE, Op.LE: Op.GT, Op.IN: Op.NOT_IN, Op.CONTAINS: Op.LACKS, Op.MISSING: Op.PRESENT}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}


class Part(StrEnum):
    """Of a date."""

    HOUR = "hour"
    WEEKDAY = "weekday"
    MONTH = "month"


@dataclass(frozen=True)
class Condition:
    columns: tuple[str, ...]
    """One column, or the several of `{a, b} IN {…}`."""
    op: Op
    values: tuple[Value, ...] = ()
    """One value, an interval's two ends, a set's labels, or none. A path is written with `/`."""
    closed: tuple[bool, bool] = (True, False)
    """Which ends of an interval belong to it."""
    negated: bool = False
    """NOT stands before it."""
    part: Part | None = None
    """It tests only this part of its column's dates, as in `hour(departure) >= 17`."""

    @property
    def size(self) -> int:
        """An interval counts as two conditions, and a group as one for each column."""
        return len(self.columns) * (2 if self.op is Op.BETWEEN else 1)

    @property
    def bounds(self) -> list[tuple[Op, Value]]:
        """The comparisons that it makes, if it is a threshold or an interval."""
        if self.op is Op.BETWEEN:
            low, high = self.closed
            return [(Op.GE if low else Op.GT, self.values[0]), (Op.LE if high else Op.LT, self.values[1])]
        return [(self.op, self.values[0])] if self.op in (Op.LT, Op.LE, Op.GT, Op.GE) else []

    @property
    def wants_gap(self) -> bool:
        """It says that the cell is missing: IS MISSING, or NOT … IS PRESENT."""
        return self.op is (Op.PRESENT if self.negated else Op.MISSING)

    @property
    def is_one_value(self) -> bool:
        """It has the form column = value."""
        return self.op is Op.EQ and not self.negated and not self.part

    def opposite(self) -> "Condition":
        """True where this is false, except on a gap."""
        if self.negated or self.op not in _OPPOSITES or len(self.columns) > 1:
            return replace(self, negated=not self.negated)
        return replace(self, op=_OPPOSITES[self.op])


class Counts(NamedTuple):
    """A rule covers p of the P positive rows and n of the N negative ones, by weight."""

    p: float
    n: float
    P: float
    N: float

    @property
    def precision(self) -> float | None:
        return self.p / (self.p + self.n) if self.p + self.n else None

    @property
    def recall(self) -> float | None:
        return self.p / self.P if self.P else None

    @property
    def lift(self) -> float | None:
        return self.precision * (self.P + self.N) / self.P if self.precision is not None and self.P else None

    @property
    def confidence(self) -> float:
        """The Laplace estimate of precision."""
        return (self.p + 1) / (self.p + self.n + 2)

    @property
    def complete(self) -> bool:
        return self.p == self.P

    @property
    def consistent(self) -> bool:
        return self.n == 0


class Summary(NamedTuple):
    """Of a numeric target, on the rows that a rule covers."""

    mean: float
    median: float
    difference: float
    """From the mean of all the rows."""
    share_of_total: float | None
    """None if the target has values of both signs."""


class Model(StrEnum):
    RULES = "rules"
    """Each rule says that its head is true. The first that covers a row decides it."""
    TIERS = "tiers"
    """The first rule that covers a row gives it a probability for each class."""
    SUM = "sum"
    """Every rule that covers a row adds its points, to the odds of a class or to a number."""
    MEANS = "means"
    """Each rule gives the mean of a number on its rows. The first that covers a row predicts it."""


class Cost(NamedTuple):
    """Of one kind of mistake. The classes are places in `RuleSet.classes`."""

    true: int
    predicted: int
    amount: float


class Flag(NamedTuple):
    """One class is predicted from some probability on, and never below it."""

    flagged: int
    threshold: float


FINDING_LEVEL = 0.05
"""A mined rule with a corrected p-value above this may be chance."""
MOST_FALSE_ALARMS = 0.5
"""At a higher rate, a file could fail although it meets every tolerance."""
DOUBLING = 10
"""The points that double the odds, unless a sum says otherwise."""


def has_number(target: str) -> Condition:
    """The head of a rule about a numeric target, so that its counts are those of the rows with a number."""
    return Condition((target,), Op.PRESENT)


@dataclass(frozen=True)
class Rule:
    body: tuple[Condition, ...]
    head: Condition
    """In tiers and sums, the class that its counts and its points are for."""
    counts: Counts | None = None
    score: float | None = None
    p_value: float | None = None
    """Of Fisher's exact test, corrected for the size of the search. Only mined rules have one."""
    at_least: float | None = None
    """The share of the judged rows that must keep the rule, where that is not all of them."""
    line: int | None = field(default=None, compare=False)
    """Where it starts in a text file."""
    probabilities: tuple[float, ...] = ()
    """Of each class, in a tier or at the start of a sum."""
    points: float | None = None
    """What it adds to a sum. For the start of a numeric sum and for a mean, it is the number itself."""
    summary: Summary | None = field(default=None, compare=False)
    name: str | None = None
    is_warning: bool = False
    """A check reports its failure, and still passes."""
    comments: tuple[str, ...] = field(default=(), compare=False)
    """The lines above it in a contract, without their `#`."""

    @property
    def may_be_chance(self) -> bool:
        return self.p_value is not None and self.p_value > FINDING_LEVEL

    @property
    def known_counts(self) -> Counts:
        """Its counts, or zeros if it has none."""
        return self.counts or Counts(0, 0, 0, 0)

    @property
    def size(self) -> int:
        return sum(condition.size for condition in self.body)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for condition in (*self.body, self.head) for name in condition.columns))


@dataclass(frozen=True)
class Assertion:
    """An ASSERT or a UNIQUE line. The fields that a `Rule` has too mean the same."""

    sql: str | None = None
    """The expression of an ASSERT, on one line. UNIQUE has none."""
    key: tuple[str, ...] = ()
    """The columns of a UNIQUE. With none, it is about whole rows."""
    at_least: float | None = None
    name: str | None = None
    is_warning: bool = False
    rules_above: int = 0
    """How many IF/THEN rules stand before it. `RuleSet.with_statements` sets it."""
    line: int | None = field(default=None, compare=False)
    comments: tuple[str, ...] = field(default=(), compare=False)
    remark: str = field(default="", compare=False)
    """The comment at the end of its line."""


Statement = Rule | Assertion


@dataclass(frozen=True, repr=False)
class RuleSet(Displayed):
    VIEW = "of_rules"

    rules: tuple[Rule, ...]
    default: Rule | None = None
    """The closing ELSE, or the START of a sum: a rule with an empty body."""
    ordered: bool = False
    """A decision list counts each rule on the rows that reach it; independent rules, on all rows."""
    target: str | None = None
    columns: Mapping[str, ColumnSpec] = field(default_factory=dict)
    """How the columns in use are read."""
    fills: Mapping[str, "Value | RuleSet"] = field(default_factory=dict)
    """What a column's gaps become: a value, or what a list of rules says of the unfilled row."""
    missing_is_true: bool = False
    """Conditions of a body hold on a missing cell."""
    optimal: bool = False
    """An exact search ran to its end."""
    stopped_by: str | None = None
    """The limit that cut the search short."""
    source: str = field(default="the rules", compare=False)
    """The file's name, for messages."""
    model: Model = Model.RULES
    classes: tuple[Condition, ...] = ()
    """Those that get probabilities. Of equally good answers, the first is given."""
    costs: tuple[Cost, ...] = ()
    """Other mistakes cost 1."""
    flag: Flag | None = None
    doubling: float = DOUBLING
    assertions: tuple[Assertion, ...] = ()
    """Only independent rules have any. Their places follow those of the rules."""
    false_alarms: float | None = None
    """The chance that a good file misses any of the tolerances. Without it, they are exact."""
    closing: tuple[str, ...] = field(default=(), compare=False)
    """The lines of comment at the end of a contract."""

    @cached_property
    def by_place(self) -> tuple[Statement, ...]:
        return (*self.with_default, *self.assertions)

    @cached_property
    def places(self) -> list[int]:
        """Of the rules and the assertions, in the order of the file."""
        rules = range(len(self.with_default))
        heights = [*(place + 0.5 for place in rules), *(each.rules_above for each in self.assertions)]
        return sorted(range(len(heights)), key=heights.__getitem__)

    @property
    def statements(self) -> list[Statement]:
        """The rules and the assertions, in the order of the file."""
        return [self.by_place[place] for place in self.places]

    def with_statements(self, statements: Sequence[Statement]) -> "RuleSet":
        """With these independent rules and assertions, in this order."""
        rules: list[Rule] = []
        assertions = []
        for each in statements:
            if isinstance(each, Rule):
                rules.append(each)
            else:
                assertions.append(replace(each, rules_above=len(rules)))
        return replace(self, rules=tuple(rules), assertions=tuple(assertions))

    def without_assertions(self) -> "RuleSet":
        """Only the IF/THEN rules, and the columns that they use."""
        used = {name for _, each in self.conditions(heads=True) for name in each.columns} | set(self.fills)
        columns = {name: spec for name, spec in self.columns.items() if name in used}
        return replace(self, assertions=(), columns=columns) if self.assertions else self

    @property
    def is_contract(self) -> bool:
        """It has assertions, or heads on several columns. So it decides nothing, and only rows can violate it."""
        return bool(self.assertions or (self.target is None and self.with_default))

    @property
    def is_numeric(self) -> bool:
        """It predicts a number."""
        return self.model is not Model.RULES and not self.classes

    @property
    def size(self) -> int:
        return sum(rule.size for rule in self.rules)

    @cached_property
    def with_default(self) -> tuple[Rule, ...]:
        return (*self.rules, self.default) if self.default else self.rules

    def require_target(self) -> None:
        """Only rules about one column can decide rows."""
        if self.assertions:
            first = self.assertions[0]
            cause = f"{'ASSERT' if first.sql else 'UNIQUE'} checks data, and decides no row."
            fix = "Use `rulemine check` or `export --to sql`, or keep only the IF/THEN rules for one column."
            raise InputError(cause, self.place_of(first), fix)
        if not self.with_default:
            raise InputError("there are no rules in this file.", self.source, "Write some, or learn them.")
        if self.target is None:
            columns = ", ".join(sorted({name for rule in self.with_default for name in rule.head.columns}))
            cause = f"the heads are on different columns ({columns}), so there is no one class."
            raise InputError(cause, self.source, "Keep the rules for one column, or use `rulemine check`.")

    def renamed(self, names: Mapping[str, str]) -> "RuleSet":
        """With other names for some of its columns."""

        def new(name: str) -> str:
            return names.get(name, name)

        def in_condition(condition: Condition) -> Condition:
            return replace(condition, columns=tuple(map(new, condition.columns)))

        def in_rule(rule: Rule) -> Rule:
            return replace(rule, body=tuple(map(in_condition, rule.body)), head=in_condition(rule.head))

        return replace(
            self.with_rules([in_rule(rule) for rule in self.with_default]),
            target=self.target and new(self.target),
            classes=tuple(map(in_condition, self.classes)),
            columns={new(name): spec for name, spec in self.columns.items()},
            fills={
                new(name): fill.renamed(names) if isinstance(fill, RuleSet) else fill
                for name, fill in self.fills.items()
            },
        )

    def place_of(self, rule: Statement) -> str:
        return f"{self.source}, line {rule.line}" if rule.line else self.source

    def id_of(self, place: int) -> int | str:
        if self.assertions:
            return self.places.index(place) + 1
        if place < len(self.rules):
            return place + 1
        return "start" if self.model is Model.SUM else "default"

    def name_of(self, place: int) -> str:
        number, name = self.id_of(place), self.by_place[place].name
        text = f"rule {number}" if isinstance(number, int) else f"the {number}"
        return f"{text} ({name})" if name else text

    def with_rules(self, rules: Sequence[Rule]) -> "RuleSet":
        """With these in the place of `with_default`."""
        return replace(self, rules=tuple(rules[: len(self.rules)]), default=rules[-1] if self.default else None)

    def conditions(self, heads: bool) -> Iterator[tuple[Rule, Condition]]:
        """Every condition with its rule, those of the fills included."""
        for rule in self.with_default:
            yield from ((rule, condition) for condition in rule.body)
            if heads:
                yield rule, rule.head
        if heads and self.default:
            yield from ((self.default, each) for each in self.classes)
        for fill in self.fills.values():
            if isinstance(fill, RuleSet):
                yield from fill.conditions(heads=True)

    @property
    def body_columns(self) -> list[str]:
        """The columns that it takes to decide a row."""
        tested = (name for _, condition in self.conditions(heads=False) for name in condition.columns)
        return list(dict.fromkeys([*tested, *self.fills]))
