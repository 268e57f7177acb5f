"""The rules as the branches of a CASE expression."""

import logging
from dataclasses import replace

from rulemine.data.schema import MEASURED
from rulemine.errors import InputError
from rulemine.exports.common import cannot_express
from rulemine.exports.sql.cells import Cell, MeasuredCell
from rulemine.exports.sql.engines import Engine, engine_for
from rulemine.exports.sql.labels import LabelCell
from rulemine.logic.cells import column_of, truth_on
from rulemine.rules.model import GAP_OPS, Condition, Rule, RuleSet
from rulemine.rules.tokens import printable
from rulemine.rules.writing import prediction_text, rule_text

log = logging.getLogger(__name__)


def to_sql(rules: RuleSet, dialect: str | None = None) -> str:
    engine = engine_for(dialect)
    _refuse_what_cannot_be_said(rules, engine)
    heading = f"For {engine.dialect}." if dialect else "For DuckDB and SQLite. Other engines need --dialect."
    if not engine.is_tested:
        heading += " This dialect is untested: compare its answers with those of rulemine predict."
        log.warning("The dialect %s is untested. Compare its answers with those of `rulemine predict`.", dialect)
    results = [engine.string(prediction_text(rule.head)) for rule in rules.with_default]
    if not rules.rules:
        return f"{_comment(heading)}\n{results[0]}\n"
    writer = _Writer(rules, engine)
    lines = []
    for place, rule in enumerate(rules.rules):
        text, body = rule_text(rule, rules), writer.body(rule, rules, joint="\n   AND ")
        lines += [_comment(f"Rule {place + 1}: {text}"), f"WHEN {body}", f"  THEN {results[place]}"]
    if rules.default:
        lines.append(f"ELSE {results[-1]}")
    if guards := writer.guards():
        lines[:0] = [_comment("A cell that cannot be read as rulemine reads it stops the query."), *guards]
    return "\n  ".join([f"{_comment(heading)}\nCASE", *lines]) + "\nEND\n"


def _refuse_what_cannot_be_said(rules: RuleSet, engine: Engine) -> None:
    names = rules.body_columns
    if len({name.lower() for name in names}) < len(names):
        raise cannot_express("SQL", "column names that differ only in letter case", rules)
    values = [str(value) for _, condition in rules.conditions(heads=True) for value in condition.values]
    if any("\0" in text for text in (*names, *values)):
        raise cannot_express("SQL", "the NUL character in a name or label", rules)
    for _, condition in rules.conditions(heads=False) if engine.has("may_be_absent") else ():
        if (name := condition.columns[0]) in condition.values:
            cause = f"without a dialect, SQLite could not tell the label {name!r} from an absent column of that name."
            raise InputError(cause, rules.source, "Give --dialect.")


def _comment(text: str) -> str:
    return "/* " + printable(text).replace("*/", "* /").replace("/*", "/ *") + " */"


class _Writer:
    def __init__(self, rules: RuleSet, engine: Engine) -> None:
        self.sql = engine
        self.cells: dict[str, Cell] = {
            name: (MeasuredCell if rules.columns[name].kind in MEASURED else LabelCell)(name, rules, engine)
            for name in rules.body_columns
        }

    def guards(self) -> list[str]:
        branches = []
        for cell in self.cells.values():
            for test, message in cell.guards():
                # With the cell in it, the message is no constant that an engine could work out beforehand.
                opening = self.sql.string(printable(f"rulemine: {message}{self.sql.advice}. The cell is: "))
                branches += [
                    f"WHEN {test}",
                    f"  THEN {self.sql('fail', s=self.sql('join', s=opening, other=cell.text))}",
                ]
        return branches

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
