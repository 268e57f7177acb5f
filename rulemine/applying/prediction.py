"""Deciding a stream of rows."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rulemine.applying.reading import open_rows
from rulemine.data.schema import ReadOptions, find_name
from rulemine.data.sheet import Batch, T
from rulemine.data.sources import Data
from rulemine.data.table import Indices, Table
from rulemine.rules.apply import decide
from rulemine.rules.model import RuleSet
from rulemine.rules.writing import prediction_text


class Decisions(NamedTuple):
    source: str
    deciders: Indices
    """For each row, a place in `answers`."""
    kept: dict[str, pa.Array]


def answers(rules: RuleSet) -> dict[str, list[str | float | None]]:
    """What each rule says of its rows. The last entry is for the rows that none covers."""
    every = rules.with_default
    return {
        "prediction": [*(prediction_text(rule.head) for rule in every), None],
        "rule": [*map(rules.id_of, range(len(every))), None],
        "confidence": [*(round(rule.counts.confidence, 6) if rule.counts else None for rule in every), None],
    }


def typed_predictions(rules: RuleSet) -> pa.Array:
    """The `prediction` of `answers`, in the type that the class had in training if every one is such a class."""
    labels = pa.array(answers(rules)["prediction"], pa.string())
    types = {"boolean": pa.bool_(), "integer": pa.int64(), "float": pa.float64(), "date": pa.date32()}
    try:
        return labels.cast(types.get(rules.columns[str(rules.target)].type or "", pa.string()))
    except pa.ArrowInvalid:
        return labels


def as_table(rules: RuleSet, batches: Sequence[Decisions]) -> pa.Table:
    _, ids, confidences = answers(rules).values()
    columns = {
        "prediction": typed_predictions(rules),
        "rule": pa.array([None if each is None else str(each) for each in ids], pa.string()),
        "confidence": pa.array(confidences, pa.float64()),
    }
    return pa.table(columns).take(np.concatenate([batch.deciders for batch in batches]))


def predict_file(
    rules: RuleSet, options: ReadOptions, keep: Sequence[str] | None, render: Callable[[Decisions], T], data: Data
) -> Iterator[T]:
    """Render the decisions on each batch of rows. `keep` names the cells to copy, and None is all."""
    rules.require_target()
    with open_rows(rules, rules.body_columns, data, options) as rows:
        sheet = rows.sheet
        kept = sheet.names if keep is None else [find_name(name, sheet.names, sheet.source) for name in keep]

        def work(table: Table, batch: Batch) -> T:
            deciders = decide(rules, table)
            places = np.where(deciders < 0, len(rules.with_default), deciders)
            return render(Decisions(sheet.source, places, {name: batch.cells[name] for name in kept}))

        yield from rows.tables(work, kept)
