"""Whether two models give every possible row the same answer, where that may be probabilities or a number.

The solver lists the ways in which their rules can be true together, and each way is worked out. Two lists have few
such ways. A sum can have very many, so the terms that two sums share are set aside first.
"""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from rulemine.logic.answers import Answer, answer_of, are_alike, class_key, class_keys
from rulemine.logic.gates import Point
from rulemine.logic.index import Index
from rulemine.logic.points import PointFinder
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
    sides = _without_shared_terms(theory, *whole) if _are_sums_on_one_scale(old, new) else whole
    has_sum = Model.SUM in (old.model, new.model)
    literals, finder = [literal for _, each in sides for literal in each], PointFinder(theory)
    columns = list(dict.fromkeys([*old.body_columns, *new.body_columns]))
    for number, point in enumerate(iter(finder.find, None)):
        way = [literal if point.is_true(literal) else -literal for literal in literals]
        if not are_alike(sides[0][0], sides[1][0], *_answers(point, sides)):
            example = theory.example(*way, columns=columns, finder=finder) or point
            return Difference(theory.row(example, columns), _answers(example, whole))
        if has_sum and number == MAX_WAYS:
            raise TooManyWays
        finder.require_any(-literal for literal in way)
    return None


Side = tuple[RuleSet, list[int]]
"""A model, with a literal for each of its rules and its default."""


def _literals(theory: Theory, rules: RuleSet) -> list[int]:
    """That a rule adds its points, or else that it decides the row."""
    covers = theory.covers(rules)
    return covers if rules.model is Model.SUM else theory.deciding(covers)


def _answers(point: Point, sides: list[Side]) -> list[Answer]:
    return [answer_of(rules, [*map(point.is_true, literals)]) for rules, literals in sides]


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


def _without_shared_terms(theory: Theory, old: Side, new: Side) -> list[Side]:
    def effects(rules: RuleSet) -> list[tuple[str, float]]:
        scale = 1 if rules.is_numeric else rules.doubling
        return [(class_key(rule.head, rules), (rule.points or 0) / scale) for rule in rules.rules]

    unmatched: dict[tuple[str, float], int] = defaultdict(int)
    for place, effect in enumerate(effects(new[0])):
        unmatched[effect] |= 1 << place
    covers, twins = Index(theory, new[1]), {}
    for place, effect in enumerate(effects(old[0])):
        if (twin := covers.first_equal(old[1][place], unmatched[effect])) is not None:
            unmatched[effect] ^= 1 << twin
            twins[place] = twin
    return [_without(old, set(twins)), _without(new, set(twins.values()))]


def _without(side: Side, places: set[int]) -> Side:
    rules, literals = side
    kept = tuple(rule for place, rule in enumerate(rules.rules) if place not in places)
    return replace(rules, rules=kept), [literal for place, literal in enumerate(literals) if place not in places]
