"""One rule for one class: found by the search, and pruned on held-out rows if the recipe says so."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rulemine.data.table import Floats
from rulemine.kernels.codes import NONE, Bits, Features, Integers, to_mask
from rulemine.kernels.counter import Counter
from rulemine.learners.problem import Problem
from rulemine.learners.settings import Settings
from rulemine.objectives.losses import Mistakes
from rulemine.objectives.objective import Objective
from rulemine.rules.model import Counts
from rulemine.search.searcher import Searcher

SEED_TRIES = 20


class Grown(NamedTuple):
    body: Integers
    """Numbers into its grower's features."""
    features: Features
    cover: Bits
    counts: Counts
    """On the rows that were left for it."""
    rank: tuple[float, ...] = ()


class Grower:
    def __init__(
        self,
        problem: Problem,
        objective: Objective[Mistakes],
        searcher: Searcher,
        settings: Settings,
        head: int,
        weights: Floats,
    ) -> None:
        self.head, self.searcher, self.recipe, self.chance = head, searcher, settings.recipe, objective.chance
        costs = objective.loss.signed_costs(head)
        others = np.delete(problem.totals, head)
        cost_per_negative = float(-np.delete(costs, head) @ others / (others.sum() or 1))
        self.constraints = objective.constraints.for_class(problem.totals[head], costs[head], cost_per_negative)
        if settings.min_precision is None or settings.optimize:
            # A rule that does more harm than good cannot help a classifier.
            self.constraints = replace(self.constraints, min_precision=0.5)
        self.seen = problem.counter_for(weights * costs.take(problem.labels), settings.jobs)
        """Counts as the search does, which under `--missing pessimistic` is not as things are."""
        self.signed, self.features = self.seen.signed, self.seen.features
        self.real = Counter(problem.data, self.features, self.signed) if problem.pessimistic else self.seen

    def grow(self, signed: Floats, stem: Integers | None = None, prune_by_errors: bool = False) -> Grown | None:
        """The best rule for rows with these signed weights, or the best that goes on from a stem."""
        body = np.zeros(0, np.int64) if stem is None else stem
        held_out = self._held_out(signed)
        growing = signed if held_out is None else signed - held_out
        if len(body):
            growing = growing * to_mask(self.seen.cover(body))
        found, rank = self._search(self.seen.with_weights(growing), self.constraints.max_length - len(body))
        body = np.append(body, found)
        if not len(body):
            return None
        if held_out is not None:
            body = self._pruned(body, held_out, prune_by_errors)
        return self.grown(body, signed)._replace(rank=rank)

    def grown(self, body: Integers, signed: Floats) -> Grown:
        cover = self.real.cover(body)
        covered = signed[to_mask(cover)]
        p, positives = float(np.maximum(covered, 0).sum()), float(np.maximum(signed, 0).sum())
        counts = Counts(p, p - float(covered.sum()), positives, positives - float(signed.sum()))
        return Grown(body, self.features.take(body), cover, counts)

    def _search(self, counter: Counter, room: int) -> tuple[Integers, tuple[float, ...]]:
        for _ in range(SEED_TRIES if self.recipe.seeded and counter.P else 1):
            chosen = counter.seed_features(self.searcher.random) if self.recipe.seeded and counter.P else None
            among = counter if chosen is None else Counter(counter.data, self.features.take(chosen), counter.signed)
            for best in self.searcher.find(among, replace(self.constraints, max_length=room), self.chance):
                body = np.array(best.body, np.int64)
                return body if chosen is None else chosen[body], best.rank
        return np.zeros(0, np.int64), ()

    def _held_out(self, signed: Floats) -> Floats | None:
        """The signed weights of a random share of the positives and of the negatives."""
        if not self.recipe.holdout:
            return None
        held_out = np.zeros_like(signed)
        for rows in (np.flatnonzero(signed > 0), np.flatnonzero(signed < 0)):
            drawn = self.searcher.random.permutation(rows)[: int(len(rows) * self.recipe.holdout)]
            held_out[drawn] = signed[drawn]
        return held_out

    def _pruned(self, body: Integers, held_out: Floats, by_errors: bool) -> Integers:
        """The start of the body that does best on the held-out rows; of equals, the shortest."""
        starts = np.where(np.tri(len(body), dtype=bool), body, NONE)
        p, n = self.seen.with_weights(held_out).count(starts, np.arange(len(body)), np.full(len(body), NONE))
        if not held_out.max() > 0:
            return body
        return body[: np.argmax(p - n if by_errors else (p + 1) / (p + n + 2)) + 1]
