"""The text form of a rule file, laid out in columns."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from rulemine.data.schema import Kind, settings_of
from rulemine.rules.apply import names_words
from rulemine.rules.model import Condition, Model, Op, Rule, RuleSet
from rulemine.rules.resolving import kind_implied
from rulemine.rules.tokens import printable, quote, width
from rulemine.rules.writing import (
    Specs,
    assertion_text,
    braced,
    conclusion_text,
    condition_text,
    count_text,
    percent_text,
    prediction_text,
    rule_text,
    value_text,
)

BODY_WIDTH, LINE_WIDTH = 64, 104
_CONTRACT = "A contract. Each line stands alone, and `rulemine check` holds data to all of them."
_INDEPENDENT = "Independent rules. Each is counted on all rows."
_STOPPED = "The search was stopped by its"


def to_text(rules: RuleSet) -> str:
    notes = [f"# {_STOPPED} {rules.stopped_by}."] if rules.stopped_by else []
    lines = _contract_lines(rules) if rules.assertions else _laid_out(rules)
    return "\n".join([f"# {heading(rules)}", *notes, *declarations(rules), *lines]) + "\n"


def is_heading(comment: str) -> bool:
    """Whether `to_text` writes this line of comment by itself, so that a contract need not keep it."""
    return comment in (_CONTRACT, _INDEPENDENT) or comment.startswith(_STOPPED)


def heading(rules: RuleSet) -> str:
    match rules.model:
        case Model.TIERS:
            return "Tiers of risk. The first true rule gives the probability, and is counted on the rows that reach it."
        case Model.SUM:
            return "A sum. Every true rule adds its points, and is counted on all rows."
        case Model.MEANS:
            return "Segments, which may overlap. Each is counted on all rows."
    if rules.ordered:
        return "A decision list. Each rule is counted on the rows that reach it."
    return _CONTRACT if rules.assertions else _INDEPENDENT


def declarations(rules: RuleSet) -> Iterator[str]:
    """Only what the conditions do not say by themselves."""
    if rules.false_alarms is not None:
        yield f"FALSE ALARMS {percent_text(rules.false_alarms)}"
    conditions = [condition for _, condition in rules.conditions(heads=True)]
    for name, spec in rules.columns.items():
        uses = [condition for condition in conditions if name in condition.columns]
        settings = settings_of(spec)
        # As text, a duration reads like a number with a unit.
        is_implied = spec.kind is kind_implied(uses) and spec.kind is not Kind.DURATION and not spec.separator
        if spec.order or is_implied or (rules.is_numeric and name == rules.target):
            settings.pop("kind", None)
        if any(condition.bounds for condition in uses) or (rules.is_numeric and name == rules.target):
            settings.pop("unit", None)
        named = {spec.key(value) for condition in uses for value in condition.values if isinstance(value, str)}
        if all(map(names_words, uses)) and name not in rules.fills and named >= set(map(spec.key, spec.labels)):
            settings.pop("labels", None)
        if settings:
            yield f"COLUMN {quote(name)} ({', '.join(f'{key} = {_setting(value)}' for key, value in settings.items())})"
    if rules.missing_is_true:
        yield "MISSING IS TRUE"
    for name, fill in rules.fills.items():
        if isinstance(fill, RuleSet):
            yield f"FILL {quote(name)} BY"
            yield from (f"    {line}" for line in _laid_out(replace(fill, columns=rules.columns)))
        else:
            yield f"FILL {quote(name)} = {value_text(fill)}"
    if rules.classes:
        yield from _about_classes(rules)


def _about_classes(rules: RuleSet) -> Iterator[str]:
    names = [quote(prediction_text(head)) for head in rules.classes]
    if all(head.op is Op.EQ and not head.negated for head in rules.classes):
        labels = Condition(rules.classes[0].columns, Op.IN, tuple(head.values[0] for head in rules.classes))
        yield f"CLASSES {condition_text(labels, rules.columns)}"
    for true, group in groupby(rules.costs, lambda cost: cost.true):
        costs = list(group)
        if len(costs) == len(names) - 1 > 1 and len({cost.amount for cost in costs}) == 1:
            yield f"COST {names[true]} = {value_text(costs[0].amount)}"
        else:
            yield from (f"COST {names[true]} AS {names[each.predicted]} = {value_text(each.amount)}" for each in costs)
    if rules.flag:
        yield f"FLAG {names[rules.flag.flagged]} FROM {percent_text(rules.flag.threshold)}"
    if rules.model is Model.SUM:
        yield f"ODDS DOUBLE EVERY {value_text(float(rules.doubling))} POINTS"


def _setting(value: Any) -> str:
    if isinstance(value, dict):
        return braced(", ".join(f"{quote(child)} UNDER {quote(parent)}" for child, parent in value.items()))
    return quote(str(value)) if isinstance(value, str) else braced(", ".join(map(quote, value)))


def _contract_lines(rules: RuleSet) -> Iterator[str]:
    """Each line is laid out by itself, so that a change to one is a change to one in git."""
    for each in rules.statements:
        yield from _comment_lines(each.comments)
        if isinstance(each, Rule):
            yield rule_text(each, rules) + (f"  # {_counts_text(each, rules)}" if each.counts else "")
        else:
            yield assertion_text(each) + (f"  # {printable(each.remark)}" if each.remark else "")
    yield from _comment_lines(rules.closing)


def _comment_lines(comments: tuple[str, ...]) -> list[str]:
    return ["", *(f"# {printable(comment)}".rstrip() for comment in comments)] if comments else []


def _laid_out(rules: RuleSet) -> Iterator[str]:
    bodies = [_wrapped(rule, rules.columns) for rule in rules.rules]
    is_chained = rules.ordered and len(bodies) > 1
    margin = len("ELSE IF" if is_chained else "IF")
    # A further line of a body is indented, so that it is not taken for a rule.
    further = "AND".rjust(margin if is_chained else len("   AND"))
    overhangs = [len(further) - margin if len(body) > 1 else 0 for body in bodies]
    body_width = max(
        (
            width(body[-1]) + overhang
            for body, overhang in zip(bodies, overhangs, strict=True)
            if width(body[-1]) <= BODY_WIDTH
        ),
        default=0,
    )
    lines: list[tuple[str, Rule | None]] = []
    for place, (rule, body) in enumerate(zip(rules.rules, bodies, strict=True)):
        keywords = [
            ("ELSE IF" if rules.ordered and place else "IF").ljust(margin),
            *[further] * len(body),
        ]
        body[-1] = f"{_padded(body[-1], body_width - overhangs[place])}  THEN {conclusion_text(rule, rules)}"
        lines += [(f"{keyword} {text}", None) for keyword, text in zip(keywords, body, strict=False)]
        lines[-1] = (lines[-1][0], rule)
    if rules.default:
        lines.insert(0 if rules.model is Model.SUM else len(lines), (rule_text(rules.default, rules), rules.default))
    longest = max((width(text) for text, rule in lines if rule and width(text) <= LINE_WIDTH), default=0)
    for text, ended in lines:
        if ended and ended.counts:
            text = f"{_padded(text, longest)}  # {_counts_text(ended, rules)}"
        yield text


def _counts_text(rule: Rule, rules: RuleSet) -> str:
    p, n, positives, negatives = map(count_text, rule.known_counts)
    text = f"{p} of {positives} rows" if rules.is_numeric else f"P̂ {p}, N̂ {n} (P {positives}, N {negatives})"
    return f"{text}; may be chance" if rule.may_be_chance else text


def _wrapped(rule: Rule, specs: Specs) -> list[str]:
    """The body's lines, broken only between conditions."""
    lines: list[str] = []
    for text in (condition_text(condition, specs) for condition in rule.body):
        if lines and width(longer := f"{lines[-1]} AND {text}") <= BODY_WIDTH:
            lines[-1] = longer
        else:
            lines.append(text)
    return lines or ["TRUE"]


def _padded(text: str, cells: int) -> str:
    return text + " " * (cells - width(text))
