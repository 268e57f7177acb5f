"""A table that is too large to hold: a sample to learn from, and what is known of all its rows."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rulemine.data.cells import BadCells
from rulemine.data.passes import Passes
from rulemine.data.schema import Kind
from rulemine.data.sheet import Batch
from rulemine.data.table import Floats, Indices, Table
from rulemine.data.target import refuse_huge
from rulemine.errors import InputError


class Census(NamedTuple):
    """The figures of a table that a sample cannot give."""

    rows: int
    gaps: Counter[str]
    classes: Counter[str]
    """By the keys of their labels."""
    low: float
    high: float
    """The range of a numeric target."""
    weight: float | None
    """None if the rows have no weights."""

    @staticmethod
    def of(table: Table) -> "Census":
        gaps = Counter({name: int(np.count_nonzero(column.gaps)) for name, column in table.columns.items()})
        classes, low, high = Counter[str](), np.inf, -np.inf
        if table.target and (column := table.columns[table.target]).is_numeric:
            low, high = np.fmin.reduce(column.values, initial=low), np.fmax.reduce(column.values, initial=high)
        elif table.target:
            sizes = np.bincount(column.values[column.values >= 0], minlength=len(column.labels))
            classes.update(dict(zip(map(column.spec.key, column.labels), sizes.tolist(), strict=True)))
        weight = None if table.weights is None else float(table.weights.sum())
        return Census(table.rows, gaps, classes, float(low), float(high), weight)

    def plus(self, other: "Census") -> "Census":
        weights = [each.rows if each.weight is None else each.weight for each in (self, other)]
        return Census(
            self.rows + other.rows,
            self.gaps + other.gaps,
            self.classes + other.classes,
            min(self.low, other.low),
            max(self.high, other.high),
            None if self.weight is None and other.weight is None else sum(weights),
        )


class Whole(NamedTuple):
    """All the rows, of which a sample is held."""

    passes: Passes
    census: Census
    stood_for: Floats
    """How many of them each row of the sample stands for."""
    own_weights: Floats | None
    """Those that the rows of the sample have in the data."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Sample(Table):
    """Each row has the weight of all those that it stands for."""

    whole: Whole

    @property
    def alone(self) -> Table:
        return Table(self.source, self.rows, self.columns, self.target, self.weights, self.left_out, self.origins)

    def take(self, rows: Indices) -> Table:
        """Some of its rows no longer stand for the whole."""
        return self.alone.take(rows)


def as_sample(table: Table, stood_for: Floats, passes: Passes) -> Sample:
    """This reads every cell as the sample's were read, so a bad one is refused wherever it is."""
    empty = [name for name, reason in table.left_out.items() if reason == "empty"]
    # Labels cannot be bad, so they are only asked for their gaps.
    specs = {
        name: replace(spec, kind=None)
        if name in empty or (spec.kind is Kind.NOMINAL and name != table.target)
        else spec
        for name, spec in table.specs.items()
    }
    census = Census(0, Counter(), Counter(), np.inf, -np.inf, None)
    try:
        for each in passes.map(partial(_census_of_batch, table.target), specs):
            census = census.plus(each)
    except BadCells as error:
        error.fix = f"{error.fix} To learn from the column as labels, name it with --nominal."
        raise
    if table.target and len(census.classes) > len(table.columns[table.target].labels):
        cause = f"the target {table.target!r} has {len(census.classes):,} classes, and many of them have few rows."
        raise InputError(cause, table.source, "Name another --target, or one class with --head.")
    left_out = {**table.left_out, **{name: "nearly empty" for name in empty if census.gaps[name] < census.rows}}
    weights = stood_for if table.weights is None else stood_for * table.weights
    whole = Whole(passes, census, stood_for, table.weights)
    return Sample(table.source, table.rows, table.columns, table.target, weights, left_out, table.origins, whole=whole)


def _census_of_batch(target: str | None, table: Table, batch: Batch) -> Census:
    if target:
        refuse_huge(table.columns[target], lambda row: batch.places.text(batch.lines[row]))
    return Census.of(replace(table, target=target))
