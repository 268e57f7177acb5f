"""The arguments of the kernel that improves a body. They are apart from it so that they need no compiler."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulemine.data.table import Floats
from rulemine.kernels.codes import FEATURE, SET_CODES, Bits, Codes, Features, Integers

FIXED_ANSWER, FITTED_SHARE, FITTED_POINTS = range(3)
"""The forms of gain. A rule names a class, gives the share of a class among its rows, or raises their score."""

DAMPING, KEPT_SHARE, FIRST_KEPT = range(3)
"""The columns of a table of attempts. An attempt keeps a run of the body's conditions, and regrows it from there with
some damping, or not at all if that is 0."""

SCAN = np.dtype([("key", "u8"), ("found", FEATURE), ("score", "f8"), ("without", "f8"), ("bound", "f8")], align=True)
"""For the conditions whose hashes add up to `key`: the best one to add and its score, their value without it, and the
most that any longer body could be worth. With no damping, the score is their value with it."""
KEPT_SCANS = 256
LABEL = np.dtype([("slot", "i8"), ("purity", "f8")], align=True)


class RowStatistics(NamedTuple):
    """A row's benefit from the rule is `losses[row] - weights[row] * new_losses[labels[row]]`."""

    losses: Floats
    weights: Floats
    labels: NDArray[np.int32]
    new_losses: Floats
    groups: Bits
    """Shape (3, words): the rows that may gain, those that may lose, and those that only count for the limits."""


class CodedFeatures(NamedTuple):
    """The features to choose from, and the coded rows that they test."""

    codes: Codes
    """Shape (axes, rows)."""
    row_codes: Codes
    """The same with the shape (rows, axes), since a histogram reads whole rows."""
    offsets: NDArray[np.uint32]
    features: Features
    set_axes: Integers
    """The axes on which value sets are made as they are needed."""
    set_bits: Floats
    """Shape (set axes, 2, labels): the bits of IN and NOT IN with so many labels; infinite if not allowed."""


class Gain(NamedTuple):
    """How sums over a rule's rows become the fall of the loss."""

    form: int
    positive: int
    """The class whose rows are positives."""
    assumed: float = 0.0
    """Under FITTED_SHARE, the share of positives that `new_losses` assumes. Under FITTED_POINTS, the total weight."""
    prior: float = 0.0
    smoothing: float = 0.0
    """The weight that pulls a fitted share towards the prior, or points towards zero."""


class Terms(NamedTuple):
    """What a body gains, what it costs, and the limits that it must keep."""

    gain: Gain
    bit_price: float
    condition_price: float
    rule_price: float
    max_length: int
    min_positives: float
    min_precision: float
    counts_gaps_against: bool
    """A condition is true of a losing row's gap, as under `--missing pessimistic`."""


class Effort(NamedTuple):
    sample_rows: int
    """While a body grows, about so many rows stand for each group."""
    bits_in_growth: float
    """The share of a condition's bits that count against it then."""
    worth_polishing: float
    """A grown body with less than this share of the best value so far is given up."""


class Trial(NamedTuple):
    """A body that is being tried."""

    body: Features
    keys: Bits
    """A hash of the condition in each slot."""
    covers: Bits
    """The rows that each slot is true of."""


class Workspace(NamedTuple):
    best: Features
    trial: Trial
    cover: Bits
    histogram: Floats
    """Shape (slots, 4): running sums of the statistics over the codes of each axis."""
    covered: Floats
    """The same shape: the statistics of the rows that a whole body covers, by their codes."""
    covered_key: Bits
    """The hash of that body."""
    ranked: NDArray[Any]
    """The labels of one axis in order of purity."""
    scans: NDArray[Any]

    @staticmethod
    def of(coded: CodedFeatures, max_length: int) -> "Workspace":
        words, slots = coded.codes.shape[1] // 64, max_length + 1
        best, body = np.zeros((2, slots), FEATURE)
        keys, covers, cover, covered_key = (np.zeros(shape, np.uint64) for shape in (slots, (slots, words), words, 1))
        histogram, covered = _aligned(2 * 4 * int(coded.offsets[-1])).reshape(2, -1, 4)
        ranked, scans = np.zeros(SET_CODES, LABEL), np.zeros(KEPT_SCANS, SCAN)
        return Workspace(best, Trial(body, keys, covers), cover, histogram, covered, covered_key, ranked, scans)


def _aligned(size: int) -> Floats:
    """Zeros that start at a cache line, so that no slot of a histogram lies across two."""
    cells = np.zeros(size + 8)
    return cells[-cells.ctypes.data % 64 // 8 :][:size]
