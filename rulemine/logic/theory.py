"""Rules as literals over one row that could hold anything: a gap, or a label that no rule names."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

import numpy as np

from rulemine.data.schema import ColumnSpec, Kind
from rulemine.errors import InputError
from rulemine.logic.cells import column_of, stand_ins, truth_on
from rulemine.logic.solver import TRUE, Circuit
from rulemine.rules.model import GAP_OPS, Condition, Op, Rule, RuleSet, Value

Row = dict[str, Value | None]


class Theory(Circuit):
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
        self.at_least = {name: self.order_encoding(len(values)) for name, values in self.values.items()}
        self._column = cache(lambda name, spec: column_of(name, spec, self.values[name]))
        self._test = cache(self._unfilled_test)

    def gap(self, name: str) -> int:
        return self.variable((name,))

    def body(self, rules: RuleSet, body: Iterable[Condition]) -> list[int]:
        return [self._condition(rules, condition, is_head=False) for condition in body]

    def head(self, rules: RuleSet, head: Condition) -> int:
        return self._condition(rules, head, is_head=True)

    def judged(self, head: Condition) -> int:
        return TRUE if head.op in GAP_OPS else self.all_of(-self.gap(name) for name in head.columns)

    def reaching(self, rules: RuleSet) -> list[int]:
        """For each rule, the default, and the end of the file: that no earlier rule covers the row."""
        reached = [TRUE]
        for rule in rules.with_default:
            reached.append(self.all_of([reached[-1], -self.all_of(self.body(rules, rule.body))]))
        return reached

    def deciding(self, rules: RuleSet) -> list[tuple[Rule, int]]:
        pairs = zip(rules.with_default, self.reaching(rules), strict=False)
        return [(rule, self.all_of([reached, *self.body(rules, rule.body)])) for rule, reached in pairs]

    def violated(self, rules: RuleSet, rule: Rule, applies: int) -> int:
        return self.all_of([applies, self.judged(rule.head), -self.head(rules, rule.head)])

    def example(self, *literals: int, columns: list[str]) -> Row | None:
        """A row of which the literals are true. A cell is left as a gap only if the literals need that."""
        if not self.possible(*literals):
            return None
        present: list[int] = []
        for name in columns:
            if self.possible(*literals, *present, -self.gap(name)):
                present.append(-self.gap(name))
        self.possible(*literals, *present)
        return {name: None if self.is_true(self.gap(name)) else self._cell(name) for name in columns}

    def _cell(self, name: str) -> Value:
        if name not in self.members:
            chosen = max(index for index, literal in enumerate(self.at_least[name]) if self.is_true(literal))
            return self.values[name][chosen]
        spec = self.specs[name][0]
        members = [each for each in self.members[name] if self.is_true(self.variable((name, spec.key(each))))]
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
            deciding = self.deciding(replace(fill, columns=rules.columns))
            ways = [(rule.head.values[0], decides) for rule, decides in deciding]
        else:
            ways = [(fill, TRUE)]
        truth = truth_on(condition, column_of(name, rules.columns[name], [value for value, _ in ways]))
        return self.any_of(way for (_, way), passes in zip(ways, truth, strict=True) if passes)

    def _unfilled_test(self, condition: Condition, spec: ColumnSpec) -> int:
        (name,) = condition.columns
        if name in self.members:
            has = self.variable((name, spec.key(str(condition.values[0]))))
            return has if condition.op is Op.CONTAINS else -has
        truth = truth_on(condition, self._column(name, spec))
        # The condition is true if the chosen value lies in one of the runs of consecutive values that pass.
        runs = np.flatnonzero(np.diff(truth, prepend=False, append=False)).reshape(-1, 2)
        at_least = self.at_least[name]
        return self.any_of(self.all_of([at_least[first], -at_least[end]]) for first, end in runs)


def _members(name: str, conditions: list[Condition]) -> list[str]:
    if any(condition.op not in (Op.CONTAINS, Op.LACKS) for condition in conditions if condition.values):
        cause = f"column {name!r} is tested both as a set and as a whole, which the solver cannot relate."
        raise InputError(cause, fix="Test it with CONTAINS and LACKS alone.")
    return sorted({str(value) for condition in conditions for value in condition.values})
