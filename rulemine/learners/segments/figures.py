"""The weight, the total and the median of a numeric target on the rows that each rule covers."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from rulemine.data.table import Floats, Indices, Table
from rulemine.learners.all_rows import merged
from rulemine.learners.task import Task
from rulemine.rules.apply import covers
from rulemine.rules.model import RuleSet

BINS = 1024


class Figures(NamedTuple):
    weight: float
    total: float
    median: float


def figures_of(task: Task, rules: RuleSet) -> tuple[list[Figures], float]:
    """For each rule, and the total of all the rows."""
    return _streamed(task, rules) if task.all_rows else _held(task, rules)


def _held(task: Task, rules: RuleSet) -> tuple[list[Figures], float]:
    values, weights = _values_and_weights(task.target, task.table)
    order = np.argsort(values)
    values, weights = values[order], weights[order]

    def figures(cover: np.ndarray) -> Figures:
        rows = np.flatnonzero(cover.take(order))
        inside, weight = values.take(rows), weights.take(rows)
        return Figures(float(weight.sum()), float((weight * inside).sum()), _median(inside, weight, 0, weight.sum()))

    return [*map(figures, covers(rules, task.table))], float((weights * values).sum())


def _streamed(task: Task, rules: RuleSet) -> tuple[list[Figures], float]:
    """One pass finds the narrow range in which each median lies, and a second collects the values in it."""
    edges = np.unique(np.quantile(task.table.columns[task.target].values, np.linspace(0, 1, BINS), method="lower"))
    sums = task.summed(partial(_histograms, rules, task.target, edges), rules)
    totals, ends = sums[:, 0], sums[1:, 1:].cumsum(axis=1)
    middles = np.array([_middle(each, each[-1]) for each in ends], np.intp).reshape(-1, 2)
    tallies = [(np.zeros(0), np.zeros((0, 1)))] * len(ends)
    for more in task.on_all_rows(partial(_values_in_bins, rules, task.target, edges, middles), rules):
        tallies = [*map(merged, zip(tallies, more, strict=True))]
    figures = [
        Figures(float(end[-1]), float(total), _median(values, weights[:, 0], end[first - 1] if first else 0, end[-1]))
        for end, total, (first, _), (values, weights) in zip(ends, totals[1:], middles, tallies, strict=True)
    ]
    return figures, float(totals[0])


def _histograms(rules: RuleSet, target: str, edges: Floats, table: Table, _: Indices) -> Floats:
    """For all the rows and then for each rule: the total, followed by the weight in each bin."""
    values, weights = _values_and_weights(target, table)
    bins = np.searchsorted(edges, values)
    return np.array(
        [
            np.append((weights[rows] * values[rows]).sum(), np.bincount(bins[rows], weights[rows], len(edges) + 1))
            for rows in (np.ones(table.rows, bool), *covers(rules, table))
        ]
    )


def _values_in_bins(
    rules: RuleSet, target: str, edges: Floats, ranges: Indices, table: Table, _: Indices
) -> list[tuple[Floats, Floats]]:
    values, weights = _values_and_weights(target, table)
    bins = np.searchsorted(edges, values)
    chosen: Iterator[np.ndarray] = (
        cover & (bins >= first) & (bins <= last)
        for cover, (first, last) in zip(covers(rules, table), ranges, strict=True)
    )
    return [(values[rows], weights[rows, None]) for rows in chosen]


def _values_and_weights(target: str, table: Table) -> tuple[Floats, Floats]:
    return table.columns[target].values, table.row_weights


def _middle(ends: Floats, weight: float) -> Indices:
    """The places on either side of half the weight, which are mostly the same."""
    return np.minimum([np.searchsorted(ends, weight / 2, side) for side in ("left", "right")], len(ends) - 1)


def _median(ranked: Floats, weights: Floats, below: float, weight: float) -> float:
    """Of rows with this `weight`, of which so much lies `below` the ranked values."""
    return float(ranked[_middle(below + weights.cumsum(), weight)].mean()) if len(ranked) else np.nan
