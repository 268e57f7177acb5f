"""The strategies for missing values. Each sees the training rows alone, and never their classes."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from rulemine.data.schema import Kind
from rulemine.data.table import Column, Indices, Table
from rulemine.errors import InputError
from rulemine.registry import Registry
from rulemine.rules.apply import filled
from rulemine.rules.model import RuleSet, Value
from rulemine.rules.values import value_at

log = logging.getLogger(__name__)

STRATEGIES = Registry[str]("missing")
"""Each with what it does in prediction."""


@dataclass(frozen=True)
class Training:
    table: Table
    random: np.random.Generator
    model_columns: Callable[[Table, list[str]], Mapping[str, Value | RuleSet]]
    """Learns rules for each of these columns from the others."""


@dataclass(frozen=True)
class Treatment:
    table: Table
    """What the search sees."""
    kept: Indices | None = None
    """The rows that it has, if not all."""
    fills: Mapping[str, Value | RuleSet] = field(default_factory=dict)
    gaps_hold: bool = False
    asks_of_gaps: bool = False
    pessimistic: bool = False


@STRATEGIES.add("the same")
def special(training: Training) -> Treatment:
    """Conditions on the cell are false, and IS MISSING and IS PRESENT are features"""
    return Treatment(training.table, asks_of_gaps=True)


@STRATEGIES.add("the same")
def false(training: Training) -> Treatment:
    """Conditions on the cell are false"""
    return Treatment(training.table)


@STRATEGIES.add("the same")
def true(training: Training) -> Treatment:
    """Conditions on the cell are true"""
    return Treatment(training.table, gaps_hold=True)


@STRATEGIES.add("false")
def pessimistic(training: Training) -> Treatment:
    """False for positives and true for negatives, so that gappy columns look worse"""
    return Treatment(training.table, pessimistic=True)


@STRATEGIES.add("false")
def drop_columns(training: Training) -> Treatment:
    """Columns with gaps are left out"""
    table = training.table
    if gappy := _gappy(table):
        log.info("Left out for their gaps: %s.", ", ".join(gappy))
    return Treatment(replace(table, left_out={**table.left_out, **dict.fromkeys(gappy, "has gaps")}))


@STRATEGIES.add("false")
def drop_rows(training: Training) -> Treatment:
    """Rows with gaps are left out"""
    table = training.table
    incomplete = np.zeros(table.rows, bool)
    for name in _gappy(table):
        incomplete |= table.columns[name].gaps
    if incomplete.all():
        raise InputError(
            "every row has a gap, so none would be left.", "--missing drop-rows", "Choose another strategy."
        )
    kept = np.flatnonzero(~incomplete)
    return Treatment(table.take(kept), kept)


@STRATEGIES.add("the same fill")
def mean(training: Training) -> Treatment:
    """The mean or the most frequent label"""
    return _with_fills(training.table, _typical_values(training.table))


@STRATEGIES.add("the same model")
def predict(training: Training) -> Treatment:
    """Rules for that column, learned from the other columns but not the class"""
    table = training.table
    typical = _typical_values(table)
    return _with_fills(
        table, {**typical, **training.model_columns(table, [each for each in _gappy(table) if each in typical])}
    )


@STRATEGIES.add("the mean or most frequent label")
def sample(training: Training) -> Treatment:
    """A seeded draw from a fitted Gaussian, or from the label frequencies"""
    table, random = training.table, training.random
    typical, columns = _typical_values(table), dict(table.columns)
    for name in (each for each in _gappy(table) if each in typical):
        column, values = columns[name], columns[name].values.copy()
        known, weights = _known(column, table)
        count = np.count_nonzero(column.gaps)
        if column.is_numeric:
            scale = np.abs(known).max() or 1
            centre = np.average(known / scale, weights=weights)
            spread = np.average((known / scale - centre) ** 2, weights=weights) ** 0.5
            with np.errstate(over="ignore"):
                values[column.gaps] = random.normal(centre, spread, count) * scale
        else:
            values[column.gaps] = random.choice(known, count, p=weights / weights.sum())
        columns[name] = replace(column, values=values)
    return Treatment(replace(table, columns=columns), fills=typical)


def _gappy(table: Table) -> list[str]:
    return [name for name in table.tested if table.columns[name].gaps.any()]


def _known(column: Column, table: Table) -> tuple[np.ndarray, np.ndarray]:
    rows = np.isfinite(column.values) & ~column.gaps
    return column.values[rows], np.ones(np.count_nonzero(rows)) if table.weights is None else table.weights[rows]


def _typical_values(table: Table) -> dict[str, Value]:
    """For every column, since one with no gap today may have some tomorrow."""
    typical: dict[str, Value] = {}
    for name in table.tested:
        column = table.columns[name]
        known, weights = _known(column, table)
        if len(known) and column.is_numeric:
            typical[name] = as_value(_mean(known, weights), known, column)
        elif len(known):
            typical[name] = column.labels[np.bincount(known, weights).argmax()]
    return typical


def _mean(numbers: np.ndarray, weights: np.ndarray) -> float:
    """The sum of large numbers can overflow, where that of their halved shares cannot."""
    half = float(np.sum(numbers * (weights / weights.sum() / 2)))
    return min(max(2 * half, float(numbers.min())), float(numbers.max()))


def as_value(number: float, known: np.ndarray, column: Column) -> Value:
    """A fill with no more digits than it needs, given how widely the known values of its column vary."""
    spread = float(known.max()) - float(known.min())
    digits = 5 - int(np.floor(np.log10(spread))) if 0 < spread < 1e300 else None
    if column.spec.kind is not Kind.NUMERIC:
        digits = 0 if spread > 60 else 6
    return value_at(number if digits is None else round(number, digits), column.spec.kind)


def _with_fills(table: Table, fills: Mapping[str, Value | RuleSet]) -> Treatment:
    return Treatment(filled(RuleSet((), fills=fills), table), fills=fills)
