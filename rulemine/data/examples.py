"""Tables from what scikit-learn passes: a frame or a matrix, with the outcomes and the weights beside it."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rulemine.data.arrays import as_cells, as_text
from rulemine.data.frames import as_arrow
from rulemine.data.schema import ColumnSpec, Kind
from rulemine.data.spelling import BLANKS, fold
from rulemine.errors import InputError


def by_position(features: Any, names: Sequence[str], wanted: Collection[str]) -> pa.Table:
    """The wanted columns of a frame or a matrix, where its columns are given these names in order."""
    places = [place for place, name in enumerate(names) if name in wanted] or [0]
    if isinstance(features, np.ndarray):
        return pa.table({names[place]: array_of(features[:, place]) for place in places})
    # A named index comes first in the table, and is not among the features.
    columns = as_arrow(features).columns[-len(names) :]
    return pa.table({names[place]: columns[place] for place in places})


def array_of(cells: NDArray[Any]) -> pa.Array:
    """Cells of mixed types are read as they would be from a file."""
    try:
        return pa.array(cells, from_pandas=True)
    except (TypeError, OverflowError, pa.ArrowException):
        return pa.array([None if cell is None else str(cell) for cell in cells], pa.string())


def with_column(table: pa.Table, name: str, cells: NDArray[Any]) -> tuple[pa.Table, str]:
    """The longer table, and the name that the column got so as to differ from the others."""
    taken = set(map(fold, table.column_names))
    while fold(name) in taken:
        name += "_"
    return table.append_column(name, array_of(cells)), name


def outcome_spec(kind: Kind, gap_marks: Collection[str]) -> ColumnSpec:
    """A gap mark of its own keeps those of the features from applying to the outcomes."""
    return ColumnSpec(kind, missing=("?",) if gap_marks else ())


def class_labels(classes: NDArray[Any], gap_marks: Collection[str]) -> tuple[list[str], ColumnSpec]:
    """The classes as text, and a way to read their column in which each of them stays a class of its own."""
    cells = array_of(classes)
    labels = [(text or "").strip(BLANKS) for text in as_text(as_cells(cells, pa.field("", cells.type))).to_pylist()]
    if gap := next((repr(label) for label in labels if label in ("", "?")), None):
        raise InputError(f"the class {gap} is a gap.", "y", "Rename it, or leave its rows out.")
    spec = outcome_spec(Kind.NOMINAL, gap_marks)
    for each in (spec, replace(spec, case="keep")):
        if len(set(map(each.key, labels))) == len(labels):
            return labels, each
    raise InputError("two classes differ only in their spelling.", "y", "Make them one, or rename one of them.")
