"""One axis for each way of looking at a column: its codes, its features, and their conditions."""

from abc import ABC, abstractmethod
from collections.abc import Set
from dataclasses import replace
from functools import cached_property
from itertools import combinations

import numpy as np

from rulemine.data.schema import Kind
from rulemine.data.table import Column, Floats, Indices, Table
from rulemine.features.thresholds import Cuts, roundness, threshold
from rulemine.kernels.bitsets import bin_values
from rulemine.kernels.codes import FIRST, GAP, MAX_VALUES, SET_CODES, Features, join_features, make_features
from rulemine.rules.apply import gaps_of, holds
from rulemine.rules.date_parts import part_of
from rulemine.rules.model import GAP_OPS, Condition, Op, Part, Value
from rulemine.rules.values import value_at

INTERVAL_ENDS = 24
"""Intervals that are features of their own grow with the square of the cuts, so they get fewer."""


KINDS = {
    "Nominal": "`= v` and `!= v`; `IN {…}` and `NOT IN {…}` for each start of the labels in order of precision",
    "Numeric, date, time": "`< t` and `>= t` at class boundaries, merged into intervals; `= 0` and `= 1` for a flag",
    "The parts of a date": "`hour(x)` as numeric, and `weekday(x)` and `month(x)` as nominal, where they recur",
    "Ordered": "As numeric, with the labels: `size >= medium`",
    "Hierarchy": "`UNDER` and `NOT … UNDER` for every node",
    "Set": "`CONTAINS` and `LACKS` for every member",
    "A declared group": "`{a, b} IN {…}`: every one of the columns has one of the labels",
    "Any, if it has gaps": "`IS MISSING` and `IS PRESENT`, under `--missing special`",
}


class Axis(ABC):
    def __init__(self, name: str, values: int, operators: Set[Op], part: Part | None = None) -> None:
        self.name, self.part = name, part
        self.end = FIRST + values
        self.operators = operators

    @abstractmethod
    def encode(self, table: Table) -> Indices: ...

    @abstractmethod
    def features(self) -> Features: ...

    @abstractmethod
    def conditions(self, features: Features) -> list[Condition]:
        """The conjunction of some of this axis's features, merged as far as the operators allow."""

    def allows(self, *operators: Op) -> bool:
        return any(op in self.operators for op in operators)

    def condition(self, op: Op, *values: Value) -> Condition:
        return Condition((self.name,), op, values, part=None if op in GAP_OPS else self.part)

    def column_in(self, table: Table) -> Column:
        return part_of(table.columns[self.name], self.part)

    def _looked_up(self, table: Table, codes: Indices) -> Indices:
        return np.append(codes, GAP).astype(np.uint16).take(self.column_in(table).values)


class ScaleAxis(Axis):
    """Integers, dates and ordered labels. Each code stands for the values between two cuts."""

    def __init__(self, column: Column, cuts: Cuts, operators: Set[Op], part: Part | None = None) -> None:
        super().__init__(column.name, len(cuts.above) + 1, operators, part)
        self.kind, self.labels, self.cuts = column.spec.kind, column.labels, cuts
        self.values = column.values

    @cached_property
    def is_flag(self) -> bool:
        """It holds only 0 and 1."""
        is_cut_so = (self.cuts.below.tolist(), self.cuts.above.tolist()) == ([0], [1])
        return is_cut_so and self._whole_range == (0, 1)

    @cached_property
    def roundness(self) -> Floats:
        """Of each cut."""
        return roundness(self.kind, self.cuts.below, self.cuts.above)

    @cached_property
    def _whole_range(self) -> tuple[float, float] | None:
        """The least and the greatest value, if they are all whole numbers and `=` may be used."""
        if self.kind is not Kind.NUMERIC or not self.allows(Op.EQ) or (np.floor(self.values) < self.values).any():
            return None
        return float(np.nanmin(self.values)), float(np.nanmax(self.values))

    def encode(self, table: Table) -> Indices:
        column = self.column_in(table)
        values = column.values if column.is_numeric else np.where(column.gaps, np.nan, column.values)
        codes = np.empty(len(values), np.uint16)
        bin_values(values, self.cuts.starts, codes)
        return codes

    def features(self) -> Features:
        cuts = np.arange(FIRST + 1, self.end)
        parts = []
        if self.is_flag or self.allows(Op.LT, Op.LE):
            parts.append(make_features(FIRST, cuts))
        if self.is_flag or self.allows(Op.GE, Op.GT):
            parts.append(make_features(cuts, self.end))
        # Where both bounds are features, a search joins them by itself.
        if len(parts) < 2 and self.allows(Op.BETWEEN) and len(cuts) > 1:
            low, high = zip(*combinations(cuts[:: -(-len(cuts) // INTERVAL_ENDS)], 2), strict=True)
            parts.append(make_features(low, high, size=2))
        return join_features(parts)

    def conditions(self, features: Features) -> list[Condition]:
        low, high = max(features["low"].tolist()), min(features["high"].tolist())
        if self.is_flag:
            return [self.condition(Op.EQ, float(code - FIRST)) for code in np.unique(features["low"])]
        if (only := self._only_whole_number(low, high)) is not None:
            return [self.condition(Op.EQ, only)]
        if FIRST < low < high < self.end and self.allows(Op.BETWEEN):
            return [self.condition(Op.BETWEEN, self._threshold(low, Op.GE), self._threshold(high, Op.LT))]
        lower, upper = Op.GE if self.allows(Op.GE) else Op.GT, Op.LT if self.allows(Op.LT) else Op.LE
        conditions = []
        if low > FIRST:
            conditions.append(self.condition(lower, self._threshold(low, lower)))
        if high < self.end:
            conditions.append(self.condition(upper, self._threshold(high, upper)))
        return conditions

    def _only_whole_number(self, low: int, high: int) -> float | None:
        """People write `visits = 3` for `3 <= visits < 4`, and `visits = 0` for `visits < 1`."""
        if self.kind is not Kind.NUMERIC or not low < high < self.end:
            return None
        start = self._position(low) if low > FIRST else 0.0
        if self._position(high) != start + 1 or not start.is_integer() or self._whole_range is None:
            return None
        return start if low > FIRST or self._whole_range[0] == 0 else None

    def _position(self, code: int) -> float:
        return threshold(self.kind, *self._neighbours(code))

    def _neighbours(self, code: int) -> tuple[float, float]:
        return float(self.cuts.below[code - FIRST - 1]), float(self.cuts.above[code - FIRST - 1])

    def _threshold(self, code: int, op: Op) -> Value:
        below, above = self._neighbours(code)
        if self.kind is Kind.ORDERED:
            return self.labels[int(above if op in (Op.LT, Op.GE) else below)]
        if op in (Op.LT, Op.GE):
            return value_at(threshold(self.kind, below, above), self.kind)
        # With `>` and `<=` the threshold may be the value below, and not the one above.
        return value_at(0.0 - threshold(self.kind, -above, -below), self.kind)


class LabelAxis(Axis):
    def __init__(self, column: Column, frequencies: np.ndarray, operators: Set[Op], part: Part | None = None) -> None:
        seen = int(np.count_nonzero(frequencies))
        self.by_frequency = np.argsort(-frequencies, kind="stable")[: min(seen, MAX_VALUES - 1)]
        self.labels = column.labels
        # One more code pools the labels that no code is left for.
        super().__init__(column.name, min(seen, MAX_VALUES), operators, part)

    @property
    def set_labels(self) -> int:
        """How many labels value sets can draw on."""
        return min(self.end, SET_CODES) - FIRST

    def encode(self, table: Table) -> Indices:
        codes = np.full(len(self.labels), self.end - 1)
        codes[self.by_frequency] = FIRST + np.arange(len(self.by_frequency))
        return self._looked_up(table, codes)

    def features(self) -> Features:
        codes = FIRST + np.arange(len(self.by_frequency))
        equal = self.allows(Op.EQ, Op.IN)
        # Of two labels, `!= a` says no more than `= b`.
        unequal = self.allows(Op.NE, Op.NOT_IN) and not (equal and len(codes) == 2)
        ways = {False: equal, True: unequal}
        return join_features([make_features(codes, codes + 1, negated) for negated, allowed in ways.items() if allowed])

    def conditions(self, features: Features) -> list[Condition]:
        within = [self._labels_of(feature) for feature in features if not feature["negated"]]
        outside = [self._labels_of(feature) for feature in features if feature["negated"]]
        excluded = set().union(*outside)
        if within and (allowed := set.intersection(*within) - excluded):
            return [self._membership(allowed, Op.EQ, Op.IN)]
        outside = [excluded] if outside and self.allows(Op.NOT_IN) else outside
        return [
            *(self._membership(labels, Op.EQ, Op.IN) for labels in within),
            *(self._membership(labels, Op.NE, Op.NOT_IN) for labels in outside),
        ]

    def _labels_of(self, feature: np.void) -> set[str]:
        members = int(feature["members"])
        codes = [
            *range(feature["low"], feature["high"]),
            *(code for code in range(members.bit_length()) if members >> code & 1),
        ]
        return {self.labels[self.by_frequency[code - FIRST]] for code in codes}

    def _membership(self, labels: set[str], one: Op, several: Op) -> Condition:
        in_order = sorted(labels, key=self.labels.index) if self.part else sorted(labels)
        return self.condition(one if len(labels) == 1 and self.allows(one) else several, *in_order)


class TreeAxis(Axis):
    """A hierarchy. Its paths are coded in sorted order, so each node is a range of codes."""

    def __init__(self, column: Column, operators: Set[Op]) -> None:
        spec = column.spec
        paths = [spec.path(label) for label in column.labels]
        keys = [tuple(map(spec.key, path)) for path in paths]
        depth = max(map(len, keys), default=0)
        while len(distinct := sorted({key[:depth] for key in keys})) > MAX_VALUES:
            depth -= 1
        code_of = {key: code for code, key in enumerate(distinct, FIRST)}
        self.codes = np.array([code_of[key[:depth]] for key in keys], np.int64)
        spans: dict[tuple[str, ...], tuple[int, int, str]] = {}
        for code, key, path in sorted(zip(self.codes.tolist(), keys, paths, strict=True)):
            for steps in range(1, min(len(key), depth) + 1):
                low, _, name = spans.get(key[:steps], (code, code, spec.node(path[:steps])))
                spans[key[:steps]] = (low, code + 1, name)
        # Of nodes with the same rows, the highest has the shortest name.
        self.nodes = {(low, high): name for low, high, name in reversed(spans.values())}
        super().__init__(column.name, len(distinct), operators)

    def encode(self, table: Table) -> Indices:
        return self._looked_up(table, self.codes)

    def features(self) -> Features:
        low, high = np.array(sorted(self.nodes), np.int64).reshape(-1, 2).T
        return join_features([make_features(low, high, negated) for negated in (False, True) if self.allows(Op.UNDER)])

    def conditions(self, features: Features) -> list[Condition]:
        return [
            replace(self.condition(Op.UNDER, self.nodes[each["low"], each["high"]]), negated=bool(each["negated"]))
            for each in features
        ]


class TruthAxis(Axis):
    """One ready-made condition, with its opposite if it has one: a set's member, or a group of columns."""

    def __init__(self, true: Condition, false: Condition | None, operators: Set[Op]) -> None:
        super().__init__(true.columns[0], 2, operators)
        self.true = true
        self.by_code = {code: each for code, each in enumerate((true, false), FIRST) if each and self.allows(each.op)}

    def encode(self, table: Table) -> Indices:
        return np.where(gaps_of(self.true, table), GAP, FIRST + 1 - holds(self.true, table).view(np.uint8))

    def features(self) -> Features:
        codes = np.array(list(self.by_code), np.int64)
        return make_features(codes, codes + 1, size=self.true.size)

    def conditions(self, features: Features) -> list[Condition]:
        return [self.by_code[code] for code in features["low"].tolist()]
