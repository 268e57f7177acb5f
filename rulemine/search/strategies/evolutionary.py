from typing import Annotated

import numpy as np

from rulemine.registry import Within
from rulemine.search.frame import Frame
from rulemine.search.mutation import fitness, mutate, random_rules
from rulemine.search.strategies import search


@search()
def evolutionary(
    frame: Frame,
    *,
    population: Annotated[int, Within(2, 100_000)] = 100,
    generations: Annotated[int, Within(1)] = 30,
    mutation: Annotated[float, Within(0, 1)] = 0.7,
) -> None:
    """A population, with tournament selection, uniform crossover and mutation"""
    random = frame.random
    bodies, odds, _ = random_rules(frame, population)
    scores = fitness(frame, bodies)
    for _generation in range(generations):
        # Each child has two parents, and each parent is the better of two rules drawn at random.
        first, second = random.integers(len(bodies), size=(2, 2, population))
        mothers, fathers = bodies[np.where(scores[first] >= scores[second], first, second)]
        children = np.where(random.random(mothers.shape) < 0.5, mothers, fathers)
        children = mutate(frame, children, odds, mutation)
        bodies, scores = np.vstack([bodies, children]), np.append(scores, fitness(frame, children))
        # Copies of one good rule would soon fill the population.
        _, distinct = np.unique(frame.feature_keys[bodies].sum(axis=1), return_index=True)
        survivors = distinct[np.argsort(-scores[distinct], kind="stable")[:population]]
        bodies, scores = bodies[survivors], scores[survivors]
