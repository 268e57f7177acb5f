"""What a PN plot shows of rules on data."""

import numpy as np

from rulemine.evaluation.funnels import Funnels
from rulemine.reports.plots import Panel
from rulemine.rules.model import Condition
from rulemine.rules.writing import condition_text


def heads_of(funnels: Funnels) -> list[Condition]:
    rules = funnels.rules
    return list(dict.fromkeys(rule.head for rule in rules.rules or rules.with_default))


def rules_panel(funnels: Funnels, head: Condition) -> Panel:
    """A list is a path from no rows to all of them. Independent rules are points."""
    rules, title = funnels.rules, condition_text(head, funnels.rules.columns)
    if rules.ordered:
        path = funnels.paths[head]
        labels = ["", *map(str, range(1, len(rules.rules) + 1)), "else"]
        positives, negatives = path[-1]
        return Panel(
            f"The list, for {title}", positives, negatives, None, path[: len(rules.with_default) + 1], labels, True
        )
    places = [place for place, rule in enumerate(rules.rules) if rule.head == head] or [len(rules.rules)]
    positives, negatives = funnels.steps[places[0]][0]
    points = np.array([funnels.steps[place][-1] for place in places])
    return Panel(
        f"Rules for {title}", positives, negatives, None, points, [str(rules.id_of(place)) for place in places]
    )


def path_panel(funnels: Funnels, place: int) -> Panel:
    """One rule, from the empty body to the whole."""
    rule, steps, specs = funnels.rules.rules[place], funnels.steps[place], funnels.rules.columns
    labels = ["TRUE", *(("AND " if slot else "") + condition_text(each, specs) for slot, each in enumerate(rule.body))]
    positives, negatives = steps[0]
    return Panel(
        f"Rule {place + 1}, for {condition_text(rule.head, specs)}", positives, negatives, None, steps, labels, True
    )
