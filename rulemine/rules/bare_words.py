"""Labels without quotes that their writer may have meant as something else: a column, a sum or an amount."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from rulemine.data.spelling import fold
from rulemine.errors import RuleError
from rulemine.rules.model import Condition, Op, RuleSet
from rulemine.rules.tokens import Bare, in_quotes, quote, scales_number, split_unit

_OPERATOR = re.compile(r"[-+*/×÷^%|&]")


class Doubt(NamedTuple):
    test: Condition
    """The word is a label if this is true of some row."""
    error: RuleError
    """What to say if it is not."""

    @property
    def column(self) -> str:
        return self.test.columns[0]


def has_bare_words(rules: RuleSet) -> bool:
    return any(isinstance(value, Bare) for _, condition in rules.conditions(heads=True) for value in condition.values)


def doubts(rules: RuleSet, columns: Collection[str]) -> Iterator[Doubt]:
    """Of rules that are applied to a file with these columns."""
    names = set(map(fold, columns))
    for rule in rules.with_default:
        for condition in (*rule.body, rule.head):
            name = condition.columns[0]
            op = {Op.LACKS: Op.CONTAINS, Op.CONTAINS: Op.CONTAINS, Op.UNDER: Op.UNDER}.get(condition.op, Op.EQ)
            for word in condition.values if len(condition.columns) == 1 else ():
                if isinstance(word, Bare) and (meaning := _other_meaning(word, name, names)):
                    what, how = meaning
                    cause = f"{str(word)!r} {what}, and nothing shows it to be a label of {name!r}."
                    fix = f"For the label, write {in_quotes(word)} in quotes. {how}"
                    yield Doubt(Condition((name,), op, (word,)), RuleError(cause, rules.place_of(rule), fix))


def refuse_doubts(rules: RuleSet) -> None:
    """Where no data is at hand to settle them. A head is only ever written out, so it raises none."""
    for doubt in doubts(rules, rules.columns):
        if doubt.column != rules.target:
            raise doubt.error


def _other_meaning(word: str, column: str, names: set[str]) -> tuple[str, str] | None:
    """What else the word is, and how to say that."""
    by_new_column = (
        f"A rule compares a cell only with a value, so to compare {quote(column)} with {word}, "
        "add a column that holds the result, and test that: IF TRUE THEN result = true."
    )
    if fold(word.strip("`[]$")) in names - {fold(column)}:
        return "names a column", by_new_column
    if len(parts := _OPERATOR.split(word)) > 1 and any(fold(part.strip("`[]$ ")) in names for part in parts):
        return "reads as arithmetic on columns", by_new_column
    if (amount := split_unit(word)) and scales_number(amount[1]):
        return "reads as an amount", "For the amount, write it out in digits."
    return None
