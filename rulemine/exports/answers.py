"""What can be worked out about a model's answers before any row is seen."""

import math

from rulemine.rules.model import Condition, Model, Rule, RuleSet
from rulemine.rules.scoring import TIE, chosen_classes, cost_matrix, tier_probabilities
from rulemine.rules.writing import prediction_text

Term = tuple[int, Rule]
"""A rule of a sum, after its number."""


def class_names(rules: RuleSet) -> list[str]:
    return [prediction_text(head) for head in rules.classes]


def list_answers(rules: RuleSet) -> list[str] | list[float]:
    """The class or the number that each rule gives, and then the default, where the first true rule decides."""
    if rules.model is Model.MEANS:
        return [points_of(rule) for rule in rules.with_default]
    if rules.model is Model.TIERS:
        names = class_names(rules)
        return [names[chosen] for chosen in chosen_classes(rules, tier_probabilities(rules))]
    return [prediction_text(rule.head) for rule in rules.with_default]


def points_of(rule: Rule) -> float:
    return float(rule.points or 0)


def start_of(rules: RuleSet) -> Rule:
    return rules.with_default[-1]


def terms_for(head: Condition, rules: RuleSet) -> list[Term]:
    """The rules of a sum that add their points to one class, or to the number."""
    return [(number, rule) for number, rule in enumerate(rules.rules, 1) if rule.head == head]


def cost_terms(rules: RuleSet) -> dict[int, list[tuple[int, float]]]:
    """For each class but a flagged one, the true classes for which it is a mistake, and what that costs.

    Once the flagged class has been ruled out, the answer is the first of these whose expected cost is least.
    """
    return {
        predicted: [(true, float(cost)) for true, cost in enumerate(costs) if cost]
        for predicted, costs in enumerate(cost_matrix(rules).T)
        if not (rules.flag and rules.flag.flagged == predicted and len(rules.classes) > 1)
    }


def deciding_lead(rules: RuleSet) -> tuple[int, float]:
    """Of a sum over two classes: one of them, and the lead in points over the other above which it is the answer.

    The lead is infinite if the answer is always the same.
    """
    if rules.flag:
        chosen, least = rules.flag.flagged, rules.flag.threshold - TIE
        odds = least / (1 - least)
    else:
        chosen, costs = 1, cost_matrix(rules)
        odds = (costs[0, 1] + TIE) / (costs[1, 0] - TIE) if costs[1, 0] > TIE else math.inf
    return chosen, even_lead(rules, chosen) + rules.doubling * math.log2(odds) if odds > 0 else -math.inf


def even_lead(rules: RuleSet, chosen: int) -> float:
    """Of a sum over two classes: the lead in points at which this class is as likely as the other."""
    starts = start_of(rules).probabilities
    return rules.doubling * (math.log2(starts[1 - chosen]) - math.log2(starts[chosen]))
