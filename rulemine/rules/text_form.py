"""The text form of a rule file, laid out in columns."""

from collections.abc import Iterator
from typing import Any

from rulemine.data.schema import Kind, settings_of
from rulemine.rules.apply import names_words
from rulemine.rules.model import Rule, RuleSet
from rulemine.rules.resolving import kind_implied
from rulemine.rules.tokens import quote, width
from rulemine.rules.writing import Specs, braced, conclusion_text, condition_text, count_text, value_text

BODY_WIDTH = 64


def to_text(rules: RuleSet) -> str:
    heading = (
        "# A decision list. Each rule is counted on the rows that reach it."
        if rules.ordered
        else "# Independent rules. Each is counted on all rows."
    )
    notes = [f"# The search was stopped by its {rules.stopped_by}."] if rules.stopped_by else []
    return "\n".join([heading, *notes, *declarations(rules), *_laid_out(rules, rules.columns)]) + "\n"


def declarations(rules: RuleSet) -> Iterator[str]:
    """Only what the conditions do not say by themselves."""
    conditions = [condition for _, condition in rules.conditions(heads=True)]
    for name, spec in rules.columns.items():
        uses = [condition for condition in conditions if name in condition.columns]
        settings = settings_of(spec)
        # As text, a duration reads like a number with a unit.
        is_implied = spec.kind is kind_implied(uses) and spec.kind is not Kind.DURATION and not spec.separator
        if spec.order or is_implied:
            settings.pop("kind", None)
        if any(condition.bounds for condition in uses):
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
            yield from (f"    {line}" for line in _laid_out(fill, rules.columns))
        else:
            yield f"FILL {quote(name)} = {value_text(fill)}"


def _setting(value: Any) -> str:
    if isinstance(value, dict):
        return braced(", ".join(f"{quote(child)} UNDER {quote(parent)}" for child, parent in value.items()))
    return quote(str(value)) if isinstance(value, str) else braced(", ".join(map(quote, value)))


def _laid_out(rules: RuleSet, specs: Specs) -> Iterator[str]:
    bodies = [_wrapped(rule, specs) for rule in rules.rules]
    margin = len(
        "ELSE IF" if rules.ordered and len(bodies) > 1 else "AND" if any(len(body) > 1 for body in bodies) else "IF"
    )
    body_width = max((width(body[-1]) for body in bodies if width(body[-1]) <= BODY_WIDTH), default=0)
    lines: list[tuple[str, Rule | None]] = []
    for place, (rule, body) in enumerate(zip(rules.rules, bodies, strict=True)):
        keywords = [("ELSE IF" if rules.ordered and place else "IF").ljust(margin), *["AND".rjust(margin)] * len(body)]
        body[-1] = f"{_padded(body[-1], body_width)}  THEN {conclusion_text(rule, specs)}"
        lines += [(f"{keyword} {text}", None) for keyword, text in zip(keywords, body, strict=False)]
        lines[-1] = (lines[-1][0], rule)
    if rules.default:
        lines.append((f"ELSE {conclusion_text(rules.default, specs)}", rules.default))
    longest = min(2 * BODY_WIDTH, max((width(text) for text, rule in lines if rule), default=0))
    for text, ended in lines:
        if ended and ended.counts:
            p, n, positives, negatives = map(count_text, ended.counts)
            text = f"{_padded(text, longest)}  # P̂ {p}, N̂ {n} (P {positives}, N {negatives})"
        yield text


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
