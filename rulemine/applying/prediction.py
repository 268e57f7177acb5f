"""Deciding a stream of rows."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.applying.reading import open_rows
from rulemine.data.schema import ReadOptions, find_name
from rulemine.data.sheet import Batch, T
from rulemine.data.sources import Data
from rulemine.data.table import Floats, Indices, Table
from rulemine.rules.apply import decide
from rulemine.rules.model import Model, RuleSet
from rulemine.rules.scoring import chosen_classes, sum_numbers, sum_probabilities, tier_probabilities, true_rules
from rulemine.rules.writing import prediction_text

DIGITS = 8
"""Probabilities are rounded to so many decimals."""
SIGNIFICANT_DIGITS = 13
"""Of the largest number that a sum could give. Further ones are only the noise of adding floats."""
_TYPES = {"boolean": pa.bool_(), "integer": pa.int64(), "float": pa.float64(), "date": pa.date32()}


class Decisions(NamedTuple):
    source: str
    answers: pa.Table
    """A list has one for each rule, and a sum one for each row."""
    deciders: Indices
    """For each row, a place in `answers`."""
    kept: dict[str, pa.Array]
    booleans: Collection[str] = ()
    """The kept columns whose text stands for truth values."""


def list_answers(rules: RuleSet) -> pa.Table:
    """What each rule says of its rows. The last entry is for the rows that none covers."""
    every = rules.with_default
    ids = pa.array([str(rules.id_of(place)) for place in range(len(every))], pa.string())
    if rules.model is Model.TIERS:
        prediction, *figures = _of_classes(rules, tier_probabilities(rules)).items()
        answers = pa.table(dict([prediction, ("rule", ids), *figures]))
    elif rules.model is Model.MEANS:
        answers = pa.table({"prediction": pa.array([rule.points for rule in every], pa.float64()), "rule": ids})
    else:
        confidences = [round(rule.counts.confidence, 6) if rule.counts else None for rule in every]
        labels = pa.array([prediction_text(rule.head) for rule in every], pa.string())
        answers = pa.table({"prediction": labels, "rule": ids, "confidence": pa.array(confidences, pa.float64())})
    return answers.take(pa.array([*range(len(every)), None], pa.int32()))


def sum_answers(rules: RuleSet, table: Table) -> pa.Table:
    """For each row. `rule` has the numbers of its true rules, with spaces between them."""
    true = true_rules(rules, table)
    if rules.is_numeric:
        largest = sum(abs(rule.points or 0) for rule in rules.with_default)
        decimals = SIGNIFICANT_DIGITS - math.ceil(math.log10(largest or 1))
        numbers = sum_numbers(rules, true)
        answers = {"prediction": pa.array(numbers.round(decimals) + 0.0 if 0 < decimals < 300 else numbers)}
    else:
        answers = _of_classes(rules, sum_probabilities(rules, true))
    ids = pa.array([str(place + 1) for place in range(len(true))], pa.string())
    starts = np.append(0, np.count_nonzero(true, axis=0).cumsum()).astype(np.int32)
    lists = pa.ListArray.from_arrays(starts, ids.take(np.flatnonzero(true.T) % max(1, len(true))))
    return pa.table({**answers, "rule": pc.binary_join(lists, " ")})


def _of_classes(rules: RuleSet, probabilities: Floats) -> dict[str, pa.Array]:
    names, chosen = [*map(prediction_text, rules.classes)], chosen_classes(rules, probabilities)
    rounded = probabilities.round(DIGITS)
    return {
        "prediction": pa.array(names, pa.string()).take(chosen),
        "confidence": pa.array(rounded[np.arange(len(chosen)), chosen]),
        **{f"p_{name}": pa.array(column) for name, column in zip(names, rounded.T, strict=True)},
    }


def as_table(rules: RuleSet, batches: Sequence[Decisions]) -> pa.Table:
    table = pa.concat_tables(batch.answers.take(batch.deciders) for batch in batches)
    return with_type(table, prediction_type(rules))


def prediction_type(rules: RuleSet) -> pa.DataType | None:
    """The type that the class had in training, if every prediction is such a class."""
    kind = _TYPES.get(rules.columns[str(rules.target)].type or "")
    if rules.is_numeric or kind is None:
        return None
    try:
        pa.array([prediction_text(head) for head in rules.classes or [r.head for r in rules.with_default]]).cast(kind)
    except pa.ArrowInvalid:
        return None
    return kind


def with_type(answers: pa.Table, kind: pa.DataType | None) -> pa.Table:
    return answers if kind is None else answers.set_column(0, "prediction", answers["prediction"].cast(kind))


def predict_file(
    rules: RuleSet, options: ReadOptions, keep: Sequence[str] | None, render: Callable[[Decisions], T], data: Data
) -> Iterator[T]:
    """Render the decisions on each batch of rows. `keep` names the cells to copy, and None is all."""
    rules.require_target()
    by_rule = None if rules.model is Model.SUM else list_answers(rules)
    with open_rows(rules, rules.body_columns, data, options) as rows:
        sheet = rows.sheet
        kept = sheet.names if keep is None else [find_name(name, sheet.names, sheet.source) for name in keep]

        def work(table: Table, batch: Batch) -> T:
            cells = {name: batch.cells[name] for name in kept}
            deciders: Indices
            if by_rule is None:
                answers, deciders = sum_answers(rules, table), np.arange(table.rows)
            else:
                answers, deciders = by_rule, decide(rules, table)
                deciders = np.where(deciders < 0, len(by_rule) - 1, deciders)
            return render(Decisions(sheet.source, answers, deciders, cells, sheet.booleans))

        yield from rows.tables(work, kept)
