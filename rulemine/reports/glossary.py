"""Plain words for the notation of rules and the terms of statistics. A page explains only those that it uses."""

import re
from collections.abc import Iterable

from rulemine.reports.grid import Grid
from rulemine.reports.parts import Glossary
from rulemine.rules.model import RuleSet
from rulemine.rules.writing import rule_text

_NOTATION = [
    (r">=|<=", ">= and <=", "At least, and at most."),
    (r"!=|<>", "!=", "Is not."),
    (r" IN [{(]", "IN", "Is one of the values listed. NOT IN is none of them."),
    (r" IS (MISSING|PRESENT)", "IS MISSING, IS PRESENT", "The cell is empty, or is filled in."),
    (r" UNDER ", "UNDER", "Is this category, or one below it."),
    (r" (CONTAINS|LACKS) ", "CONTAINS, LACKS", "The list in the cell has this item, or does not."),
    (r" WITH [\d.]+%", "WITH 30%", "Of 100 such rows, about 30 are expected to have it."),
    (r"^ASSERT ", "ASSERT", "What follows must be true of each row, or of the file if it counts or sums up rows."),
    (r"^UNIQUE ", "UNIQUE", "No two rows are the same in these columns. (*) stands for all columns."),
    (r"(?i) IS NOT NULL", "IS NOT NULL", "The cell is filled in."),
    (r"(?i)count\(", "count(*), count(x)", "The number of rows in the file, and of those with x filled in."),
    (r"min\(.*\) < max\(", "min(x) < max(x)", "The column is not stuck at one value."),
    (r"bool_or\(", "bool_or(…)", "It is true of at least one row."),
    (r"abs\(", "abs(a - b)", "How far a is from b."),
    (r"regexp_full_match\(", "regexp_full_match", "The text has this pattern of letters and digits."),
    (r" AT LEAST [\d.]+%", "AT LEAST 97%", "It need only hold on 97 of 100 rows that it applies to."),
    (r" AS WARNING$", "AS WARNING", "A failure is reported, and the check still passes."),
]
"""Each is a pattern in a rule's text, the term, and its meaning."""
_TERMS = {
    "baseline": "The same figure without rules, when every row gets the same answer.",
    "accuracy": "The share of all rows that get the right class.",
    "balanced accuracy": "The share of each class's rows that get the right class, averaged over the classes.",
    "AUC": "How often a row of a class ranks above a row of another. Guessing gives 0.5, and a perfect ranking 1.",
    "log loss": "A penalty for giving the true class a low probability. Lower is better, and 0 is perfect.",
    "Brier score": "The mean squared gap between the probability and what happened. Lower is better, and 0 is perfect.",
    "lift": "How many times as common the class is among the rows picked as among all rows.",
    "precision": "Of the rows that get an answer, the share for which it is right.",
    "recall": "Of the rows that have a class, the share that get it as their answer.",
    "F1": "A mean of precision and recall that is high only if both are.",
    "stated": "The mean probability that the rules gave a group of rows.",
    "observed": "The share of the group's rows that had the class.",
    "R²": "The share of the variance that the rules explain. It is below 0 if the mean does better.",
    "RMSE": "The root mean square error: a typical error, in which large ones count for more.",
    "MAE": "The mean absolute error: how far a prediction is from the true number, on average.",
    "± sd": "The standard deviation: how much the figure varies from one fold, or held-out part, to the next.",
    "p-value": "At most how often a search as wide as this finds so strong a rule in data that has no pattern.",
}


def notation(rules: RuleSet) -> Glossary:
    text = "\n".join(rule_text(each, rules) for each in rules.by_place)
    used = {term: meaning for pattern, term, meaning in _NOTATION if re.search(pattern, text, re.MULTILINE)}
    return Glossary("", used)


def terms_in(grids: Iterable[Grid]) -> Glossary:
    """A term heads a column, or a row of a table whose first column has no heading."""
    headings = []
    for grid in grids:
        headings += [*grid.columns, *(str(row[0]) for row in grid.rows if not grid.columns[0] or row[0] == "baseline")]
    first_words = {heading.partition(" ")[0] for heading in headings}
    used = {term: meaning for term, meaning in _TERMS.items() if term.split()[0] in first_words}
    return Glossary("The terms", used)
