"""Counting on all the rows of a table of which only a sample is held."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rulemine.data.sample import Whole
from rulemine.data.schema import ColumnSpec
from rulemine.data.sheet import Batch, T
from rulemine.data.table import Floats, Indices, Table
from rulemine.rules.apply import Sides
from rulemine.rules.model import Condition, RuleSet

Tally = Callable[[Table, Indices], T]
"""Work on some rows and their classes. It has to be one that can be pickled."""
DIGITS = 11


class Labelling(NamedTuple):
    """Which rows of a batch count, and their classes."""

    heads: list[Condition]
    rest: int | None
    complete: tuple[str, ...]
    """The columns in which a gap leaves a row out."""

    def labels(self, table: Table) -> Indices:
        if self.rest is not None:
            positive, negative = Sides(table).of(self.heads[1 - self.rest])
            return np.select([positive, negative], [1 - self.rest, self.rest], -1)
        column = table.columns[self.heads[0].columns[0]]
        if column.is_numeric:
            return np.where(column.gaps, -1, 0)
        places = {column.spec.key(str(head.values[0])): place for place, head in enumerate(self.heads)}
        return np.array([*(places[column.spec.key(label)] for label in column.labels), -1])[column.values]

    def apply(self, work: Tally[T], table: Table, _: Batch) -> T:
        labels = self.labels(table)
        usable = labels >= 0 if table.weights is None else (labels >= 0) & (table.weights > 0)
        for name in self.complete:
            usable &= ~table.columns[name].gaps
        return work(table, labels) if usable.all() else work(table.take(np.flatnonzero(usable)), labels[usable])


@dataclass(frozen=True)
class AllRows:
    whole: Whole
    specs: Mapping[str, ColumnSpec]
    labelling: Labelling

    def map(self, work: Tally[T], rules: RuleSet) -> Iterator[T]:
        """The result for each batch, which has the columns that these rules need."""
        names = {*_tested(rules), *self.labelling.heads[0].columns, *self.labelling.complete}
        specs = {name: spec for name, spec in self.specs.items() if name in names}
        return self.whole.passes.map(partial(self.labelling.apply, work), specs)

    def without_gaps(self, names: Iterable[str]) -> tuple["AllRows", int]:
        """Only the rows that have no gap in these columns, and the number of the others."""
        gappy = tuple(name for name in names if self.whole.census.gaps[name])
        complete = replace(self, labelling=self.labelling._replace(complete=gappy))
        before, after = (sum(each.map(_size, RuleSet(()))) for each in (self, complete))
        return complete, before - after


def _size(table: Table, _: Indices) -> int:
    return table.rows


def _tested(rules: RuleSet) -> Iterator[str]:
    yield from (name for rule in rules.rules for condition in rule.body for name in condition.columns)
    for name, fill in rules.fills.items():
        yield name
        yield from _tested(fill) if isinstance(fill, RuleSet) else ()


def steadied(sums: Floats) -> Floats:
    """Without the last digits of fractions, which depend on the batches in which they were added up."""
    rounded = [each if each.is_integer() else float(f"{each:.{DIGITS}g}") for each in sums.ravel().tolist()]
    return np.reshape(rounded, sums.shape)


def merged(tallies: Iterable[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    """Add up tallies, each of which has keys and a row of sums for each key. The keys come out sorted."""
    keys, sums = np.zeros(0), None
    for more_keys, more_sums in tallies:
        keys, places = np.unique(np.concatenate([keys, more_keys]), return_inverse=True)
        columns = (more_sums if sums is None else np.vstack([sums, more_sums])).T
        sums = np.column_stack([np.bincount(places, each, len(keys)) for each in columns])
    assert sums is not None
    return keys, np.asarray(sums, np.float64)
