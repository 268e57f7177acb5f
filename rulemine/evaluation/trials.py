"""`evaluate`: how well learners do on rows that they have not seen."""

import logging
import math
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import product
from operator import add
from statistics import mean
from typing import Any

import numpy as np

from rulemine import progress
from rulemine.data.schema import ReadOptions, find_name
from rulemine.data.sources import Data, open_sheet, rereadable
from rulemine.data.table import Floats, Table
from rulemine.display import Displayed
from rulemine.errors import InputError
from rulemine.evaluation import folds as folding
from rulemine.evaluation.confusion import Confusion
from rulemine.evaluation.folds import Folds
from rulemine.evaluation.funnels import Funnels, funnels_of, funnels_of_file
from rulemine.evaluation.outcomes import Outcomes, outcomes_of
from rulemine.evaluation.performance import Performance, Question, performance_of
from rulemine.evaluation.tested import Trial
from rulemine.learners.classes import Classes, classes_of
from rulemine.learners.settings import Settings
from rulemine.learners.training import read_training
from rulemine.options.declaration import refuse
from rulemine.options.groups import Testing
from rulemine.options.reading import read_options
from rulemine.parallel import Spread, cores
from rulemine.rules.model import Model, RuleSet

log = logging.getLogger(__name__)

COMPARED = ("preset", "search", "score", "missing")
FRONTIER = (0.5, 1, 2, 4, 8, 16, 32)
"""The settings of --simplicity that trace accuracy against size."""
MODELS: dict[str, dict[str, Any]] = {"decisions": {"risk": False}, "tiers": {"risk": True}, "sum": {"additive": True}}
"""The kinds of model that can be compared, with the options that ask for each."""
_KINDS = {Model.RULES: "decisions", Model.TIERS: "tiers", Model.SUM: "sum", Model.MEANS: "means"}


@dataclass(frozen=True)
class Result:
    choices: Mapping[str, Any]
    """The options in which it differs from the other results."""
    trials: list[Trial]
    performance: Performance

    @property
    def funnels(self) -> Funnels | None:
        return self.trials[-1].funnels

    @property
    def name(self) -> str:
        return ", ".join(f"{key} {value}" for key, value in self.choices.items()) or "the rules"

    @property
    def confusion(self) -> Confusion:
        return reduce(add, (trial.outcomes.confusion for trial in self.trials))

    @property
    def models(self) -> dict[str, int]:
        """How many of its models are of each kind. A plain `learn` may choose differently in each fold."""
        return dict(Counter(_KINDS[trial.model.model] for trial in self.trials).most_common())

    def mean(self, figure: str) -> float:
        return float(mean(getattr(trial, figure) for trial in self.trials))


@dataclass(frozen=True, repr=False)
class Evaluation(Displayed):
    VIEW = "of_evaluation"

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
    varied = [*COMPARED]
    if options.get("risk") and options.get("additive"):
        compared = {"model": list(MODELS), **compared}
        varied += ["risk", "additive"]
    shared = {name: value for name, value in options.items() if name not in varied}
    table, settings = read_training(data, shared, needed=[name for name in (group, time_order) if name])
    if classes_of(table, settings).values is not None:
        refuse(options, ["risk", "positive", "costs"], "to a numeric target")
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
    """The rows that count, with the column that divides them left out of the rules, and their folds."""
    labels = classes_of(table, settings).labels
    is_counted = labels >= 0
    if not is_counted.all():
        log.info("Rows left out for having no class or number: %d.", np.count_nonzero(~is_counted))
    if table.weights is not None:
        is_counted &= table.weights > 0
    if not is_counted.all():
        table, labels = table.take(np.flatnonzero(is_counted)), labels[is_counted]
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
    work = partial(_run_fold, table, folds, each_run)
    trials: list[Trial] = []
    with _quietly():
        for trial in spread(work, runs):
            trials.append(trial)
            progress.report(f"evaluating: {len(trials)} of {len(runs)} folds")
    question = question_of(table, settings)
    results = [_result(each, trials[at * folds.number :][: folds.number], question) for at, each in enumerate(variants)]
    return Evaluation(folds.description, results)


def _run_fold(table: Table, folds: Folds, settings: Settings, run: tuple[dict[str, Any], int]) -> Trial:
    choices, fold = run
    training, test = map(table.take, folds.split(fold))
    trial, heads = _learn(training, settings, choices), classes_of(table, settings).heads
    if fold < folds.number - 1:
        return replace(trial, outcomes=outcomes_of(trial.model, test, heads))
    funnels = funnels_of(trial.model, test, heads)
    return replace(trial, outcomes=funnels.outcomes, funnels=funnels)


def on_test_file(
    table: Table, test: Data, options: ReadOptions, settings: Settings, variants: list[dict[str, Any]]
) -> Evaluation:
    if options.weights or len(variants) > 1:
        test = rereadable(test)
    if options.weights and not _has_column(test, options, options.weights):
        log.info("The test file has no column %r, so each of its rows counts once.", options.weights)
        options = replace(options, weights=None)
    results, settings = [], _sharing_time(settings, len(variants))
    for choices in variants:
        trial = _learn(table, settings, choices)
        funnels = funnels_of_file(trial.model, test, options, classes_of(table, settings).heads)
        trial = replace(trial, outcomes=funnels.outcomes, funnels=funnels)
        results.append(_result(choices, [trial], question_of(table, settings)))
    return Evaluation("a separate test file", results)


def _has_column(data: Data, options: ReadOptions, name: str) -> bool:
    with open_sheet(data, options) as sheet, suppress(InputError):
        find_name(name, sheet.names)
        return True
    return False


def of_given_rules(rules: RuleSet, data: Data, options: Mapping[str, Any]) -> Evaluation:
    rules.require_target()
    if rules.is_numeric:
        refuse(options, ["positive", "costs"], "to a numeric target")
    funnels = funnels_of_file(rules, data, read_options(options))
    question = Question(options.get("positive"), options.get("costs", ()))
    method = "given rules; if they were learned from these rows, the figures flatter them"
    return Evaluation(method, [_result({}, [Trial(rules, funnels.outcomes, funnels=funnels)], question)])


def question_of(table: Table, settings: Settings) -> Question:
    classes = classes_of(table, settings)
    return Question(None if classes.rest is None else classes.names[-1], settings.costs)


def _result(choices: Mapping[str, Any], trials: list[Trial], question: Question) -> Result:
    for trial in trials:
        if not trial.outcomes.rows:
            what = "both a prediction and a number" if trial.model.is_numeric else "a class"
            cause = f"no test row has {what} in {trial.model.target!r}."
            raise InputError(cause, fix="Evaluate on rows whose outcome is known.")
    return Result(choices, trials, performance_of(trials, question))


def _sharing_time(settings: Settings, turns: int) -> Settings:
    """The time limit is for the whole evaluation, so each model that is learned in turn gets an equal share."""
    if settings.time_limit is None:
        return settings
    return replace(settings, time_limit=max(0, settings.deadline - time.monotonic()) / turns)


def _learn(table: Table, settings: Settings, choices: dict[str, Any]) -> Trial:
    """A trial that has no test rows yet."""
    from rulemine.learners.learn import learn

    began, options = time.monotonic(), dict(choices)
    if "model" in options:
        options |= MODELS[options.pop("model")]
    rules = learn(table, replace(settings, began=began).with_options(**options))
    trial = Trial(rules, Outcomes(), seconds=time.monotonic() - began)
    return _with_baseline(trial, classes_of(table, settings), table.row_weights)


def _with_baseline(trial: Trial, classes: Classes, weights: Floats) -> Trial:
    known = classes.labels >= 0
    if classes.values is not None:
        return replace(trial, training_mean=float(np.average(classes.values[known], weights=weights[known])))
    totals = np.bincount(classes.labels[known], weights[known], len(classes.heads))
    return replace(trial, training_totals=dict(zip(classes.names, totals.tolist(), strict=True)))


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
