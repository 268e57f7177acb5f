"""One self-contained page. Jinja escapes every value, and the page may load and run nothing."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from rulemine.checking.check import Report
from rulemine.evaluation.funnels import Funnels
from rulemine.reports.checks import example_lines, failure_text
from rulemine.reports.grid import Count, Grid, shown
from rulemine.reports.panels import heads_of, rules_panel
from rulemine.reports.plots import pn_plot
from rulemine.rules.model import Counts
from rulemine.rules.text_form import declarations
from rulemine.rules.tokens import printable
from rulemine.rules.writing import conclusion_text, condition_text

MAX_PANELS = 4


@dataclass(frozen=True)
class Page:
    title: str
    lines: Sequence[str]
    grids: Iterable[Grid] = ()
    funnels: Funnels | None = None
    report: Report | None = None
    pictures: dict[str, bytes] = field(default_factory=dict)
    """SVG, by caption."""


def to_html(page: Page) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "shown": lambda cell: printable(shown(cell)),
        "percent": lambda share: "–" if share is None else f"{share:.1%}",
    }
    pictures, funnels = dict(page.pictures), page.funnels
    if funnels and (heads := heads_of(funnels)):
        caption = "A perfect rule lies in the top left corner, and guessing on the dotted line."
        some = f" The first {MAX_PANELS} of {len(heads)} heads are shown." if len(heads) > MAX_PANELS else ""
        pictures[caption + some] = pn_plot([rules_panel(funnels, head) for head in heads[:MAX_PANELS]], "svg")
    return environment.get_template("report.html.jinja").render(
        page=page,
        failures=[failure_text(failure) for failure in page.report.failures_of(None)]
        if page.report is not None
        else [],
        declarations=list(declarations(funnels.rules)) if funnels else [],
        rules=[_rule(funnels, place, page.report) for place in range(len(funnels.steps))] if funnels else [],
        pictures={caption: b64encode(svg).decode() for caption, svg in pictures.items()},
    )


def _rule(funnels: Funnels, place: int, report: Report | None) -> dict[str, Any]:
    rules, steps = funnels.rules, funnels.steps[place].tolist()
    rule, is_default = rules.with_default[place], place == len(rules.rules)
    opening = "ELSE IF" if rules.ordered and place else "IF"
    first = (
        "rows that no rule takes"
        if is_default
        else "rows that reach this rule"
        if rules.ordered and place
        else "all rows"
    )
    texts = [
        ("", first),
        *(("AND" if slot else opening, condition_text(each, rules.columns)) for slot, each in enumerate(rule.body)),
    ]
    whole = sum(steps[0]) or 1
    return {
        "name": rules.name_of(place).capitalize(),
        "keyword": "ELSE" if is_default else "THEN",
        "conclusion": conclusion_text(rule, rules),
        "counts": Counts(*map(Count, (*steps[-1], *steps[0]))),
        "p_value": rule.p_value,
        "steps": [
            {
                "keyword": keyword,
                "text": text,
                "counts": Counts(Count(p), Count(n), 0, 0),
                "bars": (100 * p / whole, 100 * n / whole),
            }
            for (keyword, text), (p, n) in zip(texts, steps, strict=True)
        ],
        "failures": [failure_text(failure) for failure in report.failures_of(place)] if report is not None else [],
        "examples": example_lines(report, place) if report is not None else [],
    }
