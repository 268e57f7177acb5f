"""The typed table that every command works on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulemine.data.schema import MEASURED, ColumnSpec, find_name
from rulemine.data.spelling import fold

Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]
Indices = NDArray[np.integer[Any]]

EPOCH = datetime(1970, 1, 1)


def to_seconds(moment: datetime) -> float:
    return (moment - EPOCH).total_seconds()


def from_seconds(seconds: float) -> datetime:
    return EPOCH + timedelta(seconds=seconds)


@dataclass(frozen=True, eq=False)
class Column:
    """One column's cells.

    Numbers are floats, and dates, times and durations are seconds, with NaN for a gap. Every other kind
    holds signed integers that index `labels`, with -1 for a gap. An ordered column's labels are in order.
    """

    name: str
    spec: ColumnSpec
    values: NDArray[Any]
    labels: tuple[str, ...] = ()
    true_gaps: Mask | None = None
    """The gaps, if they differ from the cells that have no value.

    A bad cell has no value but is not a gap, and the label `NA` has a value but may count as a gap.
    """

    @property
    def is_numeric(self) -> bool:
        return self.spec.kind in MEASURED

    @cached_property
    def valueless(self) -> Mask:
        return np.isnan(self.values) if self.is_numeric else self.values < 0

    @property
    def gaps(self) -> Mask:
        return self.valueless if self.true_gaps is None else self.true_gaps

    def take(self, rows: Indices) -> "Column":
        true_gaps = None if self.true_gaps is None else self.true_gaps[rows]
        return replace(self, values=self.values[rows], true_gaps=true_gaps)


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    """The file's name, for messages."""
    rows: int
    columns: Mapping[str, Column]
    target: str | None = None
    """The class column, where one was asked for. It holds labels, as typed."""
    weights: Floats | None = None
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Columns that rules are not to test, each with the reason."""
    origins: Indices | None = None
    """Where its rows are in the table that was read, if it is a part of that."""

    @property
    def tested(self) -> list[str]:
        """The columns that rules may test, sorted so that their order and case in the file cannot affect results."""
        names = (name for name in self.columns if name != self.target and name not in self.left_out)
        return sorted(names, key=lambda name: (fold(name), name))

    @property
    def specs(self) -> dict[str, ColumnSpec]:
        return {name: column.spec for name, column in self.columns.items()}

    @property
    def row_weights(self) -> Floats:
        """The weights, or 1 for each row if there are none."""
        return np.ones(self.rows) if self.weights is None else self.weights

    def column(self, name: str) -> Column:
        return self.columns[find_name(name, self.columns, self.source)]

    def take(self, rows: Indices) -> "Table":
        columns = {name: each.take(rows) for name, each in self.columns.items()}
        weights = None if self.weights is None else self.weights[rows]
        origins = rows if self.origins is None else self.origins[rows]
        return replace(self, rows=len(rows), columns=columns, weights=weights, origins=origins)

    def only(self, names: Iterable[str]) -> "Table":
        return replace(self, columns={name: self.columns[name] for name in names})

    def weight_of(self, rows: Mask) -> float:
        return int(np.count_nonzero(rows)) if self.weights is None else float(self.weights[rows].sum())
