"""The JSON report of `evaluate`, and what `plot` reads back from it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rulemine.data.text import read_document
from rulemine.errors import InputError
from rulemine.evaluation.curves import Band, Curves, ErrorRange, Gain
from rulemine.evaluation.trials import Evaluation, Result
from rulemine.limits import MAX_DOCUMENT_BYTES
from rulemine.reports.evaluations import flat_figures
from rulemine.rules.documents import Fields, Json, loads
from rulemine.rules.json_form import value_json

FORMAT = "rulemine-evaluation"
VERSION = 2


class Frontier(NamedTuple):
    figure: str
    points: list[tuple[str, float, float, float]]
    """The name, conditions, figure and spread of each result."""


def to_json(evaluation: Evaluation) -> Json:
    return {
        "format": FORMAT,
        "version": VERSION,
        "method": evaluation.method,
        "results": [*map(_result_json, evaluation.results)],
    }


def _result_json(result: Result) -> Json:
    performance = result.performance
    by_fold = {name: figure.by_fold for name, figure in performance.figures.items() if figure.by_fold}
    document = {
        "options": dict(result.choices),
        "models": result.models,
        "rows": value_json(performance.rows),
        **flat_figures(result),
        "baselines": {name: figure.baseline for name, figure in performance.figures.items()},
        "folds": [
            {**{name: values[fold] for name, values in by_fold.items()}, "conditions": trial.conditions}
            for fold, trial in enumerate(result.trials)
        ],
    }
    if confusion := performance.confusion:
        matrix = [[*map(value_json, row)] for row in confusion.matrix.tolist()]
        document["classes"] = [each._asdict() for each in confusion.by_class]
        document["confusion"] = {"labels": confusion.labels, "matrix": matrix}
    else:
        document["unanswered"] = value_json(performance.unanswered)
    return {**document, "curves": performance.curves and _curves_json(performance.curves)}


def _curves_json(curves: Curves) -> Json:
    tables: dict[str, Sequence[Any]] = {
        "gains": curves.gains,
        "calibration": curves.calibration,
        "errors": curves.errors,
    }
    return {
        "subject": curves.subject,
        "overall": curves.overall,
        **{name: [row._asdict() for row in rows] for name, rows in tables.items() if rows},
    }


def read_report(path: str) -> Json:
    return loads(read_document(path, MAX_DOCUMENT_BYTES), path, FORMAT, VERSION)


def frontier_of(document: Json, source: str) -> Frontier:
    """By accuracy for decisions. Models that give probabilities are made to rank, so they go by AUC."""
    results = _results(document, source)
    if all("r2" in each.document for each in results):
        figure = "r2"
    elif _mostly_rank(results) and all(each.number("auc") is not None for each in results):
        figure = "auc"
    else:
        figure = "accuracy"
    points = [
        (
            _name(each),
            each.number("conditions") or 0,
            each.number(figure, -1e300) or 0,
            each.number(f"{figure}_sd") or 0,
        )
        for each in results
    ]
    return Frontier(figure, points)


def _mostly_rank(results: list[Fields]) -> bool:
    """Most of the models are tiers or sums. A plain `learn` may give a few among its decisions."""
    kinds = [Fields(each.get("models", dict, {}), each.place) for each in results]
    decisions, tiers, sums = (sum(each.number(kind) or 0 for each in kinds) for kind in ("decisions", "tiers", "sum"))
    return tiers + sums > decisions


def curves_of(document: Json, source: str) -> list[tuple[str, Curves]]:
    """Of each result that has some, with its name."""
    named = [
        (_name(each), _curves(Fields(curves, source)))
        for each in _results(document, source)
        if (curves := each.get("curves", dict, None))
    ]
    if not named:
        fix = "Run evaluate again, on a model with probabilities or counts. A report of version 1 has no curves."
        raise InputError("this report has no curves.", source, fix)
    return named


def _results(document: Json, source: str) -> list[Fields]:
    report = Fields(document, source)
    if not (results := [Fields(each, source) for each in report.get("results", list)]):
        raise report.error("results")
    return results


def _name(result: Fields) -> str:
    return ", ".join(f"{key} {value}" for key, value in result.get("options", dict).items())


def _curves(curves: Fields) -> Curves:
    def table(name: str) -> list[Fields]:
        return [Fields(each, curves.place) for each in curves.get(name, list, [])]

    def numbers(row: Fields, *names: str) -> list[float]:
        return [row.required_number(name, -1e150, 1e150) for name in names]

    bands = []
    for row in table("calibration"):
        stated, observed = numbers(row, "stated", "observed")
        bands.append(Band(row.get("name", str), row.required_number("rows"), stated, observed, row.number("rmse")))
    gains = [Gain(*numbers(row, *Gain._fields)) for row in table("gains")]
    errors = [ErrorRange(*numbers(row, *ErrorRange._fields)) for row in table("errors")]
    if not bands or not (gains or errors):
        raise curves.error("curves")
    return Curves(curves.get("subject", str), numbers(curves, "overall")[0], bands, gains, errors)
