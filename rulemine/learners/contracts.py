"""`mine --all-targets`: the few rules between a file's columns that new data can be held to."""

import logging
import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, zip_longest

import numpy as np

from rulemine import progress
from rulemine.data.table import Table
from rulemine.features.space import Space, unlabelled_space
from rulemine.kernels.codes import exact, pad, to_mask
from rulemine.kernels.counter import Counter
from rulemine.learners.presets import Recipe
from rulemine.learners.searching import constraints_of, searcher_for
from rulemine.learners.settings import Settings
from rulemine.logic.independence import independent
from rulemine.objectives.chance import p_value
from rulemine.rules.apply import counted
from rulemine.rules.model import GAP_OPS, Counts, Rule, RuleSet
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
SEARCH_ROWS = 20_000
MARGIN = 0.05
"""How far below the tolerance a rule has to fall when any one of its conditions is left out."""


def mine_contract(table: Table, settings: Settings) -> RuleSet:
    settings, order = settings.following(CONTRACT), np.random.default_rng(settings.seed).permutation(table.rows)
    seen, unseen = (table.take(np.sort(rows)) for rows in np.split(order, [min(SEARCH_ROWS, table.rows // 2)]))
    space = unlabelled_space(seen, settings.allowed_operators - GAP_OPS, settings.max_thresholds)
    searcher = searcher_for(settings, space, top=settings.top)
    candidates = list(_candidates(space, seen, searcher, settings))

    needed_bits = -math.log2((settings.significance or 1) / max(1, len(candidates)))
    confirmed = [rule for rule in _counted(candidates, unseen).rules if _is_confirmed(rule, settings, needed_bits)]
    rules = [
        replace(rule, p_value=p_value(rule.known_counts, (rule.size + 1) * math.log2(len(space.features))))
        for rule in _chosen(confirmed, table, settings)
    ]
    log.info(f"Of {len(candidates)} rules found, {len(confirmed)} held on unseen rows, and {len(rules)} are kept.")
    if not rules:
        log.warning("No rule between the columns is strong enough to hold data to. More rows may show some.")
    return replace(_counted(rules, table), stopped_by=searcher.stopped_by)


def _chosen(confirmed: list[Rule], table: Table, settings: Settings) -> list[Rule]:
    """With their tolerances, the few that broken data would fail and that each add something."""
    admitted = [
        rule
        for rule in _counted(confirmed, table).rules
        if constraints_of(settings).admit(Coverage(*np.array(rule.known_counts)), rule.known_counts.P)
    ]
    tolerant = [replace(rule, at_least=_tolerance(rule.known_counts)) for rule in admitted]
    sensitive = _counted(_in_turns([rule for rule in tolerant if _is_sensitive(rule, table)]), table)
    labels = {name: column.labels for name, column in table.columns.items()}
    kept = independent(sensitive, labels, settings.max_rules or math.inf, settings.max_conditions or math.inf)
    return sorted(kept, key=lambda rule: rule.head.columns)


def _counted(rules: list[Rule], table: Table) -> RuleSet:
    return counted(resolve(RuleSet(tuple(rules), columns=table.specs)), table)


def _candidates(space: Space, table: Table, searcher: Searcher, settings: Settings) -> Iterator[Rule]:
    """Every feature of the space is tried as a head."""
    weights = pad(np.ones(table.rows) if table.weights is None else exact(table.weights))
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
            # The search sees half of the rows.
            needed = (
                searcher.goal.constraints.min_positives / 2 if settings.min_positives else MIN_SUPPORT * everything.P
            )
            for found in searcher.find(counter, replace(searcher.goal.constraints, min_positives=needed)):
                (condition,) = space.conditions(space.features[[head]])
                yield Rule(space.conditions(others.features[list(found.body)]), condition)


def _is_confirmed(rule: Rule, settings: Settings, needed_bits: float) -> bool:
    counts = rule.known_counts
    return (counts.precision or 0) >= (settings.min_precision or 0) and fisher_bits(counts) >= needed_bits


def _tolerance(counts: Counts) -> float:
    """A share that a good file a quarter of this size all but never falls below, in whole per cent."""
    covered = counts.p + counts.n
    expected = (counts.n + 3) / 4
    return max(0, math.floor(100 - 100 * (expected + 3 * math.sqrt(expected) + 1) / (covered / 4))) / 100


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
        has_threshold = any(condition.bounds for condition in (*rule.body, rule.head))
        return has_threshold, rule.size, -fisher_bits(rule.known_counts)

    by_column: dict[tuple[str, ...], list[Rule]] = {}
    for rule in sorted(rules, key=strength):
        by_column.setdefault(rule.head.columns, []).append(rule)
    return [rule for turn in zip_longest(*by_column.values()) for rule in turn if rule]
