"""Faults in a rule file that logic alone can find."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial

from rulemine.display import Displayed
from rulemine.logic import bitsets
from rulemine.logic.findings import Finding
from rulemine.logic.index import Index
from rulemine.logic.model_lint import model_findings
from rulemine.logic.points import find
from rulemine.logic.solver import TRUE
from rulemine.logic.theory import Theory
from rulemine.rules.assertions import expressions_of
from rulemine.rules.model import Model, Rule, RuleSet
from rulemine.rules.writing import condition_text


@dataclass(frozen=True, repr=False)
class Findings(Displayed):
    VIEW = "of_lint"

    rules: RuleSet
    faults: list[Finding]


def lint(rules: RuleSet) -> list[Finding]:
    """Assertions are only parsed, which raises the error of one that is no allowed expression."""
    expressions_of(rules)
    theory = Theory(rules.without_assertions())
    bodies = theory.bodies(rules)
    covers = Index(theory, [*map(theory.all_of, bodies)])
    head_of = cache(partial(theory.head, rules))
    heads = [head_of(rule.head) if rules.model is Model.RULES else TRUE for rule in rules.with_default]
    findings: list[Finding] = []
    for place, (rule, body) in enumerate(zip(rules.with_default, bodies, strict=True)):
        findings += _alone(theory, rules, covers, place, rule, body, heads[place])
    dead = {finding.place for finding in findings if finding.kind in ("contradictory", "unreachable")}
    live = [place for place in range(len(bodies)) if place not in dead]
    if rules.model is not Model.RULES:
        findings += model_findings(theory, rules, covers, live)
    elif not rules.ordered:
        places, by_head = [place for place in live if place < len(rules.rules)], Index(theory, heads)
        findings += _redundant(rules, bodies, covers, by_head, places)
        findings += _conflicts(theory, rules, covers, by_head, places)
    return sorted(findings, key=lambda finding: finding.place)


def _alone(
    theory: Theory, rules: RuleSet, covers: Index, place: int, rule: Rule, body: list[int], head: int
) -> Iterator[Finding]:
    in_a_list = rules.ordered or (place == len(rules.rules) and rules.model is not Model.SUM)
    earlier = bitsets.below(place) if in_a_list else 0
    if not theory.possible(*body):
        yield Finding(place, "contradictory", "its conditions cannot all be true.")
        return
    if not covers.avoiding(earlier, *body):
        yield Finding(place, "unreachable", "earlier rules take every row that it covers.")
        return
    if not theory.possible(*body, head):
        yield Finding(place, "contradictory", "its head is false whenever its conditions are true.")
    kept = dict(enumerate(body))
    for slot in reversed(range(len(body))):
        others = [literal for other, literal in kept.items() if other != slot]
        if not covers.avoiding(earlier, *others, -body[slot]):
            del kept[slot]
            source = "the earlier rules" if theory.possible(*others, -body[slot]) else "its other conditions"
            text = condition_text(rule.body[slot], rules.columns)
            yield Finding(place, "needless", f"{text} follows from {source}.")


def _redundant(
    rules: RuleSet, bodies: list[list[int]], covers: Index, heads: Index, places: list[int]
) -> Iterator[Finding]:
    """Independent rules that repeat others. It works upwards, so that all that it names can be deleted together."""
    strict = bitsets.from_members(place for place in places if rules.rules[place].at_least is None)
    failing = bitsets.from_members(place for place in places if not rules.rules[place].is_warning)
    # A tolerance is a share of a rule's own rows, so a wider rule says nothing of a narrower one.
    forms = {place: (frozenset(bodies[place]) - {TRUE}, rules.rules[place].at_least) for place in places}
    by_form: dict[object, int] = defaultdict(int)
    for place, form in forms.items():
        by_form[form] |= 1 << place
    meeting = cache(heads.all_meeting)
    standing = bitsets.from_members(places)
    for place in reversed(places):
        others, cover = standing ^ 1 << place, covers.literals[place]
        stronger = others & ~meeting(-heads.literals[place]) & (strict | by_form[forms[place]])
        if not rules.rules[place].is_warning:
            stronger &= failing
        if not covers.avoiding(stronger, cover):
            standing, single = others, covers.first_implied(cover, stronger)
            reason = "other rules together say" if single is None else f"rule {rules.id_of(single)} says"
            yield Finding(place, "redundant", f"{reason} all that it does.")


def _conflicts(theory: Theory, rules: RuleSet, covers: Index, heads: Index, places: list[int]) -> Iterator[Finding]:
    """Independent rules that contradict earlier ones. One finding for each rule is enough."""
    meeting = cache(heads.all_meeting)
    earlier: dict[tuple[str, ...], int] = defaultdict(int)
    for place in places:
        rule, cover = rules.rules[place], covers.literals[place]
        opposed = earlier[rule.head.columns] & ~meeting(heads.literals[place])
        earlier[rule.head.columns] |= 1 << place
        for other in covers.meeting(cover, opposed):
            tested = sorted({name for each in (*rule.body, *rules.rules[other].body) for name in each.columns})
            if point := theory.example(partial(find, theory, cover, covers.literals[other]), tested):
                message = f"it contradicts rule {rules.id_of(other)} on a row that both cover."
                yield Finding(place, "conflict", message, theory.row(point, tested))
                break
