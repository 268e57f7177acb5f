"""A sum in SQL. A number or two classes need only arithmetic, and more classes a subquery that names its steps."""

import math
import sys

from rulemine.exports.answers import class_names, cost_terms, deciding_lead, even_lead, points_of, start_of, terms_for
from rulemine.exports.common import unused_name
from rulemine.exports.sql.conditions import Writer, comment
from rulemine.exports.sql.engines import Stages
from rulemine.rules.model import Condition, RuleSet
from rulemine.rules.scoring import TIE
from rulemine.rules.writing import rule_text

TERMS_IN_BRACKETS = 50
"""Each + makes an expression one level deeper. SQLite and DuckDB allow 1,000 levels, and MariaDB a few hundred."""
MAX_DOUBLINGS = 1000
"""A float can be 2 to this power or its opposite. PostgreSQL and MySQL stop at a result that no float can hold."""


def sum_lines(writer: Writer, asked: int | None) -> list[str]:
    """The expression for the prediction, or for the probability of the class that is asked for."""
    rules, start = writer.rules, start_of(writer.rules)
    if rules.is_numeric:
        lines = _points(writer, start.head, points_of(start))
    elif len(rules.classes) == 2:
        lines = _one_of_two(writer) if asked is None else _probability_of_two(writer, asked)
    else:
        lines = _of_many(writer, asked)
    return [comment(rule_text(start, rules)), *lines]


def _points(writer: Writer, head: Condition, start: float = 0) -> list[str]:
    """A sum in brackets. It starts with a double, so that no engine adds whole numbers, which could overflow."""
    rules, sql = writer.rules, writer.sql

    def added(first: float, terms: list[list[str]]) -> list[str]:
        lines = [f"({sql.double(first)}", *(f"  {line}" for term in terms for line in term)]
        return _between("", lines, ")")

    terms = [
        [
            writer.caption(number, rule),
            f"+ CASE WHEN {writer.body(rule, rules)}",
            f"  THEN {sql.number(points_of(rule))} ELSE 0 END",
        ]
        for number, rule in terms_for(head, rules)
    ]
    while len(terms) > TERMS_IN_BRACKETS:
        groups = (terms[first : first + TERMS_IN_BRACKETS] for first in range(0, len(terms), TERMS_IN_BRACKETS))
        terms = [_between("+ ", added(0, group), "") for group in groups]
    return added(start, terms)


def _between(opening: str, lines: list[str], closing: str) -> list[str]:
    lines = [opening + lines[0], *lines[1:]]
    return [*lines[:-1], lines[-1] + closing]


def _lead(writer: Writer, chosen: int) -> list[str]:
    """The points of one of two classes, less those of the other."""
    own, other = writer.rules.classes[chosen], writer.rules.classes[1 - chosen]
    if not terms_for(other, writer.rules):
        return _points(writer, own)
    return [*_between("(", _points(writer, own), ""), *_between("- ", _points(writer, other), ")")]


def _one_of_two(writer: Writer) -> list[str]:
    sql, names = writer.sql, class_names(writer.rules)
    chosen, lead = deciding_lead(writer.rules)
    above, below = sql.string(names[chosen]), sql.string(names[1 - chosen])
    if math.isinf(lead):
        return [below if lead > 0 else above]
    return [*_between("CASE WHEN ", _lead(writer, chosen), ""), f"> {sql.number(lead)} THEN {above} ELSE {below} END"]


def _probability_of_two(writer: Writer, asked: int) -> list[str]:
    rules, sql = writer.rules, writer.sql
    shortfall = _between(f"({sql.number(even_lead(rules, asked))} - ", _lead(writer, asked), ")")
    # The engines that lack these functions let a power become infinite, which gives the right probability.
    if sql.has_greatest:
        limit = sql.number(_as_points(MAX_DOUBLINGS, rules))
        shortfall = _between("LEAST(GREATEST(", shortfall, f", -{limit}), {limit})")
    exponent = _between("", shortfall, f" / {sql.number(rules.doubling)}")
    return _between("(1 / (1 + POWER(2, ", exponent, ")))")


def _as_points(doublings: float, rules: RuleSet) -> float:
    return min(doublings * rules.doubling, sys.float_info.max)


def _of_many(writer: Writer, asked: int | None) -> list[str]:
    rules, sql = writer.rules, writer.sql
    points, weights, shares = (_names(stem, rules) for stem in ("points", "weight", "p"))
    most, total = unused_name("most", rules), unused_name("total", rules)
    stages: Stages = {
        "points": {name: _points(writer, head) for name, head in zip(points, rules.classes, strict=True)},
        "leader": {most: [sql.extreme("GREATEST", points)]},
        "weights": {
            name: [_weight(writer, place, f"({points[place]} - {most})")] for place, name in enumerate(weights)
        },
        "whole": {total: [" + ".join(weights)]},
    }
    if asked is not None:
        return sql.staged(stages, f"{weights[asked]} / {total}")
    stages["shares"] = {share: [f"{weight} / {total}"] for share, weight in zip(shares, weights, strict=True)}
    return _choice(writer, stages, shares)


def _weight(writer: Writer, place: int, behind: str) -> str:
    """Of a class whose points are counted from the most that any class has, so that no power can overflow."""
    rules, sql = writer.rules, writer.sql
    start = start_of(rules).probabilities[place]
    hopeless = -_as_points(max(0, MAX_DOUBLINGS + math.log2(start)), rules)
    weight = f"{sql.number(start)} * POWER(2, {behind} / {sql.number(rules.doubling)})"
    return f"CASE WHEN {behind} < {sql.number(hopeless)} THEN 0 ELSE {weight} END"


def _choice(writer: Writer, stages: Stages, shares: list[str]) -> list[str]:
    """The flagged class if it is likely enough, and else the first of the least expected cost."""
    rules, sql = writer.rules, writer.sql
    labels, costs = [sql.string(name) for name in class_names(rules)], _names("cost", rules)
    mistakes, least = cost_terms(rules), unused_name("least_cost", rules)
    expected = {
        costs[place]: [" + ".join(f"{sql.number(cost)} * {shares[true]}" for true, cost in terms) or "0"]
        for place, terms in mistakes.items()
    }
    branches = [f"WHEN {costs[place]} <= {least} + {sql.number(TIE)} THEN {labels[place]}" for place in mistakes]
    if flag := rules.flag:
        is_flagged = f"{shares[flag.flagged]} >= {sql.number(flag.threshold - TIE)}"
        branches.insert(0, f"WHEN {is_flagged} THEN {labels[flag.flagged]}")
    choosing: Stages = {"costs": expected, "cheapest": {least: [sql.extreme("LEAST", list(expected))]}}
    return sql.staged(stages | choosing, f"CASE {' '.join(branches)} END")


def _names(stem: str, rules: RuleSet) -> list[str]:
    """One for each class. They are numbered, since not every label can be a name in every engine."""
    return [unused_name(f"{stem}_{place + 1}", rules) for place in range(len(rules.classes))]
