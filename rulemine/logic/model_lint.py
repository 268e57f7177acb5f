"""Faults that only tiers, sums and means can have."""

from collections.abc import Iterator

import numpy as np

from rulemine.logic.findings import Finding
from rulemine.logic.theory import Theory
from rulemine.rules.model import Model, RuleSet
from rulemine.rules.scoring import chosen_classes, sum_probabilities, tier_probabilities
from rulemine.rules.tokens import quote
from rulemine.rules.writing import percent_text, prediction_text


def model_findings(theory: Theory, rules: RuleSet, live: list[int]) -> Iterator[Finding]:
    """`live` has the places of the rules that some row can reach, the default included."""
    places = [place for place in live if place < len(rules.rules)]
    for place in places:
        rule = rules.rules[place]
        if any(rules.target in condition.columns for condition in rule.body):
            yield Finding(place, "circular", f"it tests {quote(str(rules.target))}, which the rules are to predict.")
        if rules.model is Model.SUM and not rule.points:
            yield Finding(place, "redundant", "it adds nothing.")
    yield from _redundant_in_list(theory, rules, live) if rules.ordered else _repeated(theory, rules, places)
    yield from _unreachable_flag(rules, live)


def _redundant_in_list(theory: Theory, rules: RuleSet, live: list[int]) -> Iterator[Finding]:
    """It works upwards, so that all the rules that it names can be deleted together."""
    every, reaching = rules.with_default, theory.reaching(rules)
    covers = [theory.all_of(theory.body(rules, rule.body)) for rule in every]
    standing = list(live)
    for place in reversed(live):
        # This literal says that the rules below would give a row the same answer.
        same_below = theory.any_of([])
        for other in reversed(standing[standing.index(place) + 1 :]):
            is_same = (every[other].probabilities, every[other].points) == (
                every[place].probabilities,
                every[place].points,
            )
            same_below = (
                theory.any_of([covers[other], same_below]) if is_same else theory.all_of([-covers[other], same_below])
            )
        if not theory.possible(reaching[place], covers[place], -same_below):
            standing.remove(place)
            yield Finding(place, "redundant", "the rules below it would give its rows the same answer.")


def _repeated(theory: Theory, rules: RuleSet, places: list[int]) -> Iterator[Finding]:
    """Rules may overlap in any way, short of covering the very same rows."""
    covers = {place: theory.all_of(theory.body(rules, rules.rules[place].body)) for place in places}
    advice = ", so add up their points." if rules.model is Model.SUM else "."
    for place in places:
        if rules.model is Model.SUM and not theory.possible(-covers[place]):
            yield Finding(place, "repeated", "it is true of every row, so its points belong in START.")
            continue
        for other in places[: places.index(place)]:
            # With three classes or more, it takes a rule for each class to give points to several.
            is_apart = len(rules.classes) > 2 and rules.rules[place].head != rules.rules[other].head
            if not is_apart and theory.are_equal(covers[place], covers[other]):
                yield Finding(place, "repeated", f"it covers the same rows as rule {other + 1}{advice}")
                break


def _unreachable_flag(rules: RuleSet, live: list[int]) -> Iterator[Finding]:
    if rules.flag is None:
        return
    flagged = rules.classes[rules.flag.flagged]
    if rules.model is Model.TIERS:
        best = tier_probabilities(rules)[live]
    else:
        # No row can do better than one on which just the rules in favour of the class are true.
        favours = [
            place in live and ((rule.points or 0) > 0) == (rule.head == flagged)
            for place, rule in enumerate(rules.rules)
        ]
        best = sum_probabilities(rules, np.array(favours, bool).reshape(-1, 1))
    if rules.flag.flagged not in chosen_classes(rules, best):
        name, threshold = quote(prediction_text(flagged)), percent_text(rules.flag.threshold)
        yield Finding(
            len(rules.rules), "unflagged", f"no row can reach the {threshold} of FLAG, so {name} is never given."
        )
