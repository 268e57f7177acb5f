"""Different findings: each search runs on the table with the effects of the earlier findings taken out."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from rulemine import tuning
from rulemine.data.table import Mask
from rulemine.kernels.codes import FIRST, Features
from rulemine.learners.problem import Problem
from rulemine.learners.segments.aims import Aim
from rulemine.learners.segments.refining import Refiner
from rulemine.objectives.chance import NO_TEST, Chance
from rulemine.objectives.constraints import Constraints
from rulemine.rules.model import FINDING_LEVEL
from rulemine.scores.significance import evidence
from rulemine.search.searcher import Searcher

CANDIDATES = 8
"""So many of a search's best rules are looked at for each finding."""
NEAR_COPY = 0.6
"""The share of their rows that two rules have in common, from which one is a near copy."""


class Finding(NamedTuple):
    body: Features
    """In the refiner's space."""
    cover: Mask


class Finder:
    def __init__(self, problem: Problem, aim: Aim, searcher: Searcher, refiner: Refiner, limits: Constraints) -> None:
        self.problem, self.aim, self.searcher, self.refiner, self.limits = problem, aim, searcher, refiner, limits
        self.found: list[Finding] = []
        self.unexplained = aim
        self.features = aim.features(problem)

    def find(self, count: int, is_tested: bool) -> list[Features]:
        """Without the test for chance, the best are given however weak they are.

        Short stretches go first, for up to half of the places, since a wide rule around one would pass for its cause.
        """
        chance = Chance(tuning.FINDING_EVIDENCE_PER_BIT) if is_tested else NO_TEST
        while is_tested and len(self.found) < count // 2 and self._take_first(self._stretches(), chance):
            pass
        while len(self.found) < count and self._take_first(self._candidates(chance), chance):
            pass
        return [finding.body for finding in self.found]

    def _stretches(self) -> list[Features]:
        bodies = self.refiner.stretches(self.unexplained)
        return [body for body in bodies if body["size"].sum() <= self.limits.max_length]

    def _candidates(self, chance: Chance) -> Iterator[Features]:
        # Reweighting only takes positives away, so a rule that keeps the limits now also keeps them on the real rows.
        counter = self.unexplained.counter(self.problem, self.features, self.refiner.jobs)
        for leader in self.searcher.find(counter, self.limits, chance):
            yield self.refiner.finer.recoded(self.features.take(leader.body))
        yield from self._stretches()

    def _take_first(self, bodies: Iterable[Features], chance: Chance) -> bool:
        """Of some bodies, the first that is a finding once it has been refined."""
        refiner, rest = self.refiner, self.unexplained
        for body in bodies:
            body = refiner.with_sharp_thresholds(rest, body, self.limits)
            if chance is not NO_TEST:
                body = refiner.without_idle_conditions({rest, self.aim}, body, self.limits)
                body = refiner.with_round_thresholds(rest, body, self.limits)
            finding = Finding(body, refiner.problem.mask(body))
            if self._is_new(finding) and self._holds(body, chance):
                self.found.append(finding)
                self.unexplained = rest.without_effect_of(finding.cover)
                return True
        return False

    def _holds(self, body: Features, chance: Chance) -> bool:
        """It keeps the limits, and neither chance nor the earlier findings account for it."""
        real = self.refiner.coverage(self.aim, body)
        left = evidence(self.refiner.coverage(self.unexplained, body))[0]
        if not (self.limits.admit(real, real.P)[0] and left > 0 and chance.is_beaten_by(left, body["bits"].sum())):
            return False
        return chance is NO_TEST or self.aim.p_value(self.refiner.problem, body) <= FINDING_LEVEL

    def _is_new(self, finding: Finding) -> bool:
        for old in self.found:
            shared, either = np.count_nonzero(finding.cover & old.cover), np.count_nonzero(finding.cover | old.cover)
            if shared >= NEAR_COPY * either or (shared and _form_of(old.body) == _form_of(finding.body)):
                return False
        return True


def _form_of(body: Features) -> set[tuple[int, bool]]:
    """Bodies of one form differ only in their thresholds or their labels."""
    return set(zip(body["axis"].tolist(), (body["low"] == FIRST).tolist(), strict=True))
