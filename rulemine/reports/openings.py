"""How a page begins: the question, the rows that it is about, and their base rate."""

from collections.abc import Iterator, Mapping

from rulemine.evaluation.funnels import Funnels
from rulemine.evaluation.performance import Performance
from rulemine.learners.settings import Settings
from rulemine.reports.parts import Bar, Bars, Note, Part
from rulemine.reports.phrases import amount_text, class_text, percent, rows_text
from rulemine.reports.quality import subject_of
from rulemine.rules.model import RuleSet

LISTED_CLASSES = 8


def question(rules: RuleSet, performance: Performance) -> str:
    if performance.confusion and len(performance.confusion.totals) == 2:
        return f"Which rows have {class_text(subject_of(performance), rules)}?"
    return f"What predicts {rules.target}?"


def scope_notes(settings: Settings) -> Iterator[Note]:
    if settings.where:
        yield Note(f"Only the rows where {settings.where} were used.")
    if settings.weights:
        yield Note(f"Each row counts as many times as its {settings.weights} says, in every figure on this page.")


def base_rate(rules: RuleSet, performance: Performance) -> list[Part]:
    if performance.confusion:
        return _shares_of_classes(rules, performance.confusion.totals)
    assert performance.curves
    which = " that a rule covers" if performance.unanswered else ""
    return [_mean_text(rules, performance.rows, performance.curves.overall, which)]


def base_rate_of(funnels: Funnels) -> list[Part]:
    """Of all the rows, also those that no rule covers."""
    rules = funnels.rules
    if not rules.is_numeric:
        return _shares_of_classes(rules, funnels.outcomes.confusion.totals)
    rows = funnels.steps[0][0][0]
    return [_mean_text(rules, rows, funnels.sums[0][0] / rows)]


def _mean_text(rules: RuleSet, rows: float, mean: float, which: str = "") -> str:
    return f"Over the {rows_text(rows)} with a known {rules.target}{which}, its mean is {amount_text(mean, rules)}."


def _shares_of_classes(rules: RuleSet, totals: Mapping[str, float]) -> list[Part]:
    rows, classes = sum(totals.values()), sorted(totals.items(), key=lambda pair: -pair[1])
    if len(rest := classes[LISTED_CLASSES:]) > 1:
        classes[LISTED_CLASSES:] = [(f"{len(rest):,} others", sum(weight for _, weight in rest))]
    bars = [Bar(name, weight / rows, f"{percent(weight / rows)} ({rows_text(weight)})") for name, weight in classes]
    return [f"The {rows_text(rows)} with a known {rules.target} divide like this:", Bars(bars)]
