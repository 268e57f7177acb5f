from typing import Annotated

from rulemine.registry import Within
from rulemine.search.frame import Frame
from rulemine.search.mutation import fitness, mutate, random_rules
from rulemine.search.strategies import search

CHAINS = 32
"""This many Markov chains run together, so that one call to the counter serves a step of each."""


@search()
def annealing(
    frame: Frame,
    *,
    steps: Annotated[int, Within(1)] = 100,
    temperature: Annotated[float, Within(0)] = 0.2,
    cooling: Annotated[float, Within(0, 1)] = 0.95,
) -> None:
    """Markov chains of add, drop and swap steps; the temperature is constant with cooling=1"""
    bodies, odds, spread = random_rules(frame, CHAINS)
    current = fitness(frame, bodies)
    for step in range(steps):
        proposals = mutate(frame, bodies, odds)
        proposed = fitness(frame, proposals)
        # The temperature is in units of the score's spread, so one default suits every score.
        allowance = temperature * spread * cooling**step * frame.random.exponential(size=CHAINS)
        accepted = proposed >= current - allowance
        bodies[accepted], current[accepted] = proposals[accepted], proposed[accepted]
