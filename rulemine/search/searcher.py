"""A strategy with its goal, ready to be run on one set of rows after another."""

from dataclasses import dataclass, field, replace

import numpy as np

from rulemine.errors import InputError, unknown
from rulemine.features.space import Space
from rulemine.kernels.codes import NONE, Integers
from rulemine.kernels.counter import Counter
from rulemine.objectives.chance import NO_TEST, Chance
from rulemine.objectives.constraints import Constraints
from rulemine.registry import Component
from rulemine.rules.writing import body_text
from rulemine.search.frame import Frame, Goal, Stopped
from rulemine.search.leaders import Found
from rulemine.search.refinement import REFINEMENTS
from rulemine.search.strategies import SEARCHES, SearchTraits


def choose_strategy(search: str, refine: str) -> Component[SearchTraits]:
    strategy = SEARCHES.parse(search)
    if refine not in REFINEMENTS:
        raise unknown("refinement", refine, REFINEMENTS, "--refine")
    if refine != "specialize" and not strategy.traits.refines:
        reason = "its bounds hold only for specialisation" if strategy.traits.exact else "it has moves of its own"
        others = ", ".join(name for name, each in SEARCHES.items() if each.traits.refines)
        raise InputError(f"{strategy.name} cannot use it: {reason}.", f"--refine {refine}", f"Use one of {others}.")
    return strategy


@dataclass
class Searcher:
    space: Space
    strategy: Component[SearchTraits]
    goal: Goal
    random: np.random.Generator
    trace: bool = False
    stopped_by: str | None = field(default=None, init=False)
    """The last limit that ended a search early."""

    def limit_text(self, limit: str) -> str:
        return f"--budget of {self.goal.budget:,.0f} rules" if limit == "budget" else limit

    def find(self, counter: Counter, constraints: Constraints, chance: Chance = NO_TEST) -> list[Found]:
        """The best rules, best first."""

        def describe(body: Integers) -> str:
            return body_text(self.space.conditions(counter.features[body[body != NONE]]), {})

        goal = replace(self.goal, choices=len(self.space.features), constraints=constraints, chance=chance)
        frame = Frame(counter, goal, self.random, describe if self.trace else None)
        try:
            if len(counter.features) and counter.P and frame.goal.max_length > 0:
                self.strategy(frame)
        except Stopped as limit:
            self.stopped_by = str(limit)
        return frame.leaders.rules
