"""How well a model does, in plain words, with each figure beside what it would be without rules."""

from collections.abc import Iterator, Sequence

from rulemine.evaluation.confusion import OTHER, UNDECIDED, Confusion
from rulemine.evaluation.curves import FLAGGED, TOP, Curves
from rulemine.evaluation.performance import Performance
from rulemine.evaluation.trials import Result
from rulemine.reports.grid import Amount, Cell, Count, Grid, Rows, Share, shown
from rulemine.reports.parts import Caution, Note, Part, Tile, Tiles
from rulemine.reports.performance import SHOWN_SHARES
from rulemine.reports.phrases import ROUNDING, amount_text, class_text, percent, rows_text
from rulemine.rules.model import Model, RuleSet

LISTED_CLASSES = 12
FEW_ROWS = 30
"""A share of so few rows is uncertain by ten points or more."""
USEFUL_AUC = 0.6
"""Below this, a ranking is too close to guessing to be recommended."""


def subject_of(performance: Performance) -> str:
    """The class that was asked about, or else the rarest."""
    if performance.curves:
        return performance.curves.subject
    assert performance.confusion
    totals = performance.confusion.totals
    return min(totals, key=lambda name: (name == OTHER, totals[name]))


def quality(rules: RuleSet, performance: Performance, kind: str) -> list[Part]:
    """`kind` says which rows were measured, such as "held-out"."""
    if not (confusion := performance.confusion):
        return [Tiles([*_tiles_of_number(rules, performance, kind)]), *_cautions_of_number(performance)]
    parts: list[Part] = [Tiles([*_tiles_of_classes(rules, performance, confusion, kind)])]
    parts += _cautions_of_classes(rules, performance, confusion)
    return [*parts, _by_class(confusion)] if len(confusion.totals) > 2 else parts


def _tiles_of_number(rules: RuleSet, performance: Performance, kind: str) -> Iterator[Tile]:
    error, explained = performance.figures["mae"], performance.figures["r2"].value
    assert error.value is not None and error.baseline is not None
    yield Tile(
        amount_text(error.value, rules),
        f"is how far a prediction is from the true {rules.target}, on average over "
        f"{rows_text(performance.rows, kind)}.",
        f"Without rules: {amount_text(error.baseline, rules)}, by always answering the mean.",
    )
    if explained is not None:
        yield Tile(
            percent(explained) if explained > 0 else "None",
            f"of the variation in {rules.target} between these rows is explained by the rules.",
            "Without rules: none. Exact predictions would explain 100%.",
        )


def _cautions_of_number(performance: Performance) -> Iterator[Part]:
    error = performance.figures["rmse"]
    if (error.value or 0) >= (error.baseline or 0) * (1 - ROUNDING):
        yield Caution("On these rows the rules do no better than always answering the mean.")
    if performance.rows < FEW_ROWS:
        yield Caution(f"These figures rest on only {rows_text(performance.rows)}, so they are rough.")
    if performance.unanswered:
        yield Note(f"This leaves out {rows_text(performance.unanswered)} that no rule covers.")


def _tiles_of_classes(rules: RuleSet, performance: Performance, confusion: Confusion, kind: str) -> Iterator[Tile]:
    """What the model is for comes first: a low cost, a ranking, or right answers."""
    if performance.has_costs:
        cost = performance.figures["cost"]
        yield Tile(
            shown(cost.value),
            "is the mean cost of mistakes for a row, at the costs that were given.",
            f"Without rules: {shown(cost.baseline)}, by always giving the cheapest answer.",
        )
    has_two = len(confusion.totals) == 2
    curves = performance.curves if has_two and rules.model is not Model.RULES else None
    is_for_deciding = not curves or rules.flag or performance.has_costs
    if is_for_deciding and has_two:
        yield _found_tile(rules, confusion, subject_of(performance), kind)
    if curves:
        yield from _top_tiles(rules, curves, kind)
    # A large figure that the baseline equals would be taken for a success.
    if is_for_deciding or confusion.accuracy > confusion.baseline + ROUNDING:
        yield Tile(
            percent(confusion.accuracy),
            f"of the {rows_text(confusion.rows, kind)} get the right answer.",
            f"Without rules: {percent(confusion.baseline)}, by always answering “{_largest(confusion)}”.",
        )


def _top_tiles(rules: RuleSet, curves: Curves, kind: str) -> Iterator[Tile]:
    top, subject = curves.gains[FLAGGED.index(TOP)], class_text(curves.subject, rules)
    yield Tile(
        percent(top.precision),
        f"of the top tenth have {subject}. That is the tenth of the {kind} rows that the rules rank highest.",
        f"Without rules: {percent(curves.overall)} of a tenth picked at random.",
    )
    yield Tile(
        percent(top.recall),
        f"of all the {kind} rows with {subject} are in that top tenth.",
        f"Without rules: {percent(TOP)} are in a tenth picked at random.",
    )


def _found_tile(rules: RuleSet, confusion: Confusion, name: str, kind: str) -> Tile:
    rows, found, said = confusion.totals[name], confusion.cells[name, name], _answered(confusion, name)
    meaning = f"of the {rows_text(rows, kind)} with {class_text(name, rules)} are found."
    if not said:
        return Tile(percent(0), f"{meaning} The rules give that answer for no row.", "")
    return Tile(
        percent(found / rows),
        f"{meaning} The rules give that answer for {rows_text(said)}, and are right on "
        f"{percent(found / said)} of those.",
        f"Without rules: {percent(said / confusion.rows)} are found by picking as many rows at random.",
    )


def _cautions_of_classes(rules: RuleSet, performance: Performance, confusion: Confusion) -> Iterator[Part]:
    area, cost, name = performance.figures["auc"].value, performance.figures["cost"], subject_of(performance)
    if (cost.value or 0) >= (cost.baseline or 0) - ROUNDING:
        same = "giving the cheapest answer" if performance.has_costs else f"answering “{_largest(confusion)}”"
        if area is not None and area > USEFUL_AUC:
            yield f"Use these rules to pick out the likeliest rows. Row by row, they do no better than always {same}."
        else:
            yield Caution(f"On these rows the rules do no better than always {same}.")
    if (rows := confusion.totals[name]) < FEW_ROWS:
        yield Caution(f"With only {rows_text(rows)} of {class_text(name, rules)}, the figures about them are rough.")
    if undecided := _answered(confusion, UNDECIDED):
        yield Note(f"No rule covers {rows_text(undecided)}, and they count as wrong.")


def _largest(confusion: Confusion) -> str:
    totals = confusion.totals
    return max(totals, key=totals.__getitem__)


def _answered(confusion: Confusion, name: str) -> float:
    return sum(weight for (_, answer), weight in confusion.cells.items() if answer == name)


def _by_class(confusion: Confusion) -> Grid:
    rows: Rows = [
        [each.label, Count(each.rows), Share(each.recall), None if each.precision is None else Share(each.precision)]
        for each in sorted(confusion.by_class, key=lambda each: -each.rows)
    ]
    columns = [
        "answer",
        "rows that truly have it",
        "share of those that are found",
        "share of such answers that are right",
    ]
    return Grid(columns, rows, "For each answer").head(LISTED_CLASSES, "the section for specialists has them all.")


def gains_grid(rules: RuleSet, curves: Curves) -> Grid:
    decimals = 0 if curves.gains[-1].flagged >= 100 else 2
    rows: Rows = [
        [
            f"{share:.0%}",
            Count(round(flagged, decimals)),
            Count(round(caught, decimals)),
            Share(precision),
            Share(recall),
        ]
        for share, flagged, caught, recall, precision, _ in curves.gains
        if share in SHOWN_SHARES
    ]
    name = curves.subject
    return Grid(
        ["top share of all rows", "rows picked", f"of which {name}", "share of rows picked", f"share of all {name}"],
        rows,
        f"Picking the rows likeliest to have {class_text(name, rules)}",
        f"Of rows picked at random, {percent(curves.overall)} would have it. "
        "Where the cut falls among rows that rank alike, they count in proportion.",
    )


def comparison_grid(results: Sequence[Result]) -> Grid:
    """A line for each way of learning, and one for using no rules."""
    first = results[0].performance
    own = [_compared_figures(each.performance) for each in results]
    names = [name for name in own[0] if all(name in each for each in own)]
    rows: Rows = [
        [result.name, *(figures[name][0] for name in names), Count(round(result.mean("conditions")))]
        for result, figures in zip(results, own, strict=True)
    ]
    rows.append(["without rules", *(own[0][name][1] for name in names), Count(0)])
    note = f"Each was tested on the same {rows_text(first.rows)}. Rules with fewer conditions are easier to read."
    if "model" in results[0].choices:
        note += (
            " Decisions give each row an answer, tiers give it the probability of its group, "
            "and a sum adds up points to a probability."
        )
    return Grid(["learned with", *names, "conditions"], rows, note=note)


def _compared_figures(performance: Performance) -> dict[str, tuple[Cell, Cell]]:
    """Under each heading, the figure and its baseline."""
    figures, curves = performance.figures, performance.curves
    if not (confusion := performance.confusion):
        error = figures["mae"]
        return {"mean distance from the true number": (Amount(error.value or 0), Amount(error.baseline or 0))}
    compared: dict[str, tuple[Cell, Cell]] = {
        "share of all rows answered right": (Share(confusion.accuracy), Share(confusion.baseline))
    }
    if performance.has_costs:
        compared["mean cost for a row"] = figures["cost"].value, figures["cost"].baseline
    if curves:
        top = Share(curves.gains[FLAGGED.index(TOP)].precision), Share(curves.overall)
        compared[f"share of the top tenth that is {curves.subject}"] = top
    return compared
