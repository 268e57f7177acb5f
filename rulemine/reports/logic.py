"""The results of `lint` and `diff`."""

from collections.abc import Iterable, Iterator

from rulemine.logic.answers import Answer
from rulemine.logic.diff import Changes, Comparison, are_contracts
from rulemine.logic.findings import Finding
from rulemine.logic.theory import Row
from rulemine.reports.coverage import SHOWN_RULES, plural
from rulemine.reports.grid import Count, Grid, Rows
from rulemine.rules.documents import Json
from rulemine.rules.json_form import value_json
from rulemine.rules.model import Condition, Model, RuleSet
from rulemine.rules.tokens import quote
from rulemine.rules.writing import prediction_text, rule_text, value_text


def row_text(row: Row) -> str:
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
            yield f"    such as {row_text(finding.example)}"
    if rules.assertions:
        yield f"Logic cannot reason about ASSERT or UNIQUE, so only their form is checked: {_assertion_places(rules)}."
    analysed = plural(len(rules.rules), "IF/THEN rule" if rules.assertions else "rule")
    yield f"{plural(len(findings), 'fault') if findings else 'No faults'} in {analysed}."


def _assertion_places(rules: RuleSet) -> str:
    """By their lines, or in a JSON file by their numbers."""
    places = range(len(rules.with_default), len(rules.by_place))
    noun = "line" if rules.assertions[0].line else "rule"
    numbers = (str(rules.by_place[place].line or rules.id_of(place)) for place in places)
    return f"{noun}{'s' * (len(places) > 1)} {', '.join(numbers)}"


def _assertions_json(rules: RuleSet, places: Iterable[int]) -> list[Json]:
    return [
        {
            "rule": rules.id_of(place),
            "line": rules.by_place[place].line,
            "text": rule_text(rules.by_place[place], rules),
        }
        for place in places
    ]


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
    document: Json = {"format": "rulemine-lint", "version": 1, "findings": found}
    if rules.assertions:
        document["not_analysed"] = _assertions_json(rules, range(len(rules.with_default), len(rules.by_place)))
    return document


def diff_blocks(comparison: Comparison) -> Iterator[Grid | str]:
    files, difference, changes = comparison.files, comparison.difference, comparison.changes
    with_probabilities = [rules.source for rules in files if rules.classes]
    has_assertions = any(rules.assertions for rules in files)
    if difference:
        yield f"The {'IF/THEN rules' if has_assertions else 'files'} differ, for example on this row:"
        yield f"  {row_text(difference.row)}"
        for rules, answer in zip(files, difference.answers, strict=True):
            yield from _answer_lines(rules, answer, are_contracts(*files))
    elif not comparison.is_complete and comparison.same is None:
        yield "The files agree on this data. A sum has too many cases to prove that they do on every row."
    elif not comparison.is_complete:
        yield "The files differ."
    elif has_assertions:
        yield "The same rows violate the IF/THEN rules of both files."
    elif are_contracts(*files):
        yield "The same rows violate both files."
    elif len(with_probabilities) == 2:
        yield "The files give every possible row the same class and the same probabilities."
    elif with_probabilities:
        yield f"The files give every possible row the same class, but only {with_probabilities[0]} gives probabilities."
    else:
        yield "The files decide every possible row alike."
    if has_assertions:
        yield from _unmatched_lines(comparison)
    if changes:
        if has_assertions:
            yield "The data is counted by the IF/THEN rules alone."
        yield from _change_blocks(changes, files[0].is_numeric)


def _unmatched_lines(comparison: Comparison) -> Iterator[str]:
    if not any(comparison.unmatched):
        yield "Their ASSERT and UNIQUE lines are the same."
        return
    yield "Logic cannot reason about ASSERT or UNIQUE. These lines are in only one file, and may make a difference:"
    for rules, places in zip(comparison.files, comparison.unmatched, strict=True):
        for statement in (rules.by_place[place] for place in places):
            yield f"  {rules.place_of(statement)}: {rule_text(statement, rules)}"


def _answer_lines(rules: RuleSet, answer: Answer, is_contract: bool) -> Iterator[str]:
    if answer.prediction is None:
        yield f"{rules.source}: {'it violates no rule' if is_contract else 'no rule covers it'}."
        return
    result = "it violates" if is_contract else f"{_answer_text(rules, answer.prediction, answer.probabilities)}, by"
    places = [len(rules.rules), *answer.places] if rules.model is Model.SUM else answer.places
    yield f"{rules.source}: {result} {', '.join(map(rules.name_of, places))}"
    yield from (f"  {rule_text(rules.with_default[place], rules)}" for place in places)


def _answer_text(rules: RuleSet, prediction: Condition | float, probabilities: tuple[float, ...]) -> str:
    if not isinstance(prediction, Condition):
        return f"{prediction:.13g}"
    pairs = zip(rules.classes, probabilities, strict=True)
    shares = ", ".join(f"{prediction_text(head)} {100 * share:.6g}%" for head, share in pairs)
    return f"{prediction_text(prediction)} ({shares})" if shares else prediction_text(prediction)


def _change_blocks(changes: Changes, is_numeric: bool) -> Iterator[Grid | str]:
    title = f"{changes.changed:,} of {plural(changes.rows, 'row')} change ({changes.changed / changes.rows:.2%})."
    rows: Rows = [[old, new, Count(count)] for (old, new), count in changes.pairs.most_common()]
    yield Grid(["old", "new", "rows"], rows, title).head(SHOWN_RULES, "--format json has them all.") if rows else title
    if (movement := changes.movement) and movement.moved:
        of_part = f" of {movement.file}" if movement.file else ""
        subject = "The number moves" if is_numeric else "Probabilities move"
        yield (
            f"{subject} on {plural(movement.moved, 'row')}: by {movement.mean:.6g} on average over the file, "
            f"and most by {movement.largest:.6g}, on line {movement.line}{of_part}."
        )


def diff_json(comparison: Comparison) -> Json:
    files, difference, changes = comparison.files, comparison.difference, comparison.changes
    document: Json = {"format": "rulemine-diff", "version": 1, "same": comparison.same}
    if difference:
        document["row"] = _row_json(difference.row)
        document["old"], document["new"] = map(_answer_json, files, difference.answers)
    if any(comparison.unmatched):
        sides = map(_assertions_json, files, comparison.unmatched)
        document["not_compared"] = dict(zip(("old", "new"), sides, strict=True))
    if changes:
        moves = [{"old": old, "new": new, "rows": count} for (old, new), count in changes.pairs.most_common()]
        document["data"] = {"rows": changes.rows, "changed": changes.changed, "changes": moves}
        if changes.movement:
            document["data"]["movement"] = changes.movement._asdict()
    return document


def _answer_json(rules: RuleSet, answer: Answer) -> Json | None:
    if answer.prediction is None:
        return None
    ids = [*map(rules.id_of, answer.places)]
    document: Json = {"rule": ids if rules.model is Model.SUM else ids[0]}
    if isinstance(answer.prediction, Condition):
        document["head"] = prediction_text(answer.prediction)
    else:
        document["number"] = answer.prediction
    if rules.classes:
        document["probabilities"] = dict(zip(map(prediction_text, rules.classes), answer.probabilities, strict=True))
    return document
