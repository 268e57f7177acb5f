"""How well a model did in one trial or several, beside the baseline of using no rules."""

import math
from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from operator import add
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np

from rulemine.data.spelling import fold
from rulemine.data.table import Floats
from rulemine.errors import InputError, unknown
from rulemine.evaluation.confusion import OTHER, Confusion, Costs
from rulemine.evaluation.curves import FLAGGED, TOP, Band, Curves, error_ranges, gains_of
from rulemine.evaluation.forecasts import Forecasts
from rulemine.evaluation.residuals import Residuals
from rulemine.evaluation.tested import Trial
from rulemine.rules.model import Model
from rulemine.rules.writing import prediction_text


class Question(NamedTuple):
    """What the user cares about, with the classes spelled as they were typed."""

    positive: str | None = None
    costs: Sequence[tuple[object, object, float]] = ()


class Figure(NamedTuple):
    value: float | None = None
    baseline: float | None = None
    by_fold: Sequence[float | None] = ()

    @property
    def spread(self) -> float | None:
        """The standard deviation over the folds."""
        known = [each for each in self.by_fold if each is not None]
        return stdev(known) if len(known) > 1 else None


class Performance(NamedTuple):
    rows: float
    figures: dict[str, Figure]
    curves: Curves | None
    confusion: Confusion | None = None
    """None for a numeric target."""
    has_costs: bool = False
    unanswered: float = 0
    """The weight of the rows that got no number, and are left out."""


def performance_of(trials: Sequence[Trial], question: Question) -> Performance:
    return _of_numbers(trials) if trials[0].model.is_numeric else _of_classes(trials, question)


def _of_classes(trials: Sequence[Trial], question: Question) -> Performance:
    by_fold = [trial.outcomes.confusion for trial in trials]
    confusion = reduce(add, by_fold)
    names = dict.fromkeys([*(name for trial in trials for name in trial.class_names), *confusion.totals])
    costs = _costs(trials[0], question, names)
    positive = None if question.positive is None else _class_called(question.positive, names, "--class")
    figures = {
        "accuracy": Figure(confusion.accuracy, confusion.baseline, [each.accuracy for each in by_fold]),
        "balanced_accuracy": Figure(confusion.balanced_accuracy, 1 / len(confusion.totals)),
        "cost": Figure(confusion.cost(costs), confusion.baseline_cost(costs)),
        **dict.fromkeys(("auc", "log_loss", "brier", "lift"), Figure()),
    }
    forecasts, curves = [trial.forecasts for trial in trials if trial.forecasts], None
    if len(forecasts) == len(trials):
        pooled, baseline = reduce(add, forecasts), reduce(add, (trial.baseline_forecasts for trial in trials))
        areas = [each.auc(part.totals) for each, part in zip(forecasts, by_fold, strict=True)]
        # With two classes both have the same error, which by custom is counted once.
        rows, terms = confusion.rows, confusion.rows * (2 if len(names) == 2 else 1)
        figures["auc"] = Figure(_mean(areas), 0.5, areas)
        figures["log_loss"] = Figure(pooled.log_loss / rows, baseline.log_loss / rows)
        figures["brier"] = Figure(pooled.squared_error / terms, baseline.squared_error / terms)
        if curves := _class_curves(trials, forecasts, confusion, positive):
            figures["lift"] = Figure(curves.gains[FLAGGED.index(TOP)].lift, 1.0)
    return Performance(confusion.rows, figures, curves, confusion, bool(costs))


def _class_curves(
    trials: Sequence[Trial], forecasts: list[Forecasts], confusion: Confusion, positive: str | None
) -> Curves | None:
    """None if no test row has the class, or if the model does not know it."""
    totals = confusion.totals
    ranked = [name for name in totals if name != OTHER and all(name in each.rankings for each in forecasts)]
    name = min(ranked, key=totals.__getitem__, default=None) if positive is None else positive
    if name is None or name not in ranked:
        return None
    # Each fold flags its own rows, since the probabilities of different models do not rank against each other.
    caught = np.sum([each.caught(name, FLAGGED) for each in forecasts], axis=0)
    if len(trials) == 1 and trials[0].model.model is Model.TIERS:
        bands = _tiers(trials[0], name)
    else:
        tenths = reduce(add, (each.rankings[name] for each in forecasts)).tenths()
        bands = [Band(part, float(sums[0]), *(sums[1:] / sums[0]).tolist()) for part, sums in tenths]
    return Curves(name, totals[name] / confusion.rows, bands, gains_of(caught.tolist(), confusion.rows, totals[name]))


def _tiers(trial: Trial, name: str) -> list[Band]:
    model, cells = trial.model, trial.outcomes.by_rule
    assert cells
    rows = np.bincount([place for place, _ in cells], list(cells.values())).tolist()
    return [
        Band(
            f"tier {place + 1}",
            weight,
            model.with_default[place].probabilities[trial.class_names.index(name)],
            cells.get((place, name), 0) / weight,
        )
        for place, weight in enumerate(rows)
        if weight
    ]


def _costs(trial: Trial, question: Question, names: Collection[str]) -> Costs:
    """Those that were asked for, or else the model's own."""
    if not question.costs:
        own = [*map(prediction_text, trial.model.classes)]
        return {(own[true], own[predicted]): amount for true, predicted, amount in trial.model.costs}
    costs = {}
    for true, predicted, amount in question.costs:
        cell = _class_called(str(true), names, "--cost"), _class_called(str(predicted), names, "--cost")
        if cell[0] == cell[1]:
            raise InputError(f"predicting {true!r} for {true!r} is no error.", "--cost", "Name two classes.")
        costs[cell] = amount
    return costs


def _class_called(typed: str, names: Collection[str], place: str) -> str:
    folded = {fold(name): name for name in names}
    if fold(typed) not in folded:
        raise unknown("class", typed, names, place)
    return typed if typed in names else folded[fold(typed)]


def _of_numbers(trials: Sequence[Trial]) -> Performance:
    by_fold = [trial.outcomes.residuals for trial in trials if trial.outcomes.residuals]
    pooled = reduce(add, by_fold)
    baseline_losses = [
        each.losses_of_always(each.mean if trial.training_mean is None else trial.training_mean)
        for trial, each in zip(trials, by_fold, strict=True)
    ]
    own, baseline = _errors(pooled.losses, pooled), _errors(np.sum(baseline_losses, axis=0), pooled)
    of_folds = [_errors(each.losses, each) for each in by_fold]
    figures = {name: Figure(own[name], baseline[name], [each[name] for each in of_folds]) for name in own}
    bands = []
    for part, sums in pooled.by_prediction.tenths():
        predicted, true, squared_error, _ = (sums[1:] / sums[0]).tolist()
        bands.append(Band(part, float(sums[0]), predicted, true, math.sqrt(squared_error)))
    curves = Curves(str(trials[0].model.target), pooled.mean, bands, errors=error_ranges(pooled.by_error))
    return Performance(pooled.rows, figures, curves, unanswered=pooled.unanswered)


def _errors(losses: Floats, residuals: Residuals) -> dict[str, float | None]:
    squared, absolute = losses.tolist()
    return {
        "r2": 1 - squared / residuals.squares if residuals.squares else None,
        "rmse": math.sqrt(squared / residuals.rows),
        "mae": absolute / residuals.rows,
    }


def _mean(figures: Iterable[float | None]) -> float | None:
    known = [each for each in figures if each is not None]
    return fmean(known) if known else None
