"""Whether two models give every possible row the same answer, where that may be probabilities or a number.

Two lists are compared rule by rule. With a sum, the solver lists the ways in which the rules can be true together,
and each way is worked out. There can be very many, so the terms that two sums share are set aside first.
"""

from collections import defaultdict
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from rulemine.logic.answers import Answer, answer_of, answer_of_rule, are_alike, class_key, class_keys
from rulemine.logic.gates import Point
from rulemine.logic.index import Index
from rulemine.logic.list_diff import list_difference
from rulemine.logic.points import PointFinder
from rulemine.logic.theory import Row, Theory
from rulemine.rules.model import Model, RuleSet
from rulemine.rules.scoring import cost_matrix

MAX_WAYS = 4096
"""Those of a sum that are tried. Any 12 rules have no more."""


class Difference(NamedTuple):
    row: Row
    answers: list[Answer]
    """Of each file. A contract has only the place of the rule that the row violates."""


class TooManyWays(Exception):
    """No difference was found, and none is ruled out."""


def model_difference(old: RuleSet, new: RuleSet) -> Difference | None:
    theory = Theory(old, new)
    whole = [(rules, theory.covers(rules)) for rules in (old, new)]
    columns = list(dict.fromkeys([*old.body_columns, *new.body_columns]))
    search = _difference_with_sum if Model.SUM in (old.model, new.model) else _difference_of_lists
    point = search(theory, whole[0], whole[1], columns)
    return Difference(theory.row(point, columns), _answers(point, whole)) if point else None


Side = tuple[RuleSet, list[int]]
"""A model, with a literal for each of its rules and its default."""


def _difference_of_lists(theory: Theory, old: Side, new: Side, columns: list[str]) -> Point | None:
    before, after = cache(partial(answer_of_rule, old[0])), cache(partial(answer_of_rule, new[0]))
    return list_difference(
        theory, old[1], new[1], lambda first, second: are_alike(old[0], new[0], before(first), after(second)), columns
    )


def _difference_with_sum(theory: Theory, old: Side, new: Side, columns: list[str]) -> Point | None:
    if _are_sums_on_one_scale(old[0], new[0]):
        point = _differing_way(theory, _without_shared_terms(theory, old, new), columns)
        # The shared terms can make a probability underflow to 0, which hides the difference on that row.
        if point is None or old[0].is_numeric or not are_alike(old[0], new[0], *_answers(point, [old, new])):
            return point
    return _differing_way(theory, [old, new], columns)


def _differing_way(theory: Theory, sides: list[Side], columns: list[str]) -> Point | None:
    # Of a list, it only matters which rule decides.
    literals = [
        each for rules, covers in sides for each in (covers if rules.model is Model.SUM else theory.deciding(covers))
    ]
    finder = PointFinder(theory)
    for number, point in enumerate(iter(finder.find, None)):
        way = [literal if point.is_true(literal) else -literal for literal in literals]
        if not are_alike(sides[0][0], sides[1][0], *_answers(point, sides)):
            return theory.example(partial(finder.find, *way), columns)
        if number == MAX_WAYS:
            raise TooManyWays
        finder.require_any(-literal for literal in way)
    return None


def _answers(point: Point, sides: list[Side]) -> list[Answer]:
    return [answer_of(rules, [*map(point.is_true, literals)]) for rules, literals in sides]


def _are_sums_on_one_scale(old: RuleSet, new: RuleSet) -> bool:
    """Then a term that both have can neither make nor hide a difference."""
    if not (old.model is new.model is Model.SUM):
        return False
    return old.is_numeric or _way_of_deciding(old) == _way_of_deciding(new)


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
