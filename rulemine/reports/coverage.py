"""Rules with their counts."""

from rulemine.reports.grid import Count, Grid, Rows
from rulemine.rules.model import RuleSet
from rulemine.rules.writing import condition_text, count_text, prediction_text, rule_text

SHOWN_RULES = 30


def coverage_report(rules: RuleSet) -> Grid:
    """Everything, for CSV."""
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
    return Grid(columns, rows)


def coverage_table(rules: RuleSet, title: str) -> Grid:
    """What fits a terminal of 80 columns."""
    is_mined = any(rule.p_value is not None for rule in rules.rules)
    rows: Rows = []
    for place, rule in enumerate(rules.with_default):
        counts = rule.known_counts
        head = prediction_text(rule.head) if rules.target else condition_text(rule.head, {})
        figures = Count(counts.p), Count(counts.n), counts.precision, counts.recall, rule.score
        ending = (counts.lift, rule.p_value) if is_mined else (counts.complete, counts.consistent)
        rows.append(["else" if rule is rules.default else place + 1, head, *figures, *ending])
    last = ("lift", "p-value") if is_mined else ("complete", "consistent")
    grid = Grid(["#", "then", "P̂", "N̂", "precision", "recall", "score", *last], rows, title)
    return grid.head(SHOWN_RULES, "--format csv has them all.")


def size_text(rules: RuleSet) -> str:
    return f"{plural(len(rules.rules), 'rule')}, {plural(rules.size, 'condition')}"


def plural(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'s' * (count != 1)}" if count == int(count) else f"{count_text(count)} {noun}s"


def training_accuracy(rules: RuleSet) -> str:
    """Of a decision list, whose rules share out the rows."""
    counts = [rule.known_counts for rule in rules.with_default]
    accuracy = sum(each.p for each in counts) / sum(each.p + each.n for each in counts)
    return f"Accuracy on the training rows: {accuracy:.1%}. `rulemine evaluate` estimates it on new rows."
