"""A search sees few thresholds. What it finds is looked at again with many, and so are short stretches of a column."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rulemine import tuning
from rulemine.data.table import Floats, Mask
from rulemine.features.axes import ScaleAxis
from rulemine.features.sharpening import Sharpened, sharpened
from rulemine.kernels.codes import FIRST, NONE, Coded, Features, Integers, join_features
from rulemine.kernels.counter import Counter
from rulemine.learners.segments.aims import Aim
from rulemine.learners.task import Task
from rulemine.objectives.constraints import Constraints
from rulemine.scores.combination import Score
from rulemine.scores.coverage import Coverage, ratio
from rulemine.scores.significance import contrast, evidence
from rulemine.search.frame import coverage_of

FINE_CUTS = 4_000
"""Enough to place the ends of a day in a year to two hours."""
TILTS = 0.05 * 2.0 ** np.arange(9)
"""A stretch is sought among the rows that lie more than each of these standard deviations above the whole."""


class Moves(NamedTuple):
    """The other thresholds that one condition of a body could have."""

    body: Features
    slot: int
    features: Features
    gains: Floats
    """Of the score, as a share of the rule's lead over the whole table."""
    evidence: Floats
    """How many bits more the rule would have."""
    bits: Floats
    """The evidence for the move: that the rows which it drops are worse, or that those which it adds are good."""
    roundness: Floats

    def roundest(self, among: Mask) -> Features:
        chosen = np.lexsort([self.gains, self.roundness, among])[-1]
        return join_features([self.body[: self.slot], self.features[[chosen]], self.body[self.slot + 1 :]])


class Refiner:
    def __init__(self, task: Task, score: Score) -> None:
        coarse, self.score, self.jobs = task.problem, score, task.settings.jobs
        self.choices = len(coarse.space.features)
        self.finer = Sharpened(coarse.space, {})
        if "max_thresholds" not in task.settings.given:
            self.finer = sharpened(coarse.space, task.source, coarse.space.features, FINE_CUTS)
        self.problem = replace(coarse, space=self.finer.space, data=self.finer.space.data)

    def coverage(self, aim: Aim, body: Features) -> Coverage:
        return self._counted(self._counter(aim, body), np.arange(len(body)))

    def coverages(self, aim: Aim, bodies: list[Features]) -> Coverage:
        """Of one body or more, which is far quicker than counting each by itself."""
        features, numbers = np.unique(join_features(bodies), return_inverse=True)
        lengths = np.array([*map(len, bodies)])
        stems = np.full((len(bodies), lengths.max()), NONE)
        stems[np.arange(lengths.max()) < lengths[:, None]] = numbers
        counter = self._counter(aim, features)
        counts = counter.count(stems, np.arange(len(bodies)), np.full(len(bodies), NONE))
        sizes = np.append(features["size"], 0).astype(np.int64)
        return coverage_of(counter, counts, sizes[stems].sum(axis=1), self.choices)

    def with_sharp_thresholds(self, aim: Aim, body: Features, limits: Constraints) -> Features:
        """Move each threshold while that raises the score by more than a little, and by more than chance would."""
        for _ in range(tuning.REFINING_ROUNDS):
            before = body
            for slot in range(len(body)):
                if moves := self._moves(aim, body, slot, limits):
                    gains = np.where(moves.bits >= tuning.REFINING_BITS, moves.gains, -np.inf)
                    if gains.max() > tuning.REFINING_GAIN:
                        body = moves.roundest(gains >= tuning.NEARLY_AS_GOOD * gains.max())
            if body is before:
                break
        return body

    def with_round_thresholds(self, aim: Aim, body: Features, limits: Constraints) -> Features:
        """Of the thresholds that the rows can hardly tell apart, take the roundest."""
        for slot in range(len(body)):
            if moves := self._moves(aim, body, slot, limits):
                is_as_good = (moves.gains >= tuning.NEARLY_AS_GOOD - 1) & (moves.evidence >= -tuning.ROUNDING_BITS)
                body = moves.roundest(is_as_good) if is_as_good.any() else body
        return body

    def _moves(self, aim: Aim, body: Features, slot: int, limits: Constraints) -> Moves | None:
        old, features = body[slot], self.problem.space.features
        axis = self.problem.space.axes[old["axis"]]
        is_threshold = old["high"] > FIRST and old["size"] == 1 and old["axis"] in self.finer.codes
        if not (is_threshold and isinstance(axis, ScaleAxis)):
            return None
        fixed, moving = ("low", "high") if old["low"] == FIRST else ("high", "low")
        features = features[slice(*np.searchsorted(features["axis"], [old["axis"], old["axis"] + 1]))]
        others = features.compress((features[fixed] == old[fixed]) & (features["size"] == 1))
        counter, own = self._counter(aim, join_features([body, others])), np.arange(len(body))
        added = np.append(slot, len(body) + np.arange(len(others)))
        counts = counter.count(np.delete(own, slot)[None], np.zeros_like(added), added)
        length = int(body["size"].sum())
        now, tried = (
            coverage_of(counter, each, np.full(each.shape[1], length), self.choices) for each in np.hsplit(counts, [1])
        )
        value, base = (
            self.score(now)[0, 0],
            self.score(coverage_of(counter, counter.totals, now.length, self.choices))[0, 0],
        )
        gains = np.where(
            limits.admit(tried, counter.P), (self.score(tried)[0] - value) / (abs(value - base) or 1), -np.inf
        )
        more_evidence = evidence(tried) - evidence(now)
        with np.errstate(invalid="ignore"):
            bits = np.where(tried.p + tried.n < now.p + now.n, contrast(tried, now), more_evidence)
        rounder = axis.roundness[others[moving] - FIRST - 1]
        return Moves(body, slot, others, gains, more_evidence, bits, rounder)

    def without_idle_conditions(self, aims: Collection[Aim], body: Features, limits: Constraints) -> Features:
        """Under each of the aims, a condition has to make its rule's rows clearly better than they are without it."""
        while len(body) > 1:
            worth = np.min([self._worth_of_conditions(aim, body, limits) for aim in aims], axis=0)
            if worth.min() >= tuning.FINDING_EVIDENCE_PER_BIT:
                break
            body = np.delete(body, int(worth.argmin()))
        return body

    def _worth_of_conditions(self, aim: Aim, body: Features, limits: Constraints) -> list[float]:
        """The evidence for each, per bit. One without which the rule would break a limit cannot be done without."""
        counter, own = self._counter(aim, body), np.arange(len(body))
        whole, worth = self._counted(counter, own), []
        for slot in own:
            wider = self._counted(counter, np.delete(own, slot))
            is_better = whole.gain[0] >= (1 + tuning.REFINING_GAIN) * wider.gain[0]
            evidence = float(contrast(whole, wider)[0] / body["bits"][slot]) if is_better else 0.0
            worth.append(evidence if wider.gain[0] <= 0 or limits.admit(wider, counter.P)[0] else np.inf)
        return worth

    def stretches(self, aim: Aim) -> list[Features]:
        """Of each finely cut column, the interval that stands out most from its surroundings. The best come first."""
        space, found = self.problem.space, []
        if not self.finer.codes:
            return []
        deviations, weights = aim.deviations(self.problem)
        above, below = Counter(space.data, space.features[:1], deviations).counts_by_code()
        sizes = Counter(space.data, space.features[:1], weights).counts_by_code()[0]
        for number, old_codes in self.finer.codes.items():
            own = slice(space.data.offsets[number] + FIRST, space.data.offsets[number + 1] - 1)
            sums, rows, firsts = (above - below)[own], sizes[own], old_codes[FIRST:-1] - FIRST
            # What the search could see is taken out: the mean between each two of its thresholds.
            means = ratio(np.add.reduceat(sums, firsts), np.add.reduceat(rows, firsts))
            low, high, nats = _best_stretch(sums - rows * np.repeat(means, np.diff(firsts, append=len(rows))), rows)
            features = space.features[space.features["axis"] == number]
            is_lower = (features["low"] == FIRST + low) & (features["high"] == space.axes[number].end)
            body = features[is_lower | ((features["low"] == FIRST) & (features["high"] == FIRST + high))]
            if len(body) and nats / np.log(2) >= body["bits"].sum():
                found.append((nats, body))
        return [body for _, body in sorted(found, key=lambda pair: -pair[0])]

    def _counter(self, aim: Aim, features: Features) -> Counter:
        """On only the axes that the features test, since a histogram fills all that it is given."""
        axes, renumbered = np.unique(features["axis"], return_inverse=True)
        codes, offsets = self.problem.data
        data = Coded(codes[axes], np.cumsum([0, *np.diff(offsets)[axes]], dtype=np.uint32))
        # This is a copy, and far quicker than the one that NumPy makes of records.
        features = join_features([features])
        features["axis"] = renumbered
        return aim.counter(replace(self.problem, data=data), features, self.jobs)

    def _counted(self, counter: Counter, body: Integers) -> Coverage:
        counts = counter.count(body[None], np.zeros(1, np.int64), np.array([NONE]))
        return coverage_of(counter, counts, np.array([counter.features["size"][body].sum()], np.int64), self.choices)


def _best_stretch(deviations: Floats, rows: Floats) -> tuple[int, int, float]:
    """Its first code, the code after it, and its log-likelihood ratio. Each tilt gives a run of the largest sum."""
    sums, sizes = np.append(0, deviations.cumsum()), np.append(0, rows.cumsum())
    tilted = sums - TILTS[:, None] * sizes
    highs = (tilted - np.minimum.accumulate(tilted, axis=1)).argmax(axis=1)
    lows = np.where(np.arange(len(sums)) <= highs[:, None], tilted, np.inf).argmin(axis=1)
    nats = (sums[highs] - sums[lows]) ** 2 / (2 * np.maximum(sizes[highs] - sizes[lows], 1))
    best = int(nats.argmax())
    return int(lows[best]), int(highs[best]), float(nats[best])
