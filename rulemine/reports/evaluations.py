"""The results of `evaluate`."""

from collections.abc import Iterator

from rulemine.data.text import read_document
from rulemine.evaluation.confusion import Confusion
from rulemine.evaluation.trials import Evaluation, Result
from rulemine.limits import MAX_DOCUMENT_BYTES
from rulemine.reports.grid import Cell, Count, Grid, Rows
from rulemine.rules.documents import Fields, Json, loads
from rulemine.rules.json_form import value_json

FORMAT = "rulemine-evaluation"
VERSION = 1
MATRIX_CLASSES = 10
"""With more classes than this, a list of the worst confusions is easier to read than the matrix."""


def _figures(result: Result) -> dict[str, Cell]:
    confusion = result.confusion
    return {
        "accuracy": confusion.accuracy,
        "accuracy_sd": result.spread,
        "baseline": confusion.baseline,
        "balanced_accuracy": confusion.balanced_accuracy,
        "rules": Count(result.mean("rules")),
        "conditions": Count(result.mean("conditions")),
    }


def summary(evaluation: Evaluation, short: bool = True) -> Grid:
    """A row for each combination."""
    first = evaluation.results[0]
    names = ["accuracy", "± sd", "baseline", "balanced", "rules", "conditions"] if short else list(_figures(first))
    rows: Rows = [[*map(str, result.choices.values()), *_figures(result).values()] for result in evaluation.results]
    return Grid([*first.choices, *names], rows, f"{first.confusion.rows:,g} test rows: {evaluation.method}")


def grids(evaluation: Evaluation) -> Iterator[Grid]:
    yield summary(evaluation)
    if len(evaluation.results) == 1:
        yield from confusion_grids(evaluation.results[0].confusion)


def confusion_grids(confusion: Confusion, where: str = "") -> Iterator[Grid]:
    rows: Rows = [[each.label, Count(each.rows), each.precision, each.recall, each.f1] for each in confusion.by_class]
    yield Grid(["class", "rows", "precision", "recall", "F1"], rows, f"By class{where}")
    labels = confusion.labels
    if len(labels) <= MATRIX_CLASSES:
        matrix: Rows = [
            [label, *map(Count, row)] for label, row in zip(labels, confusion.matrix, strict=True) if row.any()
        ]
        yield Grid(["true \\ predicted", *labels], matrix, f"Confusion matrix{where}")
    else:
        worst: Rows = [
            [true, said, Count(weight)] for (true, said), weight in confusion.cells.most_common() if true != said
        ]
        yield Grid(["true", "predicted", "rows"], worst, f"Worst confusions{where}").head(
            15, "--format json has the matrix."
        )


def to_json(evaluation: Evaluation) -> Json:
    return {
        "format": FORMAT,
        "version": VERSION,
        "method": evaluation.method,
        "results": [*map(_result_json, evaluation.results)],
    }


def read_frontier(path: str) -> list[tuple[str, float, float, float]]:
    return frontier_points(loads(read_document(path, MAX_DOCUMENT_BYTES), path, FORMAT, VERSION), path)


def frontier_points(document: Json, source: str) -> list[tuple[str, float, float, float]]:
    """The name, conditions, accuracy and spread of each result."""
    report = Fields(document, source)
    if not (results := [Fields(each, source) for each in report.get("results", list)]):
        raise report.error("results")
    names = [", ".join(f"{key} {value}" for key, value in each.get("options", dict).items()) for each in results]
    figures = ((each.number(key) or 0 for key in ("conditions", "accuracy", "accuracy_sd")) for each in results)
    return [(name, size, accuracy, spread) for name, (size, accuracy, spread) in zip(names, figures, strict=True)]


def _result_json(result: Result) -> Json:
    confusion = result.confusion
    return {
        "options": dict(result.choices),
        **_figures(result),
        "folds": [{"accuracy": trial.confusion.accuracy, "conditions": trial.conditions} for trial in result.trials],
        "classes": [each._asdict() for each in confusion.by_class],
        "confusion": {
            "labels": confusion.labels,
            "matrix": [[*map(value_json, row)] for row in confusion.matrix.tolist()],
        },
    }
