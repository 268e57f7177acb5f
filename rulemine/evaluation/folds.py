"""Dividing rows into folds."""

import heapq
from typing import NamedTuple

import numpy as np

from rulemine.data.schema import MEASURED, Kind
from rulemine.data.table import Column, Indices
from rulemine.errors import InputError


class Folds(NamedTuple):
    of_row: Indices
    number: int
    description: str
    in_time: bool = False
    """Then there is one more part, and each fold learns from the parts before it."""

    def split(self, fold: int) -> tuple[Indices, Indices]:
        """The rows to learn from and those to test on."""
        seen = self.of_row <= fold if self.in_time else self.of_row != fold
        return np.flatnonzero(seen), np.flatnonzero(self.of_row == fold + self.in_time)


def stratified(labels: Indices, count: int, random: np.random.Generator) -> Folds:
    _require(count, len(labels), "rows")
    of_row = np.empty(len(labels), np.int32)
    of_row[np.lexsort([random.random(len(labels)), labels])] = np.arange(len(labels)) % count
    return Folds(of_row, count, f"{count}-fold stratified cross-validation")


def grouped(column: Column, count: int, random: np.random.Generator) -> Folds:
    """Each group goes whole to the fold that is smallest so far, the largest groups first."""
    _, group, sizes = np.unique(_complete(column), return_inverse=True, return_counts=True)
    _require(count, len(sizes), f"groups in {column.name!r}")
    folds, of_group = [(0, fold) for fold in range(count)], np.empty(len(sizes), np.int32)
    for each in np.lexsort([random.random(len(sizes)), -sizes]).tolist():
        size, fold = folds[0]
        heapq.heapreplace(folds, (size + int(sizes[each]), fold))
        of_group[each] = fold
    return Folds(of_group[group], count, f"{count}-fold cross-validation, with each {column.name} in one fold")


def in_time_order(column: Column, count: int) -> Folds:
    """Rows of the same time stay together, so that no test row is as old as a training row."""
    if column.spec.kind not in (*MEASURED, Kind.ORDERED):
        raise InputError(f"column {column.name!r} has no order.", "--time-order", "Name a column of dates or numbers.")
    _, time, sizes = np.unique(_complete(column), return_inverse=True, return_counts=True)
    _, part = np.unique((np.cumsum(sizes) - sizes) * (count + 1) // len(time), return_inverse=True)
    _require(count, int(part.max()), f"later periods in {column.name!r}")
    return Folds(part[time], count, f"{count} folds in the order of {column.name}, each tested after its past", True)


def _complete(column: Column) -> np.ndarray:
    if column.gaps.any():
        cause = f"column {column.name!r} has gaps, so some rows belong to no fold."
        raise InputError(cause, fix="Fill them, or remove those rows.")
    return column.values


def _require(count: int, available: int, what: str) -> None:
    if available < count:
        raise InputError(f"there are only {available} {what}.", f"--folds {count}", "Give fewer folds.")
