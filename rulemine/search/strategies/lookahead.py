from typing import Annotated

import numpy as np

from rulemine.registry import Within
from rulemine.search import refinement
from rulemine.search.candidates import Candidates
from rulemine.search.frame import BATCH, Frame
from rulemine.search.strategies import search


@search(refines=True, budgets=5)
def lookahead(frame: Frame, *, steps: Annotated[int, Within(1, 16)] = 2) -> None:
    """Takes the step that leads to the best rule several steps on"""
    rule = refinement.start(frame)
    for _ in refinement.steps(frame):
        children = refinement.refine(frame, rule).children
        children = children.best(len(children), frame.guide(children, rule))
        if not len(children):
            return
        reachable = _best_reachable(frame, children, rule, steps - 1)
        rule = frame.best_unseen(children, 1, np.vstack([reachable, frame.guide(children, rule)]))


def _best_reachable(frame: Frame, rules: Candidates, origin: Candidates, steps: int) -> np.ndarray:
    """For each rule, the best value among it and the rules within `steps` refinements of it."""
    best = frame.guide(rules, origin)[0].copy()
    if not steps:
        return best
    at_once = max(1, BATCH // len(frame.features))
    for first in range(0, len(rules), at_once):
        children, parent = refinement.refine(frame, rules[first : first + at_once])
        np.maximum.at(best, first + parent, _best_reachable(frame, children, origin, steps - 1))
    return best
