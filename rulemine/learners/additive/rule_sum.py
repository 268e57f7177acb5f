"""A sum in the making, and the fitting of its points."""

from typing import NamedTuple

import numpy as np

from rulemine import tuning
from rulemine.data.table import Floats
from rulemine.kernels.codes import Bits
from rulemine.kernels.sums import add_points, add_up_covers
from rulemine.learners.problem import Entry
from rulemine.objectives.sum_losses import SumLoss

FIXED = 1e18
"""A curvature against which no data moves a rule's points."""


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

    def __init__(self, loss: SumLoss, output: int, every_row: Bits, start: Term) -> None:
        self.loss, self.output = loss, output
        self.terms, self.covers = [start], every_row[None].copy()
        self.points = loss.starts[output : output + 1].copy()
        self.overlaps = np.zeros((1, 1))
        """The curvature of the rows that each two covers share. Newton steps can do with one that is a little old."""
        self.noise = 1.0

    def add(self, term: Term, cover: Bits, curvature: Floats) -> None:
        self.terms.append(term)
        self.covers, self.points = np.vstack([self.covers, cover]), np.append(self.points, 0)
        self.overlaps = np.pad(self.overlaps, (0, 1))
        self.overlaps[-1] = self.overlaps[:, -1] = add_up_covers(self.covers, cover, curvature)
        if term.points:
            self.move([len(self.terms) - 1], np.array([term.points]))

    def keep(self, places: list[int]) -> None:
        """Delete the other rules, which have no points."""
        self.terms = [self.terms[place] for place in places]
        self.covers, self.points = self.covers[places], self.points[places]
        self.overlaps = self.overlaps[np.ix_(places, places)]

    def move(self, places: list[int] | slice, steps: Floats) -> None:
        self.points[places] += steps
        add_points(self.covers[places], steps, self.loss.scores[self.output])
        self.loss.rescored(self.output)

    def shrinkages(self) -> Floats:
        """Those of a Cauchy prior: small points are mostly luck and are shrunk, while large ones are believed."""
        shrinkages = self.loss.shrinkage / (1 + self.points**2 / (tuning.LARGE_POINTS**2 * self.noise))
        shrinkages[0] = 1e-9
        return np.asarray(shrinkages)

    def penalty(self) -> float:
        """What that prior adds to the loss."""
        scale = tuning.LARGE_POINTS**2 * self.noise
        return float(self.loss.shrinkage * scale / 2 * np.log1p(self.points[1:] ** 2 / scale).sum())

    def measure_overlaps(self) -> None:
        _, curvature = self.loss.derivatives(self.output)
        for place, cover in enumerate(self.covers):
            shared = add_up_covers(self.covers[: place + 1], cover, curvature)
            self.overlaps[place, : place + 1] = self.overlaps[: place + 1, place] = shared

    def newton_step(self) -> tuple[Floats, Floats]:
        """Towards the best points, and the inverse of the curvature that it is based on."""
        residuals, _ = self.loss.derivatives(self.output)
        shrinkages, is_fixed = self.shrinkages(), np.array([term.is_fixed for term in self.terms])
        inverse = np.linalg.inv(self.overlaps + np.diag(shrinkages + FIXED * is_fixed))
        gradient = add_up_covers(self.covers, self.covers[0], residuals) - shrinkages * self.points
        return inverse @ gradient, inverse

    def refit(self) -> float:
        """Take one step, and give its length. On a rare class a full step could overshoot without end."""
        step, _ = self.newton_step()
        length = float(np.abs(step).max())
        self.move(slice(None), step / max(1, length / self.loss.max_step))
        return length

    def refit_start(self) -> None:
        residuals, curvature = self.loss.derivatives(self.output)
        step = residuals.sum() / max(curvature.sum(), 1e-9)
        self.move([0], np.clip([step], -self.loss.max_step, self.loss.max_step))

    def converge(self, tolerance: float, steps: int = 12) -> None:
        for _ in range(steps):
            self.measure_overlaps()
            if self.refit() < tolerance * self.noise**0.5:
                return
