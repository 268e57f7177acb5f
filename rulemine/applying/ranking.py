"""`predict --rank`: the likeliest rows of a class first."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from rulemine.applying.prediction import Decisions
from rulemine.data.arrays import as_text
from rulemine.errors import InputError, unknown
from rulemine.rules.model import RuleSet
from rulemine.rules.writing import prediction_text


def ranking_column(rules: RuleSet, label: str) -> str:
    """The column of the answers that a class, or a numeric target, is ranked by."""
    if rules.is_numeric:
        names = {str(rules.target): "prediction"}
    elif rules.classes:
        names = {prediction_text(head): f"p_{prediction_text(head)}" for head in rules.classes}
    else:
        raise InputError("these rules give no probabilities.", "--rank", "Learn them with --risk or --additive.")
    key = rules.columns[str(rules.target)].key
    for name, column in names.items():
        if key(name) == key(label):
            return column
    raise unknown("target" if rules.is_numeric else "class", label, names, "--rank")


def ranked(batches: Iterable[Decisions], column: str, rows_per_batch: int = 65_536) -> Iterable[Decisions]:
    """Highest first, and equal rows in their order. This holds the answers and the kept cells of one file."""
    every = list(batches)
    answers = pa.concat_tables(batch.answers.take(batch.deciders) for batch in every).combine_chunks()
    kept = {name: _joined([batch.kept[name] for batch in every]) for name in every[0].kept}
    order = np.argsort(-answers[column].to_numpy(), kind="stable")
    for rows in np.split(order, range(rows_per_batch, len(order), rows_per_batch)):
        cells = {name: each.take(rows) for name, each in kept.items()}
        yield every[0]._replace(answers=answers.take(rows), deciders=np.arange(len(rows)), kept=cells)


def _joined(pieces: list[pa.Array]) -> pa.Array:
    is_alike = len({piece.type for piece in pieces}) == 1
    return pa.concat_arrays(pieces if is_alike else [as_text(piece) for piece in pieces])
