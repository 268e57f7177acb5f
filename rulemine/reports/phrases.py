"""Figures and classes, as the sentences of a page name them."""

from rulemine.reports.grid import Amount, Count, shown
from rulemine.rules.model import RuleSet
from rulemine.rules.tokens import quote
from rulemine.rules.writing import condition_text, prediction_text

ROUNDING = 1e-9


def percent(share: float) -> str:
    """Only none reads as 0.0%, and only all as 100.0%."""
    if ROUNDING < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 - ROUNDING else f"{share:.1%}"


def rows_text(weight: float, kind: str = "") -> str:
    """Such as "1 row" or "2,400 held-out rows"."""
    return " ".join(filter(None, [shown(Count(round(weight, 2))), kind, "row" if weight == 1 else "rows"]))


def amount_text(amount: float, rules: RuleSet) -> str:
    """In the unit of a numeric target."""
    spec = rules.columns.get(str(rules.target))
    return f"{shown(Amount(amount))} {spec.unit}" if spec and spec.unit else shown(Amount(amount))


def class_text(name: str, rules: RuleSet) -> str:
    """The condition that a class stands for, such as `churn = yes`."""
    for head in (*rules.classes, *(rule.head for rule in rules.with_default)):
        for each in (head, head.opposite()):
            if prediction_text(each) == name:
                return condition_text(each, rules.columns)
    return f"{quote(str(rules.target))} = {quote(name)}"
