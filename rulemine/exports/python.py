"""A Python module that needs only the standard library. Users' text enters it only through `repr`."""

import inspect
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from rulemine.data import spelling
from rulemine.data.schema import MEASURED, ColumnSpec, Kind
from rulemine.data.times import unit_seconds
from rulemine.exports.answers import class_names, list_answers, points_of, start_of
from rulemine.exports.common import gaps_in, starts_under, undecided_gap, values_for_gaps, without_order
from rulemine.rules.date_parts import numbered
from rulemine.rules.model import GAP_OPS, Condition, Model, Op, Part, Rule, RuleSet, Value
from rulemine.rules.scoring import TIE
from rulemine.rules.writing import plain_text, prediction_text

_PARTS = {Part.HOUR: "hour", Part.WEEKDAY: "isoweekday()", Part.MONTH: "month"}
_OPENING = '''"""Rules exported by rulemine."""

import ast
import json
import re
import unicodedata
from datetime import datetime, timedelta, timezone


'''
_PREDICT_CLASS = '''def predict(row):
    """The class of a row, which maps column names to values or their text. None if no rule covers it."""
'''
_PREDICT_NUMBER = '''def predict(row):
    """The number for a row, which maps column names to values or their text. None if the rules give it none."""
'''
_PREDICT_BY_PROBABILITIES = '''

def predict(row):
    """The flagged class if it is likely enough, and else the first class of the least expected cost."""
    shares = probabilities(row)
    if FLAGGED is not None and shares[FLAGGED] >= FLAGGED_FROM - TIE:
        return FLAGGED
    expected = {
        label: sum(shares[true] * COSTS.get((true, label), 1) for true in CLASSES if true != label)
        for label in CLASSES
        if label != FLAGGED
    }
    least = min(expected.values())
    return next(label for label, cost in expected.items() if cost <= least + TIE)


def probabilities(row):
    """The probability of each class for a row, which maps column names to values or their text."""
'''
_HELPERS = '''

def _text(cell, gaps, undecided=(), advice=""):
    """The cell as a file would hold it, or None for a gap."""
    if isinstance(cell, (list, tuple, set)) or getattr(cell, "ndim", 0):
        return json.dumps([_text(member, ("",)) for member in cell])
    if cell is None or (not isinstance(cell, str) and str(cell).lower() in ("nan", "nat", "<na>")):
        return None
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**63:
        cell = int(cell)
    text = str(getattr(cell, "start_time", cell)).strip(BLANKS)
    if text.lower() in undecided:
        raise ValueError(advice)
    return None if text.lower() in gaps else text


def _unless(value, gaps):
    return None if value in gaps else value


def _is(text, keys, exact=False):
    return text is not None and label_key(text, exact) in keys


def _has(text, key, separator, exact=False):
    return any(label_key(member, exact) == key for member in members_of(text, separator))


def _under(text, starts, separator, exact=False):
    steps = [label_key(step.strip(), exact) for step in text.split(separator) if step.strip()]
    return any(steps[: len(start)] == start for start in starts)


def _number(cell, gaps, unit="", comma=False, unit_seconds=None):
    if (text := _text(cell, gaps)) is None:
        return None
    plain = text.removesuffix(unit)
    plain = TRUTH_VALUES.get(plain.lower(), plain)
    with_comma = r"[-+]?([1-9][0-9]{0,2}([.][0-9]{3})+|[0-9]*)(,[0-9]*)? ?"
    if comma and isinstance(cell, str) and re.fullmatch(with_comma, plain):
        plain = plain.replace(".", "").replace(",", ".")
    try:
        return float(plain)
    except ValueError:
        if unit_seconds is None:
            raise
        return round(_seconds(cell, gaps) / unit_seconds, 9)


def _date(cell, gaps):
    text = _text(cell, gaps)
    moment = None if text is None else datetime.fromisoformat(text)
    return moment.astimezone(timezone.utc).replace(tzinfo=None) if moment and moment.tzinfo else moment


def _seconds(cell, gaps):
    if isinstance(cell, timedelta):
        return cell // timedelta(microseconds=1) / 1e6
    text = _text(cell, gaps)
    if text is not None and duration_seconds(text) is None:
        raise ValueError(f"{text!r} is neither a time of day nor a duration")
    return None if text is None else duration_seconds(text)


'''


def to_python(rules: RuleSet) -> str:
    lines = ["cells = {", *(f"    {name!r}: {_reading(name, rules)}," for name in rules.body_columns), "}"]
    functions: list[str] = []
    if any(isinstance(fill, RuleSet) for fill in rules.fills.values()):
        lines.append("unfilled = dict(cells)")
    for number, (name, fill) in enumerate(rules.fills.items()):
        if isinstance(fill, RuleSet):
            values = [_literal(rule.head.values[0]) for rule in fill.with_default]
            body = _indented(_branches(replace(fill, columns=rules.columns), values))
            functions.append(f"\n\ndef _fill_{number}(cells):\n{body}")
        value = f"_fill_{number}(unfilled)" if isinstance(fill, RuleSet) else _literal(fill)
        lines += [f"if cells[{name!r}] is None:", f"    cells[{name!r}] = {value}"]
    model = _signature(rules) + _indented([*lines, *_answering(rules)])
    source = inspect.getsource(spelling)
    return _OPENING + model + "".join(functions) + _HELPERS + source[source.index("BLANKS =") :]


def _signature(rules: RuleSet) -> str:
    """Everything up to the body of the function that holds the rules."""
    if not rules.classes:
        return _PREDICT_NUMBER if rules.is_numeric else _PREDICT_CLASS
    names = class_names(rules)
    costs = {(names[true], names[predicted]): float(amount) for true, predicted, amount in rules.costs}
    flag = (names[rules.flag.flagged], float(rules.flag.threshold)) if rules.flag else (None, None)
    constants = [
        f"CLASSES = {names!r}",
        "# By the true class and the predicted one. Other mistakes cost 1.",
        f"COSTS = {costs!r}",
        f"FLAGGED, FLAGGED_FROM = {flag[0]!r}, {flag[1]!r}",
        "# Costs and probabilities that are this close are equal, so that rounding never decides a row.",
        f"TIE = {TIE!r}",
    ]
    return "\n".join(constants) + "\n" + _PREDICT_BY_PROBABILITIES


def _answering(rules: RuleSet) -> Iterator[str]:
    if rules.model is Model.SUM:
        return _sum_of_numbers(rules) if rules.is_numeric else _sum_over_classes(rules)
    if rules.model is Model.TIERS:
        return _branches(rules, [_shares(rule, rules) for rule in rules.with_default])
    return _branches(rules, [*map(_literal, list_answers(rules))])


def _shares(rule: Rule, rules: RuleSet) -> str:
    return repr(dict(zip(class_names(rules), map(float, rule.probabilities), strict=True)))


def _sum_of_numbers(rules: RuleSet) -> Iterator[str]:
    yield f"total = {points_of(start_of(rules))!r}"
    for rule in rules.rules:
        yield from (_if(rule, rules), f"    total += {points_of(rule)!r}")
    yield "return total"


def _sum_over_classes(rules: RuleSet) -> Iterator[str]:
    yield f"start = {_shares(start_of(rules), rules)}"
    yield f"doubling = {float(rules.doubling)!r}"
    yield "points = dict.fromkeys(CLASSES, 0.0)"
    for rule in rules.rules:
        yield from (_if(rule, rules), f"    points[{prediction_text(rule.head)!r}] += {points_of(rule)!r}")
    yield "# Counted from the most points, no power can overflow."
    yield "most = max(points.values())"
    yield "weights = {label: start[label] * 2 ** ((points[label] - most) / doubling) for label in CLASSES}"
    yield "total = sum(weights.values())"
    yield "return {label: weight / total for label, weight in weights.items()}"


def _indented(lines: Iterable[str]) -> str:
    return "".join(f"    {line}\n" for line in lines)


def _reading(name: str, rules: RuleSet) -> str:
    spec, (words, undecided) = rules.columns[name], gaps_in(name, rules)
    gaps = repr(tuple(words))
    if spec.kind in MEASURED:
        gaps = f"{tuple(word for word in words if word not in spelling.GAP_WORDS)!r} + GAP_WORDS"
    settings: dict[str, object] = {"undecided": tuple(undecided), "advice": undecided and undecided_gap(name)}
    if spec.kind is Kind.NUMERIC:
        settings = {"unit": spec.unit, "comma": spec.decimal == "comma", "unit_seconds": unit_seconds(spec.unit)}
    helper = {Kind.NUMERIC: "_number", Kind.DATE: "_date", Kind.TIME: "_seconds", Kind.DURATION: "_seconds"}
    arguments = [f"row[{name!r}]", gaps, *(f"{key}={value!r}" for key, value in settings.items() if value)]
    reading = f"{helper.get(spec.kind or Kind.NOMINAL, '_text')}({', '.join(arguments)})"
    marks = ", ".join(map(_literal, values_for_gaps(spec)))
    return f"_unless({reading}, [{marks}])" if marks else reading


def _branches(rules: RuleSet, results: list[str]) -> Iterator[str]:
    for rule, result in zip(rules.rules, results, strict=False):
        yield from (_if(rule, rules), f"    return {result}")
    yield f"return {results[-1] if rules.default else None}"


def _if(rule: Rule, rules: RuleSet) -> str:
    return f"if {' and '.join(_condition(each, rules) for each in rule.body) or 'True'}:"


def _condition(condition: Condition, rules: RuleSet) -> str:
    cells = [f"cells[{name!r}]" for name in condition.columns]
    if condition.op in GAP_OPS:
        return f"{cells[0]} is {'None' if condition.wants_gap else 'not None'}"
    test = " and ".join(
        _test(condition, cell, rules.columns[name]) for name, cell in zip(condition.columns, cells, strict=True)
    )
    test = f"not ({test})" if condition.negated else test
    if rules.missing_is_true:
        return f"({' or '.join([*(f'{cell} is None' for cell in cells), test])})"
    is_false_on_none = condition.op in (Op.EQ, Op.IN) and not condition.negated and not condition.part
    return test if is_false_on_none else " and ".join([*(f"{cell} is not None" for cell in cells), test])


def _test(condition: Condition, cell: str, spec: ColumnSpec) -> str:
    condition = without_order(condition, spec)
    if part := condition.part:
        condition, cell = numbered(condition), f"{cell}.{_PARTS[part]}"
    if condition.bounds:
        return " and ".join(f"{cell} {sign} {_literal(value)}" for sign, value in condition.bounds)
    op, exact = condition.op, ", exact=True" if spec.case == "keep" else ""
    keys = [spec.key(str(value)) for value in condition.values]
    if spec.kind in MEASURED:
        found = f"{cell} in [{', '.join(map(_literal, condition.values))}]"
    elif op is Op.UNDER:
        starts = [[*map(spec.key, start)] for start in starts_under(str(condition.values[0]), spec)]
        found = f"_under({cell}, {starts!r}, {spec.mark!r}{exact})"
    elif op in (Op.CONTAINS, Op.LACKS):
        found = f"_has({cell}, {keys[0]!r}, {spec.mark!r}{exact})"
    else:
        found = f"_is({cell}, {keys!r}{exact})"
    return f"not {found}" if op in (Op.NE, Op.NOT_IN, Op.LACKS) else found


def _literal(value: Value) -> str:
    if isinstance(value, datetime):
        return f"datetime.fromisoformat({plain_text(value)!r})"
    if isinstance(value, timedelta):
        return repr(value.total_seconds())
    return repr(str(value) if isinstance(value, str) else float(value))
