"""`features`: the feature stage alone, with what became of each feature."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rulemine import progress
from rulemine.data.schema import ColumnSpec
from rulemine.data.table import Floats, Table
from rulemine.display import Displayed
from rulemine.features.stage import generate
from rulemine.features.sufficiency import inseparable, small_sufficient_set
from rulemine.kernels.bitsets import find_dominators
from rulemine.kernels.codes import Features, Integers
from rulemine.kernels.counts import SignedRows
from rulemine.learners.settings import Settings
from rulemine.learners.task import Task, prepare
from rulemine.rules.model import Condition

PAIRS_SHOWN = 10


class Surveyed(NamedTuple):
    condition: Condition
    p: float
    n: float
    dropped: str | None
    """Why, if it was."""
    dominator: Condition | None


class Survey(NamedTuple):
    """Of one class against the rest."""

    head: Condition
    P: float
    N: float
    features: list[Surveyed]
    """Those that tell most pairs apart come first."""
    inseparable: list[list[int]]
    """Some pairs of row numbers, from 1. The set is sufficient if there are none."""


@dataclass(frozen=True, repr=False)
class Surveys(Displayed):
    VIEW = "of_features"

    by_class: list[Survey]
    columns: Mapping[str, ColumnSpec]


def survey(table: Table, settings: Settings, reduce: bool) -> Surveys:
    task = prepare(table, replace(settings, optimize=False))
    return Surveys([_survey_class(task, head, reduce) for head in task.problem.heads], table.specs)


def _survey_class(task: Task, head: int, reduce: bool) -> Survey:
    problem = task.problem
    progress.report(f"features: class {task.classes.names[head]}")
    signed = problem.signed_weights(head)
    data = problem.data_for(signed)
    features, counts, relevant = generate(problem.space, data, signed)
    negatives = float(-signed[signed < 0].sum())
    # A feature that dominates another comes before it; of equal ones, the easiest to read.
    readability = features["members"] > 0, features["negated"], features["size"]
    order = np.lexsort([*readability, counts[1], -counts[0], -counts[0] * (negatives - counts[1]), ~relevant])
    features, counts, useful = (features.take(order), np.ascontiguousarray(counts[:, order]), int(relevant.sum()))
    dominators = np.full(len(features), -1)
    find_dominators(data.codes, SignedRows.of(signed).sides, features[:useful], counts, dominators)
    kept = np.flatnonzero(dominators[:useful] < 0)
    pairs = inseparable(data, features[:useful], signed, PAIRS_SHOWN)

    reasons = [None if dominator < 0 else "relatively irrelevant" for dominator in dominators[:useful]]
    for positives in counts[0, useful:]:
        reasons.append(f"totally irrelevant: true of {'every negative' if positives else 'no positive'}")
    if reduce and not len(pairs):
        for place in np.delete(kept, small_sufficient_set(data, features.take(kept), signed)):
            reasons[place] = "not needed for sufficiency"
    rows = pairs if task.table.origins is None else task.table.origins[pairs]
    surveyed = _described(task, features, counts / task.weight_scale, reasons, dominators)
    positives = float(task.totals[head])
    return Survey(
        task.classes.heads[head], positives, float(task.totals.sum()) - positives, surveyed, (rows + 1).tolist()
    )


def _described(
    task: Task, features: Features, counts: Floats, reasons: list[str | None], dominators: Integers
) -> list[Surveyed]:
    conditions = [task.problem.space.conditions(features[place : place + 1])[0] for place in range(len(features))]
    return [
        Surveyed(condition, p, n, reason, conditions[dominator] if dominator >= 0 else None)
        for condition, (p, n), reason, dominator in zip(
            conditions, counts.T.tolist(), reasons, dominators.tolist(), strict=True
        )
    ]
