"""One self-contained page. Jinja escapes every value, and the page may load and run nothing."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from jinja2 import Environment, PackageLoader, StrictUndefined

from rulemine.reports.cards import RuleCards
from rulemine.reports.grid import Grid, shown
from rulemine.rules.tokens import printable


@dataclass(frozen=True)
class Page:
    """Its parts, from the top down."""

    title: str
    lines: Sequence[str]
    failures: Sequence[str] = ()
    summary: Sequence[Grid] = ()
    rules: RuleCards | None = None
    pictures: Mapping[str, bytes] = field(default_factory=dict)
    """SVG, by caption."""
    details: Sequence[Grid] = ()


def to_html(page: Page) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"shown": lambda cell: printable(shown(cell)), "base64": lambda svg: b64encode(svg).decode()}
    return environment.get_template("report.html.jinja").render(page=page)
