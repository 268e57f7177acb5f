"""The frame of every search: it counts and scores rules, applies the stop criteria and remembers the best.

A strategy only chooses which rules to refine next.
"""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from rulemine.data.table import Floats, Mask
from rulemine.kernels.codes import NONE, Integers
from rulemine.objectives.chance import NO_TEST, Chance
from rulemine.objectives.constraints import Constraints
from rulemine.scores.combination import Score
from rulemine.scores.coverage import Coverage, MeanCoverage
from rulemine.scores.significance import evidence
from rulemine.search.candidates import Candidates
from rulemine.search.leaders import Leaders

if TYPE_CHECKING:  # --help lists the searches, and must not wait for Numba
    from rulemine.kernels.counter import Counter

log = logging.getLogger(__name__)

BATCH = 32_768
"""About how many rules to count in one call: enough to outweigh Python's overhead, few enough to stay in cache."""
MAX_WAITING = 2_000_000
"""The most rules that a search may hold for later, which keeps it within a few hundred megabytes."""


class Stopped(Exception):
    """A limit, named by the argument, ended the search early."""


@dataclass(frozen=True)
class Goal:
    """What a search is to find, and what it may spend."""

    score: Score
    constraints: Constraints
    """The constraints on the rules of the class that is searched for."""
    chance: Chance = NO_TEST
    top: int = 1
    choices: int = 1
    """The number of features, for scores that count a rule's bits."""
    refine: str = "specialize"
    guide: Score | None = None
    """What steers a heuristic search, where that is not the score."""
    budget: float = math.inf
    """How many rules may be counted."""
    deadline: float = math.inf

    @property
    def max_length(self) -> int:
        return self.constraints.max_length


def coverage_of(counter: "Counter", counts: Floats, length: Integers | int = 1, choices: int = 1) -> Coverage:
    shared = counts[0], counts[1], counter.P, counter.N, length, choices
    if counter.largest is None:
        return Coverage(*shared)
    return MeanCoverage(*shared, above=counts[2], below=counts[3], squares=counts[4], largest=counter.largest)


class Frame:
    def __init__(
        self,
        counter: "Counter",
        goal: Goal,
        random: np.random.Generator,
        describe: Callable[[Integers], str] | None = None,
    ) -> None:
        """If `describe` is given, each step is logged, and it turns the best rule's body into text."""
        self.counter, self.goal, self.random, self.describe = counter, goal, random, describe
        self.features = counter.features
        # NONE is -1, so the padding in a body looks up the zero that is appended here.
        self.sizes = np.append(self.features["size"], 0).astype(np.int64)
        self.bits = np.append(self.features["bits"], 0)
        self.leaders = Leaders(goal.top, counter)
        self.counted, self.steps = 0.0, 0
        self.seen: set[int] = set()

    def empty_rule(self) -> Candidates:
        zero, counts = np.zeros(1, np.int64), self.counter.totals
        value = self.goal.score(self.coverage(counts, zero))
        stems, added = np.zeros((1, 0), np.int64), np.full(1, NONE, np.int64)
        return Candidates(stems, stem=zero, added=added, counts=counts, length=zero, value=value)

    def coverage(self, counts: Floats, length: Integers) -> Coverage:
        return coverage_of(self.counter, counts, length, self.goal.choices)

    def spend(self, rules: float) -> None:
        """Charge the budget. The first step is always made, so that there is a best rule so far."""
        if self.steps and self.counted >= self.goal.budget:
            raise Stopped("budget")
        if self.steps and time.monotonic() > self.goal.deadline:
            raise Stopped("time-limit")
        self.counted += rules

    def evaluate(self, stems: Integers, stem: Integers, added: Integers) -> Candidates:
        """Count and score each `stems[stem[i]]` with `added[i]`. `stem` is sorted."""
        self.spend(len(added) + len(stems) * self.counter.cost_of_stem)
        self.steps += 1
        counts = self.counter.count(stems, stem, added)
        length = self.sizes[stems].sum(axis=1)[stem] + self.sizes[added]
        rules = Candidates(stems, stem, added, counts, length, self.goal.score(self.coverage(counts, length)))
        self.leaders.offer(self._acceptable(rules))
        if self.describe and len(rules):
            best = rules.best(1)
            figures = f"P̂ {best.p[0]:g}, N̂ {best.n[0]:g}, score {best.value[0, 0]:.4g}"
            log.info("step %d: best of %d is %s (%s)", self.steps, len(rules), self.describe(best.bodies[0]), figures)
        return rules

    def evaluate_bodies(self, bodies: Integers) -> Candidates:
        return self.evaluate(bodies, np.arange(len(bodies)), np.full(len(bodies), NONE))

    def supported(self, rules: Candidates) -> Mask:
        return rules.p >= self.goal.constraints.positives_needed(self.counter.P)

    def _acceptable(self, rules: Candidates) -> Candidates:
        rules = rules[self.leaders.within_reach(rules.value, rules.p, rules.length) & (rules.length > 0)]
        rules = rules[self.goal.constraints.admit(self.coverage(rules.counts, rules.length), self.counter.P)]
        if not (self.goal.chance.evidence_per_bit and len(rules)):
            return rules
        bits = self.bits[rules.stems].sum(axis=1)[rules.stem] + self.bits[rules.added]
        return rules[self.goal.chance.is_beaten_by(evidence(self.coverage(rules.counts, rules.length)), bits)]

    def bound(self, rules: Candidates) -> Floats:
        return self.goal.score.bound(self.coverage(rules.counts, rules.length + 1))

    def could_improve(self, rules: Candidates) -> Mask:
        """Whether some specialisation could still be among the best."""
        has_room = rules.length < self.goal.max_length
        if not has_room.any():
            return has_room
        return has_room & self.leaders.within_reach(self.bound(rules), rules.p, rules.length + 1)

    def improvable(self, rules: Candidates) -> Candidates:
        return rules[self.could_improve(rules)]

    def guide(self, rules: Candidates, parents: Candidates) -> Floats:
        """What a heuristic search ranks the refinements of these parents by."""
        score = self.goal.guide or self.goal.score
        if not (self.goal.guide or score.stepwise):
            return rules.value
        before = float(parents.p[0] / parents.counts.sum()) if len(parents) == 1 else None
        return score(replace(self.coverage(rules.counts, rules.length), before=before))

    def keys(self, stems: Integers, stem: Integers, added: Integers) -> Integers:
        """A hash of each body, which is the same in whatever order its features were added."""
        return np.asarray(self.feature_keys[stems].sum(axis=1)[stem] + self.feature_keys[added])

    @cached_property
    def feature_keys(self) -> Integers:
        return np.append(np.random.default_rng(0).integers(-(2**62), 2**62, len(self.features)), 0)

    def best_unseen(self, rules: Candidates, count: int, by: Floats) -> Candidates:
        """The best few that have not been chosen before, so that no rule is refined twice."""
        if count == 1 and self.goal.refine == "specialize":
            return rules.best(1, by)
        wanted = 4 * count
        while True:
            ranked = rules.best(wanted, by)
            keys = self.keys(ranked.stems, ranked.stem, ranked.added).tolist()
            fresh = list({key: place for place, key in enumerate(keys) if key not in self.seen}.values())[:count]
            if len(fresh) == count or wanted >= len(rules):
                self.seen.update(keys[place] for place in fresh)
                return ranked[np.array(fresh, np.int64)]
            wanted *= 4
