"""The results of `lint` and `diff`."""

from collections import Counter
from collections.abc import Iterator

from rulemine.logic.diff import Difference, are_contracts
from rulemine.logic.lint import Finding
from rulemine.logic.theory import Row
from rulemine.reports.coverage import SHOWN_RULES, plural
from rulemine.reports.grid import Count, Grid, Rows
from rulemine.rules.documents import Json
from rulemine.rules.json_form import value_json
from rulemine.rules.model import RuleSet
from rulemine.rules.tokens import quote
from rulemine.rules.writing import prediction_text, rule_text, value_text

Files = tuple[RuleSet, RuleSet]
Changes = Counter[tuple[str, str]]


def _row_text(row: Row) -> str:
    cells = (
        f"{quote(name)} IS MISSING" if cell is None else f"{quote(name)} = {value_text(cell)}"
        for name, cell in row.items()
    )
    return ", ".join(cells) or "any row"


def _row_json(row: Row | None) -> Json | None:
    return None if row is None else {name: None if cell is None else value_json(cell) for name, cell in row.items()}


def lint_lines(rules: RuleSet, findings: list[Finding]) -> Iterator[str]:
    for finding in findings:
        line = rules.with_default[finding.place].line
        place = f"{rules.source}:{line}" if line else rules.source
        yield f"{place}: {rules.name_of(finding.place)}: {finding.kind}: {finding.message}"
        if finding.example:
            yield f"    such as {_row_text(finding.example)}"
    yield f"{plural(len(findings), 'fault') if findings else 'No faults'} in {plural(len(rules.rules), 'rule')}."


def lint_json(rules: RuleSet, findings: list[Finding]) -> Json:
    found = [
        {
            "rule": rules.id_of(place),
            "line": rules.with_default[place].line,
            "kind": kind,
            "message": message,
            "example": _row_json(example),
        }
        for place, kind, message, example in findings
    ]
    return {"format": "rulemine-lint", "version": 1, "findings": found}


def diff_blocks(files: Files, difference: Difference | None, changes: Changes | None) -> Iterator[Grid | str]:
    contracts = are_contracts(*files)
    if difference is None:
        yield ("The same rows violate both files." if contracts else "The files decide every possible row alike.")
    else:
        yield "The files differ, for example on this row:"
        yield f"  {_row_text(difference.row)}"
        for rules, place in zip(files, difference.places, strict=True):
            if place is None:
                yield f"{rules.source}: {'it violates no rule' if contracts else 'no rule covers it'}."
                continue
            rule = rules.with_default[place]
            result = "it violates" if contracts else f"{prediction_text(rule.head)}, by"
            yield f"{rules.source}: {result} {rules.name_of(place)}"
            yield f"  {rule_text(rule, rules)}"
    if changes is not None:
        rows: Rows = [[old, new, Count(count)] for (old, new), count in changes.most_common() if old != new]
        changed, total = _changed(changes), changes.total()
        title = f"{changed:,} of {plural(total, 'row')} change ({changed / total:.2%})."
        yield (
            Grid(["old", "new", "rows"], rows, title).head(SHOWN_RULES, "--format json has them all.")
            if rows
            else title
        )


def _changed(changes: Changes) -> int:
    return sum(count for (old, new), count in changes.items() if old != new)


def diff_json(files: Files, difference: Difference | None, changes: Changes | None) -> Json:
    document: Json = {"format": "rulemine-diff", "version": 1, "same": difference is None}
    if difference:
        document["row"] = _row_json(difference.row)
        for side, rules, place in zip(("old", "new"), files, difference.places, strict=True):
            document[side] = (
                None
                if place is None
                else {"rule": rules.id_of(place), "head": prediction_text(rules.with_default[place].head)}
            )
    if changes is not None:
        moves = [{"old": old, "new": new, "rows": count} for (old, new), count in changes.most_common() if old != new]
        document["data"] = {"rows": changes.total(), "changed": _changed(changes), "changes": moves}
    return document
