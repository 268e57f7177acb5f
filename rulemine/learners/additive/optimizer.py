"""Local search over sums.

A rule is worth G²/2H, where G and H are the sums of its rows' gradients and curvatures. So each move is a search for
one body, as it is in a list.
"""

import math
import time
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rulemine import tuning
from rulemine.data.table import Floats
from rulemine.kernels.codes import Bits, Features, to_bits, to_mask
from rulemine.kernels.records import FITTED_POINTS, Gain, RowStatistics, Terms
from rulemine.kernels.sums import add_up_covers
from rulemine.learners.additive.rule_sum import Scorecard, Term
from rulemine.learners.body_search import NO_BODY, BodySearch
from rulemine.learners.problem import Entry, Problem
from rulemine.objectives.objective import Objective
from rulemine.objectives.price import Price, price_of_points
from rulemine.objectives.sum_losses import SumLoss
from rulemine.scores.significance import evidence_needed

WIDENINGS = 8
"""How often a search is repeated for a wider rule, when its best one has too few positives."""
ROUGHLY = 0.3
"""While rules come and go, points have converged when a step is shorter than this."""


class Found(NamedTuple):
    entry: Entry
    value: float
    cover: Bits


class SumOptimizer:
    def __init__(
        self,
        problem: Problem,
        objective: Objective[SumLoss],
        positives: Floats,
        terms: Iterable[Term],
        starts: list[float] | None,
        random: np.random.Generator,
        deadline: float = math.inf,
    ) -> None:
        """`positives` has the shape (outputs, rows): what each row counts for under the limit on positives."""
        self.problem, self.objective, self.positives = problem, objective, positives
        self.loss, self.random, self.deadline = objective.loss, random, deadline
        self.search = BodySearch(problem, objective.constraints.max_length, random, tuning.SET_FACTOR)
        self.first_loss = self.loss.total()
        self.cards = [
            Scorecard(self.loss, output, problem.every_row, Term(Entry(NO_BODY, output)))
            for output in range(len(self.loss.scores))
        ]
        self._no_labels = np.zeros(len(problem.labels), np.int32)
        for card, start in zip(self.cards, starts or (), strict=False):
            card.move([0], start - card.points)
        for term in terms:
            is_given = term.given is not None and problem.given is not None
            cover = to_bits(problem.given[term.given]) if is_given else problem.cover(term.entry.body)  # type: ignore[index]
            self.cards[term.entry.head].add(term, cover & problem.every_row, problem.weights)
        self.price = self.fair_price()
        self.converge(ROUGHLY)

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
        noise, saved = self.loss.noise(), max(0, self.first_loss - self.loss.total())
        for card in self.cards:
            card.noise = noise
        per_condition = saved * self.loss.price_per_condition / len(self.cards)
        return price_of_points(noise, per_condition, len(self.cards)) * self.objective.simplicity

    def converge(self, tolerance: float) -> None:
        for card in self.cards:
            card.converge(tolerance)

    def make_pass(self) -> None:
        self.propose()
        self.sweep(tuning.SUM_TRIES)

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

    def prune(self) -> None:
        for card in self.cards:
            self._prune(card)

    def _add_rule(self, card: Scorecard) -> bool:
        if len(self.entries) >= self.objective.constraints.max_rules:
            return False
        residuals, curvature = self._centred_derivatives(card)
        # A rule that is there already is a good start for one that refines it.
        stems = [
            NO_BODY,
            *(card.terms[each].entry.body for each in self.random.integers(len(card.terms), size=tuning.STEMS)),
        ]
        found = [
            each
            for sign in (1, -1)
            for stem in stems
            if (stem is NO_BODY or len(stem))
            and (each := self._find(card, sign * residuals, curvature, stem, tuning.NEW_TRIES, self.loss.shrinkage, 0))
        ]
        if not found or (best := max(found, key=lambda each: each.value)).value <= 0:
            return False
        card.add(Term(best.entry), best.cover, curvature)
        if card.refit() > self.loss.max_step:
            card.converge(ROUGHLY)
        return True

    def _improve(self, card: Scorecard, place: int, tries: int) -> None:
        """Search with the rule's points taken away, and keep another body only if the true cost falls."""
        term, points, shrinkage = card.terms[place], float(card.points[place]), float(card.shrinkages()[place])
        scores = self.loss.scores[card.output].copy()
        card.move([place], np.array([-points]))
        residuals, curvature = self._centred_derivatives(card)
        sign = math.copysign(1, points)
        found = self._find(card, sign * residuals, curvature, term.entry.body, tries, shrinkage, term.entry.size)
        changed = None
        if found and not np.array_equal(found.cover, card.covers[place]):
            changed = self._try(card, place, found, points, shrinkage)
        elif found and self._price_of(found.entry) < self._price_of(term.entry):
            card.terms[place] = Term(found.entry)
        card.points[place] = points
        self.loss.scores[card.output] = scores
        self.loss.rescored(card.output)
        if (
            found
            and changed
            and changed[0] < self.loss.total() + shrinkage * points**2 / 2 + self._price_of(term.entry)
        ):
            card.move([place], np.array([-points]))
            card.terms[place], card.covers[place] = Term(found.entry), found.cover
            card.move([0, place], changed[1])

    def _try(self, card: Scorecard, place: int, found: Found, points: float, shrinkage: float) -> tuple[float, Floats]:
        """The cost with another cover for a rule, and the steps that it takes for the start and the points."""
        from rulemine.kernels.sums import add_points

        covers, steps = np.array([card.covers[0], found.cover]), np.array([0, points])
        add_points(covers, steps, self.loss.scores[card.output])
        self.loss.rescored(card.output)
        residuals, curvature = self.loss.derivatives(card.output)
        gradient = add_up_covers(covers, covers[0], residuals) - [0, shrinkage * points]
        total, inside = add_up_covers(covers, covers[0], curvature)
        step = np.linalg.solve([[total + 1e-9, inside], [inside, inside + shrinkage]], gradient)
        step /= max(1, np.abs(step).max() / self.loss.max_step)
        add_points(covers, step, self.loss.scores[card.output])
        self.loss.rescored(card.output)
        steps += step
        return self.loss.total() + shrinkage * steps[1] ** 2 / 2 + self._price_of(found.entry), steps

    def _prune(self, card: Scorecard) -> None:
        """Delete the rule that pays least while any does not, allowing for the others taking over its work."""
        card.converge(ROUGHLY)
        step, inverse = card.newton_step()
        points, constraints = card.points + step.clip(-ROUGHLY, ROUGHLY), self.objective.constraints
        least = evidence_needed(constraints.significance) * math.log(2) * card.noise if constraints.significance else 0
        prices = np.array([max(least, self._price_of(term.entry)) for term in card.terms])
        prices[self._lack_positives(card, card.covers)] = np.inf
        prices[[place for place, term in enumerate(card.terms) if place == 0 or term.given is not None]] = -np.inf
        kept = list(range(len(points)))
        # Far from zero the curvature understates what a rule saves, since the loss levels off there.
        floor = self._saved_alone(card)
        while True:
            worth = points[kept] ** 2 / (2 * np.diag(inverse)[kept])
            net = worth * floor[kept] - prices[kept]
            if net.min() > 0:
                break
            worst = kept.pop(int(net.argmin()))
            column = inverse[worst].copy()
            points -= column * points[worst] / column[worst]
            inverse -= np.outer(column, column) / column[worst]
            points[worst] = 0
        if len(kept) < len(points):
            card.move(slice(None), points - card.points)
            card.keep(kept)
            card.converge(ROUGHLY)

    def _saved_alone(self, card: Scorecard) -> Floats:
        return np.ones(len(card.terms))

    def _centred_derivatives(self, card: Scorecard) -> tuple[Floats, Floats]:
        """As they would be once the starting score had been fitted."""
        residuals, curvature = self.loss.derivatives(card.output)
        return residuals - curvature * (residuals.sum() / max(curvature.sum(), 1e-9)), curvature

    def _find(
        self,
        card: Scorecard,
        residuals: Floats,
        curvature: Floats,
        body: Features,
        tries: int,
        shrinkage: float,
        freed: int,
    ) -> Found | None:
        """The best body for rows whose score should rise. `freed` conditions make room for it in the budget."""
        groups = np.zeros((3, len(self.problem.every_row)), np.uint64)
        groups[0] = self.problem.every_row
        statistics = RowStatistics(residuals, curvature, self._no_labels, np.zeros(1), groups)
        constraints, price, total = self.objective.constraints, self.price, float(curvature.sum())
        room = constraints.max_length
        if constraints.max_conditions < math.inf:
            room = int(min(room, constraints.max_conditions + freed - sum(entry.size for entry in self.entries)))
        # A cover and its complement tie. With a little more in all, the smaller one wins, and the start is a usual row.
        gain = Gain(FITTED_POINTS, 0, total * 1.0001 + 1e-9, 0.0, shrinkage)
        least = tuning.FEWEST_ROWS * total / self.problem.weight * min(1, self.problem.weight / tuning.FEW_ROWS)
        for _ in range(WIDENINGS):
            terms = Terms(
                gain, float(price.per_bit[card.output]), float(price.per_condition), float(price.per_rule),
                room, least, 0.0, self.problem.pessimistic,
            )  # fmt: skip
            best, value, cover = self.search.improve(
                statistics, terms, body, tries, grows=bool(tuning.GROW and not freed), regrows=bool(tuning.GROW)
            )
            if not len(best):
                return None
            cover = cover & self.problem.every_row
            if not self._lack_positives(card, cover[None])[0]:
                return Found(Entry(best, card.output), value, cover)
            least = 2 * max(least, float(curvature[to_mask(cover)].sum()))
        return None

    def _lack_positives(self, card: Scorecard, covers: Bits) -> np.ndarray:
        constraints, positives = self.objective.constraints, self.positives[card.output]
        if not (constraints.min_positives or constraints.min_recall):
            return np.zeros(len(covers), bool)
        return add_up_covers(covers, self.problem.every_row, positives) < constraints.positives_needed(positives.sum())

    def _price_of(self, entry: Entry) -> float:
        return self.price.of(entry.head, entry.bits, entry.size)

    def _has_time(self) -> bool:
        return time.monotonic() <= self.deadline
