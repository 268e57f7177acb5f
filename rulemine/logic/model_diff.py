"""Whether two models give every possible row the same answer, where that may be probabilities or a number.

The solver lists the ways in which their rules can be true together, and each way is worked out. Two lists have few
such ways. A sum can have very many, so the terms that two sums share are set aside first.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from rulemine.logic.answers import Answer, answer_of, are_alike, class_key, class_keys
from rulemine.logic.theory import Row, Theory
from rulemine.rules.model import Model, RuleSet
from rulemine.rules.scoring import cost_matrix

MAX_WAYS = 4096
"""Those of a sum that are tried. Any 12 rules have no more."""
MAX_DOUBLINGS = 500
"""Beyond so many, a probability can underflow to 0, which would hide a difference."""


class Difference(NamedTuple):
    row: Row
    answers: list[Answer]
    """Of each file. A contract has only the place of the rule that the row violates."""


class TooManyWays(Exception):
    """No difference was found, and none is ruled out."""


def model_difference(old: RuleSet, new: RuleSet) -> Difference | None:
    theory = Theory(old, new)
    whole = [(rules, _literals(theory, rules)) for rules in (old, new)]
    sides = _without_shared_terms(theory, old, new) if _are_sums_on_one_scale(old, new) else whole
    has_sum = Model.SUM in (old.model, new.model)
    for number, way in zip(count(), _ways(theory, [literal for _, literals in sides for literal in literals])):
        if not are_alike(sides[0][0], sides[1][0], *_answers(theory, sides)):
            row = theory.example(*way, columns=list(dict.fromkeys([*old.body_columns, *new.body_columns])))
            return Difference(row or {}, _answers(theory, whole))
        if has_sum and number == MAX_WAYS:
            raise TooManyWays
    return None


Side = tuple[RuleSet, list[int]]
"""A model, with a literal for each of its rules and its default."""


def _literals(theory: Theory, rules: RuleSet) -> list[int]:
    """That a rule adds its points, or else that it decides the row."""
    if rules.model is Model.SUM:
        return [theory.all_of(theory.body(rules, rule.body)) for rule in rules.with_default]
    return [literal for _, literal in theory.deciding(rules)]


def _answers(theory: Theory, sides: list[Side]) -> list[Answer]:
    return [answer_of(rules, [*map(theory.is_true, literals)]) for rules, literals in sides]


def _ways(theory: Theory, literals: list[int]) -> Iterator[list[int]]:
    """Each way in which the literals can come out, while the solver holds a row for it."""
    while theory.possible():
        way = [literal if theory.is_true(literal) else -literal for literal in literals]
        yield way
        theory.require_any(-literal for literal in way)


def _are_sums_on_one_scale(old: RuleSet, new: RuleSet) -> bool:
    """Then a term that both have can neither make nor hide a difference."""
    if not (old.model is new.model is Model.SUM):
        return False
    if old.is_numeric:
        return True
    doublings = sum(abs(rule.points or 0) / rules.doubling for rules in (old, new) for rule in rules.rules)
    return doublings < MAX_DOUBLINGS and _way_of_deciding(old) == _way_of_deciding(new)


def _way_of_deciding(rules: RuleSet) -> object:
    """If it is the same, so are the classes that the same probabilities lead to."""
    return class_keys(rules), cost_matrix(rules).tolist(), rules.flag


def _without_shared_terms(theory: Theory, old: RuleSet, new: RuleSet) -> list[Side]:
    def terms(rules: RuleSet) -> list[tuple[int, str, float]]:
        scale = 1 if rules.is_numeric else rules.doubling
        pairs = zip(_literals(theory, rules), rules.rules, strict=False)
        return [(body, class_key(rule.head, rules), (rule.points or 0) / scale) for body, rule in pairs]

    only_old, only_new = dict(enumerate(terms(old))), dict(enumerate(terms(new)))
    for place, (body, *effect) in list(only_old.items()):
        twins = (other for other, (each, *same) in only_new.items() if same == effect and theory.are_equal(body, each))
        if (twin := next(twins, None)) is not None:
            del only_old[place], only_new[twin]
    reduced = [
        replace(rules, rules=tuple(rules.rules[place] for place in places))
        for rules, places in ((old, only_old), (new, only_new))
    ]
    return [(rules, _literals(theory, rules)) for rules in reduced]
