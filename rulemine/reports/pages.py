"""What goes on the HTML pages of learn, mine and evaluate."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rulemine.data.sample import Sample
from rulemine.data.table import Table
from rulemine.evaluation.funnels import Funnels, funnels_of
from rulemine.evaluation.held_out import FEWEST_ROWS, FOLDS, HeldOut, Obstacle, held_out
from rulemine.evaluation.influence import influences
from rulemine.evaluation.performance import performance_of
from rulemine.evaluation.tested import Trial
from rulemine.evaluation.trials import Evaluation, Result, question_of
from rulemine.learners.classes import classes_of
from rulemine.learners.settings import Settings
from rulemine.reports import evaluations
from rulemine.reports.contract_pages import contract_page
from rulemine.reports.coverage import plural
from rulemine.reports.evaluation_json import frontier_of, to_json
from rulemine.reports.findings import chance_grid, findings_section
from rulemine.reports.html import to_html
from rulemine.reports.openings import base_rate, base_rate_of, question, scope_notes
from rulemine.reports.parts import Caution, Note, Page, Part, Pictures, Section
from rulemine.reports.plots import frontier_plot
from rulemine.reports.quality import comparison_grid, quality
from rulemine.reports.sections import (
    curve_pictures,
    curves_section,
    influence_section,
    performance_grids,
    rules_section,
    specialists_section,
)
from rulemine.rules.model import RuleSet

_OBSTACLES = {
    Obstacle.TOO_FEW_ROWS: f"With fewer than {FEWEST_ROWS} rows, none could be held out for a test.",
    Obstacle.NO_TIME: "The time limit left no time for a test on held-out rows.",
    Obstacle.NO_MODEL: "With some rows held out for a test, no rules could meet the limits that were set.",
}
_ON_ALL_ROWS = "The counts here are of the rows that the rules were learned from, so new rows may do less well."


def rules_page(rules: RuleSet, table: Table, settings: Settings, warnings: Sequence[str] = ()) -> str:
    """`warnings` are those of learning, which a reader who was not there needs too."""
    notes: list[Part] = [*scope_notes(settings), *map(Caution, warnings)]
    if isinstance(table, Sample):
        sizes = f"{table.rows:,} of the {table.whole.census.rows:,} rows"
        notes.append(Caution(f"The figures on this page are estimates from a weighted sample of {sizes}."))
    if settings.all_targets:
        return to_html(contract_page(rules, table, notes))
    funnels = funnels_of(rules, table, classes_of(table, settings).heads)
    return to_html(
        _model_page(funnels, table, settings, notes) if rules.default else _findings_page(funnels, table, notes)
    )


def _model_page(funnels: Funnels, table: Table, settings: Settings, notes: Sequence[Part]) -> Page:
    rules = funnels.rules
    test = held_out(rules, table, settings)
    performance = on_all_rows = performance_of([Trial(rules, funnels.outcomes)], question_of(table, settings))
    if isinstance(test, HeldOut):
        title, kind, performance = "How well do the rules do on new rows?", "held-out", test.result.performance
        parts = [*quality(rules, performance, kind), *_method(test, settings)]
    else:
        title, kind = "How well do the rules fit these rows?", "training"
        flattery = (
            "These figures are of the training rows, which the rules were learned from, so they flatter the rules."
        )
        parts = [Caution(f"{_OBSTACLES[test]} {flattery}"), *quality(rules, performance, kind)]
    source = f"{plural(len(rules.rules), 'rule')}, learned from {Path(table.source).name}."
    return Page(
        question(rules, on_all_rows),
        [Note(source), *base_rate(rules, on_all_rows), *notes],
        [
            Section(title, parts),
            influence_section(rules, influences(rules, table, settings.seed)),
            rules_section("The rules", funnels, _ON_ALL_ROWS),
            curves_section(rules, performance, kind),
            specialists_section(performance_grids(performance, kind), funnels),
        ],
    )


def _method(test: HeldOut, settings: Settings) -> Iterator[Part]:
    tried, done = test.folds_tried, len(test.result.trials)
    if done < tried:
        yield Caution(
            f"In {tried - done} of {tried} tests, no rules could meet the limits that were set. "
            "The figures leave those tests out, so they may flatter the rules."
        )
    yield from _stops(test.result)
    if settings.start:
        yield Caution("Every test began from the given rules. If those came from these rows, the figures flatter them.")
    parts = "each part" if tried == FOLDS else f"{tried} of them"
    yield Note(
        f"Held-out rows stand in for new ones. The rows were divided at random into {FOLDS} parts. For {parts}, rules "
        "were learned in the same way from the other parts, and tested on the part held out. Rows from a later time, "
        "or from other people or places, may do less well."
    )


def _stops(result: Result) -> Iterator[Caution]:
    if any(trial.model.stopped_by == "time-limit" for trial in result.trials):
        yield Caution("The time limit cut learning short in some tests, so the figures may understate the rules.")


def _findings_page(funnels: Funnels, table: Table, notes: Sequence[Part]) -> Page:
    rules, source = funnels.rules, Path(table.source).name
    title = f"Which groups of rows stand out in {rules.target or table.target}?"
    if not rules.rules:
        return Page(title, [f"No group was found in {source}.", *notes], [])
    return Page(
        title,
        [Note(f"{plural(len(rules.rules), 'group')}, found in {source}."), *base_rate_of(funnels), *notes],
        [
            findings_section(funnels),
            rules_section("How each group narrows down", funnels, "A rule describes each group."),
            specialists_section([chance_grid(rules)], funnels),
        ],
    )


def evaluation_page(evaluation: Evaluation, source: str) -> str:
    source, first = Path(source).name, evaluation.results[0]
    rules = first.trials[-1].model
    opening = [Note(f"From {source}. {_testing(first)}"), *base_rate(rules, first.performance)]
    if len(evaluation.results) == 1:
        return to_html(Page(f"How well do the rules predict {rules.target}?", opening, _of_one(evaluation)))
    return to_html(Page(f"Which rules predict {rules.target} best?", opening, _of_several(evaluation, source)))


def _testing(result: Result) -> str:
    first, folds = result.trials[0], len(result.trials)
    if first.training_totals is None and first.training_mean is None:
        return "The rules were given. If they were learned from these rows, the figures flatter them."
    if folds == 1:
        return "The rules were learned from it, and tested on the rows of another file."
    return f"Rules were learned {folds} times, and each time tested on rows that they had not seen."


def _of_one(evaluation: Evaluation) -> list[Section]:
    result = evaluation.results[0]
    rules, performance, funnels = result.trials[-1].model, result.performance, result.funnels
    assert funnels
    parts, counted_on = [*quality(rules, performance, "test"), *_stops(result)], "The counts are of the test rows."
    if (folds := len(result.trials)) > 1:
        counted_on = f"These are the rules of the last of the {folds} tests, counted on its rows alone."
    return [
        Section("The result", parts),
        rules_section("The rules", funnels, counted_on),
        curves_section(rules, performance, "test"),
        specialists_section(performance_grids(performance, "test"), funnels, _introduction(evaluation)),
    ]


def _of_several(evaluation: Evaluation, source: str) -> list[Section]:
    results = evaluation.results
    stops = dict.fromkeys(stop for each in results for stop in _stops(each))
    named = [(each.name, curves) for each in results if (curves := each.performance.curves)]
    caption = "Quality against size, for each way of learning. Up and left is better."
    frontier = Pictures({caption: frontier_plot(frontier_of(to_json(evaluation), source), "svg")})
    return [
        Section("The result", [comparison_grid(results), *stops, curve_pictures(named)]),
        specialists_section([*evaluations.grids(evaluation)], more=[frontier, *_introduction(evaluation)]),
    ]


def _introduction(evaluation: Evaluation) -> list[Part]:
    return [Note(" ".join(evaluations.introduction(evaluation)))]
