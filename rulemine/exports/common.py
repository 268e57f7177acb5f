"""What exports share: conditions in simpler terms, and refusals."""

from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from rulemine.data.schema import MEASURED, ColumnSpec, Kind
from rulemine.data.spelling import GAP_WORDS, TRUTH_VALUES
from rulemine.errors import InputError
from rulemine.rules.apply import COMPARE, is_word
from rulemine.rules.model import Condition, Op, RuleSet, Value
from rulemine.rules.tokens import bare_value, quote
from rulemine.rules.values import position


def without_order(condition: Condition, spec: ColumnSpec) -> Condition:
    """A comparison of ordered labels as the set of labels that pass it."""
    if not (spec.order and condition.bounds):
        return condition
    passing = [
        label
        for rank, label in enumerate(spec.order)
        if all(COMPARE[op](rank, position(value, spec)) for op, value in condition.bounds)
    ]
    if not passing:
        return replace(condition, op=Op.NOT_IN, values=spec.order)
    return replace(condition, op=Op.IN, values=tuple(passing))


def starts_under(node: str, spec: ColumnSpec) -> list[list[str]]:
    """A cell is under a node if its steps are one of these, or continue one."""
    path = spec.steps(node)
    tails = [spec.mark.join(path[first:]) for first in range(len(path))]
    candidates = dict.fromkeys([*tails, *(child for child, _ in spec.parents)])
    keys = [*map(spec.key, path)]
    under = (each for each in candidates if [*map(spec.key, spec.path(each)[: len(path)])] == keys)
    return [[step.strip() for step in each.split(spec.mark) if step.strip()] for each in under]


def cannot_express(language: str, what: str, rules: RuleSet) -> InputError:
    return InputError(f"{language} cannot express {what}.", rules.source, "Export to Python, which can.")


def unused_name(name: str, rules: RuleSet) -> str:
    """A name for something that an export works out, which no column of the rules has in any letter case."""
    taken = {column.lower() for column in rules.columns}
    while name.lower() in taken:
        name += "_"
    return name


def labels_named(name: str, rules: RuleSet) -> list[str]:
    """The labels, members or steps that a column's cells are compared with."""
    spec = rules.columns[name]
    labels = list(spec.order)
    for _, condition in rules.conditions(heads=False):
        if name in condition.columns and condition.op is Op.UNDER:
            labels += [step for start in starts_under(str(condition.values[0]), spec) for step in start]
        elif name in condition.columns and spec.kind not in MEASURED:
            labels += map(str, condition.values)
    return list(dict.fromkeys(labels))


class Gaps(NamedTuple):
    """In lower case, the cells that one row alone shows to be gaps, and those of which it cannot tell."""

    words: list[str]
    undecided: list[str]


def gaps_in(name: str, rules: RuleSet) -> Gaps:
    """`predict` reads `NA` by the rest of its column. An export sees one row, and has to go by the rules."""
    spec, labels = rules.columns[name], labels_named(name, rules)
    # An ARFF file can declare the question mark as a label.
    words = [""] if "?" in labels else ["", "?"]
    for word in map(str.lower, spec.missing):
        words += [word, f"{word}.0", f"{word},0", f"{word}.00", f"{word},00"] if word[-1:].isdecimal() else [word]
    declared = {label.lower() for label in (*spec.labels, *spec.order)}
    others = [word for word in GAP_WORDS if word not in words and word not in declared]
    if spec.kind in (*MEASURED, Kind.ORDERED):
        return Gaps(words + others, [])
    holds_words = any(map(is_word, labels)) if labels else spec.kind is not None
    if holds_words or spec.labels:
        return Gaps(words, [])
    if labels and all(label.lower() in TRUTH_VALUES for label in labels):
        return Gaps(words + others, [])
    return Gaps([*words, "nan"], [word for word in others if word != "nan"])


def values_for_gaps(spec: ColumnSpec) -> list[Value]:
    """The numbers or dates that a column declares as gaps, however a table writes them."""
    kind = {Kind.NUMERIC: float, Kind.DATE: datetime}.get(spec.kind or Kind.NOMINAL)
    return [value for word in spec.missing if kind and isinstance(value := bare_value(word), kind)]


def undecided_gap(name: str) -> str:
    return (
        f"the rules do not say whether a word such as NA is a gap in {name}; "
        f"declare COLUMN {quote(name)} (missing = {{NA}}) or (labels = {{NA}}), and export them again"
    )
