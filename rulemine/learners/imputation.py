"""Short decision lists that fill a column's gaps from the other columns, for `--missing predict`."""

import numpy as np

from rulemine.data.table import Column, Indices, Table
from rulemine.features.missing import as_value
from rulemine.features.space import unlabelled_space
from rulemine.kernels.codes import exact, pad
from rulemine.learners.covering.loop import Covering
from rulemine.learners.problem import Problem
from rulemine.learners.searching import searcher_for
from rulemine.learners.settings import Settings
from rulemine.objectives.chance import Chance, effective_share
from rulemine.objectives.constraints import Constraints
from rulemine.objectives.losses import Mistakes
from rulemine.objectives.objective import Objective
from rulemine.rules.model import Condition, Op, Rule, RuleSet, Value

MAX_ROWS = 5_000
MAX_RULES = 3
MAX_LENGTH = 3
MAX_LABELS = 12
BANDS = 4
"""A number is filled with the median of one of this many quantile bands."""
EVIDENCE = 1.0
"""A wrong fill misleads more than a typical value does, so these rules need more than usual."""


def model_columns(table: Table, names: list[str]) -> dict[str, RuleSet]:
    """Only for the columns that some rule tells something about."""
    random = np.random.default_rng(0)
    if table.rows > MAX_ROWS:
        table = table.take(np.sort(random.choice(table.rows, MAX_ROWS, replace=False)))
    space = unlabelled_space(table, frozenset({Op.EQ, Op.LT, Op.GE, Op.BETWEEN}), max_thresholds=7)
    weights = np.ones(table.rows) if table.weights is None else exact(table.weights * effective_share(table.weights))
    models = {}
    for name in names:
        values, labels = _choices(table.columns[name])
        if len(values) < 2:
            continue
        others = space.without(name)
        classes = pad(np.maximum(labels, 0).astype(np.int32))
        problem = Problem(others, space.data, classes, pad((labels >= 0) * weights), len(values))
        loss = Mistakes(1 - np.eye(len(values)), problem.totals)
        objective = Objective(loss, 1, Constraints(MAX_LENGTH), Chance(EVIDENCE))
        entries, default = Covering(problem, objective, searcher_for(Settings(), others), Settings(), MAX_RULES).learn()
        heads = [Condition((name,), Op.EQ, (value,)) for value in values]
        if rules := tuple(Rule(space.conditions(entry.body), heads[entry.head]) for entry in entries):
            models[name] = RuleSet(rules, Rule((), heads[default]), ordered=True)
    return models


def _choices(column: Column) -> tuple[list[Value], Indices]:
    """The values that a model can fill in, and which of them each row has; -1 for none."""
    known = np.isfinite(column.values) & ~column.gaps
    cells, labels = column.values[known], np.full(len(known), -1)
    if not len(cells):
        return [], labels
    if not column.is_numeric:
        frequencies = np.bincount(cells)
        common = np.argsort(-frequencies, kind="stable")[: min(MAX_LABELS, np.count_nonzero(frequencies))]
        for place, code in enumerate(common):
            labels[column.values == code] = place
        return [column.labels[code] for code in common], labels
    edges = np.quantile(cells, np.arange(1, BANDS) / BANDS, method="lower")
    bands, labels[known] = np.unique(np.searchsorted(edges, cells), return_inverse=True)
    medians = [float(np.quantile(column.values[labels == band], 0.5, method="lower")) for band in range(len(bands))]
    return [as_value(median, cells, column) for median in medians], labels
