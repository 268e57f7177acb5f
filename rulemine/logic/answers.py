"""What a model of any kind says of a row, once it is known which of its rules are true there."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rulemine.data.table import Floats
from rulemine.rules.model import Condition, Model, RuleSet
from rulemine.rules.scoring import chosen_classes, sum_numbers, sum_probabilities
from rulemine.rules.writing import prediction_text

SAME_PROBABILITY = 1e-9
"""Probabilities that differ by this share of themselves differ only in how they were rounded."""
SAME_NUMBER = 1e-14
"""The same for numbers, as a share of all that is added up."""


class Answer(NamedTuple):
    places: list[int]
    """Of the rule that decides the row, if any, or of all the true rules of a sum."""
    prediction: Condition | float | None
    probabilities: tuple[float, ...] = ()


def answer_of(rules: RuleSet, true: Sequence[bool]) -> Answer:
    """`true` says of each rule, and of the default, whether its body is."""
    places = [place for place, is_true in enumerate(true) if is_true]
    if rules.model is not Model.SUM:
        return answer_of_rule(rules, places[0]) if places else Answer([], None)
    mask = np.array(true[:-1], bool).reshape(-1, 1)
    if rules.is_numeric:
        return Answer(places[:-1], float(sum_numbers(rules, mask)[0]))
    return _with_class(rules, places[:-1], sum_probabilities(rules, mask))


def answer_of_rule(rules: RuleSet, place: int) -> Answer:
    """Where the first true rule decides. The place after the last stands for no rule."""
    if place == len(rules.with_default):
        return Answer([], None)
    rule = rules.with_default[place]
    if rules.model is not Model.TIERS:
        return Answer([place], rule.points if rules.is_numeric else rule.head)
    return _with_class(rules, [place], np.array([rule.probabilities]))


def _with_class(rules: RuleSet, places: list[int], probabilities: Floats) -> Answer:
    return Answer(places, rules.classes[chosen_classes(rules, probabilities)[0]], tuple(probabilities[0].tolist()))


def class_key(head: Condition, rules: RuleSet) -> str:
    """Equal for the spellings of one class."""
    return rules.columns[head.columns[0]].key(prediction_text(head))


def class_keys(rules: RuleSet) -> list[str]:
    return [class_key(head, rules) for head in rules.classes]


def number_noise(*files: RuleSet) -> float:
    """How far the numbers of these models may differ through the order in which floats are added."""
    return SAME_NUMBER * sum(
        abs(rule.points or 0) for rules in files if rules.model is Model.SUM for rule in rules.with_default
    )


def are_alike(old: RuleSet, new: RuleSet, before: Answer, after: Answer) -> bool:
    """Probabilities are compared if both models give some."""
    first, second = before.prediction, after.prediction
    if isinstance(first, int | float) and isinstance(second, int | float):
        return abs(first - second) <= number_noise(old, new)
    if not (isinstance(first, Condition) and isinstance(second, Condition)):
        return first is None and second is None
    if class_key(first, old) != class_key(second, new):
        return False
    if not (old.classes and new.classes):
        return True
    earlier = dict(zip(class_keys(old), before.probabilities, strict=True))
    later = dict(zip(class_keys(new), after.probabilities, strict=True))
    return all(
        math.isclose(earlier.get(key, 0), later.get(key, 0), rel_tol=SAME_PROBABILITY) for key in earlier | later
    )
