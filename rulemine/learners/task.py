"""From a table and settings to a problem that learners can work on."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rulemine import tuning
from rulemine.data.table import Floats, Indices, Table
from rulemine.errors import InputError
from rulemine.features.date_parts import useful_parts
from rulemine.features.missing import STRATEGIES, Training, Treatment
from rulemine.features.sharpening import sharpened
from rulemine.features.space import Language, Source, build_space, stratified_sample
from rulemine.kernels.codes import exact, join_features, pad
from rulemine.learners.classes import Classes, class_of_interest, classes_of, cost_matrix
from rulemine.learners.imputation import model_columns
from rulemine.learners.problem import Entry, Problem, sampling_weights
from rulemine.learners.scale import Scale
from rulemine.learners.searching import constraints_of
from rulemine.learners.settings import Settings
from rulemine.objectives.chance import NO_TEST, TEXTBOOK_ROWS, Chance, effective_share
from rulemine.objectives.constraints import Constraints
from rulemine.objectives.losses import Mistakes
from rulemine.objectives.objective import Objective
from rulemine.rules.apply import UNDECIDED, decide
from rulemine.rules.model import GAP_OPS, Rule, RuleSet
from rulemine.rules.scoring import true_rules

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
        return np.asarray(np.bincount(self.classes.labels, self.table.weights, self.classes.label_count), np.float64)

    @cached_property
    def class_of_interest(self) -> int:
        return class_of_interest(self.totals, self.classes.rest)

    @property
    def is_textbook(self) -> bool:
        """It has so few rows that it is fitted even if it shows no signal."""
        return bool(max(self.table.rows, self.totals.sum() * self.weight_scale) < TEXTBOOK_ROWS)

    @property
    def is_sum(self) -> bool:
        return self.settings.additive or self.classes.values is not None

    @cached_property
    def scale(self) -> Scale | None:
        """Of a numeric target."""
        return None if self.classes.values is None else Scale.of(self.classes.values, self.table.weights)

    @cached_property
    def weight_scale(self) -> float:
        """What turns the table's weights into effective rows, in which the learners count."""
        return 1.0 if self.table.weights is None else effective_share(self.table.weights)

    @cached_property
    def source(self) -> Source:
        settings, table, labels = self.settings, self.treatment.table, self.classes.labels
        weights = np.ones(table.rows) if self.table.weights is None else self.table.weights * self.weight_scale
        rows: Indices
        if settings.start and not self.is_sum:
            rows = np.flatnonzero(decide(self.applicable(settings.start.rules), self.table) == UNDECIDED)
            table, labels, weights = table.take(rows), labels[rows], weights[rows]
        if (settings.optimize or settings.diverse) and table.rows > tuning.MOST_ROWS:
            rows = stratified_sample(labels, tuning.MOST_ROWS)
            log.info("Searching a sample of %s rows, and counting on all.", f"{len(rows):,}")
            table, labels, weights = table.take(rows), labels[rows], weights[rows] * sampling_weights(labels, rows)
        # An exact search for a mean needs the thresholds inside a band too.
        outcomes = table.columns[self.target].values if self.scale and not settings.optimize else None
        language = replace(self._language(), parts=useful_parts(self.table))
        return Source(table, labels, exact(weights), language, settings.jobs, outcomes)

    @cached_property
    def problem(self) -> Problem:
        source, space = self.source, build_space(self.source)
        labels, classes, start = pad(source.labels.astype(np.int32)), self.classes, self.settings.start
        problem = Problem(
            space,
            space.data,
            labels,
            pad(source.weights),
            classes.label_count,
            classes.rest,
            self.treatment.pessimistic,
        )
        if self.scale:
            problem = replace(problem, values=pad(self.scale.standardised(source.table.columns[self.target].values)))
        if start and self.is_sum:
            problem = replace(problem, given=pad(true_rules(self.applicable(start.rules), source.table)))
        return problem

    @property
    def target(self) -> str:
        return self.classes.heads[0].columns[0]

    def with_finer_thresholds(self, entries: list[Entry]) -> tuple[Problem, list[Entry]]:
        """All the rows, with every class boundary near the rules' thresholds unless the user has limited those."""
        if "max_thresholds" in self.settings.given:
            return self.problem, entries
        finer = sharpened(self.problem.space, self.source, join_features([entry.body for entry in entries]))
        moved = [entry._replace(body=finer.recoded(entry.body)) for entry in entries]
        return replace(self.problem, space=finer.space, data=finer.space.data), moved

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
    def scaled_constraints(self) -> Constraints:
        """The same with counts in the problem's weights."""
        scale = self.weight_scale if self.settings.start else self.problem.weight / self.totals.sum()
        return replace(self.constraints, min_positives=self.constraints.min_positives * scale)

    @cached_property
    def objective(self) -> Objective[Mistakes]:
        """Of decisions."""
        settings, problem = self.settings, self.problem
        loss = Mistakes(cost_matrix(self.classes, self.totals, settings), problem.totals, problem.rest)
        is_tested = settings.recipe.tests_for_chance or settings.optimize
        chance = Chance.on(float(self.totals.sum()) * self.weight_scale, settings.simplicity) if is_tested else NO_TEST
        return Objective(loss, settings.simplicity, self.scaled_constraints, chance)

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
    has_class, outcome = classes.labels >= 0, "class" if classes.values is None else "target"
    if not has_class.all():
        log.info("Rows left out for having no %s: %d.", outcome, np.count_nonzero(~has_class))
    usable = has_class if table.weights is None else has_class & (table.weights > 0)
    if not usable.any():
        raise InputError(
            f"no row has both a {outcome} and a weight above 0.", table.source, "Is --target the right column?"
        )
    if not usable.all():
        table, classes = table.take(np.flatnonzero(usable)), classes.take(np.flatnonzero(usable))
    treatment: Treatment = strategy(Training(table, np.random.default_rng(settings.seed), model_columns))
    if settings.allowed_operators <= GAP_OPS and not treatment.asks_of_gaps:
        raise InputError(
            f"--missing {settings.missing} has no such conditions.", "--operators", "Use --missing special."
        )
    if treatment.kept is not None:
        table, classes = treatment.table, classes.take(treatment.kept)
    if not treatment.table.tested:
        reasons = ", ".join(sorted(set(treatment.table.left_out.values())))
        # This is about the table, so `evaluate` shows it too, though it mutes the learners.
        logging.getLogger("rulemine.data").warning("No column is left for rules to test (%s).", reasons)
    return Task(table, classes, treatment, settings)
