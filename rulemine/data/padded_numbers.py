"""Whole numbers with leading zeros, which may be codes such as `007` or quantities that were padded."""

import logging
import math

import numpy as np
import pyarrow.compute as pc

from rulemine.data.cells import Cells
from rulemine.data.identifiers import names_identifier
from rulemine.data.table import Floats

log = logging.getLogger(__name__)

MANY = 20
"""Fewer different values than this can each have a rule of their own."""
REPEATS = 3
"""Codes recur: each stands in at least this many rows, on average."""
SPARSE = 0.2
"""Codes take less than this share of the numbers in their range."""


def are_codes(cells: Cells, values: Floats) -> bool:
    """`values` are the numbers of the distinct cells."""
    if pc.any(pc.match_substring_regex(cells.distinct, r"[.,]")).as_py():
        return False
    long = values[np.abs(values) >= 2.0**53]
    if len(np.unique(long)) < len(long):
        return True
    is_padded = pc.match_substring_regex(cells.distinct, "^0[0-9]+$").to_numpy(zero_copy_only=False)
    if not is_padded.any():
        return False
    numbers, rows = np.unique(values[np.isfinite(values)]), cells.counts.sum()
    span = numbers[-1] - numbers[0] + 1
    has_one_width = len(pc.unique(pc.utf8_length(cells.distinct))) == 1
    mostly_padded = 2 * cells.counts[is_padded].sum() >= rows
    if len(numbers) < MANY:
        as_codes, is_clear = True, has_one_width or mostly_padded
    elif has_one_width and rows >= REPEATS * len(numbers) and len(numbers) < SPARSE * span:
        as_codes, is_clear = True, False
    else:
        # Among n uniform random numbers, the widest gap is almost never more than (ln n + 5)/n of their range.
        is_even = np.diff(numbers).max() <= 1 + span * (math.log(len(numbers)) + 5) / len(numbers)
        as_codes, is_clear = mostly_padded and not is_even, not (has_one_width or mostly_padded)
    # An identifier is left out of the rules, whichever way it is read.
    is_clear = is_clear or (names_identifier(cells.name) and len(numbers) == rows)
    reading, other, option = ("codes", "quantities", "--numeric") if as_codes else ("quantities", "codes", "--nominal")
    log.log(
        logging.INFO if is_clear else logging.WARNING,
        f"Column {cells.name!r} has numbers such as {cells.first(is_padded)[0]}, and is read as {reading}. "
        f"If they are {other}, give {option} {cells.name!r}.",
    )
    return bool(as_codes)
