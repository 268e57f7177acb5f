"""The results of `evaluate`, as tables."""

import textwrap
from collections.abc import Iterator, Sequence

from rulemine.evaluation.trials import Evaluation, Result
from rulemine.reports.coverage import plural
from rulemine.reports.grid import Cell, Count, Grid, Rows, Share, shown
from rulemine.reports.performance import (
    NAMES,
    SHOWN_SHARES,
    WIDTH,
    detail_grids,
    figure_cell,
    figures_grid,
    remarks,
    shown_figures,
)
from rulemine.rules.tokens import width

WITH_SPREAD = ("accuracy", "auc", "r2")
OF_PROBABILITIES = ("auc", "log_loss", "brier", "lift")
_SHORT_NAMES = NAMES | {"balanced_accuracy": "balanced", "cost": "cost", "brier": "Brier", "lift": "lift"}
LONGEST_NAME = 22
"""Combinations with longer names are numbered, so that their figures fit beside them."""


def flat_figures(result: Result) -> dict[str, float | None]:
    """Under the names that JSON and CSV give them."""
    figures = result.performance.figures
    flat: dict[str, float | None] = {}
    if accuracy := figures.get("accuracy"):
        flat = {"accuracy": accuracy.value, "accuracy_sd": accuracy.spread, "baseline": accuracy.baseline}
        flat["balanced_accuracy"] = figures["balanced_accuracy"].value
    flat |= {"rules": Count(result.mean("rules")), "conditions": Count(result.mean("conditions"))}
    for name, figure in figures.items():
        flat[name] = figure.value
        if name in WITH_SPREAD:
            flat[f"{name}_sd"] = figure.spread
    return flat


def summary(evaluation: Evaluation) -> Grid:
    """For CSV: a row for each combination."""

    def record(result: Result) -> dict[str, Cell]:
        figures = result.performance.figures
        baselines = {f"baseline_{name}": each.baseline for name, each in figures.items() if name != "accuracy"}
        return {**{name: str(value) for name, value in result.choices.items()}, **flat_figures(result), **baselines}

    records = [*map(record, evaluation.results)]
    return Grid(list(records[0]), [list(each.values()) for each in records])


def blocks(evaluation: Evaluation) -> Iterator[Grid | str]:
    """For a terminal."""
    for line in introduction(evaluation):
        yield from textwrap.wrap(line, WIDTH)
    yield from grids(evaluation)


def introduction(evaluation: Evaluation) -> Iterator[str]:
    results = evaluation.results
    yield f"{shown(Count(results[0].performance.rows))} test rows: {evaluation.method}."
    if len(results) == 1:
        rules, conditions = (plural(round(results[0].mean(f"{noun}s"), 2), noun) for noun in ("rule", "condition"))
        average = " on average" if len(results[0].trials) > 1 else ""
        yield f"The model: {_kinds_text(results[0])}, with {rules} and {conditions}{average}."
    elif len({_kinds_text(each) for each in results}) == 1:
        yield f"The models: {_kinds_text(results[0])}."
    elif "model" not in results[0].choices:
        yield from (f"With {each.name}: {_kinds_text(each)}." for each in results)
    yield from dict.fromkeys(line for each in results for line in remarks(each.performance))


def _kinds_text(result: Result) -> str:
    kinds = {"a sum" if kind == "sum" else kind: count for kind, count in result.models.items()}
    if len(kinds) == 1:
        return next(iter(kinds))
    return " and ".join(f"{kind} in {plural(count, 'fold')}" for kind, count in kinds.items())


def grids(evaluation: Evaluation) -> Iterator[Grid]:
    if len(evaluation.results) > 1:
        yield from _comparison(evaluation.results)
        return
    performance = evaluation.results[0].performance
    yield figures_grid(performance, "On the test rows")
    yield from detail_grids(performance)


def _comparison(results: Sequence[Result]) -> Iterator[Grid]:
    first = results[0]
    varied = [name for name in first.choices if any(each.choices[name] != first.choices[name] for each in results)]
    heading, names = ", ".join(varied), [", ".join(str(each.choices[name]) for name in varied) for each in results]
    if max(map(width, [heading, *names])) > LONGEST_NAME:
        heading, names = "#", [str(number + 1) for number in range(len(results))]
        key = [
            [name, *(str(each.choices[option]) for option in varied)] for name, each in zip(names, results, strict=True)
        ]
        yield Grid([heading, *varied], key, "Combinations")
    named = list(zip(names, results, strict=True))
    figures = dict.fromkeys(name for each in results for name in shown_figures(each.performance))
    of_answers = [name for name in figures if name not in OF_PROBABILITIES]
    title = "Decisions" if first.performance.confusion else "Errors"
    yield _side_by_side(heading, named, of_answers, ("rules", "conditions"), title)
    if of_probabilities := [name for name in figures if name in OF_PROBABILITIES]:
        yield _side_by_side(heading, named, of_probabilities, (), "Probabilities")
    if (curves := first.performance.curves) and curves.gains:
        rows: Rows = [
            [name, *(Share(gain.recall) for gain in own.gains if gain.share_flagged in SHOWN_SHARES)]
            for name, each in named
            if (own := each.performance.curves)
        ]
        columns = [heading, *(f"{share:.0%}" for share in SHOWN_SHARES)]
        title = f"Share of {curves.subject} caught, by the share of all rows flagged"
        yield Grid(columns, [*rows, ["baseline", *map(Share, SHOWN_SHARES)]], title)


def _side_by_side(
    heading: str, named: list[tuple[str, Result]], figures: list[str], sizes: Sequence[str], title: str
) -> Grid:
    """A row for each result, and one for the baseline."""
    columns: list[tuple[str, list[Cell]]] = [(heading, [*(name for name, _ in named), "baseline"])]
    for name in figures:
        own = [result.performance.figures[name] for _, result in named]
        values = [*(each.value for each in own), own[0].baseline]
        columns.append((_SHORT_NAMES[name], [figure_cell(name, each) for each in values]))
        if name in WITH_SPREAD and own[0].spread is not None:
            columns.append(("± sd", [*(figure_cell(name, each.spread) for each in own), None]))
    columns += [(size, [*(Count(round(result.mean(size), 2)) for _, result in named), Count(0)]) for size in sizes]
    return Grid([name for name, _ in columns], list(zip(*(cells for _, cells in columns), strict=True)), title)
