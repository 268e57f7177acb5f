"""From a table and settings to a problem that learners can work on."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce

import numpy as np

from rulemine import tuning
from rulemine.data.sample import Sample
from rulemine.data.sheet import T
from rulemine.data.table import Floats, Indices, Table
from rulemine.errors import InputError
from rulemine.features.date_parts import useful_parts
from rulemine.features.missing import STRATEGIES, Training, Treatment
from rulemine.features.sharpening import sharpened
from rulemine.features.space import Language, Source, build_space, stratified_sample
from rulemine.kernels.codes import exact, join_features, pad
from rulemine.learners.all_rows import AllRows, Labelling, Tally, steadied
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
from rulemine.rules.apply import UNDECIDED, counted, decide
from rulemine.rules.model import GAP_OPS, Counts, Rule, RuleSet
from rulemine.rules.scoring import true_rules

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Task:
    table: Table
    """The rows that have a class, with their gaps as they were. It is a weighted sample if there is `all_rows`."""
    classes: Classes
    treatment: Treatment
    settings: Settings
    all_rows: AllRows | None = None

    def on_all_rows(self, work: Tally[T], rules: RuleSet) -> Iterator[T]:
        """What `work` gives for each batch of the rows, with the columns of these rules. A held table is one batch."""
        return self.all_rows.map(work, rules) if self.all_rows else iter([work(self.table, self.classes.labels)])

    def summed(self, work: Tally[Floats], rules: RuleSet) -> Floats:
        sums = reduce(np.add, self.on_all_rows(work, rules))
        return steadied(sums) if self.all_rows else sums

    def counted(self, rules: RuleSet) -> RuleSet:
        """With their counts on all the rows."""
        if not self.all_rows:
            return counted(rules, self.table)
        sums = self.summed(partial(_counts, rules), rules)
        counts = (sums.astype(int) if self.all_rows.whole.census.weight is None else sums).tolist()
        pairs = zip(rules.with_default, counts, strict=True)
        return rules.with_rules([replace(rule, counts=Counts(*each)) for rule, each in pairs])

    @cached_property
    def totals(self) -> Floats:
        """The weight of each class in all the rows. That of a number's bands may be estimated from a sample."""
        work = partial(_class_weights, self.classes.label_count)
        held = work(self.table, self.classes.labels)
        if not self.all_rows or self.scale:
            return held
        # The rows of a sample stand for just as many of their class as there are.
        is_plain = self.all_rows.whole.census.weight is None and self.treatment.kept is None
        return held.round() if is_plain else self.summed(work, RuleSet(()))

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
        weights = self.all_rows.whole.own_weights if self.all_rows else self.table.weights
        return 1.0 if weights is None else effective_share(weights[weights > 0])

    @cached_property
    def held_share(self) -> float:
        """Of all the rows."""
        if not self.all_rows:
            return 1.0
        return len(self.all_rows.whole.stood_for) / self.all_rows.whole.census.rows

    @cached_property
    def source(self) -> Source:
        settings, table, labels = self.settings, self.treatment.table, self.classes.labels
        weights = np.ones(table.rows) if self.table.weights is None else self.table.weights * self.weight_scale
        if self.all_rows:
            held = _class_weights(len(self.totals), self.table, labels)
            weights = weights * self.held_share * (self.totals / np.where(held, held, 1))[labels]
        rows: Indices
        if settings.start and not self.is_sum:
            rows = np.flatnonzero(decide(self.applicable(settings.start.rules), self.table) == UNDECIDED)
            table, labels, weights = table.take(rows), labels[rows], weights[rows]
        unsampled = table.rows
        if settings.searches_sample and table.rows > tuning.MOST_ROWS:
            rows = stratified_sample(labels, tuning.MOST_ROWS)
            table, labels, weights = table.take(rows), labels[rows], weights[rows] * sampling_weights(labels, rows)
        if self.all_rows or table.rows < unsampled:
            log.info("Searching a sample of %s rows, and counting on all.", f"{table.rows:,}")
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
        scale = self.weight_scale * self.held_share if self.settings.start else self.problem.weight / self.totals.sum()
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


def _class_weights(count: int, table: Table, labels: Indices) -> Floats:
    return np.asarray(np.bincount(labels, table.weights, count), np.float64)


def _counts(rules: RuleSet, table: Table, _: Indices) -> Floats:
    return np.array([rule.known_counts for rule in counted(rules, table).with_default], float)


def _held_rows(sample: Sample, settings: Settings) -> Table:
    table, gaps = sample.alone, sample.whole.census.gaps
    if settings.missing.lower().replace("_", "-") != "drop-columns":
        return table
    # The sample may have none of a column's few gaps.
    unseen = [name for name in table.tested if gaps[name] and not table.columns[name].gaps.any()]
    if unseen:
        log.info("Left out for their few gaps: %s.", ", ".join(unseen))
    return replace(table, left_out={**table.left_out, **dict.fromkeys(unseen, "has gaps")})


def prepare(table: Table, settings: Settings) -> Task:
    whole = table.whole if isinstance(table, Sample) else None
    if isinstance(table, Sample):
        table = _held_rows(table, settings)
    strategy = STRATEGIES.parse(settings.missing)
    classes = classes_of(table, settings)
    has_class, outcome = classes.labels >= 0, "class" if classes.values is None else "target"
    if not has_class.all():
        lacking = round(whole.stood_for[~has_class].sum()) if whole else np.count_nonzero(~has_class)
        lacking = whole.census.gaps[table.target] if whole and table.target else lacking
        log.info("Rows left out for having no %s: %d.", outcome, lacking)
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
    all_rows = AllRows(whole, table.specs, Labelling(classes.heads, classes.rest, ())) if whole else None
    if treatment.kept is not None:
        dropped = table.rows - len(treatment.kept)
        if all_rows:
            all_rows, dropped = all_rows.without_gaps(table.tested)
        log.info("Rows left out for their gaps: %d.", dropped)
        table, classes = treatment.table, classes.take(treatment.kept)
    if not treatment.table.tested:
        reasons = ", ".join(sorted(set(treatment.table.left_out.values())))
        # This is about the table, so `evaluate` shows it too, though it mutes the learners.
        logging.getLogger("rulemine.data").warning("No column is left for rules to test (%s).", reasons)
    return Task(table, classes, treatment, settings, all_rows)
