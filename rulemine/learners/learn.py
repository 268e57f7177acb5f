"""`learn`: from a table to a model, and what its user should know about it."""

import logging
import time
from dataclasses import replace

from rulemine.data.table import Table
from rulemine.features.space import Space
from rulemine.learners.assembly import admitted, assemble, rules_of
from rulemine.learners.covering.loop import Covering
from rulemine.learners.decision_list.steps import final_list, first_list
from rulemine.learners.given import given_rules
from rulemine.learners.presets import LEARN
from rulemine.learners.problem import Listing
from rulemine.learners.searching import searcher_for
from rulemine.learners.settings import Settings
from rulemine.learners.signal import has_signal
from rulemine.learners.task import Task, prepare
from rulemine.objectives.chance import TEXTBOOK_ROWS
from rulemine.rules.model import Rule, RuleSet
from rulemine.search.searcher import Searcher

log = logging.getLogger(__name__)

RULE_BUDGET, BUDGET_PER_FEATURE = 50_000, 10
"""The rules that an exact search may count for one rule, by default."""
GIVEAWAY = 0.02
"""One column gives the class away if it leaves less than this share of the default's mistakes."""


def learn(table: Table, settings: Settings) -> RuleSet:
    task = prepare(table, settings.following(LEARN))
    settings, given, space = task.settings, given_rules(task), task.problem.space
    searcher = searcher_for(settings, space, RULE_BUDGET + BUDGET_PER_FEATURE * len(space.features))
    space, listing, is_chance = _find_list(task, searcher)
    rules = _within_limits(task, given, rules_of(task, listing.entries, space), listing.default)
    is_late = settings.optimize and time.monotonic() > settings.deadline
    if stopped_by := "time-limit" if is_late else searcher.stopped_by:
        limit = searcher.limit_text(stopped_by)
        log.warning("A search was stopped by its %s, and gave the best that it had found.", limit)
    _remark_on(rules, task, is_chance)
    return replace(rules, stopped_by=stopped_by)


def _find_list(task: Task, searcher: Searcher) -> tuple[Space, Listing, bool]:
    """The list, the space that it is coded in, and whether the table shows nothing that chance would not."""
    problem, objective, settings = task.problem, task.objective, task.settings
    no_rules = Listing((), objective.loss.head_for(problem.totals if problem.rows else task.totals))
    if not len(problem.space.features):
        return problem.space, no_rules, True
    if settings.optimize:
        optimizer = first_list(task, searcher)
        space, listing = optimizer.problem.space, optimizer.rules.listing()
        problem = replace(problem, space=space, data=space.data)
    else:
        listing = Covering(problem, objective, searcher, settings).learn()
    is_chance = bool(objective.chance.evidence_per_bit) and not has_signal(problem, listing.entries, settings.seed)
    if is_chance and max(task.table.rows, task.totals.sum() * task.weight_scale) >= TEXTBOOK_ROWS:
        return problem.space, no_rules, True
    return problem.space, final_list(task, optimizer) if settings.optimize else listing, is_chance


def _within_limits(task: Task, given: list[Rule], learned: list[Rule], default: int) -> RuleSet:
    """Hold the limits on the printed counts. Taking a rule out changes those of the later ones."""
    while True:
        rules = assemble(task, [*given, *learned], default, ordered=not task.settings.unordered)
        learned = list(rules.rules[len(given) :])
        # The optimiser keeps to the budgets by itself. Without it, the rules that gain least for their length go.
        fitting = task.constraints.within_budgets(
            sorted(admitted(task, learned), key=_gain_per_condition, reverse=True)
        )
        kept = [rule for rule in learned if rule in fitting]
        if task.settings.unordered:
            kept.sort(key=lambda rule: -rule.known_counts.confidence)
        if kept == learned:
            return rules
        learned = kept


def _gain_per_condition(rule: Rule) -> float:
    return (rule.known_counts.p - rule.known_counts.n) / max(1, rule.size)


def _remark_on(rules: RuleSet, task: Task, is_chance: bool) -> None:
    mistakes = sum(rule.known_counts.n for rule in rules.with_default)
    by_default = task.totals.sum() - task.totals.max()
    if not by_default:
        log.warning("There is only one class.")
    elif rules.rules and is_chance and not task.settings.start:
        log.warning(
            "With so few rows, these rules may be chance. They describe this table, and may not hold on others."
        )
    elif not rules.rules and is_chance:
        log.warning("No rule was found that does better than chance would.")
    elif not rules.rules and (limits := task.settings.limits_in_force()):
        log.warning("No rule was found within %s.", limits)
    elif not rules.rules:
        log.warning("No rule is right more often than the default. `rulemine mine` shows where a class is likelier.")
    elif rules.ordered and len(rules.body_columns) == 1 and by_default >= 10 and mistakes <= GIVEAWAY * by_default:
        name = rules.body_columns[0]
        log.warning(f"Column {name!r} alone gives the class away. If it is not known beforehand, --ignore it.")
