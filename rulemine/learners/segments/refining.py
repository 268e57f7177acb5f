"""A search sees few thresholds. What it finds is looked at again with many, and so are short stretches of a column."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from rulemine import tuning
from rulemine.data.table import Floats
from rulemine.features.axes import ScaleAxis
from rulemine.features.sharpening import Sharpened, sharpened
from rulemine.features.thresholds import roundness
from rulemine.kernels.codes import FIRST, NONE, Features, join_features
from rulemine.kernels.counter import Counter
from rulemine.learners.segments.aims import Aim
from rulemine.learners.task import Task
from rulemine.objectives.constraints import Constraints
from rulemine.scores.combination import Score
from rulemine.scores.coverage import Coverage
from rulemine.scores.significance import contrast
from rulemine.search.frame import coverage_of

FINE_CUTS = 4_000
"""Enough to place the ends of a day in a year to two hours."""
TILTS = 0.05 * 2.0 ** np.arange(9)
"""A stretch is sought among the rows that lie more than each of these standard deviations above the whole."""


class Refiner:
    def __init__(self, task: Task, score: Score) -> None:
        coarse, self.score, self.jobs = task.problem, score, task.settings.jobs
        self.choices = len(coarse.space.features)
        self.finer = Sharpened(coarse.space, {})
        if "max_thresholds" not in task.settings.given:
            self.finer = sharpened(coarse.space, task.source, coarse.space.features, FINE_CUTS)
        self.problem = replace(coarse, space=self.finer.space, data=self.finer.space.data)

    def coverage(self, aim: Aim, body: Features) -> Coverage:
        counter = aim.counter(self.problem, body, self.jobs)
        return self._counted(counter, np.arange(len(body)), np.array([NONE]))

    def with_sharp_thresholds(self, aim: Aim, body: Features, limits: Constraints) -> Features:
        """Move each threshold while that raises the score by more than a little, and by more than chance would."""
        for _ in range(tuning.REFINING_ROUNDS):
            before = body
            for slot in range(len(body)):
                body = self._with_best_threshold(aim, body, slot, limits)
            if body is before:
                break
        return body

    def _with_best_threshold(self, aim: Aim, body: Features, slot: int, limits: Constraints) -> Features:
        old, features = body[slot], self.problem.space.features
        axis = self.problem.space.axes[old["axis"]]
        if (
            old["axis"] not in self.finer.codes
            or not isinstance(axis, ScaleAxis)
            or old["high"] <= FIRST
            or old["size"] > 1
        ):
            return body
        fixed, moving = ("low", "high") if old["low"] == FIRST else ("high", "low")
        others = features[(features["axis"] == old["axis"]) & (features[fixed] == old[fixed]) & (features["size"] == 1)]
        counter, own = aim.counter(self.problem, join_features([body, others]), self.jobs), np.arange(len(body))
        stem = np.delete(own, slot)
        now, tried = (
            self._counted(counter, stem, own[[slot]]),
            self._counted(counter, stem, len(body) + np.arange(len(others))),
        )
        is_narrower = tried.p + tried.n < now.p + now.n
        with np.errstate(invalid="ignore"):
            bits = np.where(is_narrower, contrast(tried, now), contrast(now, tried))
        base, value = (
            self.score(coverage_of(counter, counter.totals, now.length, self.choices))[0, 0],
            self.score(now)[0, 0],
        )
        gains = np.where(
            limits.admit(tried, counter.P) & (bits >= tuning.REFINING_BITS), self.score(tried)[0] - value, 0
        )
        if gains.max(initial=0) <= tuning.REFINING_GAIN * abs(value - base):
            return body
        cuts = others[moving] - FIRST - 1
        rounder = roundness(axis.kind, axis.cuts.below, axis.cuts.above)[cuts]
        chosen = np.lexsort([gains, rounder, gains >= tuning.NEARLY_AS_GOOD * gains.max()])[-1]
        return join_features([body[:slot], others[[chosen]], body[slot + 1 :]])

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
        counter, own, nothing = aim.counter(self.problem, body, self.jobs), np.arange(len(body)), np.array([NONE])
        whole, worth = self._counted(counter, own, nothing), []
        for slot in own:
            wider = self._counted(counter, np.delete(own, slot), nothing)
            is_better = whole.gain[0] >= (1 + tuning.REFINING_GAIN) * wider.gain[0]
            evidence = float(contrast(whole, wider)[0] / body["bits"][slot]) if is_better else 0.0
            worth.append(evidence if wider.gain[0] <= 0 or limits.admit(wider, counter.P)[0] else np.inf)
        return worth

    def stretches(self, aim: Aim) -> Iterator[Features]:
        """Of each finely cut column, the interval that stands out most, if it does so beyond chance."""
        space = self.problem.space
        deviations, weights = aim.deviations(self.problem)
        above, below = Counter(space.data, space.features[:0], deviations).counts_by_code()
        rows = Counter(space.data, space.features[:0], weights).counts_by_code()[0]
        for number in self.finer.codes:
            axis, own = (
                space.axes[number],
                slice(space.data.offsets[number] + FIRST, space.data.offsets[number + 1] - 1),
            )
            low, high, nats = _best_stretch((above - below)[own], rows[own])
            features = space.features[space.features["axis"] == number]
            ends = (
                features[(features["low"] == FIRST + low) & (features["high"] == axis.end)],
                features[(features["low"] == FIRST) & (features["high"] == FIRST + high)],
            )
            if len(body := join_features(list(ends))) and nats / np.log(2) >= body["bits"].sum():
                yield body

    def _counted(self, counter: Counter, stem: np.ndarray, added: np.ndarray) -> Coverage:
        counts = counter.count(stem[None], np.zeros(len(added), np.int64), added)
        sizes = np.append(counter.features["size"], 0).astype(np.int64)
        return coverage_of(counter, counts, sizes[stem].sum() + sizes[added], self.choices)


def _best_stretch(deviations: Floats, rows: Floats) -> tuple[int, int, float]:
    """Its first code, the code after it, and its log-likelihood ratio. Each tilt gives a run of the largest sum."""
    sums, sizes = np.append(0, deviations.cumsum()), np.append(0, rows.cumsum())
    tilted = sums - TILTS[:, None] * sizes
    highs = (tilted - np.minimum.accumulate(tilted, axis=1)).argmax(axis=1)
    lows = np.where(np.arange(len(sums)) <= highs[:, None], tilted, np.inf).argmin(axis=1)
    nats = (sums[highs] - sums[lows]) ** 2 / (2 * np.maximum(sizes[highs] - sizes[lows], 1))
    best = int(nats.argmax())
    return int(lows[best]), int(highs[best]), float(nats[best])
