"""The search for the best body of one rule, which every optimiser uses."""

from typing import NamedTuple

import numpy as np

from rulemine import tuning
from rulemine.data.table import Floats
from rulemine.kernels.bodies import improve_body
from rulemine.kernels.codes import FEATURE, SET_CODES, Bits, Features
from rulemine.kernels.records import (
    DAMPING,
    KEPT_SHARE,
    CodedFeatures,
    Effort,
    RowStatistics,
    Terms,
    Workspace,
)
from rulemine.learners.problem import Problem

NO_BODY = np.zeros(0, FEATURE)
ONLY_POLISH = np.array([[0.0, 1.0, 0.0]])
"""The table of attempts that needs no random draw."""


class Improved(NamedTuple):
    body: Features
    """Empty if no body is better than none."""
    value: float
    """The gain less the price."""
    cover: Bits


def draw_attempts(random: np.random.Generator, tries: int, grows: bool = False) -> Floats:
    """To polish a body, after letting it grow if it `grows`, and then to regrow random parts of it, `tries` times."""
    attempts = random.random((tries + 1, 3))
    attempts[:, DAMPING] = tuning.MOST_DAMPING * tuning.DAMPING_RANGE ** -attempts[:, DAMPING]
    attempts[0, KEPT_SHARE] = 1
    if not grows:
        attempts[0, DAMPING] = 0
    return attempts


class BodySearch:
    """Several threads can use it at once."""

    def __init__(self, problem: Problem, max_length: int, set_factor: float = 1) -> None:
        """`set_factor` multiplies the bits that it takes to choose the labels of a value set."""
        data, sets = problem.data, problem.space.set_axes
        set_axes = np.array([axis for axis, _, _ in sets], np.int64)
        set_bits = np.array([bits for _, _, bits in sets]).reshape(-1, 2, SET_CODES)
        set_bits = set_bits * set_factor - problem.space.column_bits * (set_factor - 1)
        self.coded = CodedFeatures(
            data.codes, problem.row_codes, data.offsets, problem.space.features, set_axes, set_bits
        )
        self.effort = Effort(tuning.GROWING_ROWS, tuning.BITS_IN_GROWTH, tuning.WORTH_POLISHING)
        self.max_length = max_length
        self._idle: list[Workspace] = []

    def improve(self, statistics: RowStatistics, terms: Terms, body: Features, attempts: Floats) -> Improved:
        try:
            workspace = self._idle.pop()
        except IndexError:
            workspace = Workspace.of(self.coded, self.max_length)
        # NumPy copies plain bytes far faster than it copies records.
        best = workspace.best.view(np.uint8)
        best[: body.nbytes] = body.view(np.uint8)
        size, value = improve_body(statistics, self.coded, workspace, terms, self.effort, len(body), attempts)
        improved = Improved(best[: size * FEATURE.itemsize].copy().view(FEATURE), value, workspace.cover.copy())
        self._idle.append(workspace)
        return improved
