"""Local search over sums.

A rule is worth G²/2H, where G and H are the sums of its rows' gradients and curvatures. So each move is a search for
one body, as it is in a list.
"""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rulemine import tuning
from rulemine.data.table import Floats, Mask
from rulemine.kernels.codes import Bits, to_bits, to_mask
from rulemine.kernels.records import FITTED_POINTS, Gain, RowStatistics, Terms
from rulemine.kernels.sums import add_up_covers
from rulemine.learners.additive.scorecard import TINY, Scorecard, Term
from rulemine.learners.body_search import NO_BODY, BodySearch
from rulemine.learners.problem import Entry, Problem
from rulemine.objectives.chance import LEVEL
from rulemine.objectives.objective import Objective
from rulemine.objectives.price import Price, price_of_points
from rulemine.objectives.sum_losses import SumLoss
from rulemine.scores.significance import evidence_needed

WIDENINGS = 8
"""How often a search is repeated for a wider rule, when its best one has too few positives."""


class Found(NamedTuple):
    entry: Entry
    value: float
    cover: Bits


class SumOptimizer:
    def __init__(
        self, problem: Problem, objective: Objective[SumLoss], random: np.random.Generator, deadline: float = math.inf
    ) -> None:
        self.problem, self.objective, self.loss, self.deadline = problem, objective, objective.loss, deadline
        self.search = BodySearch(problem, objective.constraints.max_length, random, tuning.SET_FACTOR)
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

    def has_only_clear_effects(self) -> bool:
        """Whether the rules that beat chance all do so by far.

        Real effects usually come in all sizes, so that where some just beat chance, weaker rules hold some truth too.
        Where none lies near that line, the rules below it are luck.
        """
        margins = []
        for card in self.cards:
            for term, worth in zip(card.terms, card.worths(), strict=True):
                by_chance = (term.entry.bits * math.log(2) - math.log(LEVEL)) * card.noise
                if len(term.entry.body) and by_chance <= worth:
                    margins.append(worth / by_chance * len(term.entry.body))
        return bool(margins) and len(margins) * math.log(min(margins)) >= tuning.CLEAR_GAP

    def make_pass(self) -> None:
        self.propose()
        self.sweep(1)

    def propose(self) -> None:
        """Add rules while they pay, but not so many that the first ones mislead the others for long."""
        growing = list(self.cards)
        for _ in range(tuning.NEW_TERMS + int(tuning.NEW_TERM_SHARE * len(self.entries) / len(self.cards))):
            growing = [card for card in growing if self._has_time() and self._add_rule(card)]

    def sweep(self, tries: int) -> None:
        """Improve each rule in turn, and delete those that do not pay."""
        for card in self.cards:
            self._prune(card)
            for place in range(1, len(card.terms)):
                if card.terms[place].given is None and self._has_time():
                    self._improve(card, place, tries)
            self._prune(card)

    def _add_rule(self, card: Scorecard) -> bool:
        if len(self.entries) >= self.objective.constraints.max_rules:
            return False
        residuals, curvature = self.loss.derivatives(card.output)
        either_way = (self._find(card, sign * residuals, curvature, None, 0) for sign in (1, -1))
        best = max(filter(None, either_way), key=lambda found: found.value, default=None)
        if best is None or best.value <= 0:
            return False
        card.add(Term(best.entry), best.cover)
        card.measure_overlaps(curvature, first=len(card.terms) - 1)
        if card.refit(residuals) > self.loss.max_step:
            card.converge()
        return True

    def _improve(self, card: Scorecard, place: int, tries: int) -> None:
        residuals, curvature = card.derivatives_without(place)
        if not (found := self._find(card, np.sign(card.points[place]) * residuals, curvature, place, tries)):
            return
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
        self, card: Scorecard, residuals: Floats, curvature: Floats, place: int | None, tries: int
    ) -> Found | None:
        """The best body for rows whose score should rise: a new one, or one for the rule at this place."""
        entry = Entry(NO_BODY, card.output) if place is None else card.terms[place].entry
        constraints, price, total = self.objective.constraints, self.price, float(curvature.sum()) + TINY
        centred = residuals - curvature * (residuals.sum() / total)
        statistics = RowStatistics(centred, curvature, self._no_labels, np.zeros(1), self._groups)
        room = constraints.max_length
        if constraints.max_conditions < math.inf:
            room = int(min(room, constraints.max_conditions + entry.size - sum(each.size for each in self.entries)))
        shrinkage = self.loss.shrinkage if place is None else float(card.shrinkages()[place])
        # A cover ties with its complement. With a little more in all the smaller wins, and the start is a usual row.
        gain = Gain(FITTED_POINTS, 0, total * 1.0001, 0.0, shrinkage + TINY)
        least = total * tuning.FEWEST_ROWS / max(self.problem.weight, 2 * tuning.FEW_ROWS)
        for _ in range(WIDENINGS):
            terms = Terms(
                gain, float(price.per_bit[card.output]), float(price.per_condition), float(price.per_rule),
                room, least, 0.0, self.problem.pessimistic,
            )  # fmt: skip
            body, value, cover = self.search.improve(statistics, terms, entry.body, tries)
            if not len(body):
                return None
            cover = cover & self.problem.every_row
            if not self._lack_positives(card, cover[None])[0]:
                return Found(Entry(body, card.output), value, cover)
            least = 2 * max(least, float(curvature[to_mask(cover)].sum()))
        return None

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
