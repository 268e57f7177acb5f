"""Whether two rule files treat every possible row alike."""

import logging
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from rulemine.data.spelling import fold
from rulemine.display import Displayed
from rulemine.errors import InputError
from rulemine.logic.answers import Answer, class_key
from rulemine.logic.gates import Point
from rulemine.logic.list_diff import list_difference
from rulemine.logic.model_diff import Difference, TooManyWays, model_difference
from rulemine.logic.points import PointFinder
from rulemine.logic.theory import Theory
from rulemine.rules.model import Assertion, Condition, Model, RuleSet

log = logging.getLogger(__name__)


Files = tuple[RuleSet, RuleSet]


class Movement(NamedTuple):
    """Of the probabilities or the numbers of some rows, whichever way they go."""

    moved: int
    mean: float
    """Over all the rows on which both models give figures, moved or not."""
    largest: float
    line: int | None
    """Of the row that moves most."""
    file: str | None = None
    """The part of a folder with that line."""


class Changes(NamedTuple):
    """On some data."""

    rows: int
    changed: int
    """The rows that get another prediction."""
    pairs: Counter[tuple[str, str]]
    """Those rows by their old and their new class."""
    movement: Movement | None


@dataclass(frozen=True, repr=False)
class Comparison(Displayed):
    VIEW = "of_diff"

    files: Files
    difference: Difference | None
    is_complete: bool = True
    """If no difference was found, there is none."""
    changes: Changes | None = None

    @property
    def unmatched(self) -> tuple[list[int], list[int]]:
        """The places of the assertions that only one file has. Logic cannot tell what difference they make."""
        old, new = self.files
        return _only_in(old, new), _only_in(new, old)

    @property
    def same(self) -> bool | None:
        """None if it is not known. A model with probabilities is never the same as one without."""
        old, new = self.files
        changes = self.changes
        differs_on_data = changes and (changes.changed or (changes.movement and changes.movement.moved))
        if self.difference or differs_on_data or bool(old.classes) != bool(new.classes):
            return False
        return (self.is_complete and not any(self.unmatched)) or None

    def require_answer(self) -> "Comparison":
        if not self.is_complete:
            cause = "no row was found on which the files differ, but a sum has too many cases to prove that none does."
            raise InputError(cause, "diff", "Compare them on the rows of a file, with --data FILE.")
        return self


def _only_in(rules: RuleSet, other: RuleSet) -> list[int]:
    def meaning(assertion: Assertion) -> Hashable:
        return assertion.sql, frozenset(map(fold, assertion.key)), assertion.at_least, assertion.is_warning

    known = set(map(meaning, other.assertions))
    return [place for place, each in enumerate(rules.assertions, len(rules.with_default)) if meaning(each) not in known]


def compare(old: RuleSet, new: RuleSet) -> Comparison:
    files = old, with_names_of(old, new)
    tolerances = [sorted(rule.at_least for rule in each.with_default if rule.at_least) for each in files]
    if tolerances[0] != tolerances[1] or old.false_alarms != new.false_alarms:
        log.warning("The files have different tolerances, which diff does not compare.")
    if len({sum(rule.is_warning for rule in each.with_default) for each in files}) > 1:
        log.warning("The files mark different rules AS WARNING, which diff does not compare.")
    if old.model is new.model is Model.RULES:
        return Comparison(files, diff(*files))
    _require_one_subject(*files)
    try:
        return Comparison(files, model_difference(*files))
    except TooManyWays:
        return Comparison(files, None, is_complete=False)


def _require_one_subject(old: RuleSet, new: RuleSet) -> None:
    def subject(rules: RuleSet) -> str:
        if rules.target is None or rules.assertions:
            return "no one column"
        return f"{'the number' if rules.is_numeric else 'the class'} {rules.target!r}"

    if subject(old) != subject(new):
        cause = f"{old.source} predicts {subject(old)}, and {new.source} {subject(new)}, so they cannot be compared."
        raise InputError(cause, "diff", "Give two models of the same target.")
    units = [rules.columns[str(rules.target)].unit for rules in (old, new)]
    if old.is_numeric and all(units) and units[0] != units[1]:
        cause = f"{old.source} predicts in {units[0]}, and {new.source} in {units[1]}."
        raise InputError(cause, "diff", "Units are never converted: use the same one in both.")


def are_contracts(*files: RuleSet) -> bool:
    return any(rules.is_contract for rules in files)


def outcome(head: Condition, rules: RuleSet) -> Hashable:
    """Equal for heads that give the same answer."""
    return fold(head.columns[0]), class_key(head, rules)


def with_names_of(old: RuleSet, new: RuleSet) -> RuleSet:
    """Columns are found whatever their letter case, so such names are one column."""
    unmatched = {fold(name): name for name in old.columns if name not in new.columns}
    return new.renamed({name: unmatched.get(fold(name), name) for name in new.columns if name not in old.columns})


def diff(old: RuleSet, new: RuleSet) -> Difference | None:
    """Of two files whose rules only say that a head is true."""
    theory = Theory(old.without_assertions(), new.without_assertions())
    return (_contract_difference if are_contracts(old, new) else _decision_difference)(theory, old, new)


def _decision_difference(theory: Theory, old: RuleSet, new: RuleSet) -> Difference | None:
    columns = list(dict.fromkeys([*old.body_columns, *new.body_columns]))
    before, after = ([*(outcome(rule.head, rules) for rule in rules.with_default), None] for rules in (old, new))
    covers = theory.covers(old), theory.covers(new)
    if point := list_difference(theory, *covers, lambda first, second: before[first] == after[second], columns):
        return Difference(theory.row(point, columns), [*map(partial(_first_true, point), (old, new), covers)])
    return None


def _contract_difference(theory: Theory, old: RuleSet, new: RuleSet) -> Difference | None:
    columns, violations = list(theory.specs), [_violations(theory, rules) for rules in (old, new)]
    first, second = map(theory.any_of, violations)
    if point := theory.example(partial(PointFinder(theory).find, theory.choice(first, -second, second)), columns):
        return Difference(theory.row(point, columns), [*map(partial(_first_true, point), (old, new), violations)])
    return None


def _first_true(point: Point, rules: RuleSet, literals: list[int]) -> Answer:
    true = (
        Answer([place], rules.with_default[place].head) for place, each in enumerate(literals) if point.is_true(each)
    )
    return next(true, Answer([], None))


def _violations(theory: Theory, rules: RuleSet) -> list[int]:
    covers = theory.covers(rules)
    return [
        theory.violated(rules, rule, decides if rules.ordered or rule is rules.default else cover)
        for rule, cover, decides in zip(rules.with_default, covers, theory.deciding(covers), strict=True)
    ]
