"""The space of conditions that a table offers, coded once for every search on it."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import comb, factorial, log2

import numpy as np

from rulemine.data.schema import Kind
from rulemine.data.table import Column, Floats, Indices, Table
from rulemine.features.axes import Axis, LabelAxis, ScaleAxis, TreeAxis, TruthAxis
from rulemine.features.compound import group_conditions, member_conditions
from rulemine.features.thresholds import choose_cuts, threshold
from rulemine.kernels.codes import (
    FIRST,
    GAP,
    MAX_VALUES,
    SET_CODES,
    WILD,
    Coded,
    Features,
    join_features,
    make_features,
    padded,
)
from rulemine.parallel import in_threads
from rulemine.rules.date_parts import part_of
from rulemine.rules.model import Condition, Op, Part

log = logging.getLogger(__name__)

QUANTILE_ROWS = 30_000
"""Quantiles of a larger table are taken from about this many of its rows."""
SAMPLE_SEED = 0x72756C656D696E65
"""With a common seed, a sample would depend on a column that someone has generated with the same one."""
PARALLEL_ROWS = 10_000
DISTINCT_THRESHOLDS = 512
BITS_PER_LABEL = 0.5
"""What each label of a value set costs to read, on top of what it costs to choose."""
_GAP_FEATURES = {Op.MISSING: make_features(GAP, GAP + 1), Op.PRESENT: make_features(negated=True)}


@dataclass(frozen=True)
class Language:
    """Which conditions may be used."""

    operators: frozenset[Op] = frozenset(Op)
    max_thresholds: int = 0
    groups: tuple[tuple[str, ...], ...] = ()
    gaps_hold: bool = False
    keeps_runs: bool = False
    """Thresholds that set a run of one class apart are kept on top of `max_thresholds`."""
    parts: tuple[tuple[str, Part], ...] = ()
    """The parts of dates that may be tested, each with its column."""


@dataclass(frozen=True, eq=False)
class Space:
    axes: list[Axis]
    """In the order of their columns' names, so that the order in the file changes nothing."""
    data: Coded
    features: Features
    """All but the value sets, which depend on the class."""
    column_bits: float
    by_axis: list[Features]

    def conditions(self, body: Features) -> tuple[Condition, ...]:
        """A body as it is printed, with the features of each axis merged."""
        conditions = []
        numbers, asks_of_gaps = body["axis"].tolist(), ((body["high"] <= FIRST) & (body["members"] == 0)).tolist()
        for number in dict.fromkeys(numbers):
            axis, own = self.axes[number], [place for place, each in enumerate(numbers) if each == number]
            ordinary = [place for place in own if not asks_of_gaps[place]]
            for negated in {bool(body["negated"][place]) for place in own if asks_of_gaps[place]}:
                if not (negated and ordinary):
                    conditions.append(axis.condition(Op.PRESENT if negated else Op.MISSING))
            conditions += axis.conditions(body.take(ordinary)) if ordinary else []
        return tuple(conditions)

    def tries_bits(self, body: Features) -> float:
        """log₂ of the number of bodies to allow for, when this one has been found.

        Summed over all bodies, 2 to the minus this is below 1. So simple bodies get more of the error rate than
        long ones or large value sets do, and all of them together get no more than the whole.
        """
        length = len(body)
        ordered = float(body["bits"].sum()) + length * self._excess_bits
        return ordered - log2(factorial(length)) + log2(max(1, length * (length + 1)))

    @cached_property
    def _excess_bits(self) -> float:
        """What each condition's bits lack, given that they leave out value sets and close thresholds."""
        share = float(np.exp2(-self.features["bits"]).sum())
        for _, axis, bits in self.set_axes:
            sets = np.array([comb(axis.set_labels, size) for size in range(SET_CODES)], float)
            share += float((sets * np.exp2(-bits)).sum())
        return log2(share)

    def without(self, column: str) -> "Space":
        """For a space with no value sets: the same, with no feature on one column."""
        elsewhere = np.array([axis.name != column for axis in self.axes])
        return replace(self, features=self.features.compress(elsewhere[self.features["axis"]]))

    @cached_property
    def set_axes(self) -> list[tuple[int, LabelAxis, Floats]]:
        """The axes that have value sets, each with its number and its `_set_bits`."""
        return [
            (number, axis, self._set_bits(axis))
            for number, axis in enumerate(self.axes)
            # With fewer than four labels, `=` and `!=` already give every set.
            if isinstance(axis, LabelAxis) and axis.set_labels >= 4 and axis.allows(Op.IN, Op.NOT_IN)
        ]

    def _set_bits(self, axis: LabelAxis) -> Floats:
        """Shape (2, labels): the bits of IN and of NOT IN with so many labels; infinite if there is no such set."""
        bits, labels = np.full((2, SET_CODES), np.inf), axis.set_labels
        for size in range(2, labels - 1):
            choice = 1 + log2(comb(labels, min(size, labels // 2)))
            bits[[axis.allows(Op.IN), axis.allows(Op.NOT_IN)], size] = self.column_bits + choice + BITS_PER_LABEL * size
        return bits


@dataclass(frozen=True, eq=False)
class Source:
    """What a space is built from."""

    table: Table
    labels: Indices
    weights: Floats
    language: Language
    jobs: int | None = 1
    outcomes: Floats | None = None
    """Where neighbouring values differ in these, and not only in their labels, there can be a threshold."""

    @property
    def threads(self) -> int | None:
        return self.jobs if self.table.rows >= PARALLEL_ROWS else 1

    @cached_property
    def quantile_sample(self) -> tuple[Indices, Indices, Floats]:
        """Rows to place cuts by, their labels, and weights that give a rare class in a column's tail its cuts."""
        rows = stratified_sample(self.labels, QUANTILE_ROWS if self.language.max_thresholds else self.table.rows)
        labels, weights = self.labels[rows], self.weights[rows]
        return rows, labels, weights / np.sqrt(np.bincount(labels, weights)[labels])


def build_space(source: Source) -> Space:
    table, language = source.table, source.language
    if not table.rows:
        return assemble([], source)
    axes = [axis for each in in_threads(partial(_axes_of, source), table.tested, source.threads) for axis in each]
    for group in language.groups:
        axes += [TruthAxis(each, None, language.operators) for each in group_conditions(table, group, source.labels)]
    return assemble(axes, source)


def _axes_of(source: Source, name: str) -> list[Axis]:
    column, operators = source.table.columns[name], source.language.operators
    if column.is_numeric or column.spec.kind is Kind.ORDERED:
        parts = (part for each, part in source.language.parts if each == name)
        return [_scale_axis(column, source), *(_part_axis(part_of(column, part), part, source) for part in parts)]
    if column.spec.kind is Kind.HIERARCHY:
        return [TreeAxis(column, operators)]
    frequencies = _frequencies(column, source)
    if column.spec.kind is Kind.SET:
        return [TruthAxis(each, each.opposite(), operators) for each in member_conditions(column, frequencies)]
    return [LabelAxis(column, frequencies, operators)]


def _frequencies(column: Column, source: Source) -> Floats:
    return np.asarray(np.bincount(column.values + np.intp(1), source.weights, len(column.labels) + 1)[1:], np.float64)


def _part_axis(column: Column, part: Part, source: Source) -> Axis:
    """Weekdays and months get value sets and not thresholds, since a winter runs from one year into the next."""
    if column.is_numeric:
        return _scale_axis(column, source, part)
    return LabelAxis(column, _frequencies(column, source), source.language.operators, part)


def _scale_axis(column: Column, source: Source, part: Part | None = None) -> ScaleAxis:
    max_thresholds = source.language.max_thresholds
    rows, labels, weights = source.quantile_sample
    values = column.values[rows]
    values = values if column.is_numeric else np.where(values < 0, np.nan, values)
    limit = min(max_thresholds or MAX_VALUES, MAX_VALUES - 1)
    labels = labels if source.outcomes is None else np.unique(source.outcomes[rows], return_inverse=True)[1]
    cuts = choose_cuts(column.spec.kind, values, labels, weights, limit, source.language.keeps_runs)
    if not max_thresholds and cuts.thinned:
        log.warning("Column %r has more class boundaries than the %d that can be kept.", column.name, MAX_VALUES - 1)
    if len(rows) < source.table.rows:
        # Rows outside the sample can lie between its neighbours, and have to be coded as the printed rule sees them.
        pairs = zip(cuts.below.tolist(), cuts.above.tolist(), strict=True)
        cuts = cuts._replace(
            starts=np.array([threshold(column.spec.kind, *pair) for pair in pairs], float), thinned=True
        )
    return ScaleAxis(column, cuts, source.language.operators, part)


def assemble(axes: list[Axis], source: Source, earlier: Space | None = None) -> Space:
    """Code the table on these axes and list their features, reusing what an earlier space has."""
    table = source.table
    codes = np.zeros((len(axes), padded(table.rows)), np.uint16)

    def encode(number: int) -> Features:
        axis, own = axes[number], codes[number, : table.rows]
        if earlier and earlier.axes[number] is axis:
            codes[number] = earlier.data.codes[number]
            return earlier.by_axis[number]
        own[:] = axis.encode(table)
        features = axis.features()
        if not own.all():
            if source.language.gaps_hold:
                own[own == GAP] = WILD
            if number == 0 or axes[number - 1].name != axis.name:
                features = join_features([features, *(each for op, each in _GAP_FEATURES.items() if axis.allows(op))])
        features["axis"] = number
        return features

    by_axis = list(in_threads(encode, range(len(axes)), source.threads))
    features = join_features(by_axis)
    # A part of a date counts as a column of its own, so that its few features do not pay for the date's many.
    column = np.unique([f"{axis.part}:{axis.name}" for axis in axes], return_inverse=True)[1][features["axis"]]
    choices = np.bincount(column)
    column_bits = log2(max(2, int(np.count_nonzero(choices))))
    # Close thresholds are hardly different choices, so a finer scale costs no more.
    most = np.array([DISTINCT_THRESHOLDS if isinstance(axis, ScaleAxis) else np.inf for axis in axes])[features["axis"]]
    features["bits"] = column_bits + np.log2(np.clip(choices[column], 2, most)) * features["size"]
    offsets = np.cumsum([0, *(axis.end + 1 for axis in axes)], dtype=np.uint32)
    return Space(axes, Coded(codes, offsets), features, column_bits, by_axis)


def unlabelled_space(table: Table, operators: frozenset[Op], max_thresholds: int) -> Space:
    """For searches whose heads are the columns themselves. With a class for each row, every cut is a boundary."""
    language = Language(operators - {Op.IN, Op.NOT_IN}, max_thresholds)
    return build_space(Source(table, np.arange(table.rows), np.ones(table.rows), language))


def stratified_sample(labels: Indices, size: int) -> Indices:
    """About `size` rows in order, shared equally among the classes, and all of those that have fewer."""
    if len(labels) <= size:
        return np.arange(len(labels))
    counts = np.bincount(labels)
    ranked = np.sort(counts)
    left = (size - np.cumsum(ranked) + ranked) / np.arange(len(ranked), 0, -1)
    quota = left[np.argmax(left <= ranked)]
    chance = (quota / np.maximum(counts, 1)).astype(np.float32)
    return np.flatnonzero(np.random.default_rng(SAMPLE_SEED).random(len(labels), np.float32) < chance[labels])
