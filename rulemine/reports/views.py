"""How each result of the Python API is shown. Each view imports only what it needs, so printing rules is quick."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from rulemine.reports.coverage import SHOWN_RULES, coverage_report, plural, size_text
from rulemine.reports.grid import Cell, Grid, Rows, shown
from rulemine.reports.notebook import to_fragment
from rulemine.rules.model import Counts, Model, RuleSet
from rulemine.rules.text_form import declarations, heading, to_text
from rulemine.rules.tokens import printable, quote

if TYPE_CHECKING:
    from rulemine.checking.check import Report
    from rulemine.evaluation.trials import Evaluation
    from rulemine.learners.survey import Surveys
    from rulemine.logic.diff import Comparison
    from rulemine.logic.lint import Findings
    from rulemine.logic.proof import Proof
    from rulemine.scores.listing import Scores

Blocks = Iterable[Grid | str]

NOTEBOOK_ROWS = 200
_THE_REST = "to_arrow() has them all."
_FROM_COUNTS = (*Counts._fields, "rows", "complete", "consistent")
_IN_A_NOTEBOOK = {"id": "#", "rule": "rule", "p": "P̂", "n": "N̂"} | {
    name: name for name in ("rows", "precision", "recall", "lift", "median", "p_value")
}


class View(NamedTuple):
    """All but the summary is made only when it is asked for."""

    summary: str
    text: Callable[[], str]
    html: Callable[[], str]
    table: Callable[[], Grid]


def _view(
    summary: str, blocks: Callable[[], Blocks], table: Callable[[], Grid], richer: Callable[[], Blocks] | None = None
) -> View:
    """`blocks` are what the command prints. A notebook shows those, unless it has `richer` ones."""

    def text() -> str:
        from rulemine.reports.terminal import render

        return render(blocks(), None)

    return View(printable(summary), text, lambda: to_fragment((richer or blocks)()), table)


def of_rules(rules: RuleSet) -> View:
    if rules.is_contract:
        summary = f"a contract of {plural(len(rules.by_place), 'line')}"
    else:
        plain = "a decision list" if rules.ordered else "independent rules"
        kind = {Model.TIERS: "tiers", Model.SUM: "a sum", Model.MEANS: "segments"}.get(rules.model, plain)
        subject = f" for {quote(rules.target)}" if rules.target else ""
        summary = f"{kind}{subject}, {size_text(rules)}"
    return View(summary, lambda: to_text(rules), lambda: to_fragment(_rule_blocks(rules)), lambda: _rules_table(rules))


def _rules_table(rules: RuleSet) -> Grid:
    """A rule that has never been counted gets gaps, and not zeros."""
    grid = coverage_report(rules)
    uncounted = {rules.id_of(place) for place, rule in enumerate(rules.with_default) if rule.counts is None}
    rows: Rows = [
        [
            None if row[0] in uncounted and name in _FROM_COUNTS else cell
            for name, cell in zip(grid.columns, row, strict=True)
        ]
        for row in grid.rows
    ]
    return _with_ids_as_text(grid._replace(rows=rows))


def _rule_blocks(rules: RuleSet) -> Iterator[Grid | str]:
    yield heading(rules)
    yield from declarations(rules)
    grid = _rules_table(rules)
    rows = [grid.rows[-1], *grid.rows[:-1]] if rules.model is Model.SUM else grid.rows
    places = [
        place
        for place, name in enumerate(grid.columns)
        if name in _IN_A_NOTEBOOK and any(row[place] is not None for row in rows)
    ]
    names = [_IN_A_NOTEBOOK[grid.columns[place]] for place in places]
    yield Grid(names, [[row[place] for place in places] for row in rows]).head(NOTEBOOK_ROWS, _THE_REST)


def _with_ids_as_text(grid: Grid) -> Grid:
    """As in the `rule` of predictions, so that the tables can be joined."""
    return grid._replace(rows=[[str(number), *others] for number, *others in grid.rows])


def of_check(report: Report) -> View:
    from rulemine.reports.checks import check_csv, check_table, failure_lines, verdict

    def blocks() -> Blocks:
        return [check_table(report), "", *failure_lines(report), *report.notes, verdict(report)]

    return _view(verdict(report).removesuffix("."), blocks, lambda: _with_ids_as_text(check_csv(report)))


def of_evaluation(evaluation: Evaluation) -> View:
    from rulemine.reports import evaluations

    first, *others = evaluation.results
    figures = {name: first.performance.figures.get(name) for name in evaluations.WITH_SPREAD}
    summary = ", ".join(f"{name} {shown(figure.value)}" for name, figure in figures.items() if figure)
    if others:
        summary = f"{len(evaluation.results)} settings compared"
    summary += f" on {plural(first.performance.rows, 'test row')}"
    return _view(summary, lambda: evaluations.blocks(evaluation), lambda: evaluations.summary(evaluation))


def of_lint(findings: Findings) -> View:
    from rulemine.reports.logic import lint_lines, row_text

    rules, faults = findings.rules, findings.faults
    *_, summary = lines = list(lint_lines(rules, faults))
    rows: Rows = [
        [rules.id_of(place), rules.with_default[place].line, kind, message, row_text(example) if example else None]
        for place, kind, message, example in faults
    ]
    grid = _with_ids_as_text(Grid(["id", "line", "kind", "message", "example"], rows))
    closing = lines[-2:] if rules.assertions else [summary]
    richer: Blocks = [grid.head(NOTEBOOK_ROWS, _THE_REST), *closing] if faults else closing
    return _view(summary.removesuffix("."), lambda: lines, lambda: grid, lambda: richer)


def of_diff(comparison: Comparison) -> View:
    from rulemine.reports.logic import diff_blocks, row_text

    def table() -> Grid:
        if comparison.changes:
            rows: Rows = [[old, new, count] for (old, new), count in comparison.changes.pairs.most_common()]
            return Grid(["old", "new", "rows"], rows)
        example: Cell = row_text(comparison.difference.row) if comparison.difference else None
        return Grid(["same", "example"], [[comparison.same, example]])

    summary = {True: "the same", False: "different", None: "no difference found, and no proof"}[comparison.same]
    return _view(summary, lambda: diff_blocks(comparison), table)


def of_features(found: Surveys) -> View:
    from rulemine.reports import surveys

    by_class, specs = found.by_class, found.columns
    features = [feature for survey in by_class for feature in survey.features]
    summary = f"{sum(not each.dropped for each in features):,} of {plural(len(features), 'feature')} kept"
    return _view(
        summary, lambda: surveys.blocks(by_class, specs, SHOWN_RULES, _THE_REST), lambda: surveys.table(by_class, specs)
    )


def of_proof(proof: Proof) -> View:
    from rulemine.reports.proofs import proof_blocks

    def table() -> Grid:
        return Grid(["proposition", "value"], list((proof.counterexample or {}).items()))

    return _view("it follows" if proof.follows else "it does not follow", lambda: proof_blocks(proof), table)


def of_scores(scores: Scores) -> View:
    from rulemine.reports.scores import score_blocks, score_table

    return _view(plural(len(scores.values), "score"), lambda: score_blocks(scores), lambda: score_table(scores))
