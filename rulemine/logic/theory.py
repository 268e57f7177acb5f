"""Rules as literals over one row that could hold anything: a gap, or a label that no rule names."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial
from itertools import accumulate

from rulemine.data.schema import ColumnSpec, Kind
from rulemine.errors import InputError
from rulemine.logic import bitsets
from rulemine.logic.cells import column_of, stand_ins, truth_on
from rulemine.logic.gates import Gates, Point
from rulemine.logic.points import find
from rulemine.logic.solver import TRUE
from rulemine.rules.model import GAP_OPS, Condition, Op, Rule, RuleSet, Value

Row = dict[str, Value | None]


class Theory(Gates):
    """A column is an axis whose first option is a gap, and the others its values. A set has an axis for each member."""

    def __init__(self, *files: RuleSet) -> None:
        super().__init__()
        uses: dict[str, list[Condition]] = defaultdict(list)
        self.specs: dict[str, list[ColumnSpec]] = defaultdict(list)
        for rules in files:
            for name, spec in rules.columns.items():
                self.specs[name].append(spec)
            for _, condition in rules.conditions(heads=True):
                for name in condition.columns:
                    uses[name].append(condition)
        self.members = {
            name: _members(name, uses[name]) for name, specs in self.specs.items() if specs[0].kind is Kind.SET
        }
        self.values = {name: stand_ins(name, specs, uses[name]) for name, specs in self.specs.items()}
        self._axes = {name: self.axis(1 + len(values)) for name, values in self.values.items()}
        self._has = cache(lambda name, member: self.among(self.axis(2), 0b10))
        self._column = cache(lambda name, spec: column_of(name, spec, self.values[name]))
        self._test = cache(self._unfilled_test)

    def gap(self, name: str) -> int:
        return self.among(self._axes[name], 1)

    def possible(self, *literals: int) -> bool:
        return find(self, *literals) is not None

    def body(self, rules: RuleSet, body: Iterable[Condition]) -> list[int]:
        return [self._condition(rules, condition, is_head=False) for condition in body]

    def bodies(self, rules: RuleSet) -> list[list[int]]:
        """Of each rule and the default."""
        literal_of = cache(partial(self._condition, rules, is_head=False))
        return [[*map(literal_of, rule.body)] for rule in rules.with_default]

    def covers(self, rules: RuleSet) -> list[int]:
        return [*map(self.all_of, self.bodies(rules))]

    def head(self, rules: RuleSet, head: Condition) -> int:
        return self._condition(rules, head, is_head=True)

    def judged(self, head: Condition) -> int:
        return TRUE if head.op in GAP_OPS else self.all_of(-self.gap(name) for name in head.columns)

    def reaching(self, covers: list[int]) -> list[int]:
        """For each rule: that no earlier one covers the row."""
        return [*accumulate(covers, lambda reached, cover: self.all_of([reached, -cover]), initial=TRUE)][:-1]

    def deciding(self, covers: list[int]) -> list[int]:
        return [*map(self.all_of, zip(self.reaching(covers), covers, strict=True))]

    def violated(self, rules: RuleSet, rule: Rule, applies: int) -> int:
        return self.all_of([applies, self.judged(rule.head), -self.head(rules, rule.head)])

    def example(self, search: Callable[..., Point | None], columns: list[str]) -> Point | None:
        """A point that the search finds, with a gap in a column only if it must. The search takes further literals."""
        if (point := search()) is None:
            return None
        filled: list[int] = []
        for present in (-self.gap(name) for name in columns):
            if fuller := point if point.is_true(present) else search(*filled, present):
                point = fuller
                filled.append(present)
        return point

    def row(self, point: Point, columns: list[str]) -> Row:
        return {name: self._cell(point, name) for name in columns}

    def _cell(self, point: Point, name: str) -> Value | None:
        if not (option := point.chosen.get(self._axes[name])):
            return None
        if name not in self.members:
            return self.values[name][option - 1]
        spec = self.specs[name][0]
        members = [each for each in self.members[name] if point.is_true(self._has(name, spec.key(each)))]
        return spec.mark.join(members) or self.values[name][-1]

    def _condition(self, rules: RuleSet, condition: Condition, is_head: bool) -> int:
        """Fills and `MISSING IS TRUE` apply to the conditions of a body, and not to a head."""
        fills = {} if is_head else rules.fills
        gap = self.any_of(self.gap(name) for name in condition.columns if name not in fills)
        if condition.op in GAP_OPS:
            return gap if condition.wants_gap else -gap
        tests = []
        for name in condition.columns:
            single = replace(condition, columns=(name,), negated=False)
            test = self._test(single, rules.columns[name])
            tests.append(self.choice(self.gap(name), self._on_fill(rules, single), test) if name in fills else test)
        passes = -self.all_of(tests) if condition.negated else self.all_of(tests)
        return self.any_of([gap, passes]) if rules.missing_is_true and not is_head else self.all_of([-gap, passes])

    def _on_fill(self, rules: RuleSet, condition: Condition) -> int:
        (name,) = condition.columns
        fill = rules.fills[name]
        # Each value that the gap may be filled with is paired with the literal that says it is.
        if isinstance(fill, RuleSet):
            deciding = self.deciding(self.covers(replace(fill, columns=rules.columns)))
            ways = [(rule.head.values[0], decides) for rule, decides in zip(fill.with_default, deciding, strict=True)]
        else:
            ways = [(fill, TRUE)]
        truth = truth_on(condition, column_of(name, rules.columns[name], [value for value, _ in ways]))
        return self.any_of(way for (_, way), passes in zip(ways, truth, strict=True) if passes)

    def _unfilled_test(self, condition: Condition, spec: ColumnSpec) -> int:
        (name,) = condition.columns
        if name in self.members:
            has = self._has(name, spec.key(str(condition.values[0])))
            return has if condition.op is Op.CONTAINS else -has
        truth = truth_on(condition, self._column(name, spec))
        return self.among(self._axes[name], bitsets.from_mask(truth) << 1)


def _members(name: str, conditions: list[Condition]) -> list[str]:
    if any(condition.op not in (Op.CONTAINS, Op.LACKS) for condition in conditions if condition.values):
        cause = f"column {name!r} is tested both as a set and as a whole, which the solver cannot relate."
        raise InputError(cause, fix="Test it with CONTAINS and LACKS alone.")
    return sorted({str(value) for condition in conditions for value in condition.values})
