"""A contract as one query for the rows that violate it. It gives no row if the table passes, as a dbt test must."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

from rulemine.checking.tolerances import SLACK, level_of
from rulemine.errors import InputError
from rulemine.exports.sql.assertions import Translator, key_sql
from rulemine.exports.sql.conditions import Writer, comment
from rulemine.exports.sql.decisions import heading_for, refuse_what_cannot_be_said
from rulemine.exports.sql.engines import Engine, engine_for
from rulemine.rules.assertions import expressions_of
from rulemine.rules.model import Assertion, Model, Rule, RuleSet
from rulemine.rules.tokens import printable
from rulemine.rules.writing import rule_text

log = logging.getLogger(__name__)

DEFAULT_TABLE = "data"
_TABLE = "\0"
"""It stands for the table until the rest of the query has been made safe for dbt's templates."""


class Test(NamedTuple):
    """One line of the contract. Its totals are named by its number: `judged_3` and `violating_3`."""

    place: int
    judged: str
    violating: str
    """These two are aggregates of the table."""
    row_violates: str | None = None
    """None where no row can be named."""


def to_query(rules: RuleSet, dialect: str | None = None, table: str | None = None) -> str:
    engine = engine_for(dialect or "duckdb")
    _refuse_other_models(rules)
    query = _Query(rules, engine)
    heading = [
        comment(heading_for(engine, "rulemine check")),
        comment("The rows that violate a failing rule. There are none if the table passes."),
    ]
    if warnings := [str(rules.id_of(place)) for place in rules.places if rules.by_place[place].is_warning]:
        note = f"Left out, since they are only warnings: rule{'s' * (len(warnings) > 1)} {', '.join(warnings)}."
        log.warning("%s", note)
        heading.append(comment(note))
    return _with_table("\n".join([*heading, *query.lines()]) + "\n", table or DEFAULT_TABLE, engine)


def _refuse_other_models(rules: RuleSet) -> None:
    if rules.model is not Model.RULES or rules.ordered or rules.default:
        fix = "Leave it out. These rules export as an expression, for a SELECT of your own."
        raise InputError("it is for a contract: independent rules, ASSERT and UNIQUE.", "--table", fix)
    if rules.fills or rules.missing_is_true:
        raise InputError("a contract's query cannot express FILL or MISSING IS TRUE.", rules.source, "Delete the line.")
    if all(each.is_warning for each in rules.by_place):
        raise InputError("no rule here can fail, so the query would test nothing.", rules.source, "Add one.")


def _with_table(query: str, table: str, engine: Engine) -> str:
    if re.fullmatch(r"\{\{.*\}\}", table):
        # dbt would run a label such as {{ x }} as a template.
        return re.sub(r"\{(?=[{%#])", "{{ '{' }}", query).replace(_TABLE, table)
    steps = (
        step if re.fullmatch(r"[A-Za-z_]\w*", step, re.ASCII) else engine.column(step) for step in table.split(".")
    )
    return query.replace(_TABLE, ".".join(steps))


class _Query:
    def __init__(self, rules: RuleSet, engine: Engine) -> None:
        self.rules, self.sql, self.expressions = rules, engine, expressions_of(rules)
        self.level = level_of(rules)
        # A writer has cells for the columns of bodies, and here those of the heads are read too.
        whole = tuple(replace(rule, body=(*rule.body, rule.head)) for rule in rules.rules if not rule.is_warning)
        self.writer = Writer(replace(rules, rules=whole, target=None), engine)
        refuse_what_cannot_be_said(self.writer.rules, engine)
        self.copies: list[str] = []
        """For each UNIQUE, a column that numbers the rows with the same key."""
        self.tests = [self._test(place) for place in rules.places if not rules.by_place[place].is_warning]

    def _test(self, place: int) -> Test:
        statement = self.rules.by_place[place]
        if isinstance(statement, Rule):
            return _of_rows(place, self._verdict_of_rule(statement))
        if not statement.sql:
            return self._unique(place, statement)
        if "\0" in statement.sql:
            raise InputError("SQL cannot express the NUL character.", self.rules.place_of(statement), "Delete it.")
        expression = self.expressions[place]
        condition = Translator(self.rules, self.sql, expression.place)(statement.sql)
        if expression.is_aggregate:
            return Test(place, "1", f"CASE WHEN {condition} THEN 0 ELSE 1 END")
        return _of_rows(place, f"CASE ({condition}) WHEN TRUE THEN 0 WHEN FALSE THEN 1 END")

    def _verdict_of_rule(self, rule: Rule) -> str:
        body, head, opposite = (
            self.writer.body(replace(rule, body=conditions), self.rules)
            for conditions in (rule.body, (rule.head,), (rule.head.opposite(),))
        )
        return f"CASE WHEN {body} THEN CASE WHEN {head} THEN 0 WHEN {opposite} THEN 1 END END"

    def _unique(self, place: int, unique: Assertion) -> Test:
        if not unique.key:
            return Test(place, "COUNT(*)", f"COUNT(*) - (SELECT COUNT(*) FROM (SELECT DISTINCT * FROM {_TABLE}) AS d)")
        if any("\0" in name for name in unique.key):
            raise InputError("SQL cannot express the NUL character.", self.rules.place_of(unique), "Delete it.")
        keys, name = (
            [key_sql(each, self.rules, self.sql) for each in unique.key],
            f"rulemine_copy_{self.rules.id_of(place)}",
        )
        is_known = " AND ".join(f"{key} IS NOT NULL" for key in keys)
        self.copies.append(
            f"CASE WHEN {is_known} THEN ROW_NUMBER() OVER (PARTITION BY {', '.join(keys)}) END AS {name}"
        )
        return Test(place, f"COUNT({name})", f"COUNT(CASE WHEN {name} > 1 THEN 1 END)", f"{name} > 1")

    def lines(self) -> Iterator[str]:
        yield "WITH rulemine_rows AS ("
        yield "  SELECT " + ",\n    ".join(["t.*", *self.copies])
        yield f"  FROM {_TABLE} AS t"
        yield "), rulemine_totals AS ("
        yield "  SELECT COUNT(*) AS all_rows,"
        guards = self.writer.guards(is_number=False)
        yield from ["    COUNT(CASE", *(f"      {line}" for line in guards), "    END)"] if guards else ["    0"]
        yield "      AS unread"
        for test in self.tests:
            number = self.rules.id_of(test.place)
            yield f"    {comment(f'Rule {number}: {self._text(test)}')}"
            yield f"    , {test.judged} AS rulemine_judged_{number}"
            yield f"    , {test.violating} AS rulemine_violating_{number}"
        yield "  FROM rulemine_rows"
        yield "), rulemine_lines AS ("
        yield "  SELECT 0 AS rulemine_rule, 'The table has no rows.' AS rulemine_text"
        for test in self.tests:
            yield f"  UNION ALL SELECT {self.rules.id_of(test.place)}, {self.sql.string(self._text(test))}"
        yield "), rulemine_failed AS ("
        yield "  SELECT rulemine_lines.* FROM rulemine_lines CROSS JOIN rulemine_totals"
        yield "  WHERE CASE WHEN all_rows = 0 OR unread > 0 THEN rulemine_rule = 0 ELSE CASE rulemine_rule"
        yield from (f"    WHEN {self.rules.id_of(test.place)} THEN {self._fails(test)}" for test in self.tests)
        yield "  END END"
        yield ")"
        yield "SELECT rulemine_failed.*, rulemine_rows.*"
        yield "FROM rulemine_failed LEFT JOIN rulemine_rows ON CASE rulemine_rule"
        yield "  WHEN 0 THEN 1 = 0"
        for test in (test for test in self.tests if test.row_violates):
            yield f"  WHEN {self.rules.id_of(test.place)} THEN {test.row_violates}"
        yield "END"

    def _text(self, test: Test) -> str:
        return printable(rule_text(self.rules.by_place[test.place], self.rules))

    def _fails(self, test: Test) -> str:
        statement, number = self.rules.by_place[test.place], self.rules.id_of(test.place)
        judged, violating, least = f"rulemine_judged_{number}", f"rulemine_violating_{number}", statement.at_least
        if least is None or least == 1:
            fails = f"{violating} > 0"
        elif self.level is None or least == 0:
            fails = f"{violating} > {judged} * {self.sql.double(1 - least + SLACK)}"
        else:
            fails = self._beyond_chance(judged, f"({violating} - 1)", least, self.level)
        return fails if isinstance(statement, Rule) else f"{judged} = 0 OR {fails}"

    def _beyond_chance(self, judged: str, violating: str, least: float, level: float) -> str:
        """SQL has no binomial test. The likelihood ratio with one violation fewer bounds it (Zubkov and Serov, 2013).

        So the query fails only where `check` does, and allows at most one more violating row.
        """
        allowed, needed = (f"({judged} * {self.sql.double(share)})" for share in (1 - least, least))
        kept = f"({judged} - {violating})"
        ratio = f"{violating} * LN({violating} / {allowed}) + {kept} * LN({kept} / {needed})"
        limit = self.sql.double(NormalDist().inv_cdf(level) ** 2 / 2)
        return f"CASE WHEN {violating} > {allowed} THEN {ratio} ELSE 0 END > {limit}"


def _of_rows(place: int, verdict: str) -> Test:
    """`verdict` is 1 for a violating row, 0 for one that keeps the rule, and NULL for the others."""
    return Test(place, f"COUNT({verdict})", f"SUM({verdict})", f"{verdict} = 1")
