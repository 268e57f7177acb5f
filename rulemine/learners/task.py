"""From a table and settings to a problem that learners can work on."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rulemine import tuning
from rulemine.data.table import Floats, Indices, Table
from rulemine.errors import InputError
from rulemine.features.missing import STRATEGIES, Training, Treatment
from rulemine.features.space import Language, Source, build_space, stratified_sample
from rulemine.kernels.codes import exact, pad
from rulemine.learners.classes import Classes, classes_of, cost_matrix
from rulemine.learners.imputation import model_columns
from rulemine.learners.problem import Problem, sampling_weights
from rulemine.learners.searching import constraints_of
from rulemine.learners.settings import Settings
from rulemine.objectives.chance import NO_TEST, Chance, effective_share
from rulemine.objectives.constraints import Constraints
from rulemine.objectives.losses import Mistakes
from rulemine.objectives.objective import Objective
from rulemine.rules.apply import UNDECIDED, decide
from rulemine.rules.model import GAP_OPS, Rule, RuleSet

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Task:
    table: Table
    """The rows that have a class, with their gaps as they were."""
    classes: Classes
    treatment: Treatment
    settings: Settings

    @cached_property
    def totals(self) -> Floats:
        """The weight of each class in the table."""
        return np.asarray(np.bincount(self.classes.labels, self.table.weights, len(self.classes.heads)), np.float64)

    @cached_property
    def weight_scale(self) -> float:
        """What turns the table's weights into effective rows, in which the learners count."""
        return 1.0 if self.table.weights is None else effective_share(self.table.weights)

    @cached_property
    def source(self) -> Source:
        settings, table, labels = self.settings, self.treatment.table, self.classes.labels
        weights = np.ones(table.rows) if self.table.weights is None else self.table.weights * self.weight_scale
        rows: Indices
        if settings.start:
            rows = np.flatnonzero(decide(self.applicable(settings.start.rules), self.table) == UNDECIDED)
            table, labels, weights = table.take(rows), labels[rows], weights[rows]
        if settings.optimize and table.rows > tuning.MOST_ROWS:
            rows = stratified_sample(labels, tuning.MOST_ROWS)
            log.info("Learning from a sample of %s rows, and counting on all.", f"{len(rows):,}")
            table, labels, weights = table.take(rows), labels[rows], weights[rows] * sampling_weights(labels, rows)
        return Source(table, labels, exact(weights), self._language(), settings.jobs)

    @cached_property
    def problem(self) -> Problem:
        source, space = self.source, build_space(self.source)
        labels, classes = pad(source.labels.astype(np.int32)), len(self.classes.heads)
        return Problem(
            space, space.data, labels, pad(source.weights), classes, self.classes.rest, self.treatment.pessimistic
        )

    @cached_property
    def constraints(self) -> Constraints:
        """On the learned rules, with counts in the table's own weights."""
        constraints, start = constraints_of(self.settings), self.settings.start or RuleSet(())
        return replace(
            constraints,
            max_rules=constraints.max_rules - len(start.rules),
            max_conditions=constraints.max_conditions - start.size,
        )

    @cached_property
    def objective(self) -> Objective[Mistakes]:
        """With counts in the problem's weights."""
        settings, problem = self.settings, self.problem
        loss = Mistakes(cost_matrix(self.classes, self.totals, settings), problem.totals, problem.rest)
        scale = self.weight_scale if settings.start else problem.weight / self.totals.sum()
        constraints = replace(self.constraints, min_positives=self.constraints.min_positives * scale)
        is_tested = settings.recipe.tests_for_chance or settings.optimize
        chance = Chance.on(float(self.totals.sum()) * self.weight_scale, settings.simplicity) if is_tested else NO_TEST
        return Objective(loss, settings.simplicity, constraints, chance)

    def _language(self) -> Language:
        settings = self.settings
        operators = settings.allowed_operators - (set() if self.treatment.asks_of_gaps else GAP_OPS)
        groups = tuple(tuple(each.split(",") if isinstance(each, str) else map(str, each)) for each in settings.groups)
        if "max_thresholds" in settings.given:
            return Language(operators, settings.max_thresholds, groups, self.treatment.gaps_hold)
        numeric = sum(self.table.columns[name].is_numeric for name in self.table.tested)
        share = max(tuning.FEWEST_THRESHOLDS, tuning.ALL_THRESHOLDS // max(1, numeric))
        keeps_runs = "max_thresholds" not in settings.recipe.options
        return Language(operators, min(settings.max_thresholds, share), groups, self.treatment.gaps_hold, keeps_runs)

    def applicable(self, rules: Iterable[Rule]) -> RuleSet:
        """With what it takes to apply them to this table."""
        rules = tuple(rules)
        used = {name for rule in rules for condition in rule.body for name in condition.columns}
        fills = {name: fill for name, fill in self.treatment.fills.items() if name in used}
        return RuleSet(rules, columns=self.table.specs, fills=fills, missing_is_true=self.treatment.gaps_hold)


def prepare(table: Table, settings: Settings) -> Task:
    strategy = STRATEGIES.parse(settings.missing)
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
    if settings.allowed_operators <= GAP_OPS and not treatment.asks_of_gaps:
        raise InputError(
            f"--missing {settings.missing} has no such conditions.", "--operators", "Use --missing special."
        )
    if treatment.kept is not None:
        table, classes = treatment.table, classes._replace(labels=classes.labels[treatment.kept])
    if not treatment.table.tested:
        reasons = ", ".join(sorted(set(treatment.table.left_out.values())))
        # This is about the table, so `evaluate` shows it too, though it mutes the learners.
        logging.getLogger("rulemine.data").warning("No column is left for rules to test (%s).", reasons)
    return Task(table, classes, treatment, settings)
