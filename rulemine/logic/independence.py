"""Choosing rules of which none follows from the others."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rulemine.data.schema import Kind
from rulemine.logic.points import PointFinder
from rulemine.logic.theory import Theory
from rulemine.rules.model import Condition, Op, Rule, RuleSet


def independent(
    rules: RuleSet, labels: Mapping[str, Sequence[str]], max_rules: float, max_conditions: float
) -> list[Rule]:
    """The first rules that each add something, on rows with no gaps and only these labels.

    Only on such rows is a rule the same as its contrapositive.
    """
    known = [
        Condition((name,), Op.IN, tuple(labels[name]))
        for name, spec in rules.columns.items()
        if spec.kind is Kind.NOMINAL
    ]
    theory = Theory(rules, replace(rules, rules=tuple(Rule((), condition) for condition in known)))
    usual = theory.all_of([*(-theory.gap(name) for name in rules.columns), *theory.body(rules, known)])
    holds = {rule: -theory.violated(rules, rule, theory.all_of(theory.body(rules, rule.body))) for rule in rules.rules}
    finder = PointFinder(theory)

    def adds_to(others: list[Rule], rule: Rule) -> bool:
        return bool(finder.find(usual, *(holds[other] for other in others if other is not rule), -holds[rule]))

    kept: list[Rule] = []
    for rule in rules.rules:
        fits = len(kept) < max_rules and sum(each.size for each in (*kept, rule)) <= max_conditions
        if fits and adds_to(kept, rule):
            kept.append(rule)
    for rule in kept[::-1]:
        if not adds_to(kept, rule):
            kept.remove(rule)
    return kept
