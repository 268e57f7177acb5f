"""Faults that only tiers, sums and means can have."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np

from rulemine.logic import bitsets
from rulemine.logic.findings import Finding
from rulemine.logic.index import Index
from rulemine.logic.theory import Theory
from rulemine.rules.model import Model, RuleSet
from rulemine.rules.scoring import chosen_classes, sum_probabilities, tier_probabilities
from rulemine.rules.tokens import quote
from rulemine.rules.writing import percent_text, prediction_text


def model_findings(theory: Theory, rules: RuleSet, covers: Index, live: list[int]) -> Iterator[Finding]:
    """`live` has the places of the rules that some row can reach, the default included."""
    places = [place for place in live if place < len(rules.rules)]
    for place in places:
        rule = rules.rules[place]
        if any(rules.target in condition.columns for condition in rule.body):
            yield Finding(place, "circular", f"it tests {quote(str(rules.target))}, which the rules are to predict.")
        if rules.model is Model.SUM and not rule.points:
            yield Finding(place, "redundant", "it adds nothing.")
    yield from _redundant_in_list(rules, covers, live) if rules.ordered else _repeated(theory, rules, covers, places)
    yield from _unreachable_flag(rules, live)


def _redundant_in_list(rules: RuleSet, covers: Index, live: list[int]) -> Iterator[Finding]:
    """It works upwards, so that all the rules that it names can be deleted together."""
    answers = [(rule.probabilities, rule.points) for rule in rules.with_default]

    def are_alike(place: int, other: int) -> bool:
        return answers[place] == answers[other]

    standing = 0
    for place in reversed(live):
        if covers.answered_otherwise(bitsets.below(place), standing, partial(are_alike, place), covers.literals[place]):
            standing |= 1 << place
        else:
            yield Finding(place, "redundant", "the rules below it would give its rows the same answer.")


def _repeated(theory: Theory, rules: RuleSet, covers: Index, places: list[int]) -> Iterator[Finding]:
    """Rules may overlap in any way, short of covering the very same rows."""
    advice = ", so add up their points." if rules.model is Model.SUM else "."
    earlier: dict[object, int] = defaultdict(int)
    for place in places:
        # With three classes or more, it takes a rule for each class to give points to several.
        group = rules.rules[place].head if len(rules.classes) > 2 else None
        if rules.model is Model.SUM and not theory.possible(-covers.literals[place]):
            yield Finding(place, "repeated", "it is true of every row, so its points belong in START.")
        elif (other := covers.first_equal(covers.literals[place], earlier[group])) is not None:
            yield Finding(place, "repeated", f"it covers the same rows as rule {other + 1}{advice}")
        earlier[group] |= 1 << place


def _unreachable_flag(rules: RuleSet, live: list[int]) -> Iterator[Finding]:
    if rules.flag is None:
        return
    flagged = rules.classes[rules.flag.flagged]
    if rules.model is Model.TIERS:
        best = tier_probabilities(rules)[live]
    else:
        # No row can do better than one on which just the rules in favour of the class are true.
        reached = set(live)
        favours = [
            place in reached and ((rule.points or 0) > 0) == (rule.head == flagged)
            for place, rule in enumerate(rules.rules)
        ]
        best = sum_probabilities(rules, np.array(favours, bool).reshape(-1, 1))
    if rules.flag.flagged not in chosen_classes(rules, best):
        name, threshold = quote(prediction_text(flagged)), percent_text(rules.flag.threshold)
        yield Finding(
            len(rules.rules), "unflagged", f"no row can reach the {threshold} of FLAG, so {name} is never given."
        )
