"""Reading a table to learn from, and saying what was read."""

import logging
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from rulemine.applying.reading import open_rows
from rulemine.data.passes import Passes
from rulemine.data.sample import Census, Sample
from rulemine.data.schema import MEASURED, ColumnSpec, Kind
from rulemine.data.sources import Data, rereadable, selection_of
from rulemine.data.table import Table
from rulemine.errors import InputError
from rulemine.learners.sampling import read_bounded
from rulemine.learners.settings import Settings
from rulemine.options.reading import declared_columns, read_options
from rulemine.parallel import Spread
from rulemine.rules.files import load
from rulemine.rules.model import Condition
from rulemine.rules.parsing import parse_condition
from rulemine.rules.resolving import kind_implied
from rulemine.rules.writing import plain_text

log = logging.getLogger(__name__)

LISTED = 6


def read_training(
    data: Data,
    given: Mapping[str, Any],
    labelled: bool = True,
    needed: Sequence[str] = (),
    may_sample: bool = False,
    spread: Spread | None = None,
) -> tuple[Table, Settings]:
    """`given` are options that have been checked. If it `may_sample`, a large table comes as a `Sample`."""
    start, columns = given.get("start"), declared_columns(given)
    if isinstance(start, str | os.PathLike):
        start = load(os.fspath(start), given.get("target"), columns)
    if start and start.assertions:
        start.require_target()
    settings = replace(Settings.among(given), start=start, given=given)
    # Rules to start from and a head say how their columns are to be read.
    implied: dict[str, ColumnSpec] = {}
    for _, condition in start.conditions(heads=True) if start else ():
        implied |= {
            name: start.columns[name] for name in condition.columns if start and (condition.values or condition.part)
        }
    for rule in start.with_default if start else ():
        _refuse_part_as_class(rule.head, "--start")
    in_head: tuple[str, ...] = ()
    if settings.head:
        if settings.positive is not None or settings.target:
            raise InputError("a head names its own column and class.", "--head", "Leave out --target and --class.")
        head, units = parse_condition(settings.head, "--head")
        _refuse_part_as_class(head, "--head")
        in_head = head.columns
        implied |= units
        if head.values and not head.bounds and (kind := kind_implied([head])) not in MEASURED:
            implied |= dict.fromkeys(in_head, ColumnSpec(kind))
    target = None if in_head else given.get("target") or (start.target if start else None)
    if target in implied:
        implied[target] = replace(implied[target], kind=None)
    reading = replace(read_options(given), columns=implied | columns, is_only_input=given.get("test") is None)
    data = rereadable(data)
    if start:
        # Opening the data for these rules shows what they lack, with their own lines.
        with open_rows(start, start.columns, data, reading):
            pass
    table = read_bounded(
        Passes(data, reading, selection_of(data, reading, {}), spread),
        settings,
        may_sample,
        target,
        labelled=labelled and not in_head,
        needed=[*needed, *(start.columns if start else ()), *in_head],
    )
    table = replace(table, left_out={**table.left_out, **{table.column(name).name: "in the head" for name in in_head}})
    if len(table.columns) < 2 and not table.left_out:
        fix = "If the file has more, name what stands between them with --separator."
        raise InputError(f"there is only the one column {next(iter(table.columns))[:60]!r}.", table.source, fix)
    if start:
        settings = replace(settings, start=start.renamed({name: table.column(name).name for name in start.columns}))
    summarize(table, chosen=target is not None)
    return table, settings


def _refuse_part_as_class(head: Condition, option: str) -> None:
    if head.part:
        cause = f"rules cannot be learned for the {head.part} of a date."
        raise InputError(cause, option, "Put it in a column of its own, and make that the target.")


def summarize(table: Table, chosen: bool) -> None:
    tested = [table.columns[name] for name in table.tested]
    kinds = Counter(column.spec.kind for column in tested)
    census = table.whole.census if isinstance(table, Sample) else Census.of(table)
    gaps = sum(census.gaps[name] for name in table.tested)
    columns = ", ".join(f"{kinds[kind]:,} {kind}" for kind in Kind if kinds[kind]) or "none"
    weights = "" if census.weight is None else f" of total weight {census.weight:,g}"
    log.info(
        "Read %s rows%s from %s. Columns to test: %s. Gaps: %s.",
        f"{census.rows:,}",
        weights,
        table.source,
        columns,
        f"{gaps:,}",
    )
    if table.target and (column := table.columns[table.target]).is_numeric:
        low, high = plain_text(census.low), plain_text(census.high)
        way = f"--nominal {table.target!r} makes classes of it" + ("." if chosen else ", and --target names another.")
        log.info("The target is %s, a number from %s to %s. %s", table.target, low, high, way)
    elif table.target:
        sizes = {label: census.classes[column.spec.key(label)] for label in column.labels}
        classes = _some([f"{label} ({sizes[label]:,})" for label in sorted(sizes, key=lambda each: -sizes[each])])
        log.info("The class is %s: %s.%s", table.target, classes, "" if chosen else " --target names another.")
        if gap := next((label for label in column.labels if label in ("NA", "N/A", "NaN", "NULL")), None):
            log.warning("%s is read as a class. If it marks a gap, give --missing-value %s.", gap, gap)
    for reason in dict.fromkeys(table.left_out.values()):
        names = _some([name for name, why in table.left_out.items() if why == reason])
        way_back = " --keep-identifiers keeps such columns." if reason in ("identifier", "row counter") else ""
        log.info("Left out (%s): %s.%s", reason, names, way_back)


def _some(items: list[str]) -> str:
    return ", ".join(items[:LISTED]) + (f" and {len(items) - LISTED:,} more" if len(items) > LISTED else "")
