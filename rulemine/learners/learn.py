"""`learn`: which kind of model a table and its options call for."""

import logging
import time
from dataclasses import replace

from rulemine import tuning
from rulemine.data.table import Table
from rulemine.errors import InputError
from rulemine.learners.additive.model import learn_sum
from rulemine.learners.assembly import Outcome
from rulemine.learners.decision_list.model import learn_decisions
from rulemine.learners.given import given_rules
from rulemine.learners.leaks import point_out_leaks
from rulemine.learners.policies import learn_flags, with_flag
from rulemine.learners.presets import LEARN
from rulemine.learners.remarks import remark_on, saved_share
from rulemine.learners.settings import Settings
from rulemine.learners.task import Task, prepare
from rulemine.learners.tiers.model import learn_tiers
from rulemine.options.commands import OF_CLASSES, OF_COVERING
from rulemine.options.declaration import refuse
from rulemine.rules.model import Model, Rule, RuleSet

log = logging.getLogger(__name__)

SHAPING_DECISIONS = ("balance", "costs", "min_precision", "start")
"""With one of these, decisions that say little are what was asked for."""


def learn(table: Table, settings: Settings) -> RuleSet:
    task = prepare(table, _checked(settings, table).following(LEARN))
    rules, is_chance = _outcome(task, given_rules(task))
    if task.settings.optimize and time.monotonic() > task.settings.deadline and not rules.stopped_by:
        log.warning("The search was stopped by its --time-limit, and gave the best that it had found.")
        rules = replace(rules, stopped_by="time-limit")
    if rules.rules:
        point_out_leaks(task, task.problem, rules.body_columns)
    remark_on(rules, task, is_chance)
    return rules


def _outcome(task: Task, given: list[Rule]) -> Outcome:
    settings = task.settings
    if task.is_sum or settings.risk:
        rules, is_chance = learn_sum(task, given) if task.is_sum else learn_tiers(task, given)
        return Outcome(with_flag(task, rules) if _has_policy(settings) else rules, is_chance)
    if _has_policy(settings):
        return learn_flags(task, given)
    decisions = learn_decisions(task, given)
    is_open = settings.risk is None and not settings.given.keys() & {*OF_COVERING, *SHAPING_DECISIONS}
    if not is_open or task.is_textbook or (saved := saved_share(decisions.rules, task)) >= tuning.SAYS_LITTLE:
        return decisions
    # It may only be the price that has left them so little to say.
    if settings.simplicity > 1:
        usual = replace(task, settings=replace(settings, simplicity=1))
        if saved_share(learn_decisions(usual, given).rules, usual) >= tuning.SAYS_LITTLE:
            return decisions
    tiers = learn_tiers(task, given)
    if not tiers.rules.rules:
        return decisions._replace(is_chance=decisions.is_chance and tiers.is_chance)
    log.info(
        "Decisions would avoid only %s of the mistakes of always answering %s, so these are tiers of risk. "
        "--no-risk insists on decisions.",
        f"{max(saved, 0):.0%}",
        task.classes.names[int(task.totals.argmax())],
    )
    return tiers


def _has_policy(settings: Settings) -> bool:
    """With costs or with covering, --min-precision is only a limit on each rule."""
    if settings.positive is None and not settings.head:
        return False
    is_only_limit = settings.given.keys() & {*OF_COVERING, "balance", "costs"}
    return settings.max_coverage is not None or bool(settings.min_precision and not is_only_limit)


def _checked(settings: Settings, table: Table) -> Settings:
    """With the kind of model that the rules to start from imply. Options that it does not have are refused."""
    start, given = settings.start, settings.given
    if start and start.model in (Model.TIERS, Model.SUM) and not start.is_numeric:
        is_sum = start.model is Model.SUM
        if settings.risk is False or (settings.risk if is_sum else settings.additive):
            cause = f"these rules are {'a sum' if is_sum else 'tiers'}, and another kind of model is asked for."
            raise InputError(cause, start.source, "Leave out --risk, --no-risk and --additive.")
        settings = replace(settings, additive=is_sum, risk=not is_sum)
    if table.target and table.columns[table.target].is_numeric:
        refuse(given, (*OF_CLASSES, *OF_COVERING), f"to the number {table.target!r}; --nominal makes classes of it")
    elif settings.additive or settings.risk:
        when = "with --additive" if settings.additive else "with --risk"
        refuse(given, OF_COVERING, when)
        if settings.additive and settings.risk and "risk" in given:
            refuse(given, ["risk"], when)
        if settings.min_precision and not _has_policy(settings):
            refuse(given, ["min_precision"], f"{when}, unless --class names the class to flag and no costs are given")
    if settings.max_coverage is not None:
        if not _has_policy(settings):
            raise InputError("it needs a class to flag.", "--max-coverage", "Name that with --class.")
        refuse(given, (*OF_COVERING, "balance", "costs"), "with --max-coverage")
    return settings
