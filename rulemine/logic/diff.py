"""Whether two rule files treat every possible row alike."""

import logging
from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from rulemine.data.spelling import fold
from rulemine.logic.solver import TRUE
from rulemine.logic.theory import Row, Theory
from rulemine.rules.model import Rule, RuleSet
from rulemine.rules.writing import prediction_text

log = logging.getLogger(__name__)


class Difference(NamedTuple):
    row: Row
    places: list[int | None]
    """In each file, the rule that decides the row, or that the row violates."""


class Comparison(NamedTuple):
    files: tuple[RuleSet, RuleSet]
    difference: Difference | None
    changes: Counter[tuple[str, str]] | None = None
    """The rows of some data, by their old and their new answer."""

    @property
    def same(self) -> bool:
        return self.difference is None


def compare(old: RuleSet, new: RuleSet) -> Comparison:
    files = old, with_names_of(old, new)
    tolerances = [sorted(rule.at_least for rule in each.with_default if rule.at_least) for each in files]
    if tolerances[0] != tolerances[1]:
        log.warning("The files have different tolerances, which diff does not compare.")
    return Comparison(files, diff(*files))


def are_contracts(*files: RuleSet) -> bool:
    """Rules with heads on several columns decide nothing: what counts is which rows violate them."""
    return any(rules.target is None and rules.with_default for rules in files)


def outcome(rule: Rule, rules: RuleSet) -> Hashable:
    """Equal for rules that give the same answer."""
    spec = rules.columns[rule.head.columns[0]]
    return fold(rule.head.columns[0]), spec.key(prediction_text(rule.head))


def with_names_of(old: RuleSet, new: RuleSet) -> RuleSet:
    """Columns are found whatever their letter case, so such names are one column."""
    unmatched = {fold(name): name for name in old.columns if name not in new.columns}
    return new.renamed({name: unmatched.get(fold(name), name) for name in new.columns if name not in old.columns})


def diff(old: RuleSet, new: RuleSet) -> Difference | None:
    theory = Theory(old, new)
    contracts = are_contracts(old, new)
    events = [_violations(theory, rules) if contracts else theory.deciding(rules) for rules in (old, new)]
    ways: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, rules in enumerate((old, new)):
        for rule, literal in events[side]:
            ways["violation" if contracts else outcome(rule, rules)][side].append(literal)
    columns = list(theory.specs if contracts else dict.fromkeys([*old.body_columns, *new.body_columns]))
    for before, after in ways.values():
        first, second = theory.any_of(before), theory.any_of(after)
        if (row := theory.example(theory.choice(first, -second, second), columns=columns)) is not None:
            places = [
                next((place for place, (_, each) in enumerate(side) if theory.is_true(each)), None) for side in events
            ]
            return Difference(row, places)
    return None


def _violations(theory: Theory, rules: RuleSet) -> list[tuple[Rule, int]]:
    violations = []
    for rule, reached in zip(rules.with_default, theory.reaching(rules), strict=False):
        scope = reached if rules.ordered or rule is rules.default else TRUE
        violations.append((rule, theory.violated(rules, rule, theory.all_of([scope, *theory.body(rules, rule.body)]))))
    return violations
