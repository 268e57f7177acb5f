"""The rules of a sum in the making, and the fitting of their points."""

from typing import NamedTuple

import numpy as np

from rulemine.data.table import Floats
from rulemine.kernels.codes import Bits
from rulemine.kernels.sums import add_points, add_up_covers
from rulemine.learners.problem import Entry
from rulemine.objectives.sum_losses import SumLoss

FIXED = 1e18
"""A curvature against which no data moves a rule's points."""
TINY = 1e-9
ROUGHLY, CLOSELY = 0.3, 0.003
"""Points have converged when a step is shorter than this: while rules come and go, and at the end."""
MAX_STEPS = 12
STALENESS = 0.3
"""The overlaps are measured anew when a cover's curvature has changed by this share of the tolerance."""


class Term(NamedTuple):
    """A rule of a sum. Its entry's head is the output whose score it changes."""

    entry: Entry
    points: float = 0
    given: int | None = None
    """Its place among the rules to start from, whose bodies stay as they are."""
    is_fixed: bool = False
    """So do its points."""


class Scorecard:
    """The rules of one output. The first has every row as its cover, and the starting score as its points."""

    def __init__(self, loss: SumLoss, every_row: Bits, start: Term) -> None:
        self.loss, self.output = loss, start.entry.head
        self.terms, self.covers = [start], every_row[None].copy()
        self.points = loss.starts[[self.output]]
        self.overlaps = np.zeros((1, 1))
        """The curvature of the rows that each two covers share. Newton steps can do with one that is a little old."""
        self._measured_with, self._is_measured = np.zeros(len(loss.weights)), np.zeros(1, bool)
        self.noise = 1.0

    def add(self, term: Term, cover: Bits) -> None:
        self.terms.append(term)
        self.covers, self.points = np.vstack([self.covers, cover]), np.append(self.points, term.points)
        overlaps = np.zeros((len(self.terms), len(self.terms)))
        overlaps[:-1, :-1] = self.overlaps
        self.overlaps, self._is_measured = overlaps, np.append(self._is_measured, False)
        if term.points:
            self._add_to_scores(cover[None], np.array([term.points]))

    def move(self, places: list[int] | slice, steps: Floats) -> None:
        self.points[places] += steps
        self._add_to_scores(self.covers[places], steps)

    def _add_to_scores(self, covers: Bits, steps: Floats) -> None:
        add_points(covers, steps, self.loss.scores[self.output])
        self.loss.rescored(self.output)

    def shrinkages(self) -> Floats:
        """Those of a Cauchy prior: small points are mostly luck and are shrunk, while large ones are believed."""
        shrinkages = self.loss.shrinkage / (1 + self.points**2 / (self.loss.large_points**2 * self.noise))
        shrinkages[0] = 0
        return np.asarray(shrinkages + TINY)

    def _measure_overlaps(self, curvature: Floats, tolerance: float) -> None:
        """Those of new covers, or all of them once some cover's curvature has changed by this share."""
        if (changes := np.abs(curvature - self._measured_with)).any():
            is_stale = add_up_covers(self.covers, self.covers[0], changes) > tolerance * np.diag(self.overlaps)
            if is_stale[0] or (is_stale & self._is_measured).any():
                self._measured_with, self._is_measured[:] = curvature, False
        for place in np.flatnonzero(~self._is_measured):
            self._is_measured[place] = True
            shared = add_up_covers(self.covers[self._is_measured], self.covers[place], self._measured_with)
            self.overlaps[place, self._is_measured] = self.overlaps[self._is_measured, place] = shared

    def refit(self, residuals: Floats, curvature: Floats, tolerance: float = ROUGHLY) -> float:
        """Take a Newton step, and give its full length. On a rare class that could overshoot without end."""
        self._measure_overlaps(curvature, STALENESS * tolerance)
        gradient = add_up_covers(self.covers, self.covers[0], residuals) - self.shrinkages() * self.points
        step = np.asarray(np.linalg.solve(self._curvature(), gradient), float)
        self.move(slice(None), self._damped(step))
        return float(np.abs(step).max())

    def refit_start(self) -> None:
        residuals, curvature = self.loss.derivatives(self.output)
        self.move([0], self._damped(np.array([residuals.sum() / (curvature.sum() + TINY)])))

    def converge(self, tolerance: float = ROUGHLY) -> None:
        for _ in range(MAX_STEPS):
            if self.refit(*self.loss.derivatives(self.output), tolerance) < tolerance * self.noise**0.5:
                return

    def worths(self) -> Floats:
        """What the loss would rise by without each rule, if the others were refitted."""
        self._measure_overlaps(self.loss.derivatives(self.output)[1], 0)
        return np.asarray(self.points**2 / (2 * np.diag(np.linalg.inv(self._curvature()))))

    def prune(self, prices: Floats) -> None:
        """Delete the rule that pays least while any does not, allowing for the others taking over its work.

        Near the best points the loss is quadratic, so this needs no pass over the rows (Hassibi and Stork, 1993).
        """
        points, inverse, kept = self.points.copy(), np.linalg.inv(self._curvature()), list(range(len(self.terms)))
        while (net := points[kept] ** 2 / (2 * np.diag(inverse)[kept]) - prices[kept]).min() <= 0:
            worst = kept.pop(int(net.argmin()))
            column = inverse[worst].copy()
            points -= column * points[worst] / column[worst]
            inverse -= np.outer(column, column) / column[worst]
            points[worst] = 0
        if len(kept) < len(points):
            self.move(slice(None), points - self.points)
            self._keep(kept)
            self.converge()

    def merge_copies(self) -> None:
        """Shrinkage is less on two halves than on the whole, so a rule can come twice, or with its complement."""
        first_with: dict[bytes, tuple[int, int]] = {}
        kept = []
        for place, cover in enumerate(self.covers):
            if cover.tobytes() not in first_with or self.terms[place].given is not None:
                kept.append(place)
                if not self.terms[place].is_fixed:
                    first_with |= {cover.tobytes(): (place, 1), (self.covers[0] & ~cover).tobytes(): (place, -1)}
                continue
            first, sign = first_with[cover.tobytes()]
            self.points[first] += sign * self.points[place]
            if sign < 0:
                self.points[0] += self.points[place]
        self._keep(kept)

    def _keep(self, places: list[int]) -> None:
        self.terms = [self.terms[place] for place in places]
        self.covers, self.points = self.covers[places], self.points[places]
        self.overlaps, self._is_measured = self.overlaps[np.ix_(places, places)], self._is_measured[places]

    def exchange(self, place: int, term: Term, cover: Bits, saved_price: float) -> None:
        """Give a rule another body, if the true cost falls once its points and the start have been refitted."""
        points, shrinkage = float(self.points[place]), float(self.shrinkages()[place])
        before, scores = self.loss.total() + shrinkage * points**2 / 2, self.loss.scores[self.output].copy()
        self._add_to_scores(np.array([self.covers[place], cover]), np.array([-points, points]))
        covers, (residuals, curvature) = np.array([self.covers[0], cover]), self.loss.derivatives(self.output)
        total, inside = add_up_covers(covers, covers[0], curvature)
        gradient = add_up_covers(covers, covers[0], residuals) - [0, shrinkage * points]
        step = self._damped(np.linalg.solve([[total + TINY, inside], [inside, inside + shrinkage]], gradient))
        self._add_to_scores(covers, step)
        if self.loss.total() + shrinkage * (points + step[1]) ** 2 / 2 < before + saved_price:
            self.terms[place], self.covers[place], self._is_measured[place] = term, cover, False
            self.points[[0, place]] += step
        else:
            self.loss.scores[self.output] = scores
            self.loss.rescored(self.output)

    def _curvature(self) -> Floats:
        return self.overlaps + np.diag(self.shrinkages() + [FIXED if term.is_fixed else 0 for term in self.terms])

    def _damped(self, step: Floats) -> Floats:
        return step / max(1, float(np.abs(step).max()) / self.loss.max_step)
