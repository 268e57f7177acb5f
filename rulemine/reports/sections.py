"""Sections that several pages share: the columns that matter, the rules, the curves, and detail for specialists."""

from collections.abc import Mapping, Sequence

from rulemine.evaluation.funnels import Funnels
from rulemine.evaluation.performance import Performance
from rulemine.reports.cards import cards_of, meaning_of
from rulemine.reports.curve_plots import Named, charts_for, curves_plot
from rulemine.reports.glossary import notation, terms_in
from rulemine.reports.grid import Grid
from rulemine.reports.panels import heads_of, rules_panel
from rulemine.reports.parts import Bar, Bars, Code, Note, Part, Pictures, Section
from rulemine.reports.performance import calibration_grid, confusion_grids, figures_grid
from rulemine.reports.phrases import amount_text, percent
from rulemine.reports.plots import pn_plot
from rulemine.reports.quality import gains_grid
from rulemine.rules.model import Model, RuleSet
from rulemine.rules.text_form import declarations

LISTED_COLUMNS = 6
MAX_PANELS = 4


def influence_section(rules: RuleSet, influences: Mapping[str, float]) -> Section:
    listed = [(name, amount) for name, amount in influences.items() if amount][:LISTED_COLUMNS]
    if not listed:
        return Section("", [])
    if rules.is_numeric:
        effect, figures = (
            f"how far the predicted {rules.target} moves, on average,",
            [amount_text(each, rules) for _, each in listed],
        )
    elif rules.model is Model.RULES:
        effect, figures = "how often the answer changes", [f"{percent(each)} of swaps" for _, each in listed]
    else:
        effect, figures = (
            "how far the probability moves, on average,",
            [f"{100 * each:.1f} percentage points" for _, each in listed],
        )
    bars = [Bar(name, amount / listed[0][1], figure) for (name, amount), figure in zip(listed, figures, strict=True)]
    others = f"The rules use {len(influences):,} columns in all. " if len(influences) > len(listed) else ""
    return Section(
        "Which columns matter most?",
        [
            f"Each bar shows {effect} when a row's value in that column is swapped for a random row's.",
            Bars(bars),
            Note(f"{others}This shows what the rules rely on, which need not be a cause."),
        ],
    )


def rules_section(title: str, funnels: Funnels, counted_on: str) -> Section:
    rules = funnels.rules
    return Section(title, [f"{meaning_of(rules)} {counted_on}", notation(rules), cards_of(funnels, rules)])


def curves_section(rules: RuleSet, performance: Performance, kind: str) -> Section:
    """`kind` says which rows were measured, such as "held-out"."""
    if not (curves := performance.curves):
        return Section("", [])
    parts: list[Part] = [f"All of this section is measured on the {kind} rows.", curve_pictures([("", curves)])]
    if not curves.gains:
        return Section("How large are the errors?", parts)
    if rules.model is Model.RULES:
        parts.append(Note("These rules state no probabilities, so each takes its record on the rows it came from."))
    return Section("How well do the rules rank the rows?", [*parts, gains_grid(rules, curves)])


def curve_pictures(named: Named) -> Pictures:
    """A picture for each chart, so that a narrow screen can put one below the other."""
    charts = charts_for(named[0][1]) if named else {}
    return Pictures({caption: curves_plot(named, "svg", [chart]) for chart, caption in charts.items()})


def performance_grids(performance: Performance, kind: str) -> list[Grid]:
    grids = [figures_grid(performance, f"On the {kind} rows")]
    if performance.confusion:
        grids += confusion_grids(performance.confusion)
    return [*grids, calibration_grid(performance.curves)] if performance.curves else grids


def specialists_section(grids: Sequence[Grid], funnels: Funnels | None = None, more: Sequence[Part] = ()) -> Section:
    parts: list[Part] = [*grids, *more]
    if grids:
        parts.append(terms_in(grids))
    if funnels and (pictures := _pn_pictures(funnels)):
        parts.append(Pictures(pictures))
    if funnels and (lines := list(declarations(funnels.rules))):
        parts += ["The rule file also declares:", Code(lines)]
    return Section("For specialists", parts)


def _pn_pictures(funnels: Funnels) -> dict[str, bytes]:
    """Only plain rules aim to cover no negatives."""
    if funnels.rules.model is not Model.RULES or funnels.rules.is_contract:
        return {}
    panels = [rules_panel(funnels, head) for head in heads_of(funnels)[:MAX_PANELS]]
    reading = (
        "P̂ counts the covered rows that have it, and N̂ those that do not. "
        "A perfect rule lies in the top left corner, and guessing on the dotted line."
    )
    return {f"{panel.title}. {reading}": pn_plot([panel], "svg") for panel in panels}
