"""How well one model does, as tables for a terminal or a page."""

from collections.abc import Iterator

from rulemine.evaluation.confusion import Confusion
from rulemine.evaluation.curves import Curves
from rulemine.evaluation.performance import Performance
from rulemine.reports.grid import Amount, Cell, Count, Fixed, Grid, Rows, Share, shown
from rulemine.rules.tokens import width

WIDTH = 80
NAMES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "cost": "cost per row",
    "auc": "AUC",
    "log_loss": "log loss",
    "brier": "Brier score",
    "lift": "lift in the top tenth",
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
}
IN_TARGET_UNIT = ("rmse", "mae")
UP_TO_ONE = ("accuracy", "balanced_accuracy", "auc", "r2")
SHOWN_SHARES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)
MANY_ROWS = 1000
"""From so many on, parts of a row are not shown."""
MATRIX_CLASSES = 10
"""With more classes than this, a list of the worst confusions is easier to read than the matrix."""


def shown_figures(performance: Performance) -> list[str]:
    """Without costs, the cost is only the share of mistakes."""
    known = (name for name, figure in performance.figures.items() if figure.value is not None)
    return [name for name in known if name != "cost" or performance.has_costs]


def figure_cell(name: str, value: float | None) -> Cell:
    if value is None:
        return None
    return Amount(value) if name in IN_TARGET_UNIT else Fixed(value) if name in UP_TO_ONE else value


def figures_grid(performance: Performance, title: str) -> Grid:
    figures = {name: performance.figures[name] for name in shown_figures(performance)}
    has_spread = any(figure.spread is not None for figure in figures.values())
    rows: Rows = []
    for name, figure in figures.items():
        values = [figure.value, figure.spread, figure.baseline] if has_spread else [figure.value, figure.baseline]
        rows.append([NAMES[name], *(figure_cell(name, each) for each in values)])
    return Grid(["", "the rules", *(["± sd"] if has_spread else []), "baseline"], rows, title)


def detail_grids(performance: Performance) -> Iterator[Grid]:
    if performance.confusion:
        yield from confusion_grids(performance.confusion)
    if curves := performance.curves:
        if curves.gains:
            yield _gains_grid(curves)
        yield calibration_grid(curves)


def calibration_grid(curves: Curves) -> Grid:
    return _probabilities_grid(curves) if curves.gains else _predictions_grid(curves)


def _gains_grid(curves: Curves) -> Grid:
    decimals = 0 if curves.gains[-1].flagged >= MANY_ROWS else 2
    rows: Rows = []
    for share, flagged, caught, recall, precision, lift in curves.gains:
        if share in SHOWN_SHARES:
            counts = (Count(round(each, decimals)) for each in (flagged, caught, flagged * curves.overall))
            rows.append([f"{share:.0%}", *counts, Share(recall), Share(precision), lift])
    columns = ["top", "flagged", "caught", "by chance", "recall", "precision", "lift"]
    return Grid(columns, rows, f"Flagging the rows likeliest to be {curves.subject}")


def _probabilities_grid(curves: Curves) -> Grid:
    rows: Rows = [
        [each.name, Count(each.rows), Share(each.stated), Share(each.observed)] for each in curves.calibration
    ]
    note = f"The baseline is the share of all the rows, {curves.overall:.1%}."
    return Grid(["group", "rows", "stated", "observed"], rows, f"Calibration for {curves.subject}", note)


def _predictions_grid(curves: Curves) -> Grid:
    rows: Rows = [
        [name, Count(weight), *map(Amount, (stated, observed, rmse or 0))]
        for name, weight, stated, observed, rmse in curves.calibration
    ]
    note = f"The mean of all these rows is {shown(Amount(curves.overall))}."
    return Grid(["group", "rows", "mean predicted", "mean true", "RMSE"], rows, "Predicted and true", note)


def confusion_grids(confusion: Confusion) -> Iterator[Grid]:
    rows: Rows = [[each.label, Count(each.rows), each.precision, each.recall, each.f1] for each in confusion.by_class]
    yield Grid(["class", "rows", "precision", "recall", "F1"], rows, "By class")
    labels = confusion.labels
    if len(labels) <= MATRIX_CLASSES:
        matrix: Rows = [
            [label, *map(Count, row)] for label, row in zip(labels, confusion.matrix, strict=True) if row.any()
        ]
        grid = Grid(["true \\ predicted", *labels], matrix, "Confusion matrix")
        if _fits(grid):
            yield grid
            return
    worst: Rows = [
        [true, said, Count(weight)] for (true, said), weight in confusion.cells.most_common() if true != said
    ]
    grid = Grid(["true", "predicted", "rows"], worst, "Worst confusions")
    yield grid.head(15, "--format json has the matrix.")


def _fits(grid: Grid) -> bool:
    """In a terminal of the usual width, with two spaces between columns."""
    columns = zip(grid.columns, *grid.rows, strict=True)
    return sum(max(width(shown(cell)) for cell in column) + 2 for column in columns) - 2 <= WIDTH


def remarks(performance: Performance) -> Iterator[str]:
    """Why some rows or figures are absent."""
    if performance.unanswered:
        yield f"Rows left out because no rule covers them: {shown(Count(performance.unanswered))}."
    if performance.confusion and performance.figures["log_loss"].value is None:
        yield "AUC, log loss and gains need rules with probabilities or counts, and classes that do not overlap."
