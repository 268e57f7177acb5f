"""Orderings and sums that always hold, such as `ended >= started` and `total = net + tax`."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from rulemine import tuning
from rulemine.data.schema import Kind
from rulemine.data.table import Column, Floats, Indices, Mask
from rulemine.learners.contracts.history import History
from rulemine.learners.contracts.sql import name_sql
from rulemine.rules.model import Assertion
from rulemine.rules.writing import plain_text

SAMPLED_ROWS = 1_000
FEWEST_ROWS = 30
MOST_COLUMNS = 100
"""Of each kind. The work grows with the cube of this."""
MOST_TERMS = 8
ROUNDING_ERRORS = (0.0002, 0.002, 0.02, 0.2, 2)
"""What parts that were each rounded to some decimals may differ by from their total."""


class Relation(NamedTuple):
    columns: tuple[str, ...]
    """The first is the one that it is listed under."""
    assertion: Assertion


def relations(columns: Sequence[Column], history: History, seed: int) -> list[Relation]:
    """They are found on a sample, and then held to every batch."""
    rows = np.sort(np.random.default_rng(seed).permutation(history.table.rows)[:SAMPLED_ROWS])
    varied = [column for column in columns if column.is_numeric and len(np.unique(column.values[rows])) > 3]
    by_kind = {
        kind: [column for column in varied if column.spec.kind is kind][:MOST_COLUMNS]
        for kind in (Kind.DATE, Kind.TIME, Kind.DURATION, Kind.NUMERIC)
    }
    sums = list(_sums(by_kind[Kind.NUMERIC], rows, history))
    orderings = [each for alike in by_kind.values() for each in _orderings(alike, rows, history)]
    new = [each for each in orderings if not any(set(each.columns) <= set(total.columns) for total in sums)]
    return [*sums, *new[: tuning.MOST_ORDERINGS]]


def _tolerance(kept: Mask, columns: Sequence[Column], history: History, allowance: float) -> float | None:
    """None unless it all but always holds, and every batch has rows to judge it on."""
    judged = ~np.logical_or.reduce([column.gaps for column in columns])
    if not history.tolerance(judged, allowance=tuning.GAP_ALLOWANCE) or kept[judged].mean() < tuning.ALWAYS:
        return None
    share = history.tolerance(kept, judged, allowance=allowance)
    return share if share >= tuning.LEAST_RELATION_SHARE else None


def _orderings(columns: list[Column], rows: Indices, history: History) -> Iterator[Relation]:
    """The tightest first, without those that follow from two others."""
    samples = {column: column.values[rows] for column in columns}
    shuffled = np.random.default_rng(0).permutation(len(rows))
    found: dict[tuple[Column, Column], tuple[float, float]] = {}
    for upper, lower in permutations(columns, 2):
        high, low = samples[upper], samples[lower]
        if np.count_nonzero(high < low) > 3 * (1 - tuning.ALWAYS) * len(rows) or not (high > low).any():
            continue
        # An ordering that also holds between unrelated rows says no more than the two ranges.
        by_chance = float(np.mean(high[shuffled] < low))
        if by_chance < max(FEWEST_ROWS / 2 / len(rows), tuning.TELLING_ORDERING):
            continue
        # A true limit is reached now and then, whereas one number may just happen to be the larger so far.
        is_limit = upper.spec.kind is Kind.DATE or np.mean((high == low) & (low != 0)) >= tuning.REACHED_LIMIT
        allowance = tuning.RELATION_ALLOWANCE if is_limit else tuning.THRESHOLD_ALLOWANCE
        share = _tolerance(upper.values >= lower.values, [upper, lower], history, allowance)
        if share and 1 - by_chance <= share - tuning.TELLING_ORDERING:
            found[upper, lower] = by_chance, share
    for upper, lower in sorted(found, key=lambda pair: -found[pair][0]):
        if not any((upper, middle) in found and (middle, lower) in found for middle in columns):
            sql = f"{name_sql(upper.name)} >= {name_sql(lower.name)}"
            yield Relation((upper.name, lower.name), Assertion(sql, at_least=found[upper, lower][1]))


def _sums(columns: list[Column], rows: Indices, history: History) -> Iterator[Relation]:
    """Fit each column to the earlier ones by least squares. In a sum, every factor is 1, -1 or 0."""
    earlier: list[Column] = []
    for column in sorted(columns, key=lambda each: np.count_nonzero(each.gaps)):
        complete = rows[np.isfinite(column.values[rows])]
        if len(complete) < max(FEWEST_ROWS, 3 * len(earlier)):
            continue
        terms = _terms(column, earlier, complete) if earlier else {}
        if terms and (relation := _sum(column, terms, history)):
            yield relation
        else:
            earlier, rows = [*earlier, column], complete


def _terms(total: Column, others: list[Column], rows: Indices) -> dict[Column, int]:
    """The columns that may add up to the total, with their signs."""
    cells, wanted = np.column_stack([column.values[rows] for column in others]), total.values[rows]
    scales = np.abs(cells).max(axis=0)
    scales[scales == 0] = 1

    def fitted(kept: Mask | slice) -> Floats:
        return np.asarray(np.linalg.lstsq(cells[kept] / scales, wanted[kept])[0] / scales)

    # The second fit leaves out the worst rows, since a single exception would spoil it.
    errors = np.nan_to_num(np.abs(cells @ fitted(slice(None)) - wanted))
    signs = np.round(fitted(errors <= np.quantile(errors, 0.98)))
    if not (np.abs(signs) <= 1).all() or np.count_nonzero(signs) >= MOST_TERMS:
        return {}
    return {column: int(sign) for column, sign in zip(others, signs, strict=True) if sign}


def _sum(total: Column, terms: dict[Column, int], history: History) -> Relation | None:
    in_file = list(history.table.columns.values())
    sides = [[total, *(each for each in terms if terms[each] < 0)], [each for each in terms if terms[each] > 0]]
    left, right = (sorted(side, key=in_file.index) for side in sorted(sides, key=len))
    if not left:
        return None
    errors = np.abs(sum(column.values for column in left) - sum(column.values for column in right))
    one, other = (" + ".join(name_sql(column.name) for column in side) for side in (left, right))
    columns = [*left, *right]
    is_exact = len(columns) == 2 or all(not (column.values % 1 > 0).any() for column in columns)
    # The error has to be small beside every term, or the smallest term would not matter.
    smallest = min(float(np.nanstd(column.values)) for column in columns)
    for error in ([0] if is_exact else []) + [each for each in ROUNDING_ERRORS if 10 * each < smallest]:
        if share := _tolerance(errors <= error, columns, history, tuning.RELATION_ALLOWANCE):
            subtracted = other if len(right) == 1 else f"({other})"
            sql = f"abs({one} - {subtracted}) <= {plain_text(error)}" if error else f"{one} = {other}"
            return Relation(tuple(column.name for column in columns), Assertion(sql, at_least=share))
    return None
