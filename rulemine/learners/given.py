"""`--start`: an expert's rules, which stay on top of the list."""

import logging
import math

from rulemine.errors import InputError, unknown
from rulemine.learners.task import Task
from rulemine.rules.model import Op, Rule

log = logging.getLogger(__name__)


def given_rules(task: Task) -> list[Rule]:
    settings = task.settings
    if not (start := settings.start) or not start.rules:
        return []
    target = task.table.columns[task.classes.heads[0].columns[0]]
    if start.target != target.name:
        raise InputError(
            f"these rules are not all about {target.name!r}.", start.source, "Give --target, or edit them."
        )
    if start.fills or start.missing_is_true:
        raise InputError("rules to start from cannot fill gaps.", start.source, "Remove that, and give --missing.")
    if settings.unordered:
        raise InputError("rules to start from head a decision list.", "--start", "Leave out --unordered.")
    for rule in start.rules:
        label = str(rule.head.values[0]) if rule.head.op is Op.EQ and target.labels else None
        if label and target.spec.key(label) not in map(target.spec.key, target.labels):
            raise unknown("class", label, target.labels, start.place_of(rule))
    needs = {
        "max_rules": len(start.rules),
        "max_conditions": start.size,
        "max_length": max(rule.size for rule in start.rules),
    }
    for name, need in needs.items():
        if need > settings.given.get(name, math.inf):
            raise InputError(f"the rules to start from need {need}.", f"--{name.replace('_', '-')}", "Raise it.")
    if task.treatment.fills or task.treatment.gaps_hold:
        log.warning("--missing %s also changes what the rules to start from do with gaps.", settings.missing)
    if settings.min_positives or settings.min_precision or settings.significance:
        log.info("The rules to start from are kept whatever their counts.")
    return list(start.rules)
