"""Rules with their counts."""

from rulemine.reports.grid import Amount, Cell, Count, Grid, Rows
from rulemine.rules.model import Model, Rule, RuleSet, Summary
from rulemine.rules.writing import (
    assertion_text,
    condition_text,
    count_text,
    opening_of_default,
    prediction_text,
    rule_text,
)

SHOWN_RULES = 30


def coverage_report(rules: RuleSet) -> Grid:
    """Everything, for CSV."""
    if rules.is_numeric:
        return _numbers_report(rules)
    columns = [
        "id",
        "rule",
        "p",
        "n",
        "P",
        "N",
        "precision",
        "recall",
        "complete",
        "consistent",
        "score",
        "lift",
        "p_value",
    ]
    rows: Rows = []
    for place, rule in enumerate(rules.with_default):
        counts = rule.known_counts
        text = rule_text(rule, rules)
        figures = (
            counts.precision,
            counts.recall,
            counts.complete,
            counts.consistent,
            rule.score,
            counts.lift,
            rule.p_value,
        )
        rows.append([rules.id_of(place), text, *map(Count, counts), *figures])
    if rules.assertions:
        rows += [[*row, *[None] * (len(columns) - len(row))] for row in assertions_grid(rules).rows]
        return Grid(columns, [rows[place] for place in rules.places])
    if rules.model is Model.SUM:
        return Grid(
            [*columns, "points"], [[*row, rule.points] for row, rule in zip(rows, rules.with_default, strict=True)]
        )
    stated = [f"p_{prediction_text(head)}" for head in rules.classes]
    return Grid(
        [*columns, *stated], [[*row, *rule.probabilities] for row, rule in zip(rows, rules.with_default, strict=True)]
    )


def assertions_grid(rules: RuleSet) -> Grid:
    places = enumerate(rules.assertions, len(rules.with_default))
    return Grid(["#", "assertion"], [[rules.id_of(place), assertion_text(each)] for place, each in places], "Guards")


def _numbers_report(rules: RuleSet) -> Grid:
    is_mined = rules.model is Model.MEANS
    rows: Rows = []
    for place, rule in enumerate(rules.with_default):
        summary = rule.summary or (rule.points, None, None, None)
        figures = [*summary, rule.score, rule.p_value] if is_mined else [rule.points]
        rows.append([rules.id_of(place), rule_text(rule, rules), Count(rule.known_counts.p), *figures])
    return Grid(["id", "rule", "rows", *([*Summary._fields, "score", "p_value"] if is_mined else ["points"])], rows)


def coverage_table(rules: RuleSet, title: str) -> Grid:
    """What fits a terminal of 80 columns."""
    figures = [_shown_figures(rule, rules) for rule in rules.with_default]
    ids = [*range(1, len(rules.rules) + 1), opening_of_default(rules).lower()]
    rows: Rows = [[number, *each.values()] for number, each in zip(ids, figures, strict=False)]
    if rules.model is Model.SUM:
        rows.insert(0, rows.pop())
    return Grid(["#", *figures[0]], rows, title).head(SHOWN_RULES, "--format csv has them all.")


def _shown_figures(rule: Rule, rules: RuleSet) -> dict[str, Cell]:
    counts = rule.known_counts
    if rule.summary:
        mean, median, difference, share = rule.summary
        amounts = {"mean": Amount(mean), "median": Amount(median), "difference": Amount(difference)}
        return {"rows": Count(counts.p), **amounts, "share of total": share, "p-value": rule.p_value}
    points = None if rule.points is None else (Count if rule.points.is_integer() else Amount)(rule.points)
    if rules.is_numeric:
        return {"points": points, "rows": Count(counts.p), "share of rows": counts.recall}
    head = prediction_text(rule.head) if rules.target else condition_text(rule.head, {})
    counted: dict[str, Cell] = {"P̂": Count(counts.p), "N̂": Count(counts.n)}
    if rules.model is Model.SUM:
        return {"for": head, "points": points, **counted, "observed": counts.precision, "lift": counts.lift}
    if rules.model is Model.TIERS:
        stated, first = rule.probabilities[rules.classes.index(rule.head)], rules.with_default[0].known_counts
        share = (counts.p + counts.n) / (first.P + first.N)
        return {"class": head, "stated": stated, "observed": counts.precision, **counted, "share of rows": share}
    figures = {"then": head, **counted, "precision": counts.precision, "recall": counts.recall, "score": rule.score}
    if any(each.p_value is not None for each in rules.rules[:1]):
        return figures | {"lift": counts.lift, "p-value": rule.p_value}
    return figures | {"complete": counts.complete, "consistent": counts.consistent}


def size_text(rules: RuleSet) -> str:
    return f"{plural(len(rules.rules), 'rule')}, {plural(rules.size, 'condition')}"


def plural(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'s' * (count != 1)}" if count == int(count) else f"{count_text(count)} {noun}s"


def training_accuracy(rules: RuleSet) -> str:
    """Of a decision list, whose rules share out the rows."""
    counts = [rule.known_counts for rule in rules.with_default]
    accuracy = sum(each.p for each in counts) / sum(each.p + each.n for each in counts)
    return f"Accuracy on the training rows: {accuracy:.1%}. `rulemine evaluate` estimates it on new rows."
