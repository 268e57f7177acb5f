"""What each line of a contract is about. DuckDB is asked only if there is an ASSERT."""

from collections.abc import Iterable

from rulemine.data.spelling import fold
from rulemine.rules.assertions import expressions_of
from rulemine.rules.model import Rule, RuleSet, Statement


def columns_by_place(rules: RuleSet) -> list[list[str]]:
    """A column has one spelling throughout. UNIQUE (*) names none."""
    spellings = {fold(name): name for name in rules.columns}
    expressions = expressions_of(rules)

    def columns(place: int, statement: Statement) -> Iterable[str]:
        if isinstance(statement, Rule):
            return statement.columns
        names = expressions[place].columns if place in expressions else statement.key
        return (name if name in rules.columns else spellings.setdefault(fold(name), name) for name in names)

    return [list(dict.fromkeys(columns(*each))) for each in enumerate(rules.by_place)]


def all_columns(rules: RuleSet) -> list[str]:
    return list(dict.fromkeys([*rules.columns, *(name for names in columns_by_place(rules) for name in names)]))


def file_places(rules: RuleSet) -> set[int]:
    """The assertions that are true or false of a whole file, and not of each row."""
    return {place for place, expression in expressions_of(rules).items() if expression.is_aggregate}
