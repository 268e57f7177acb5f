"""One self-contained page. Jinja escapes every value, and the page may load and run nothing."""

from base64 import b64encode

from jinja2 import Environment, PackageLoader, StrictUndefined

from rulemine.reports.grid import Cell, Share, shown
from rulemine.reports.parts import Page
from rulemine.reports.phrases import percent
from rulemine.rules.tokens import printable


def to_html(page: Page) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "shown": _cell_text,
        "base64": lambda svg: b64encode(svg).decode(),
        "kind": lambda part: type(part).__name__,
    }
    return environment.get_template("report.html.jinja").render(page=page)


def _cell_text(cell: Cell) -> str:
    return percent(cell) if isinstance(cell, Share) else printable(shown(cell))
