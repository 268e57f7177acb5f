"""Different findings: each search runs on the table with the effects of the earlier findings taken out."""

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
NEAR_COPY, SHIFTED = 0.6, 0.1
"""The share of their rows that two rules have in common from which one is a near copy, or is if they have one form."""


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
        """Without the test for chance, the best are given however weak they are."""
        chance = Chance(tuning.FINDING_EVIDENCE_PER_BIT) if is_tested else NO_TEST
        stretches = self._stretches() if is_tested else []
        while len(self.found) < count:
            # A wide rule around a short stretch would pass for its cause, unless it has the more evidence.
            stretch = self._first_finding(stretches, chance)
            candidates = [each for each in (self._first_finding(self._searched(chance), chance), stretch) if each]
            if not candidates:
                break
            self.found.append(finding := max(candidates, key=self._merit))
            self.unexplained = self.unexplained.without_effect_of(finding.cover)
            stretches = self._stretches() if stretch else []
        return [finding.body for finding in self.found]

    def _stretches(self) -> list[Features]:
        bodies = self.refiner.stretches(self.unexplained)
        return [body for body in bodies if body["size"].sum() <= self.limits.max_length]

    def _searched(self, chance: Chance) -> list[Features]:
        # Reweighting only takes positives away, so a rule that keeps the limits now also keeps them on the real rows.
        counter = self.unexplained.counter(self.problem, self.features, self.refiner.jobs)
        leaders = self.searcher.find(counter, self.limits, chance)
        return [self.refiner.finer.recoded(self.features.take(leader.body)) for leader in leaders]

    def _first_finding(self, bodies: list[Features], chance: Chance) -> Finding | None:
        """Of some bodies, the first that is a finding once it has been refined."""
        refiner, rest = self.refiner, self.unexplained
        for body in bodies:
            body = refiner.with_sharp_thresholds(rest, body, self.limits)
            if chance is not NO_TEST:
                body = refiner.without_idle_conditions({rest, self.aim}, body, self.limits)
                body = refiner.with_round_thresholds(rest, body, self.limits)
            finding = Finding(body, refiner.problem.mask(body))
            if self._is_new(finding) and self._holds(body, chance):
                return finding
        return None

    def _merit(self, finding: Finding) -> float:
        return self._evidence_left(finding.body) - tuning.ROUNDING_BITS * len(finding.body)

    def _evidence_left(self, body: Features) -> float:
        return float(evidence(self.refiner.coverage(self.unexplained, body))[0])

    def _holds(self, body: Features, chance: Chance) -> bool:
        """It keeps the limits, and neither chance nor the earlier findings account for it."""
        real = self.refiner.coverage(self.aim, body)
        left = self._evidence_left(body)
        if not (self.limits.admit(real, real.P)[0] and left > 0 and chance.is_beaten_by(left, body["bits"].sum())):
            return False
        return chance is NO_TEST or self.aim.p_value(self.refiner.problem, body) <= FINDING_LEVEL

    def _is_new(self, finding: Finding) -> bool:
        for old in self.found:
            shared, either = np.count_nonzero(finding.cover & old.cover), np.count_nonzero(finding.cover | old.cover)
            is_shifted = shared >= SHIFTED * either and _form_of(old.body) == _form_of(finding.body)
            if is_shifted or shared >= NEAR_COPY * either:
                return False
        return True


def _form_of(body: Features) -> set[tuple[int, bool]]:
    """Bodies of one form differ only in their thresholds or their labels."""
    return set(zip(body["axis"].tolist(), (body["low"] == FIRST).tolist(), strict=True))
