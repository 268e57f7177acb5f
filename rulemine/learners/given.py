"""`--start`: an expert's rules, which stay on top of the list."""

import logging
import math

from rulemine.errors import InputError, unknown
from rulemine.learners.task import Task
from rulemine.rules.model import Condition, Model, Op, Rule, RuleSet
from rulemine.rules.writing import prediction_text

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
    if start.model is not Model.RULES and (start.is_numeric != target.is_numeric or start.model is Model.MEANS):
        cause = f"these rules cannot begin a model of {target.name!r}, which is read as {target.spec.kind}."
        raise InputError(cause, start.source, "Start from a model of the same kind, or give --numeric or --nominal.")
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


def class_of(task: Task, rule: Rule, head: Condition | None = None) -> int:
    """The place among the task's classes of a given rule's head, or of another class that it names."""
    spec, name = task.table.columns[task.target].spec, prediction_text(head or rule.head)
    places = {spec.key(each): place for place, each in enumerate(task.classes.names)}
    if len(places) == 2:
        places |= {
            spec.key(prediction_text(each.opposite())): 1 - place for place, each in enumerate(task.classes.heads)
        }
    if spec.key(name) not in places:
        raise unknown("class", name, task.classes.names, (task.settings.start or RuleSet(())).place_of(rule))
    return places[spec.key(name)]
