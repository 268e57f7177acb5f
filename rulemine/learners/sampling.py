"""Reading a table to learn from in bounded memory: all of it if it is small enough, and else a sample."""

import math
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from rulemine import tuning
from rulemine.data.drawing import DrawnSheet, Strata, draw
from rulemine.data.passes import Passes
from rulemine.data.reader import TooManyRows, plan_of, read_sheet
from rulemine.data.reservoir import Quota, rows_stood_for
from rulemine.data.sample import as_sample
from rulemine.data.spelling import fold
from rulemine.data.table import Floats, Indices, Table
from rulemine.learners.presets import BEST_RULES, FINDINGS, Recipe
from rulemine.learners.settings import Settings
from rulemine.rules.apply import Sides
from rulemine.rules.model import Condition


def mining_recipe(given: Mapping[str, Any]) -> Recipe:
    """Someone who names an exact search wants the true best rules, and anyone else different findings."""
    is_exact = False
    if "search" in given:
        from rulemine.search.strategies import SEARCHES

        is_exact = SEARCHES.parse(given["search"]).traits.exact
    return FINDINGS if given.get("diverse", not is_exact) else BEST_RULES


def read_bounded(
    passes: Passes, settings: Settings, may_sample: bool, target: str | None, labelled: bool, needed: Sequence[str]
) -> Table:
    planned = partial(plan_of, target=target, labelled=labelled, needed=needed)
    most_held = _most_held if may_sample else lambda _: math.inf
    if not passes.spread:
        with suppress(TooManyRows):
            return read_sheet(partial(passes.sheet, is_quiet=False), planned, most_held)
        pa.default_memory_pool().release_unused()
    with passes.sheet() as sheet:
        plan = planned(sheet)
    favoured = None if settings.positive is None else fold(str(settings.positive))

    def drawn(strata: Strata) -> tuple[Table, Floats | None]:
        names = list(plan.specs)
        rows, sizes, gap_marks = draw(passes, names, strata, Quota(tuning.MOST_ROWS, favoured), most_held(len(names)))
        is_all, held = len(rows.lines) == sizes.rows, DrawnSheet(sheet, rows, gap_marks)
        origins = None if is_all and not passes.selection else rows.origins
        table = read_sheet(lambda: nullcontext(held), planned, origins=origins)
        return table, None if is_all else rows_stood_for(rows, sizes)

    table, stood_for = drawn(Strata(plan.target))
    if stood_for is not None and settings.head:
        # Only the first sample shows how the columns of a head are to be read.
        strata = _sides_of_head(table, settings)
        del table
        table, stood_for = drawn(strata)
    pa.default_memory_pool().release_unused()
    return table if stood_for is None else as_sample(table, stood_for, passes)


def _most_held(columns: int) -> float:
    """A sample of a wide table would save little, and the rows of a narrow one cost more than their cells."""
    return min(max(tuning.HELD_CELLS // max(columns, 1), 2 * tuning.MOST_ROWS), 10 * tuning.MOST_ROWS)


def _sides_of_head(table: Table, settings: Settings) -> Strata:
    from rulemine.learners.classes import classes_of

    rest, head = classes_of(table, settings).heads
    return Strata(specs={name: table.specs[name] for name in head.columns}, test=partial(_side, rest, head))


def _side(rest: Condition, head: Condition, table: Table) -> Indices:
    """Rows that are neither the head nor what has seemed to be the only other value are a stratum too."""
    sides = Sides(table)
    positive, negative = sides.of(head)
    return np.select([positive, sides.of(rest)[0], negative], [1, 2, 3], 0)
