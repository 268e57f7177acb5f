"""`evaluate`: how well learners do on rows that they have not seen."""

import logging
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import product
from operator import add
from statistics import mean, stdev
from typing import Any, NamedTuple

import numpy as np

from rulemine import progress
from rulemine.checking.anatomy import Anatomy, dissect, dissect_file
from rulemine.checking.confusion import Confusion, confusion_of
from rulemine.data.schema import ReadOptions
from rulemine.data.sources import Data
from rulemine.data.table import Table
from rulemine.errors import InputError
from rulemine.learning import folds as folding
from rulemine.learning.classes import classes_of
from rulemine.learning.folds import Folds
from rulemine.learning.settings import Settings
from rulemine.parallel import Spread, cores
from rulemine.rules.model import Condition, RuleSet

log = logging.getLogger(__name__)

FRONTIER = (0.5, 1, 2, 4, 8, 16, 32)
"""The settings of --simplicity that trace accuracy against size."""


class Trial(NamedTuple):
    """One model on one set of test rows."""

    confusion: Confusion
    rules: int
    conditions: int
    seconds: float = 0
    stopped_by: str | None = None
    anatomy: Anatomy | None = None
    """Of a model that stands for its result: the only one, or that of the last fold."""


@dataclass(frozen=True)
class Result:
    choices: Mapping[str, Any]
    """The options in which it differs from the other results."""
    trials: list[Trial]

    @property
    def anatomy(self) -> Anatomy | None:
        return self.trials[-1].anatomy

    @property
    def name(self) -> str:
        return ", ".join(f"{key} {value}" for key, value in self.choices.items()) or "the rules"

    @property
    def confusion(self) -> Confusion:
        return reduce(add, (trial.confusion for trial in self.trials))

    @property
    def spread(self) -> float | None:
        """The standard deviation of accuracy over the folds."""
        return stdev(trial.confusion.accuracy for trial in self.trials) if len(self.trials) > 1 else None

    def mean(self, figure: str) -> float:
        return float(mean(getattr(trial, figure) for trial in self.trials))


class Evaluation(NamedTuple):
    method: str
    results: list[Result]


def combinations(options: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    given = {name: values for name, values in options.items() if values}
    return [dict(zip(given, values, strict=True)) for values in product(*given.values())]


def make_folds(
    table: Table, settings: Settings, count: int, group: str | None, time_order: str | None
) -> tuple[Table, Folds]:
    """The rows that have a class, with the column that divides them left out of the rules, and their folds."""
    labels = classes_of(table, settings).labels
    if (labels < 0).any():
        log.info("Rows left out for having no class: %d.", np.count_nonzero(labels < 0))
        table, labels = table.take(np.flatnonzero(labels >= 0)), labels[labels >= 0]
    random = np.random.default_rng(settings.seed)
    if not (name := group or time_order):
        return table, folding.stratified(labels, count, random)
    column = table.column(name)
    folds = folding.grouped(column, count, random) if group else folding.in_time_order(column, count)
    return replace(table, left_out={**table.left_out, column.name: "divides the folds"}), folds


def cross_validate(
    table: Table, folds: Folds, settings: Settings, variants: list[dict[str, Any]], spread: Spread
) -> Evaluation:
    runs = list(product(variants, range(folds.number)))
    rounds = math.ceil(len(runs) / (settings.jobs or cores()))
    each_run = replace(_sharing_time(settings, rounds), jobs=1)
    work = partial(_run_fold, table, folds, each_run, classes_of(table, settings).heads)
    trials: list[Trial] = []
    with _quietly():
        for trial in spread(work, runs):
            trials.append(trial)
            progress.report(f"evaluating: {len(trials)} of {len(runs)} folds")
    results = [Result(each, trials[at * folds.number :][: folds.number]) for at, each in enumerate(variants)]
    return Evaluation(folds.description, results)


def _run_fold(
    table: Table, folds: Folds, settings: Settings, classes: list[Condition], run: tuple[dict[str, Any], int]
) -> Trial:
    choices, fold = run
    seen, unseen = folds.split(fold)
    rules, seconds = _learn(table.take(seen), settings, choices)
    test = table.take(unseen)
    anatomy = dissect(rules, test, classes) if fold == folds.number - 1 else None
    return _trial(rules, confusion_of(rules, test, classes), seconds, anatomy)


def on_test_file(
    table: Table, test: Data, options: ReadOptions, settings: Settings, variants: list[dict[str, Any]]
) -> Evaluation:
    results, settings = [], _sharing_time(settings, len(variants))
    for choices in variants:
        rules, seconds = _learn(table, settings, choices)
        anatomy = dissect_file(rules, test, replace(options, weights=None), classes_of(table, settings).heads)
        results.append(Result(choices, [_trial(rules, anatomy.confusion, seconds, anatomy)]))
    return Evaluation("a separate test file", results)


def of_given_rules(rules: RuleSet, data: Data, options: ReadOptions) -> Evaluation:
    rules.require_target()
    anatomy = dissect_file(rules, data, options)
    method = "given rules; if they were learned from these rows, the figures flatter them"
    return Evaluation(method, [Result({}, [_trial(rules, anatomy.confusion, 0, anatomy)])])


def _sharing_time(settings: Settings, turns: int) -> Settings:
    """The time limit is for the whole evaluation, so each model that is learned in turn gets an equal share."""
    if settings.time_limit is None:
        return settings
    return replace(settings, time_limit=max(0, settings.deadline - time.monotonic()) / turns)


def _learn(table: Table, settings: Settings, choices: dict[str, Any]) -> tuple[RuleSet, float]:
    from rulemine.learning.learn import learn

    began = time.monotonic()
    return learn(table, replace(settings, began=began, **choices)), time.monotonic() - began


def _trial(rules: RuleSet, confusion: Confusion, seconds: float, anatomy: Anatomy | None) -> Trial:
    if not confusion.rows:
        raise InputError(f"no test row has a class in {rules.target!r}.", fix="Evaluate on rows whose class is known.")
    return Trial(confusion, len(rules.rules), rules.size, seconds, rules.stopped_by, anatomy)


@contextmanager
def _quietly() -> Iterator[None]:
    """Without the remarks that each fold would repeat."""
    loggers = {logger: logger.level for logger in map(logging.getLogger, ("rulemine.features", "rulemine.learning"))}
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)
