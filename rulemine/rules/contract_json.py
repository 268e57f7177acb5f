"""The JSON form of what a contract adds to rules: assertions, names, warnings and comments."""

from dataclasses import replace

from rulemine.errors import InputError
from rulemine.rules.documents import Fields, Json
from rulemine.rules.model import MOST_FALSE_ALARMS, Assertion, RuleSet, Statement
from rulemine.rules.sql_text import sql_end


def contract_json(rules: RuleSet) -> Json:
    assertions = [
        {"id": rules.id_of(place)} | _assertion_json(each)
        for place, each in enumerate(rules.assertions, len(rules.with_default))
    ]
    return _given({"assertions": assertions, "false_alarms": rules.false_alarms, "closing": list(rules.closing)})


def _assertion_json(assertion: Assertion) -> Json:
    document: Json = {"assert": assertion.sql} if assertion.sql else {"unique": list(assertion.key)}
    if assertion.at_least is not None:
        document["at_least"] = assertion.at_least
    document["rules_above"] = assertion.rules_above
    return document | marks_json(assertion) | _given({"remark": assertion.remark})


def marks_json(statement: Statement) -> Json:
    return _given({"name": statement.name, "warning": statement.is_warning, "comments": list(statement.comments)})


def _given(document: Json) -> Json:
    return {key: value for key, value in document.items() if value}


def with_contract(rules: RuleSet, top: Fields) -> RuleSet:
    assertions = [
        _assertion(Fields(each, f"{top.place}, assertion {number}"), len(rules.rules))
        for number, each in enumerate(top.get("assertions", list, []), 1)
    ]
    return replace(
        rules,
        assertions=tuple(sorted(assertions, key=lambda each: each.rules_above)),
        false_alarms=top.number("false_alarms", 1e-300, MOST_FALSE_ALARMS),
        closing=_texts(top, "closing"),
    )


def _assertion(fields: Fields, rules: int) -> Assertion:
    sql = fields.get("assert", str, "").strip() or None
    if (sql is None) == (fields.get("unique", list, None) is None):
        raise fields.error("assert")
    if sql and ("\n" in sql or sql_end(sql) < len(sql)):
        fix = 'Give a tolerance as "at_least", and a comment as "remark".'
        raise InputError('"assert" has to be one line of SQL, with nothing after it.', fields.place, fix)
    return Assertion(
        sql,
        _texts(fields, "unique"),
        fields.number("at_least", 0, 1),
        rules_above=int(fields.number("rules_above", 0, rules) or 0),
        remark=fields.get("remark", str, ""),
        **marks_from(fields),
    )


def marks_from(fields: Fields) -> Json:
    return {
        "name": fields.get("name", str, None) or None,
        "is_warning": fields.get("warning", bool, False),
        "comments": _texts(fields, "comments"),
    }


def _texts(fields: Fields, key: str) -> tuple[str, ...]:
    texts = tuple(fields.get(key, list, []))
    if not all(isinstance(each, str) for each in texts):
        raise fields.error(key)
    return texts
