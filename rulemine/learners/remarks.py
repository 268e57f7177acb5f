"""What users should know about a model that has been learned for them."""

import logging

import numpy as np

from rulemine.learners.task import Task
from rulemine.rules.model import Model, RuleSet

log = logging.getLogger(__name__)

RARE = 0.25
"""A class is rare if it has less than this share of the rows of the largest."""
FEW_CASES = 20
"""Tiers would have little to say of a class with fewer rows."""


def saved_share(rules: RuleSet, task: Task) -> float:
    """Of the mistakes of always answering the largest class, those that a list of decisions avoids."""
    by_default = float(task.totals.sum() - task.totals.max())
    return 1 - sum(rule.known_counts.n for rule in rules.with_default) / by_default if by_default else 1.0


def remark_on(rules: RuleSet, task: Task, is_chance: bool) -> None:
    if np.count_nonzero(task.totals) < 2 and not rules.is_numeric:
        log.warning("There is only one class.")
    elif rules.rules and is_chance and not task.settings.start:
        log.warning(
            "With so few rows, these rules may be chance. They describe this table, and may not hold on others."
        )
    elif not rules.rules:
        log.warning("%s", _why_no_rule(rules, task, is_chance))
    elif rules.model is Model.RULES and rules.ordered:
        _remark_on_decisions(rules, task)
    floor = task.settings.min_precision
    if floor and task.classes.rest is None and rules.default and (rules.default.known_counts.precision or 1) < floor:
        log.warning(
            "The closing ELSE has a precision of only %.3f, since it takes all that is left. Delete it to leave those "
            "rows undecided, or give --class.",
            rules.default.known_counts.precision,
        )


def _why_no_rule(rules: RuleSet, task: Task, is_chance: bool) -> str:
    if is_chance:
        return "No rule was found that does better than chance would."
    if limits := task.settings.limits_in_force():
        return f"No rule was found within {limits}."
    if rules.model is Model.RULES:
        return "No rule is right more often than the default. --risk shows where a class is likelier."
    return "No rule was worth its conditions. Try a lower --simplicity, or `rulemine mine`."


def _remark_on_decisions(rules: RuleSet, task: Task) -> None:
    totals, rare = task.totals, task.class_of_interest
    caught = sum(rule.known_counts.p for rule in rules.with_default if rule.head == task.classes.heads[rare])
    is_plain = task.settings.risk is None and not task.settings.given.keys() & {"min_precision", "max_coverage"}
    if is_plain and FEW_CASES <= totals[rare] < RARE * totals.max() and caught < totals[rare] / 2:
        missed = f"{1 - caught / totals[rare]:.0%} of the rows of {task.classes.names[rare]}"
        log.info("These decisions miss %s. --risk ranks rows by how likely it is.", missed)
