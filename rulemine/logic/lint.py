"""Faults in a rule file that logic alone can find."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from rulemine.logic.findings import Finding
from rulemine.logic.model_lint import model_findings
from rulemine.logic.solver import TRUE
from rulemine.logic.theory import Theory
from rulemine.rules.assertions import expressions_of
from rulemine.rules.model import Model, RuleSet
from rulemine.rules.writing import condition_text


class Findings(NamedTuple):
    rules: RuleSet
    faults: list[Finding]


def lint(rules: RuleSet) -> list[Finding]:
    """Assertions are only parsed, which raises the error of one that is no allowed expression."""
    expressions_of(rules)
    theory = Theory(rules.without_assertions())
    findings: list[Finding] = []
    for place, reached in enumerate(theory.reaching(rules)[:-1]):
        in_a_list = rules.ordered or (place == len(rules.rules) and rules.model is not Model.SUM)
        findings += _alone(theory, rules, place, reached if in_a_list else TRUE)
    dead = {finding.place for finding in findings if finding.kind in ("contradictory", "unreachable")}
    if rules.model is not Model.RULES:
        findings += model_findings(
            theory, rules, [place for place in range(len(rules.with_default)) if place not in dead]
        )
    elif not rules.ordered:
        findings += _together(theory, rules, [place for place in range(len(rules.rules)) if place not in dead])
    return sorted(findings, key=lambda finding: finding.place)


def _alone(theory: Theory, rules: RuleSet, place: int, reached: int) -> Iterator[Finding]:
    rule = rules.with_default[place]
    body = theory.body(rules, rule.body)
    if not theory.possible(*body):
        yield Finding(place, "contradictory", "its conditions cannot all be true.")
        return
    if not theory.possible(reached, *body):
        yield Finding(place, "unreachable", "earlier rules take every row that it covers.")
        return
    if rules.model is Model.RULES and not theory.possible(*body, theory.head(rules, rule.head)):
        yield Finding(place, "contradictory", "its head is false whenever its conditions are true.")
    kept = dict(enumerate(body))
    for slot in reversed(range(len(body))):
        others = [literal for other, literal in kept.items() if other != slot]
        if not theory.possible(reached, *others, -body[slot]):
            del kept[slot]
            source = "the earlier rules" if theory.possible(*others, -body[slot]) else "its other conditions"
            yield Finding(place, "needless", f"{condition_text(rule.body[slot], rules.columns)} follows from {source}.")


def _together(theory: Theory, rules: RuleSet, places: list[int]) -> Iterator[Finding]:
    """Independent rules that repeat or contradict others. One finding of a kind for each rule is enough."""
    covers = [theory.all_of(theory.body(rules, rule.body)) for rule in rules.rules]
    heads = [theory.head(rules, rule.head) for rule in rules.rules]
    possible = cache(theory.possible)
    standing = list(places)
    for place in reversed(places):
        rule = rules.rules[place]
        # A tolerance is a share of a rule's own rows, so a wider rule says nothing of a narrower one.
        stronger = [
            other
            for other in standing
            if other != place
            and (rule.is_warning or not rules.rules[other].is_warning)
            and not possible(heads[other], -heads[place])
            and (
                rules.rules[other].at_least is None
                or (covers[other] == covers[place] and rules.rules[other].at_least == rule.at_least)
            )
        ]
        if stronger and not theory.possible(covers[place], *(-covers[other] for other in stronger)):
            standing.remove(place)
            single = next((other for other in stronger if not theory.possible(covers[place], -covers[other])), None)
            reason = "other rules together say" if single is None else f"rule {rules.id_of(single)} says"
            yield Finding(place, "redundant", f"{reason} all that it does.")
        for other in places[: places.index(place)]:
            if rule.head.columns != rules.rules[other].head.columns or possible(heads[other], heads[place]):
                continue
            if theory.possible(covers[place], covers[other]):
                tested = {name for each in (*rule.body, *rules.rules[other].body) for name in each.columns}
                row = theory.example(covers[place], covers[other], columns=sorted(tested))
                yield Finding(
                    place, "conflict", f"it contradicts rule {rules.id_of(other)} on a row that both cover.", row
                )
                break
