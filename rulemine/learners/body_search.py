"""The search for the best body of one rule, which every optimiser uses."""

from copy import copy
from typing import NamedTuple

import numpy as np

from rulemine import tuning
from rulemine.kernels.bodies import improve_body
from rulemine.kernels.codes import FEATURE, SET_CODES, Bits, Features
from rulemine.kernels.records import (
    DAMPING,
    FIXED_ANSWER,
    KEPT_SHARE,
    CodedFeatures,
    Effort,
    RowStatistics,
    Terms,
    Workspace,
)
from rulemine.learners.problem import Problem

NO_BODY = np.zeros(0, FEATURE)


class Improved(NamedTuple):
    body: Features
    """Empty if no body is better than none."""
    value: float
    """The gain less the price."""
    cover: Bits
    """It is overwritten by the next search."""


class BodySearch:
    def __init__(self, problem: Problem, max_length: int, random: np.random.Generator, set_factor: float = 1) -> None:
        """`set_factor` multiplies the bits that it takes to choose the labels of a value set."""
        data, sets = problem.data, problem.space.set_axes
        set_axes = np.array([axis for axis, _, _ in sets], np.int64)
        set_bits = np.array([bits for _, _, bits in sets]).reshape(-1, 2, SET_CODES)
        set_bits = set_bits * set_factor - problem.space.column_bits * (set_factor - 1)
        self.coded = CodedFeatures(
            data.codes, problem.row_codes, data.offsets, problem.space.features, set_axes, set_bits
        )
        self.workspace = Workspace.of(self.coded, max_length)
        self.effort = Effort(tuning.GROWING_ROWS, tuning.BITS_IN_GROWTH, tuning.WORTH_POLISHING)
        self.max_length, self.random = max_length, random

    def spawn(self) -> "BodySearch":
        """A copy that can run side by side with this one."""
        other = copy(self)
        other.workspace, (other.random,) = Workspace.of(self.coded, self.max_length), self.random.spawn(1)
        return other

    def improve(
        self, statistics: RowStatistics, terms: Terms, body: Features, tries: int, grows: bool = False
    ) -> Improved:
        """Polish a body, after letting it grow if it `grows`. Then regrow random parts of it, `tries` times."""
        # NumPy copies plain bytes far faster than it copies records.
        best = self.workspace.best.view(np.uint8)
        best[: body.nbytes] = body.view(np.uint8)
        attempts = self.random.random((tries + 1, 3))
        attempts[:, DAMPING] = tuning.MOST_DAMPING * tuning.DAMPING_RANGE ** -attempts[:, DAMPING]
        attempts[0, KEPT_SHARE] = 1
        if not grows:
            attempts[0, DAMPING] = 0
        # Growing by purity finds bodies whose first conditions gain nothing, which a fitted answer never has.
        if terms.gain.form != FIXED_ANSWER:
            attempts[:, DAMPING] = 0
        size, value = improve_body(statistics, self.coded, self.workspace, terms, self.effort, len(body), attempts)
        return Improved(best[: size * FEATURE.itemsize].copy().view(FEATURE), value, self.workspace.cover)
