"""From a task to decisions that can be saved."""

import logging
from dataclasses import replace

from rulemine.features.space import Space
from rulemine.learners.assembly import Outcome, admitted, assemble, rules_of
from rulemine.learners.covering.loop import Covering
from rulemine.learners.decision_list.steps import final_list, first_list
from rulemine.learners.problem import Listing
from rulemine.learners.searching import searcher_for
from rulemine.learners.signal import has_signal
from rulemine.learners.task import Task
from rulemine.rules.model import Rule, RuleSet
from rulemine.search.searcher import Searcher

log = logging.getLogger(__name__)

RULE_BUDGET, BUDGET_PER_FEATURE = 50_000, 10
"""The rules that an exact search may count for one rule, by default."""


def learn_decisions(task: Task, given: list[Rule]) -> Outcome:
    features = len(task.problem.space.features)
    searcher = searcher_for(task.settings, task.problem.space, RULE_BUDGET + BUDGET_PER_FEATURE * features)
    space, listing, is_chance = _find_list(task, searcher)
    rules = within_limits(task, given, rules_of(task, listing.entries, space), listing.default)
    if searcher.stopped_by:
        limit = searcher.limit_text(searcher.stopped_by)
        log.warning("A search was stopped by its %s, and gave the best that it had found.", limit)
    return Outcome(replace(rules, stopped_by=searcher.stopped_by), is_chance)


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
    if is_chance and not task.is_textbook:
        return problem.space, no_rules, True
    return problem.space, final_list(task, optimizer) if settings.optimize else listing, is_chance


def within_limits(task: Task, given: list[Rule], learned: list[Rule], default: int) -> RuleSet:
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
