from collections.abc import Callable

import numpy as np

from rulemine.data.table import Floats
from rulemine.search.candidates import Candidates, joined
from rulemine.search.frame import BATCH, MAX_WAITING, Frame, Stopped
from rulemine.search.refinement import extend, first_level, partners
from rulemine.search.strategies import search


@search(exact=True)
def best_first(frame: Frame) -> None:
    """Keeps every unrefined rule, and refines those of the best score first"""
    _explore(frame, lambda rules: rules.value[0])


@search(exact=True)
def a_star(frame: Frame) -> None:
    """The same, ordered by the best score that a refinement could still reach"""
    _explore(frame, lambda rules: frame.bound(rules)[0])


def _explore(frame: Frame, priority: Callable[[Candidates], Floats]) -> None:
    waiting = first_level(frame)
    # A rule takes only features that come before its own, so each set is met once.
    features = waiting.best(len(waiting)).added
    rank = np.full(len(frame.features) + 1, len(features))
    rank[features] = np.arange(len(features))
    while len(waiting):
        if len(waiting) > MAX_WAITING:
            raise Stopped("memory")
        order = np.argsort(-priority(waiting), kind="stable")
        choices = rank[waiting.bodies].min(axis=1)[order]
        # Each step sorts the whole queue, so it counts at least as many children as there are rules waiting.
        children_wanted = max(min(BATCH, 4**frame.steps), len(waiting))
        taken = 1 + int(np.searchsorted(np.cumsum(choices), children_wanted))
        rules, waiting, choices = waiting[order[:taken]], waiting[order[taken:]], choices[:taken]
        stem, partner = partners(np.zeros_like(choices), choices)
        children = extend(frame, rules, stem, features[partner])
        waiting = joined([frame.improvable(waiting), children])
