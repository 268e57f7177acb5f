"""RIPPER's second look at the rules of a class, judged by description length."""

from rulemine.kernels.codes import to_mask
from rulemine.learners.covering.growing import Grower, Grown
from rulemine.learners.covering.stopping import description_length


def revised(grower: Grower, rules: list[Grown]) -> list[Grown]:
    """Each rule competes with a replacement grown from nothing, and with a revision grown from itself."""
    rules = list(rules)
    for place, rule in enumerate(rules):
        signed = grower.signed.copy()
        for other in rules[:place] + rules[place + 1 :]:
            signed[to_mask(other.cover)] = 0
        rivals = [grower.grow(signed, stem, prune_by_errors=True) for stem in (None, rule.body)]
        rules[place] = min(
            (each for each in (rule, *rivals) if each),
            key=lambda each: description_length(grower, [*rules[:place], each, *rules[place + 1 :]]),
        )
    return rules


def reduced(grower: Grower, rules: list[Grown]) -> list[Grown]:
    """Without the rules that make the description longer, taken out from the last."""
    for place in reversed(range(len(rules))):
        others = rules[:place] + rules[place + 1 :]
        if description_length(grower, others) < description_length(grower, rules):
            rules = others
    return rules
