"""What a check has counted, for a batch of rows or for all of them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rulemine.checking.faults import DataFault, merged
from rulemine.checking.outcomes import Outcomes, outcome_names
from rulemine.data.places import Places
from rulemine.data.sheet import Batch, line_numbers
from rulemine.data.table import Floats, Indices, Mask, Table
from rulemine.rules.model import Counts, Model, RuleSet

EXAMPLES = 3
"""Violations kept to show, for each rule."""


class Violations(NamedTuple):
    """Rows that violate one rule."""

    places: Places
    place: int
    lines: Indices
    cells: dict[str, pa.Array]
    empty: Mask
    """Which of them are empty records."""
    repeated: Indices | None = None
    """For UNIQUE, the line on which each row's key first stands."""

    def first(self, count: int) -> "Violations":
        return self._replace(
            lines=self.lines[:count],
            cells={name: column[:count] for name, column in self.cells.items()},
            empty=self.empty[:count],
            repeated=None if self.repeated is None else self.repeated[:count],
        )


class Seen(NamedTuple):
    """The figures that an assertion with aggregates compared, by their text."""

    source: str
    place: int
    figures: dict[str, str | None]

    @property
    def text(self) -> str:
        return " and ".join(f"{name} is {_shortened(value)}" for name, value in self.figures.items())


def _shortened(figure: str | None) -> str:
    """A mean has more digits than anybody reads, and a date needs no midnight."""
    if figure is None:
        return "NULL"
    if re.fullmatch(r"-?[0-9]{1,9}\.[0-9]+", figure):
        return f"{float(figure):.10g}"
    return figure.removesuffix(" 00:00:00")


@dataclass(frozen=True)
class Totals:
    source: str
    by_rule: Floats
    """Shape (rules, 5): p, n, P, N, and the covered rows whose head cell is missing.

    An assertion is true of p rows, false of n, and NULL on the rest. With aggregates, it counts files and not rows.
    """
    filled: Floats
    """For each column, the rows in which it is not a gap."""
    unchecked: Mask
    """The rules that could not be applied to some file."""
    all_rows: float = 0
    covered: float = 0
    """By a rule other than the default."""
    judged: float = 0
    violating: float = 0
    examples: list[Violations] = field(default_factory=list)
    faults: list[DataFault] = field(default_factory=list)
    outcomes: Outcomes = field(default_factory=lambda: Outcomes.zeros(0, 0))
    """Of tiers, sums and means. For them, `judged` is all the rows whose target is known."""
    seen: list[Seen] = field(default_factory=list)

    @staticmethod
    def zeros(rules: RuleSet, source: str) -> "Totals":
        size = len(rules.by_place)
        outcomes = Outcomes.zeros(*(0, 0) if rules.model is Model.RULES else (size, len(outcome_names(rules))))
        filled = np.zeros(len(rules.without_assertions().columns))
        return Totals(source, np.zeros((size, 5)), filled, np.zeros(size, bool), outcomes=outcomes)

    def counts(self, place: int) -> Counts:
        return Counts(*self.by_rule[place, :4].tolist())

    def head_missing(self, place: int) -> float:
        return float(self.by_rule[place, 4])

    def rows_of(self, place: int) -> float:
        """All that a rule covers, with or without a value for its head."""
        counts = self.counts(place)
        return counts.p + counts.n + self.head_missing(place)

    @property
    def accuracy(self) -> float | None:
        return 1 - self.violating / self.judged if self.judged else None

    @property
    def coverage(self) -> float | None:
        return self.covered / self.all_rows if self.all_rows else None

    def __add__(self, other: "Totals") -> "Totals":
        sums = {name: value + getattr(other, name) for name, value in vars(self).items() if name != "source"}
        return replace(self, **sums).trimmed()

    def trimmed(self) -> "Totals":
        """With only the first few violations of each rule, and cases of each fault."""
        room = [EXAMPLES] * len(self.by_rule)
        examples = []
        for each in self.examples:
            if kept := min(room[each.place], len(each.lines)):
                room[each.place] -= kept
                examples.append(each.first(kept))
        return replace(self, examples=examples, faults=merged(self.faults))


class Tally:
    """The counts of one batch, while its rules and assertions are applied in turn."""

    def __init__(self, rules: RuleSet, table: Table, batch: Batch, most: int | None) -> None:
        """`most` is the number of each rule's violations to keep."""
        self.rules, self.table, self.batch, self.most = rules, table, batch, most
        self.by_rule = np.zeros((len(rules.by_place), 5))
        self.examples: list[Violations] = []
        self.covered, self.judged, self.violating = np.zeros((3, table.rows), bool)

    def note(self, place: int, judged: Mask, violating: Mask, columns: Mapping[str, str]) -> None:
        """`columns` has the file's name for each column that the rule looks at."""
        if not self.rules.by_place[place].is_warning:
            self.judged |= judged
            self.violating |= violating
        if violating.any():
            batch, chosen = self.batch, np.flatnonzero(violating)[: self.most]
            cells = {name: batch.cells[actual].take(chosen) for name, actual in columns.items()}
            empty = np.zeros(len(chosen), bool) if batch.empty is None else batch.empty[chosen]
            self.examples.append(Violations(batch.places, place, line_numbers(batch.lines)[chosen], cells, empty))

    def note_verdicts(self, place: int, judged: Mask, violating: Mask, columns: Mapping[str, str]) -> None:
        """Of an assertion, which covers every row."""
        p, n, neither = map(self.table.weight_of, (judged & ~violating, violating, ~judged))
        self.by_rule[place] = p, n, p, n, neither
        self.note(place, judged, violating, columns)
