"""The guards of one column: its gaps, its range or its labels, and that it still varies."""

import math
from dataclasses import dataclass, field

import numpy as np

from rulemine import tuning
from rulemine.data.schema import Kind
from rulemine.data.table import Column, Floats, Mask
from rulemine.learners.contracts.history import History, tolerance
from rulemine.learners.contracts.movement import IDENTIFIERS, Extent, Movement, calendar_of, extent_of, labels_move
from rulemine.learners.contracts.ranges import bounds_of, roundest
from rulemine.learners.contracts.sql import can_be_named, label_sql, name_sql
from rulemine.rules.model import Assertion
from rulemine.rules.writing import plain_text


@dataclass
class Guards:
    assertions: list[Assertion] = field(default_factory=list)
    unguarded: str | None = None
    """What is left open, and why."""
    moves: bool = False
    """No rule may name its values."""


def guards_of(column: Column, history: History) -> Guards:
    if not can_be_named(column.name):
        return Guards(unguarded="everything, since SQL cannot hold the name")
    present = ~column.gaps
    filled = history.tolerance(present, allowance=tuning.GAP_ALLOWANCE)
    # `check` fails a line that judges no row, so a column that a good batch may leave empty can have none.
    if not filled and not _always_has_values(present, history):
        return Guards(unguarded="everything, since a good batch may have no values")
    guards = Guards([Assertion(f"{name_sql(column.name)} IS NOT NULL", at_least=filled)] if filled else [])
    is_identifier = history.table.left_out.get(column.name) in IDENTIFIERS
    if column.is_numeric:
        if extent := extent_of(column, history):
            guards.moves = extent.movement is Movement.MOVES
            _add_range(guards, column, extent, history, is_identifier)
    elif calendar := calendar_of(column):
        guards.moves = True
        guards.assertions.append(
            _among(column, calendar, history.tolerance(present, present, allowance=tuning.LABEL_ALLOWANCE))
        )
    elif labels_move(column, history):
        guards.moves, guards.unguarded = True, "the labels, which move with time"
    elif column.spec.kind is Kind.SET:
        guards.unguarded = "the members of the lists"
    elif is_identifier:
        guards.unguarded = "the labels, which are too many to list"
    else:
        _add_labels(guards, column, history)
    _add_variety(guards, column, history)
    if not filled:
        guards.unguarded = "the gaps, which are most of the column" if guards.assertions else "everything"
    return guards


def _always_has_values(present: Mask, history: History) -> bool:
    counts = history.counts_of(present)
    return bool((counts >= np.maximum(tuning.EXPECTED_ROWS, tuning.LEAST_FILLED * history.sizes)).all())


def _add_range(guards: Guards, column: Column, extent: Extent, history: History, is_identifier: bool) -> None:
    if column.spec.kind in (Kind.DATE, Kind.TIME):
        guards.unguarded = "the range, which moves with time" if guards.moves else None
        return
    values, subject = column.values, name_sql(column.name)
    low, high = bounds_of(values[np.isfinite(values)], extent, is_identifier)
    if high == math.inf:
        guards.unguarded = "the range, which moves with time"
    elif guards.moves:
        guards.unguarded = "all but gross errors of range, since it may move with time"
    if column.spec.kind is Kind.DURATION:
        subject = f"epoch({subject})"
    test = f">= {plain_text(low)}" if high == math.inf else f"BETWEEN {plain_text(low)} AND {plain_text(high)}"
    share = history.tolerance((values >= low) & (values <= high), ~column.gaps, allowance=tuning.RANGE_ALLOWANCE)
    if low > -math.inf and share:
        guards.assertions.append(Assertion(f"{subject} {test}", at_least=share))


def _add_labels(guards: Guards, column: Column, history: History) -> None:
    """List the commonest labels. Each batch is judged by the labels of those before it, as a new one will be."""
    present = ~column.gaps
    codes, first_rows, counts = np.unique(column.values[present], return_index=True, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[: tuning.MOST_LABELS].tolist()
    listed = sorted(place for place in commonest if _can_be_written(column.labels[codes[place]]))
    first_batch = np.full(len(column.labels) + 1, len(history.sizes), np.int32)
    first_batch[codes[listed]] = (
        np.searchsorted(history.starts, np.flatnonzero(present)[first_rows[listed]], "right") - 1
    )
    is_known = first_batch[column.values] < np.repeat(np.arange(len(history.sizes)), history.sizes)
    known, judged = history.counts_of(is_known), history.counts_of(present)
    # The early batches have too little before them to say what is new.
    later = slice(max(1, len(judged) // 3), None)
    share = tolerance(known[later], judged[later], tuning.LABEL_ALLOWANCE)
    share = min(
        share, history.tolerance(np.isin(column.values, codes[listed]), present, allowance=tuning.LABEL_ALLOWANCE)
    )
    if share >= tuning.LEAST_KNOWN_LABELS:
        guards.assertions.append(_among(column, [column.labels[code] for code in codes[listed]], share))
    elif len(codes) > tuning.MOST_LABELS:
        guards.unguarded = "the labels, which are too many to list"
    else:
        guards.unguarded = "the labels, since new ones keep arriving"


def _among(column: Column, labels: list[str], share: float) -> Assertion:
    return Assertion(f"{name_sql(column.name)} IN ({', '.join(map(label_sql, labels))})", at_least=share)


def _can_be_written(label: str) -> bool:
    return label.isprintable() and len(label) <= tuning.LONGEST_LABEL


def _add_variety(guards: Guards, column: Column, history: History) -> None:
    """That the column is not stuck on one value, and that its commonest label still occurs."""
    # One file cannot show whether the next batch covers several days or only one.
    if column.spec.kind is Kind.SET or (column.spec.kind is Kind.DATE and not history.are_files):
        return
    name, present = name_sql(column.name), ~column.gaps
    values, tests, sizes = column.values[present], [], []
    differs = np.concatenate(
        [_differ_from_median(each) for each in history.split(np.where(present, column.values, np.nan))]
    )
    if size := _rows_to_expect(differs, present, history):
        tests.append(f"min({name}) < max({name})")
        sizes.append(size)
    if not column.is_numeric and not guards.moves and len(column.labels) > 1:
        counts = np.bincount(values)
        code = int(counts.argmax())
        is_common = counts[code] >= tuning.COMMON_LABEL * len(values) and _can_be_written(column.labels[code])
        if is_common and (size := _rows_to_expect(column.values == code, present, history)):
            tests.append(f"bool_or({name} = {label_sql(column.labels[code])})")
            sizes.append(size)
    if tests:
        test = tests[0] if len(tests) == 1 else f"({' AND '.join(tests)})"
        guards.assertions.append(Assertion(f"{test} OR count({name}) < {max(sizes)}"))


def _differ_from_median(values: Floats) -> Mask:
    present = ~np.isnan(values)
    if not present.any():
        return present
    return np.asarray(present & (values != np.quantile(values[present], 0.5, method="nearest")))


def _rows_to_expect(wanted: Mask, present: Mask, history: History) -> int | None:
    """A round number of values among which a good batch surely has a wanted one. None if it may have none at all.

    It is a multiple of the longest wait so far, which allows both for chance and for rows that come in runs.
    """
    filled, found = history.counts_of(present), history.counts_of(wanted)
    if not found.any():
        return None
    places = np.flatnonzero(wanted[present])
    longest_wait = int(np.diff(places, prepend=-1, append=filled.sum()).max())
    by_chance = tuning.EXPECTED_ROWS * filled.sum() / found.sum()
    size = max(by_chance, tuning.LONGEST_WAITS * longest_wait)
    if history.are_files and found.min() >= tuning.EXPECTED_ROWS:
        # Every file has many, so a long wait is only the order of its rows.
        size = min(size, max(by_chance, filled.min() / 4))
    if size > np.median(filled) * (1 if history.are_files else 2):
        return None
    return int(roundest(size, 1.5 * size))
