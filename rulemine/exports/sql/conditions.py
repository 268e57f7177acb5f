"""The bodies of rules in SQL, and the guards against cells that cannot be read."""

from dataclasses import replace

from rulemine.data.schema import MEASURED
from rulemine.exports.sql.cells import Cell, MeasuredCell
from rulemine.exports.sql.engines import Engine
from rulemine.exports.sql.labels import LabelCell
from rulemine.logic.cells import column_of, truth_on
from rulemine.rules.model import GAP_OPS, Condition, Rule, RuleSet
from rulemine.rules.tokens import printable
from rulemine.rules.writing import rule_text


def comment(text: str) -> str:
    return "/* " + printable(text).replace("*/", "* /").replace("/*", "/ *") + " */"


class Writer:
    def __init__(self, rules: RuleSet, engine: Engine) -> None:
        self.rules, self.sql = rules, engine
        self.cells: dict[str, Cell] = {
            name: (MeasuredCell if rules.columns[name].kind in MEASURED else LabelCell)(name, rules, engine)
            for name in rules.body_columns
        }

    def guards(self, is_number: bool) -> list[str]:
        """Branches for the start of a CASE. They never give a value, but need the type of the other branches."""
        branches = []
        for cell in self.cells.values():
            for test, message in cell.guards():
                # With the cell in it, the message is no constant that an engine could work out beforehand.
                opening = self.sql.string(printable(f"rulemine: {message}{self.sql.advice}. The cell is: "))
                failure = self.sql("fail", s=self.sql("join", s=opening, other=cell.text))
                branches += [f"WHEN {test}", f"  THEN {self.sql('double', s=failure) if is_number else failure}"]
        heading = comment("A cell that cannot be read as rulemine reads it stops the query.")
        return [heading, *branches] if branches else []

    def caption(self, number: int, rule: Rule) -> str:
        return comment(f"Rule {number}: {rule_text(rule, self.rules)}")

    def body(self, rule: Rule, rules: RuleSet, joint: str = " AND ") -> str:
        return joint.join(self._condition(condition, rules) for condition in rule.body) or "1 = 1"

    def _condition(self, condition: Condition, rules: RuleSet) -> str:
        unfilled = [self.cells[name] for name in condition.columns if name not in rules.fills]
        gap = " OR ".join(cell.is_gap for cell in unfilled) or "1 = 0"
        if condition.op in GAP_OPS:
            return f"({gap})" if condition.wants_gap else f"NOT ({gap})"
        test = " AND ".join(
            self._test(replace(condition, columns=(name,), negated=False), rules) for name in condition.columns
        )
        test = f"NOT ({test})" if condition.negated else test
        if rules.missing_is_true:
            return f"({gap} OR {test})"
        return test if all(cell.is_never_true_on_gaps(condition) for cell in unfilled) else f"NOT ({gap}) AND {test}"

    def _test(self, condition: Condition, rules: RuleSet) -> str:
        """What a condition says of a fill is known beforehand, so no fill has to be written in SQL."""
        (name,) = condition.columns
        cell, fill = self.cells[name], rules.fills.get(name)
        if fill is None:
            return cell.test(condition)
        ways = (
            [(self.body(rule, fill), rule.head.values[0]) for rule in fill.with_default]
            if isinstance(fill, RuleSet)
            else [("1 = 1", fill)]
        )
        truths = truth_on(condition, column_of(name, cell.spec, [value for _, value in ways]))
        branches = " ".join(f"WHEN {body} THEN {int(truth)}" for (body, _), truth in zip(ways, truths, strict=True))
        return f"CASE WHEN {cell.is_gap} THEN CASE {branches} END WHEN {cell.test(condition)} THEN 1 ELSE 0 END = 1"
