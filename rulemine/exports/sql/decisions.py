"""A model as one SQL expression, for its prediction or for the probability of one class."""

import logging

from rulemine.errors import InputError, unknown
from rulemine.exports.answers import class_names, list_answers
from rulemine.exports.common import cannot_express
from rulemine.exports.sql.conditions import Writer, comment
from rulemine.exports.sql.engines import Engine, engine_for
from rulemine.exports.sql.sums import sum_lines
from rulemine.rules.model import Model, RuleSet

log = logging.getLogger(__name__)


def to_sql(rules: RuleSet, dialect: str | None = None, probability: str | None = None) -> str:
    engine = engine_for(dialect)
    refuse_what_cannot_be_said(rules, engine)
    asked = None if probability is None else _place_of_class(probability, rules)
    heading = (
        heading_for(engine, "rulemine predict") if dialect else "For DuckDB and SQLite. Other engines need --dialect."
    )
    lines = [comment(heading)]
    if asked is not None:
        lines.append(comment(f"The probability of {class_names(rules)[asked]}."))
    elif rules.classes:
        lines.append(comment("The predicted class. For a probability, export with --probability LABEL."))
    writer = Writer(rules, engine)
    branches, otherwise = ([], sum_lines(writer, asked)) if rules.model is Model.SUM else _list_lines(writer, asked)
    if rules.rules:
        branches = writer.guards(is_number=rules.is_numeric or asked is not None) + branches
    return "\n".join(lines + _case(branches, otherwise)) + "\n"


def heading_for(engine: Engine, command: str) -> str:
    if engine.is_tested:
        return f"For {engine.dialect}."
    log.warning("The dialect %s is untested. Compare its answers with those of `%s`.", engine.dialect, command)
    return f"For {engine.dialect}. This dialect is untested: compare its answers with those of {command}."


def _list_lines(writer: Writer, asked: int | None) -> tuple[list[str], list[str]]:
    """The branches of a model whose first true rule decides, and its default if it has one."""
    rules, sql = writer.rules, writer.sql
    answers = list_answers(rules) if asked is None else [rule.probabilities[asked] for rule in rules.with_default]
    results = [sql.string(answer) if isinstance(answer, str) else sql.double(answer) for answer in answers]
    branches = []
    for place, rule in enumerate(rules.rules):
        body = writer.body(rule, rules, joint="\n   AND ")
        branches += [writer.caption(place + 1, rule), f"WHEN {body}", f"  THEN {results[place]}"]
    return branches, results[len(rules.rules) :]


def _case(branches: list[str], otherwise: list[str]) -> list[str]:
    if not branches:
        return otherwise
    closing = [f"ELSE {otherwise[0]}", *otherwise[1:]] if otherwise else []
    return ["CASE", *(f"  {line}" for line in branches + closing), "END"]


def _place_of_class(label: str, rules: RuleSet) -> int:
    if not rules.classes:
        what = "predict a number" if rules.is_numeric else "are decisions"
        fix = "Leave it out, or learn classes with --risk or --additive."
        raise InputError(f"these rules {what}, and give no probabilities.", "--probability", fix)
    spec, names = rules.columns[str(rules.target)], class_names(rules)
    keys = [spec.key(name) for name in names]
    if spec.key(label) not in keys:
        raise unknown("class", label, names, "--probability")
    return keys.index(spec.key(label))


def refuse_what_cannot_be_said(rules: RuleSet, engine: Engine) -> None:
    names = rules.body_columns
    if len({name.lower() for name in names}) < len(names):
        raise cannot_express("SQL", "column names that differ only in letter case", rules)
    values = [str(value) for _, condition in rules.conditions(heads=True) for value in condition.values]
    if any("\0" in text for text in (*names, *values)):
        raise cannot_express("SQL", "the NUL character in a name or label", rules)
    for _, condition in rules.conditions(heads=False) if engine.has("may_be_absent") else ():
        if (name := condition.columns[0]) in condition.values:
            cause = f"without a dialect, SQLite could not tell the label {name!r} from an absent column of that name."
            raise InputError(cause, rules.source, "Give --dialect.")
