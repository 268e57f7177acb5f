"""The expressions of a contract's ASSERT lines, as DuckDB parses them."""

from typing import TYPE_CHECKING

from rulemine.errors import RuleError
from rulemine.rules.model import RuleSet

if TYPE_CHECKING:
    from rulemine.expressions.syntax import Expression


def expressions_of(rules: RuleSet) -> dict[int, "Expression"]:
    """By place. Rules without an ASSERT never start DuckDB."""
    lines = {place: each for place, each in enumerate(rules.assertions, len(rules.with_default)) if each.sql}
    if not lines:
        return {}
    from rulemine.expressions.syntax import parse_assertions

    def where(place: int) -> str:
        return rules.place_of(lines[place]) if lines[place].line else f"{rules.source}, rule {rules.id_of(place)}"

    written = tuple((str(each.sql), where(place)) for place, each in lines.items())
    expressions = dict(zip(lines, parse_assertions(written), strict=True))
    for place, expression in expressions.items():
        if expression.is_aggregate and lines[place].at_least is not None:
            cause = "AT LEAST is a share of rows, and an assertion with aggregates is about the whole file."
            raise RuleError(cause, expression.place, "Delete the tolerance, and widen the bounds instead.")
    return expressions
