"""A quick cross-validation of the settings that a model was learned with, for its report."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

import numpy as np

from rulemine.data.table import Table
from rulemine.errors import InputError
from rulemine.evaluation.trials import Result as Tested
from rulemine.evaluation.trials import cross_validate, make_folds
from rulemine.learners.classes import classes_of
from rulemine.learners.settings import Settings
from rulemine.parallel import Item, Result, in_threads
from rulemine.rules.model import Model, RuleSet

FOLDS = 5
FEWEST_ROWS = 20
"""With fewer, a fold has only two or three rows, and its figures say nothing."""
ENOUGH_TEST_ROWS = 20_000
"""They fix a share to within a point, so a large table runs only as many folds as it takes to test this many."""


class Obstacle(Enum):
    TOO_FEW_ROWS = auto()
    NO_TIME = auto()
    NO_MODEL = auto()
    """No fold could learn one, as when none can meet a policy."""


class HeldOut(NamedTuple):
    result: Tested
    """Of the folds that gave a model."""
    folds_tried: int


def held_out(rules: RuleSet, table: Table, settings: Settings) -> HeldOut | Obstacle:
    """It has only the time that learning `rules` has left of the limit."""
    is_counted = (classes_of(table, settings).labels >= 0) & (table.row_weights > 0)
    if not is_counted.all():
        table = table.take(np.flatnonzero(is_counted))
    if table.rows < FEWEST_ROWS:
        return Obstacle.TOO_FEW_ROWS
    now = time.monotonic()
    if settings.deadline - now < now - settings.began:
        return Obstacle.NO_TIME
    settings = replace(settings, trace=False)
    if settings.risk is None and rules.model is not Model.SUM:
        # Left to choose, a fold might test decisions while the report shows tiers.
        settings = replace(settings, risk=rules.model is Model.TIERS)
    table, folds = make_folds(table, settings, FOLDS, None, None)
    folds = folds._replace(number=min(FOLDS, math.ceil(FOLDS * ENOUGH_TEST_ROWS / table.rows)))
    try:
        evaluation = cross_validate(table, folds, settings, [{}], partial(_skipping_failures, jobs=settings.jobs))
    except InputError:
        return Obstacle.NO_MODEL
    return HeldOut(evaluation.results[0], folds.number)


def _skipping_failures(work: Callable[[Item], Result], items: Iterable[Item], jobs: int | None) -> Iterator[Result]:
    """A part of the rows may not allow what the whole does. It is an error only if every part fails."""

    def attempt(item: Item) -> Result | InputError:
        try:
            return work(item)
        except InputError as error:
            return error

    errors, has_result = [], False
    for outcome in in_threads(attempt, items, jobs):
        if isinstance(outcome, InputError):
            errors.append(outcome)
        else:
            has_result = True
            yield outcome
    if not has_result:
        raise errors[0]
