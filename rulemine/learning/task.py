"""From a table and settings to a problem that learners can work on."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulemine.counting.codes import exact, pad
from rulemine.counting.lists import Examples
from rulemine.data.table import Floats, Indices, Table
from rulemine.errors import InputError
from rulemine.features.missing import STRATEGIES, Training, Treatment
from rulemine.features.space import Language, Source, build_space, stratified_sample
from rulemine.learning.classes import Classes, classes_of, cost_matrix
from rulemine.learning.imputation import model_columns
from rulemine.learning.presets import Recipe
from rulemine.learning.problem import Problem
from rulemine.learning.settings import Settings
from rulemine.rules.apply import UNDECIDED, decide
from rulemine.rules.model import GAP_OPS, Rule, RuleSet

log = logging.getLogger(__name__)

ALL_THRESHOLDS, FEWEST_THRESHOLDS = 8_000, 15
"""By default the columns of a wide table share this many thresholds, and each gets at least the fewest."""
MAX_OPTIMIZED_ROWS = 2_000_000
"""More rows than this no longer change a short list, so a sample of this size stands for them."""


@dataclass(frozen=True, eq=False)
class Task:
    table: Table
    """The rows that have a class, with their gaps as they were."""
    classes: Classes
    treatment: Treatment
    settings: Settings
    recipe: Recipe

    @cached_property
    def totals(self) -> Floats:
        return np.asarray(np.bincount(self.classes.labels, self.table.weights, len(self.classes.heads)), np.float64)

    @cached_property
    def source(self) -> Source:
        table, labels, weights = self.treatment.table, self.classes.labels, self._weights()
        if (rows := self._rows_to_learn_from(labels, weights)) is not None:
            table, labels, weights = table.take(rows), labels[rows], weights[rows]
        operators = self.recipe.operators - (set() if self.treatment.asks_of_gaps else GAP_OPS)
        groups = tuple(tuple(group.split(",") if isinstance(group, str) else group) for group in self.settings.groups)
        language = Language(operators, self._max_thresholds(), groups, self.treatment.gaps_hold)
        return Source(table, labels, weights, language, self.settings.jobs)

    @cached_property
    def problem(self) -> Problem:
        source, costs = self.source, cost_matrix(self.classes, self.totals, self.settings)
        space = build_space(source)
        examples = Examples(pad(source.labels.astype(np.int32)), pad(source.weights), costs)
        return Problem(space, space.data, examples, self.classes.rest, self.treatment.pessimistic)

    @cached_property
    def weight_scale(self) -> float:
        """Whole weights count rows. Others only compare them, and are scaled to a mean of 1."""
        weights = self.table.weights
        return 1.0 if weights is None or np.array_equal(weights, np.round(weights)) else 1 / float(weights.mean())

    def _max_thresholds(self) -> int:
        if self.settings.max_thresholds is not None:
            return self.settings.max_thresholds
        numeric = sum(self.table.columns[name].is_numeric for name in self.table.tested)
        return min(self.recipe.max_thresholds, max(FEWEST_THRESHOLDS, ALL_THRESHOLDS // max(1, numeric)))

    def _weights(self) -> Floats:
        return np.ones(self.table.rows) if self.table.weights is None else exact(self.table.weights * self.weight_scale)

    def _rows_to_learn_from(self, labels: Indices, weights: Floats) -> Indices | None:
        """None for all. The weights of a sample are raised in place, to make up for the rows left out."""
        rows: Indices | None = None
        if start := self.settings.start:
            rows = np.flatnonzero(decide(self.applicable(start.rules), self.table) == UNDECIDED)
        elif self.recipe.optimize and self.table.rows > MAX_OPTIMIZED_ROWS:
            rows = stratified_sample(labels, MAX_OPTIMIZED_ROWS // 2)
            log.info("Learning from a sample of %s rows, and counting on all.", f"{len(rows):,}")
            drawn = np.bincount(labels[rows], minlength=len(self.totals))
            share = np.bincount(labels, minlength=len(drawn)) / np.maximum(drawn, 1) * len(rows) / len(labels)
            weights[rows] = exact(weights[rows] * share[labels[rows]])
        return rows

    def positives_needed(self) -> Floats:
        """For each class, in the problem's weights."""
        return np.array([self.settings.positives_needed(total) for total in self.totals]) * self.weight_scale

    def applicable(self, rules: Iterable[Rule]) -> RuleSet:
        """With what it takes to apply them to this table."""
        rules = tuple(rules)
        used = {name for rule in rules for condition in rule.body for name in condition.columns}
        fills = {name: fill for name, fill in self.treatment.fills.items() if name in used}
        return RuleSet(rules, columns=self.table.specs, fills=fills, missing_is_true=self.treatment.gaps_hold)


def prepare(table: Table, settings: Settings, recipe: Recipe) -> Task:
    strategy = STRATEGIES.parse(recipe.missing)
    classes = classes_of(table, settings)
    has_class = classes.labels >= 0
    if not has_class.all():
        log.info("Rows left out for having no class: %d.", np.count_nonzero(~has_class))
    usable = has_class if table.weights is None else has_class & (table.weights > 0)
    if not usable.any():
        raise InputError("no row has both a class and a weight above 0.", table.source, "Is --target the right column?")
    if not usable.all():
        table, classes = table.take(np.flatnonzero(usable)), classes._replace(labels=classes.labels[usable])
    treatment: Treatment = strategy(Training(table, np.random.default_rng(settings.seed), model_columns))
    if settings.operators and recipe.operators <= GAP_OPS and not treatment.asks_of_gaps:
        raise InputError(f"--missing {recipe.missing} has no such conditions.", "--operators", "Use --missing special.")
    if treatment.kept is not None:
        table, classes = treatment.table, classes._replace(labels=classes.labels[treatment.kept])
    if not treatment.table.tested:
        reasons = ", ".join(sorted(set(treatment.table.left_out.values())))
        # This is about the table, so `evaluate` shows it too, though it mutes the learners.
        logging.getLogger("rulemine.data").warning("No column is left for rules to test (%s).", reasons)
    return Task(table, classes, treatment, settings, recipe)
