"""Random rules and random changes to them, for the stochastic searches. A body is a row of slots."""

from typing import NamedTuple

import numpy as np

from rulemine.data.table import Floats
from rulemine.kernels.codes import NONE, Integers
from rulemine.search.frame import Frame

MAX_SLOTS = 8
DROP = 0.3
"""The chance that a mutation removes a feature."""
NUDGE = 0.3
"""The chance that it replaces the feature with a neighbour, such as the next threshold, and not a random one."""


class Population(NamedTuple):
    bodies: Integers
    odds: Floats
    """The cumulative probabilities with which the features are drawn."""
    spread: float
    """How far the best score of a single feature is above the median, or 1 if they are equal."""


def random_rules(frame: Frame, count: int) -> Population:
    """Rules of one feature. Each column is as likely as the next, and features that score well alone more so."""
    features = np.arange(len(frame.features))
    singles = frame.evaluate(np.zeros((1, 0), np.int64), np.zeros_like(features), features).value[0]
    axis = frame.features["axis"]
    rank = 1 + np.argsort(np.argsort(singles, kind="stable"))
    chance = rank / np.bincount(axis)[axis]
    odds = np.cumsum(chance) / chance.sum()
    bodies = np.full((count, min(frame.goal.max_length, MAX_SLOTS)), NONE)
    bodies[np.arange(count), frame.random.integers(bodies.shape[1], size=count)] = _draw(frame, odds, count)
    median, best = np.quantile(singles, [0.5, 1])
    return Population(bodies, odds, float(best - median) or 1.0)


def _draw(frame: Frame, odds: Floats, count: int) -> Integers:
    return np.searchsorted(odds[:-1], frame.random.random(count))


def mutate(frame: Frame, bodies: Integers, odds: Floats, rate: float = 1) -> Integers:
    """Change one slot: an empty one gains a feature, and a full one loses its own or swaps it."""
    random, count = frame.random, len(bodies)
    rules, slots = np.arange(count), random.integers(bodies.shape[1], size=count)
    old, move = bodies[rules, slots], random.random(count)
    nudged = np.clip(old + random.choice([-3, -2, -1, 1, 2, 3], count), 0, len(odds) - 1)
    drawn = _draw(frame, odds, count)
    new = np.select([old == NONE, move < DROP, move < DROP + NUDGE], [drawn, NONE, nudged], drawn)
    changed = bodies.copy()
    changed[rules, slots] = np.where(random.random(count) < rate, new, old)
    # A slot is emptied if an earlier slot of its body holds the same feature.
    repeats = np.tril(changed[:, :, None] == changed[:, None, :], -1).any(axis=2)
    return np.where(repeats, NONE, changed)


def fitness(frame: Frame, bodies: Integers) -> Floats:
    rules = frame.evaluate_bodies(bodies)
    fits = frame.supported(rules) & (rules.length <= frame.goal.max_length)
    return np.where(fits, frame.guide(rules, frame.empty_rule())[0], -np.inf)
