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
from rulemine.data.schema import ReadOptions
from rulemine.data.sources import Data
from rulemine.data.table import Table
from rulemine.errors import InputError
from rulemine.evaluation import folds as folding
from rulemine.evaluation.confusion import Confusion, confusion_of
from rulemine.evaluation.folds import Folds
from rulemine.evaluation.funnels import Funnels, funnels_of, funnels_of_file
from rulemine.learners.classes import classes_of
from rulemine.learners.settings import Settings
from rulemine.learners.training import read_training
from rulemine.options.groups import Testing
from rulemine.options.reading import read_options
from rulemine.parallel import Spread, cores
from rulemine.rules.model import Condition, RuleSet

log = logging.getLogger(__name__)

COMPARED = ("preset", "search", "score", "missing")
FRONTIER = (0.5, 1, 2, 4, 8, 16, 32)
"""The settings of --simplicity that trace accuracy against size."""


class Trial(NamedTuple):
    """One model on one set of test rows."""

    confusion: Confusion
    rules: int
    conditions: int
    seconds: float = 0
    stopped_by: str | None = None
    funnels: Funnels | None = None
    """Of a model that stands for its result: the only one, or that of the last fold."""


@dataclass(frozen=True)
class Result:
    choices: Mapping[str, Any]
    """The options in which it differs from the other results."""
    trials: list[Trial]

    @property
    def funnels(self) -> Funnels | None:
        return self.trials[-1].funnels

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


def of_learners(data: Data, options: Mapping[str, Any], spread: Spread) -> Evaluation:
    """`options` are those of `evaluate`, checked."""
    testing, compared = Testing.among(options), {name: options.get(name, ()) for name in COMPARED}
    if testing.frontier:
        compared["simplicity"] = FRONTIER
    group, time_order = options.get("group"), options.get("time_order")
    if group and time_order:
        raise InputError("folds go by one or the other.", "--group and --time-order", "Leave one out.")
    shared = {name: value for name, value in options.items() if name not in COMPARED}
    table, settings = read_training(data, shared, needed=[name for name in (group, time_order) if name])
    if testing.test is not None:
        return on_test_file(table, testing.test, read_options(options), settings, combinations(compared))
    count = options.get("folds") or min(testing.folds, max(2, table.rows))
    table, folds = make_folds(table, settings, count, group, time_order)
    return cross_validate(table, folds, settings, combinations(compared), spread)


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
    funnels = funnels_of(rules, test, classes) if fold == folds.number - 1 else None
    return _trial(rules, confusion_of(rules, test, classes), seconds, funnels)


def on_test_file(
    table: Table, test: Data, options: ReadOptions, settings: Settings, variants: list[dict[str, Any]]
) -> Evaluation:
    results, settings = [], _sharing_time(settings, len(variants))
    for choices in variants:
        rules, seconds = _learn(table, settings, choices)
        funnels = funnels_of_file(rules, test, replace(options, weights=None), classes_of(table, settings).heads)
        results.append(Result(choices, [_trial(rules, funnels.confusion, seconds, funnels)]))
    return Evaluation("a separate test file", results)


def of_given_rules(rules: RuleSet, data: Data, options: ReadOptions) -> Evaluation:
    rules.require_target()
    funnels = funnels_of_file(rules, data, options)
    method = "given rules; if they were learned from these rows, the figures flatter them"
    return Evaluation(method, [Result({}, [_trial(rules, funnels.confusion, 0, funnels)])])


def _sharing_time(settings: Settings, turns: int) -> Settings:
    """The time limit is for the whole evaluation, so each model that is learned in turn gets an equal share."""
    if settings.time_limit is None:
        return settings
    return replace(settings, time_limit=max(0, settings.deadline - time.monotonic()) / turns)


def _learn(table: Table, settings: Settings, choices: dict[str, Any]) -> tuple[RuleSet, float]:
    from rulemine.learners.learn import learn

    began = time.monotonic()
    return learn(table, replace(settings, began=began).with_options(**choices)), time.monotonic() - began


def _trial(rules: RuleSet, confusion: Confusion, seconds: float, funnels: Funnels | None) -> Trial:
    if not confusion.rows:
        raise InputError(f"no test row has a class in {rules.target!r}.", fix="Evaluate on rows whose class is known.")
    return Trial(confusion, len(rules.rules), rules.size, seconds, rules.stopped_by, funnels)


@contextmanager
def _quietly() -> Iterator[None]:
    """Without the remarks that each fold would repeat."""
    loggers = {logger: logger.level for logger in map(logging.getLogger, ("rulemine.features", "rulemine.learners"))}
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)
