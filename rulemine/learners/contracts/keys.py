"""The guards of the table as a whole: its row count, its keys and its repeated rows."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from rulemine import tuning
from rulemine.data.schema import Kind
from rulemine.data.table import Column
from rulemine.learners.contracts.history import History, tolerance
from rulemine.learners.contracts.movement import IDENTIFIERS
from rulemine.learners.contracts.ranges import roundest
from rulemine.rules.model import Assertion

Hashes = NDArray[np.uint64]

SCREENED_ROWS = 5_000
PAIRED_COLUMNS = 30
"""A key of two columns is looked for among the first so many, since that is where tables have their keys."""


def row_count(history: History) -> Assertion | None:
    if not history.are_files:
        return None
    factor = tuning.ROW_COUNT_FACTOR * float(np.exp(np.log(history.sizes).std()))
    fewest, most = history.sizes.min() / factor, history.sizes.max() * 2 * factor
    return Assertion(
        f"count(*) BETWEEN {max(1, int(roundest(fewest, fewest / 2)))} AND {int(roundest(most, 2 * most))}"
    )


def repeated_rows(history: History) -> Assertion | None:
    share = _unique_share(_hashes(list(history.table.columns.values())), history, tuning.REPEAT_ALLOWANCE)
    return Assertion(at_least=share) if share else None


def keys(columns: Sequence[Column], history: History) -> Iterator[Assertion]:
    """Each single column that tells the rows of a batch apart, or else the first pair that does."""
    discrete = [column for column in columns if not column.gaps.any() and _is_discrete(column)]
    singles = [key for column in discrete if (key := _key([column], history))]
    yield from singles
    if any(key.at_least is None for key in singles):
        return
    pairs = combinations(discrete[:PAIRED_COLUMNS], 2)
    if pair := next((key for pair in pairs if (key := _key(pair, history))), None):
        yield pair


def _is_discrete(column: Column) -> bool:
    if column.spec.kind is Kind.NUMERIC:
        return bool((column.values == np.floor(column.values)).all())
    return column.spec.kind in (Kind.NOMINAL, Kind.DATE)


def _key(columns: Sequence[Column], history: History) -> Assertion | None:
    names, rows = tuple(column.name for column in columns), min(int(history.sizes[0]), SCREENED_ROWS)
    is_identifier = len(names) == 1 and history.table.left_out.get(names[0]) in IDENTIFIERS
    first = [column.take(np.arange(rows)) for column in columns]
    if _distinct(_hashes(first)) < (0.95 * rows if is_identifier else rows):
        return None
    sizes = history.sizes.astype(float) if history.are_files else np.array([float(history.table.rows)])
    chance_repeats = np.prod([_chance_of_same(column) for column in first]) * (sizes**2).sum() / 2
    if chance_repeats < tuning.KEY_EVIDENCE and not is_identifier:
        return None
    hashes = _hashes(columns)
    is_proven = chance_repeats >= tuning.KEY_EVIDENCE or history.table.rows >= tuning.KEY_ROWS
    if is_proven and all(_distinct(each) == len(each) for each in _batches(hashes, history)):
        return Assertion(key=names)
    share = _unique_share(hashes, history, tuning.REPEAT_ALLOWANCE) if is_identifier else 0
    return Assertion(key=names, at_least=share) if share >= tuning.LEAST_KEY_SHARE else None


def _chance_of_same(column: Column) -> float:
    """That two rows have one value, if the values were drawn independently."""
    values, counts = np.unique(column.values, return_counts=True)
    rows = len(column.values)
    if len(values) < rows or rows < 2 or not column.is_numeric:
        return float((counts * (counts - 1.0)).sum() / rows**2)
    # Where none is repeated, it depends on how closely they fill their range.
    return float(np.nan_to_num(np.diff(values).min() / np.ptp(values)))


def _unique_share(hashes: Hashes, history: History, allowance: float) -> float:
    batches = _batches(hashes, history)
    distinct, sizes = np.array([(_distinct(each), len(each)) for each in batches], float).T
    # A larger batch has more repeats, so the share is taken to fall again as it does from half a batch to a whole one.
    halves = np.array([_distinct(half) / len(half) for half, _ in (np.array_split(each, 2) for each in batches)])
    return tolerance(distinct * np.minimum(1, distinct / sizes / halves), sizes, allowance)


def _batches(hashes: Hashes, history: History) -> list[Hashes]:
    """The next batch may be as large as the whole of a single file."""
    return history.split(hashes) if history.are_files else [hashes]


def _distinct(hashes: Hashes) -> int:
    return int(np.count_nonzero(np.diff(np.sort(hashes)))) + 1


def _hashes(columns: Sequence[Column]) -> Hashes:
    """Equal for rows whose cells in these columns are equal, and all but never for others."""
    hashes = np.zeros(len(columns[0].values), np.uint64)
    for column in columns:
        # Adding zero turns -0 into 0.
        hashes ^= (column.values.astype(np.float64) + 0.0).view(np.uint64)
        for _ in range(2):
            hashes ^= hashes >> np.uint64(32)
            hashes *= np.uint64(0x9E3779B97F4A7C15)
    return hashes
