"""The few IF/THEN rules between columns that new batches can be held to."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, zip_longest

import numpy as np

from rulemine import progress, tuning
from rulemine.data.table import Column, Table
from rulemine.features.space import Space, unlabelled_space
from rulemine.kernels.codes import exact, pad, to_mask
from rulemine.kernels.counter import Counter
from rulemine.learners.contracts.history import History
from rulemine.learners.presets import Recipe
from rulemine.learners.searching import constraints_of, searcher_for
from rulemine.learners.settings import Settings
from rulemine.logic.independence import independent
from rulemine.objectives.chance import p_value
from rulemine.rules.apply import Sides, counted, covers, holds, scopes
from rulemine.rules.model import GAP_OPS, Rule, RuleSet
from rulemine.rules.resolving import resolve
from rulemine.scores.coverage import Coverage
from rulemine.scores.significance import fisher_bits
from rulemine.search.searcher import Searcher

log = logging.getLogger(__name__)

CONTRACT = Recipe(
    "The rules between columns",
    {
        "search": "beam(width=3)",
        "score": "recall + 0.2*length",
        "operators": "=, <, >=, between, under, contains",
        "max_length": 2,
        "max_thresholds": 4,
        "significance": 0.001,
        "min_precision": 0.98,
        "max_rules": 30,
        "top": 1,
    },
    guide="m-estimate(m=50)",
)
MIN_SUPPORT = 0.03
"""Of all the rows."""
MAX_HEAD_SHARE = 0.9
"""A head that is true of more rows than this needs no rule."""
SEARCH_ROWS, CONFIRMING_ROWS = 20_000, 100_000
WIDEST_TOLERANCE = 0.2
"""How far below the least precision a tolerance may lie."""
MARGIN = 0.05
"""How far below the tolerance a rule has to fall when any one of its conditions is left out."""


def rules_between(history: History, settings: Settings, related: Sequence[set[str]]) -> RuleSet:
    """They are searched for in every other batch, and have to hold on the rest, which include the latest.

    Each set in `related` has a sum or an ordering already, which says more than a rule among its columns would.
    """
    table, settings = history.table, settings.following(CONTRACT)
    if len(table.tested) < 2 or len(history.sizes) < 2:
        return RuleSet(())
    is_seen = np.repeat(np.arange(len(history.sizes))[::-1] % 2 == 1, history.sizes)
    random = np.random.default_rng(settings.seed)
    seen, unseen = (
        table.take(np.sort(random.permutation(np.flatnonzero(rows))[:most]))
        for rows, most in ((is_seen, SEARCH_ROWS), (~is_seen, CONFIRMING_ROWS))
    )
    space = unlabelled_space(seen, settings.allowed_operators - GAP_OPS, settings.max_thresholds)
    searcher = searcher_for(settings, space, top=settings.top)
    found = _candidates(space, seen, seen.rows / table.rows, searcher, settings)
    candidates = [rule for rule in found if not any(set(rule.columns) <= names for names in related)]

    needed_bits = -math.log2((settings.significance or 1) / max(1, len(candidates)))
    confirmed = [rule for rule in _counted(candidates, unseen).rules if _is_confirmed(rule, settings, needed_bits)]
    choices = math.log2(max(1, len(space.features)))
    rules = [
        replace(rule, p_value=p_value(rule.known_counts, (rule.size + 1) * choices))
        if _applies_steadily(rule, history)
        else replace(rule, counts=None)
        for rule in _chosen(confirmed, unseen, history, settings)
    ]
    log.info(f"IF rules: {len(candidates)} found, {len(confirmed)} held on unseen batches, {len(rules)} kept.")
    return RuleSet(tuple(rules), stopped_by=searcher.stopped_by)


def _chosen(confirmed: list[Rule], unseen: Table, history: History, settings: Settings) -> list[Rule]:
    """With their tolerances, the few that broken data would fail and that each add something."""
    table, sides = history.table, Sides(history.table)
    tolerant = []
    for rule, _, cover in scopes(_resolved(confirmed, table), table):
        is_true, is_false = sides.of(rule.head)
        allowance = tuning.THRESHOLD_ALLOWANCE if _has_threshold(rule) else tuning.RULE_ALLOWANCE
        at_least = history.tolerance(is_true, cover & (is_true | is_false), allowance=allowance)
        counts = sides.counts(rule.head, np.ones(table.rows, bool), cover)
        is_admitted = constraints_of(settings).admit(Coverage(*np.array(counts)), counts.P)
        if is_admitted and _has_steady_thresholds(rule, history):
            tolerant.append(replace(rule, counts=counts, at_least=at_least))
    least = (settings.min_precision or 0) - WIDEST_TOLERANCE
    strict = [rule for rule in tolerant if (rule.at_least or 0) > least and _is_sensitive(rule, unseen)]
    sensitive = _resolved(_new_columns_first(_in_turns(strict)), table)
    labels = {name: column.labels for name, column in table.columns.items()}
    return independent(sensitive, labels, settings.max_rules or math.inf, settings.max_conditions or math.inf)


def _applies_steadily(rule: Rule, history: History) -> bool:
    """`check` holds a rule to its counts, so one whose rows come and go is written without them."""
    (cover,) = covers(_resolved([rule], history.table), history.table)
    return history.is_steady(cover) and history.is_steady(holds(rule.head, history.table))


def _has_steady_thresholds(rule: Rule, history: History) -> bool:
    """A threshold on a number that is drifting will not mean the same in a year."""
    table = history.table
    thresholds = [
        each for each in (*rule.body, rule.head) if each.bounds and not _is_flag(table.columns[each.columns[0]])
    ]
    return all(history.is_steady(holds(each, table)) for each in thresholds)


def _has_threshold(rule: Rule) -> bool:
    return any(condition.bounds for condition in (*rule.body, rule.head))


def _is_flag(column: Column) -> bool:
    return bool(((column.values == 0) | (column.values == 1) | column.gaps).all())


def _resolved(rules: list[Rule], table: Table) -> RuleSet:
    return resolve(RuleSet(tuple(rules), columns=table.specs))


def _counted(rules: list[Rule], table: Table) -> RuleSet:
    return counted(_resolved(rules, table), table)


def _candidates(
    space: Space, table: Table, share_of_rows: float, searcher: Searcher, settings: Settings
) -> Iterator[Rule]:
    """Every feature of the space is tried as a head. The table is this share of the whole history."""
    weights = pad(exact(table.row_weights))
    everything = Counter(space.data, space.features, weights)
    shares = everything.count_each()[0] / max(everything.P, 1)
    common = (shares >= (0 if settings.min_positives else MIN_SUPPORT)) & (shares > 0) & (shares <= MAX_HEAD_SHARE)
    for name, heads in groupby(
        np.flatnonzero(common).tolist(), lambda head: space.axes[space.features["axis"][head]].name
    ):
        progress.report(f"mining: column {name}")
        others = Counter(space.data, space.without(name).features, weights)
        for head in heads:
            present = space.data.codes[space.features["axis"][head]] > 0
            counter = others.with_weights(
                np.where(to_mask(everything.cover(np.array([head]))), weights, -weights) * present
            )
            least = searcher.goal.constraints.min_positives * share_of_rows
            needed = least if settings.min_positives else MIN_SUPPORT * everything.P
            for found in searcher.find(counter, replace(searcher.goal.constraints, min_positives=needed)):
                (condition,) = space.conditions(space.features[[head]])
                yield Rule(space.conditions(others.features[list(found.body)]), condition)


def _is_confirmed(rule: Rule, settings: Settings, needed_bits: float) -> bool:
    counts = rule.known_counts
    return (counts.precision or 0) >= (settings.min_precision or 0) and fisher_bits(counts) >= needed_bits


def _is_sensitive(rule: Rule, table: Table) -> bool:
    """Whether scrambling any one of its columns would break it, which acts like leaving that condition out."""
    weaker = [replace(rule, body=rule.body[:slot] + rule.body[slot + 1 :]) for slot in range(len(rule.body))]
    limit = (rule.at_least or 0) - MARGIN
    return all(
        (each.known_counts.precision or 0) < limit for each in _counted([*weaker, replace(rule, body=())], table).rules
    )


def _in_turns(rules: list[Rule]) -> list[Rule]:
    """The strongest rule of each head column, then the second strongest, and so on."""

    def strength(rule: Rule) -> tuple[bool, int, float]:
        return _has_threshold(rule), rule.size, -fisher_bits(rule.known_counts)

    by_column: dict[tuple[str, ...], list[Rule]] = {}
    for rule in sorted(rules, key=strength):
        by_column.setdefault(rule.head.columns, []).append(rule)
    return [rule for turn in zip_longest(*by_column.values()) for rule in turn if rule]


def _new_columns_first(rules: list[Rule]) -> list[Rule]:
    """Under a limit on the rules, this leaves the fewest columns that could be shuffled unnoticed."""
    first: list[Rule] = []
    used: set[str] = set()
    for rule in rules:
        if not used.issuperset(rule.columns):
            first.append(rule)
            used.update(rule.columns)
    return [*first, *(rule for rule in rules if rule not in first)]
