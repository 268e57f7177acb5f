"""Local search over sums.

A rule is worth G²/2H, where G and H are the sums of its rows' gradients and curvatures. So each move is a search for
one body, as it is in a list.
"""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rulemine import tuning
from rulemine.data.table import Floats, Indices, Mask
from rulemine.features.axes import ScaleAxis
from rulemine.kernels.codes import FIRST, Bits, Features, to_bits, to_mask
from rulemine.kernels.counter import Counter
from rulemine.kernels.records import FITTED_POINTS, Gain, RowStatistics, Terms
from rulemine.kernels.sums import add_up_covers
from rulemine.learners.additive.scorecard import TINY, Scorecard, Term
from rulemine.learners.body_search import NO_BODY, ONLY_POLISH, BodySearch, draw_attempts
from rulemine.learners.problem import Entry, Problem
from rulemine.objectives.objective import Objective
from rulemine.objectives.price import Price, price_of_points
from rulemine.objectives.sum_losses import SumLoss
from rulemine.parallel import in_threads
from rulemine.scores.significance import evidence_needed

WIDENINGS = 8
"""How often a search is repeated for a wider rule, when its best one has too few positives."""


class Found(NamedTuple):
    entry: Entry
    value: float
    cover: Bits


class SumOptimizer:
    def __init__(
        self,
        problem: Problem,
        objective: Objective[SumLoss],
        random: np.random.Generator,
        deadline: float = math.inf,
        jobs: int | None = 1,
    ) -> None:
        self.problem, self.objective, self.loss = problem, objective, objective.loss
        self.random, self.deadline, self.jobs = random, deadline, jobs
        self.search = BodySearch(problem, objective.constraints.max_length, tuning.SET_FACTOR)
        self.first_loss = self.loss.total()
        outputs = range(len(self.loss.scores))
        self.cards = [Scorecard(self.loss, problem.every_row, Term(Entry(NO_BODY, output))) for output in outputs]
        self.price = self.fair_price()
        self._no_labels = np.zeros(len(problem.labels), np.int32)
        self._groups = np.zeros((3, len(problem.every_row)), np.uint64)
        self._groups[0] = problem.every_row

    def begin_with(self, terms: Iterable[Term], starts: Sequence[float] = ()) -> None:
        problem = self.problem
        for card, start in zip(self.cards, starts, strict=False):
            card.move([0], start - card.points)
        for term in terms:
            if term.given is None or problem.given is None:
                cover = problem.cover(term.entry.body)
            else:
                cover = to_bits(problem.given[term.given]) & problem.every_row
            self.cards[term.entry.head].add(term, cover)
        self.price = self.fair_price()
        for card in self.cards:
            card.converge()

    @property
    def terms(self) -> list[Term]:
        return [
            term._replace(points=points)
            for card in self.cards
            for term, points in zip(card.terms[1:], card.points[1:].tolist(), strict=True)
        ]

    @property
    def entries(self) -> list[Entry]:
        """Of the rules that are learned."""
        return [term.entry for card in self.cards for term in card.terms[1:] if term.given is None]

    def fair_price(self) -> Price:
        """For the noise that is left, to which the shrinkage is set as well."""
        noise, saved = self.loss.noise(), max(0, self.first_loss - self.loss.total())
        for card in self.cards:
            card.noise = noise
        self.loss.adapt(np.concatenate([card.points[1:] for card in self.cards]))
        per_condition = saved * self.loss.share_per_condition / len(self.cards)
        price = price_of_points(noise, per_condition, len(self.cards)) * self.objective.simplicity
        evidence = self.objective.chance.evidence_per_bit * math.log(2) * noise
        return replace(price, per_bit=np.maximum(price.per_bit, evidence))

    def make_pass(self) -> None:
        self.propose()
        self.sweep(1)

    def propose(self) -> None:
        """Add rules while they pay, but not so many that the first ones mislead the others for long."""
        growing = list(self.cards)
        for _ in range(tuning.NEW_TERMS + int(tuning.NEW_TERM_SHARE * len(self.entries) / len(self.cards))):
            growing = [card for card in growing if self._has_time() and self._add_rule(card)]

    def propose_parts(self) -> None:
        """Offer each condition as a rule of its own. Two effects that add up can pass for two joint ones."""
        for card in self.cards:
            known = {cover.tobytes() for each in card.covers for cover in (each, self.problem.every_row & ~each)}
            for body in [term.entry.body for term in card.terms if len(term.entry.body) > 1]:
                for part in map(self._smaller_side, body[:, None]):
                    if (cover := self.problem.cover(part)).tobytes() not in known:
                        known |= {cover.tobytes(), (self.problem.every_row & ~cover).tobytes()}
                        card.add(Term(Entry(part.copy(), card.output)), cover)
            self._prune(card)

    def _smaller_side(self, part: Features) -> Features:
        """A condition or its opposite, whichever has fewer rows, so that the start stays a usual row."""
        features, (feature,), inside = self.problem.space.features, part, self.problem.mask(part)
        if 2 * np.count_nonzero(inside) <= self.problem.rows:
            return part
        is_beside = (features["low"] == feature["high"]) | (features["high"] == feature["low"])
        is_beside |= (features["low"] == feature["low"]) & (features["negated"] != feature["negated"])
        for other in features[is_beside & (features["axis"] == feature["axis"])][:, None]:
            if np.array_equal(self.problem.mask(other), ~inside & (self.problem.weights > 0)):
                return other
        return part

    def propose_hidden(self) -> None:
        """Add rules that no single condition hints at, by trying each of many conditions as a start."""
        features = self.problem.space.features
        for card in self.cards:
            while self._has_time() and self._add_rule(card, features[self._promising_starts(card)][:, None]):
                pass

    def _promising_starts(self, card: Scorecard) -> Indices:
        """The features of small covers whose residuals stand out most, with at most a few of each column."""
        problem, (residuals, curvature) = self.problem, self.loss.derivatives(card.output)
        features = problem.space.features
        above, below = Counter(problem.data, features, residuals).count_each()
        sizes = Counter(problem.data, features, curvature).count_each()[0]
        ranked = np.argsort(-((above - below) ** 2) / (sizes + self.loss.shrinkage + 1), kind="stable")
        on_scale = np.array([isinstance(axis, ScaleAxis) for axis in problem.space.axes])[features["axis"]]
        # Thresholds on one side of a column are much alike, while its labels are not.
        kinds = np.where(
            on_scale, -1 - 2 * features["axis"].astype(int) - (features["low"] == FIRST), np.arange(len(features))
        )
        firsts = np.sort(np.unique(kinds[ranked], return_index=True)[1])
        return ranked[firsts[: tuning.HIDDEN_STARTS // len(self.cards)]]

    def sweep(self, tries: int) -> None:
        """Improve each rule, and delete those that do not pay.

        The searches run side by side on the sum as it stands. What they find is then tried one rule at a time.
        """
        for card in self.cards:
            self._prune(card)
            places = [place for place, term in enumerate(card.terms) if place and term.given is None]
            searches = [(place, draw_attempts(self.random, tries)) for place in places]
            better = list(in_threads(partial(self._better_body, card), searches, self.jobs))
            for place, found in zip(places, better, strict=True):
                if found and found.entry.size <= self._room(card, place):
                    self._exchange(card, place, found)
            self._prune(card)

    def _add_rule(self, card: Scorecard, stems: Iterable[Features] = (NO_BODY,)) -> bool:
        if len(self.entries) >= self.objective.constraints.max_rules:
            return False
        residuals, curvature = self.loss.derivatives(card.output)
        searches = ((sign * residuals, curvature, stem) for stem in stems for sign in (1, -1))
        found = in_threads(lambda each: self._find(card, *each), searches, self.jobs)
        best = max(filter(None, found), key=lambda each: each.value, default=None)
        if best is None or best.value <= 0:
            return False
        card.add(Term(best.entry), best.cover)
        if card.refit(residuals, curvature) > self.loss.max_step:
            card.converge()
        return True

    def _better_body(self, card: Scorecard, search: tuple[int, Floats]) -> Found | None:
        place, attempts = search
        if not self._has_time():
            return None
        points, body = card.points[place], card.terms[place].entry.body
        residuals, curvature = self.loss.derivatives_without(card.output, to_mask(card.covers[place]), points)
        return self._find(card, residuals * np.sign(points), curvature, body, place, attempts)

    def _exchange(self, card: Scorecard, place: int, found: Found) -> None:
        saved_price = self._price_of(card.terms[place].entry) - self._price_of(found.entry)
        if not np.array_equal(found.cover, card.covers[place]):
            card.exchange(place, Term(found.entry), found.cover, saved_price)
        elif saved_price > 0:
            card.terms[place] = Term(found.entry)

    def _prune(self, card: Scorecard) -> None:
        card.converge()
        level = self.objective.constraints.significance
        least = evidence_needed(level) * math.log(2) * card.noise if level else 0.0
        prices = np.array([max(least, self._price_of(term.entry)) for term in card.terms], float)
        prices[self._lack_positives(card, card.covers)] = np.inf
        prices[[place for place, term in enumerate(card.terms) if place == 0 or term.given is not None]] = -np.inf
        card.prune(prices)

    def _find(
        self,
        card: Scorecard,
        residuals: Floats,
        curvature: Floats,
        stem: Features,
        place: int | None = None,
        attempts: Floats = ONLY_POLISH,
    ) -> Found | None:
        """The best body for rows whose score should rise: a new one, or one for the rule at this place."""
        price, room, total = self.price, self._room(card, place), float(curvature.sum()) + TINY
        centred = residuals - curvature * (residuals.sum() / total)
        statistics = RowStatistics(centred, curvature, self._no_labels, np.zeros(1), self._groups)
        shrinkage = self.loss.shrinkage if place is None else float(card.shrinkages()[place])
        # A cover ties with its complement. With a little more in all the smaller wins, and the start is a usual row.
        gain = Gain(FITTED_POINTS, 0, total * 1.0001, 0.0, shrinkage + TINY)
        least = total * tuning.FEWEST_ROWS / max(self.problem.weight, 2 * tuning.FEW_ROWS)
        for _ in range(WIDENINGS):
            terms = Terms(
                gain, float(price.per_bit[card.output]), float(price.per_condition), float(price.per_rule),
                room, least, 0.0, self.problem.pessimistic,
            )  # fmt: skip
            body, value, cover = self.search.improve(statistics, terms, stem, attempts)
            if not len(body):
                return None
            cover = cover & self.problem.every_row
            if not self._lack_positives(card, cover[None])[0]:
                return Found(Entry(body, card.output), value, cover)
            least = 2 * max(least, float(curvature[to_mask(cover)].sum()))
        return None

    def _room(self, card: Scorecard, place: int | None) -> int:
        """The conditions that a new rule may have, or the rule at this place."""
        constraints, freed = self.objective.constraints, 0 if place is None else card.terms[place].entry.size
        if constraints.max_conditions == math.inf:
            return constraints.max_length
        used = sum(each.size for each in self.entries)
        return int(min(constraints.max_length, constraints.max_conditions + freed - used))

    def _lack_positives(self, card: Scorecard, covers: Bits) -> Mask:
        constraints = self.objective.constraints
        if not (constraints.min_positives or constraints.min_recall):
            return np.zeros(len(covers), bool)
        positives = self.loss.positives(card.output)
        return add_up_covers(covers, self.problem.every_row, positives) < constraints.positives_needed(positives.sum())

    def _price_of(self, entry: Entry) -> float:
        return self.price.of(entry.head, entry.bits, entry.size)

    def _has_time(self) -> bool:
        return time.monotonic() <= self.deadline
