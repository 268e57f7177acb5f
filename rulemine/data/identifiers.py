"""Columns that name or count the rows. Rules on them fit the file and say nothing about new rows."""

import re

import numpy as np

from rulemine.data.schema import Kind
from rulemine.data.table import Column, Indices

_ENOUGH_ROWS = 12
_MANY_VALUES, _FEW_REPEATS, _RARE_SHARE = 100, 4, 0.02
_PERSON_NAME = re.compile(r"(?i)((full|first|last|sur|user|customer|client|patient|employee)[\W_]?)?name|e-?mail")
_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|index|uuid|key)|row|no\.?|nr\.?|#|unnamed: ?0|编号|序号)|.*[a-z]I[Dd]")


def names_identifier(name: str) -> bool:
    return _ID_NAME.fullmatch(name) is not None


def why_identifier(column: Column, nameless: bool) -> str | None:
    rows = len(column.values)
    named_so = nameless or names_identifier(column.name)
    if rows < (3 if named_so else _ENOUGH_ROWS):
        return None
    if column.spec.kind is Kind.NOMINAL:
        if len(column.labels) >= 0.95 * rows:
            return "identifier"
        is_named = named_so or _PERSON_NAME.fullmatch(column.name) is not None
        return "identifier" if _can_only_be_memorised(np.bincount(column.values + np.intp(1))[1:], is_named) else None
    values = column.values
    if column.spec.kind is not Kind.NUMERIC or not (named_so or values[0] in (0, 1)):
        return None
    if np.array_equal(values, values[0] + np.arange(rows)):
        return "row counter"
    if not (named_so and np.array_equal(values, np.floor(values))):
        return None
    _, repeats = np.unique(values, return_counts=True)
    return "identifier" if len(repeats) >= 0.95 * rows or _can_only_be_memorised(repeats, True) else None


def _can_only_be_memorised(repeats: Indices, is_named_so: bool) -> bool:
    """There are many values, and even the commonest have few rows, as with customers who each come a few times."""
    rows, values = int(repeats.sum()), np.count_nonzero(repeats)
    are_many = values >= _MANY_VALUES if is_named_so else values >= max(_MANY_VALUES / 2, rows / _FEW_REPEATS)
    return bool(are_many and repeats.max() <= max(_RARE_SHARE * rows, 2 * _FEW_REPEATS))
