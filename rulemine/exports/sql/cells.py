"""A column's cell in SQL: when it is a gap, and when the query has to stop because it cannot be read."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

import numpy as np

from rulemine.data.schema import Kind
from rulemine.data.spelling import BLANKS
from rulemine.data.times import unit_seconds
from rulemine.exports.common import gaps_in, undecided_gap, values_for_gaps
from rulemine.exports.sql.engines import Engine
from rulemine.rules.date_parts import numbered
from rulemine.rules.model import Condition, Op, RuleSet, Value
from rulemine.rules.writing import plain_text

Guard = tuple[str, str]
"""A test for a cell that cannot be read as `predict` reads it, and what to say then."""


class Cell(ABC):
    def __init__(self, name: str, rules: RuleSet, engine: Engine) -> None:
        self.name, self.spec, self.rules, self.sql = name, rules.columns[name], rules, engine
        self.column = engine.column(name)
        self.text = engine("text", x=self.column)
        self.trimmed = engine("trim", s=self.text, characters=engine.string(BLANKS))
        self.gaps = gaps_in(name, rules)

    def of(self, template: str, **parts: str) -> str:
        """A template of the engine, on this cell."""
        plain = self.sql("trim_spaces", s=self.text)
        return self.sql(template, x=self.column, t=plain, name=self.sql.string(self.name), **parts)

    def listed(self, texts: Iterable[str]) -> str:
        return "(" + ", ".join(map(self.sql.string, dict.fromkeys(texts))) + ")"

    def spells(self, words: Iterable[str]) -> str:
        """Not every engine lowers letters beyond ASCII, so those are also listed as capitals."""
        texts = (text for word in words for text in (word, "".join(c if c.isascii() else c.upper() for c in word)))
        return f"{self.sql('lower', s=self.trimmed)} IN {self.listed(texts)}"

    @property
    @abstractmethod
    def is_gap(self) -> str: ...

    @abstractmethod
    def test(self, condition: Condition) -> str:
        """Of a condition on this column alone, without its NOT. It may be anything on a gap."""

    @abstractmethod
    def is_never_true_on_gaps(self, condition: Condition) -> bool:
        """Whether the test, with the condition's NOT, needs no word about gaps."""

    def guards(self) -> Iterator[Guard]:
        if self.sql.has("may_be_absent"):
            yield self.of("may_be_absent"), f"the column {self.name} is absent, or holds its own name"
        if self.gaps.undecided:
            yield self.spells(self.gaps.undecided), undecided_gap(self.name)


class MeasuredCell(Cell):
    """A number, a date, a time or a duration, which is NULL for a gap."""

    def __init__(self, name: str, rules: RuleSet, engine: Engine) -> None:
        super().__init__(name, rules, engine)
        self.template = {Kind.NUMERIC: "number", Kind.DATE: "date"}.get(self.spec.kind or Kind.NUMERIC, "seconds")
        self.value = self.of(self.template)
        self.is_read = f"{self.value} IS NOT NULL"
        if engine.has(check := f"is_{self.template}"):
            self.is_read = f"({self.of(check)}) AND {self.is_read}"
        if self.spec.kind is Kind.NUMERIC and (length := unit_seconds(self.spec.unit)):
            seconds = self.of("seconds")
            self.value = f"COALESCE(ROUND({seconds} / {plain_text(length)}, 9), {self.value})"
            self.is_read = f"CASE WHEN {seconds} IS NOT NULL THEN 1 WHEN {self.is_read} THEN 1 ELSE 0 END = 1"
        if self.spec.missing:
            self.value = f"CASE WHEN NOT {self.spells(self.gaps.words)} THEN {self.value} END"
            self.is_read = f"CASE WHEN {self.spells(self.gaps.words)} THEN 1 WHEN {self.is_read} THEN 1 ELSE 0 END = 1"
        for value in values_for_gaps(self.spec):
            self.value = f"NULLIF({self.value}, {self._literal(value)})"

    @property
    def is_gap(self) -> str:
        return f"{self.value} IS NULL"

    def is_never_true_on_gaps(self, condition: Condition) -> bool:
        return True

    def test(self, condition: Condition) -> str:
        if part := condition.part:
            condition, value = numbered(condition), self.of(part, s=self.value)
        else:
            value = self._as_predict_reads(condition.values)
        if condition.bounds:
            return " AND ".join(f"{value} {sign} {self._literal(bound)}" for sign, bound in condition.bounds)
        listed = ", ".join(map(self._literal, condition.values))
        return f"{value} {'IN' if condition.op in (Op.EQ, Op.IN) else 'NOT IN'} ({listed})"

    def _as_predict_reads(self, values: Iterable[Value]) -> str:
        """An engine that widens a float of single precision reads 0.7 as 0.699999988. That matters at a threshold."""
        numbers = [value for value in values if isinstance(value, float) and abs(value) < np.finfo(np.float32).max]
        singles = {float(single): float(str(single)) for single in map(np.float32, numbers)}
        branches = [
            f"WHEN {self.value} = {self._literal(widened)} AND {self.of('is_single')} THEN {self._literal(meant)}"
            for widened, meant in singles.items()
            if widened != meant and self.sql.has("is_single")
        ]
        return f"CASE {' '.join(branches)} ELSE {self.value} END" if branches else self.value

    def _literal(self, value: Value) -> str:
        if isinstance(value, datetime):
            text = value.isoformat(" ")
            return self.sql("date_literal", s=self.sql.string(text.rstrip("0") if value.microsecond else text))
        return self.sql.number(value.total_seconds() if isinstance(value, timedelta) else float(value))

    def guards(self) -> Iterator[Guard]:
        yield from super().guards()
        noun = {"number": "a plain number", "date": "an ISO date", "seconds": "a time such as 01:30:00"}[self.template]
        yield (
            f"NOT {self.spells([*self.gaps.words, '-nan'])} AND NOT ({self.is_read})",
            f"a cell of {self.name} is not {noun}",
        )
        if self.spec.decimal == "comma" and self.sql.has("is_text"):
            has_point = f"{self.sql('find', s=self.text, part=self.sql.string('.'))} > 0"
            is_doubtful = f"{self.of('is_text')} AND {has_point} AND {self.value} IS NOT NULL"
            yield is_doubtful, f"a point in the text of {self.name} may mark thousands; make it a column of numbers"
        if self.spec.kind is Kind.DATE and self.sql.has("zone_is_unknown"):
            yield self.of("zone_is_unknown"), f"run SET time_zone = '+00:00', since {self.name} may be a TIMESTAMP"
