"""How many rows of a file two sets of rules treat differently."""

from collections import Counter

import numpy as np

from rulemine.applying.reading import open_rows
from rulemine.data.schema import ReadOptions
from rulemine.data.sources import Data, rereadable
from rulemine.data.table import Indices, Table
from rulemine.evaluation.confusion import UNDECIDED
from rulemine.logic.diff import are_contracts, outcome
from rulemine.rules.apply import Sides, decide, scopes
from rulemine.rules.model import RuleSet
from rulemine.rules.writing import prediction_text


def count_changes(files: tuple[RuleSet, RuleSet], data: Data, options: ReadOptions) -> Counter[tuple[str, str]]:
    """The rows for each pair of an old and a new outcome."""
    data, contracts = rereadable(data), are_contracts(*files)
    spelling = {outcome(rule, rules): prediction_text(rule.head) for rules in files for rule in rules.with_default}
    names = [
        ["keeps the rules", "violates a rule"]
        if contracts
        else [*(spelling[outcome(rule, rules)] for rule in rules.with_default), UNDECIDED]
        for rules in files
    ]
    # Each file reads the data in its own way.
    old, new = (_outcomes(rules, data, options, contracts) for rules in files)
    pairs, counts = np.unique(old % len(names[0]) * np.int64(len(names[1])) + new % len(names[1]), return_counts=True)
    changes: Counter[tuple[str, str]] = Counter()
    for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True):
        changes[names[0][pair // len(names[1])], names[1][pair % len(names[1])]] += count
    return changes


def _outcomes(rules: RuleSet, data: Data, options: ReadOptions, by_violation: bool) -> Indices:
    def violating(table: Table) -> Indices:
        sides, found = Sides(table), np.zeros(table.rows, np.int32)
        for rule, _, cover in scopes(rules, table):
            found |= cover & sides.of(rule.head)[1]
        return found

    with open_rows(rules, rules.columns if by_violation else rules.body_columns, data, options) as rows:
        parts = rows.tables(lambda table, _: violating(table) if by_violation else decide(rules, table))
        return np.concatenate(list(parts))
