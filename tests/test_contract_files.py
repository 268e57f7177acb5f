"""The text and JSON of contracts, and what the commands other than `check` make of them."""

import json

import pytest
from support import as_json, refusal, run, write

from rulemine.errors import InputError
from rulemine.rules.documents import dumps
from rulemine.rules.files import parse_rules
from rulemine.rules.json_form import to_json
from rulemine.rules.model import Assertion
from rulemine.rules.text_form import to_text

CONTRACT = """\
# A contract. Each line stands alone, and `rulemine check` holds data to all of them.
FALSE ALARMS 1%
COLUMN zip (kind = nominal)

# price
ASSERT price IS NOT NULL AT LEAST 97%  # 99% so far
IF a = x THEN b = y AT LEAST 99% NAMED "b follows a" AS WARNING  # P̂ 3, N̂ 0 (P 4, N 5)

# The table
ASSERT count(*) >= 1000 NAMED "enough rows"
UNIQUE (order_id, "line no.") AT LEAST 99.9% AS WARNING
UNIQUE (*)
UNIQUE ("*")

# Not guarded: zip.
"""


def test_text_and_json_keep_everything():
    rules = parse_rules(CONTRACT)
    assert rules.false_alarms == 0.01
    assert rules.assertions[1:] == (
        Assertion("count(*) >= 1000", name="enough rows", rules_above=1),
        Assertion(key=("order_id", "line no."), at_least=0.999, is_warning=True, rules_above=1),
        Assertion(rules_above=1),
        Assertion(key=("*",), rules_above=1),
    )
    assert to_text(rules) == CONTRACT
    assert to_text(parse_rules(dumps(to_json(rules)))) == CONTRACT
    assert [each["id"] for each in to_json(rules)["rules"]] == [2]


@pytest.mark.parametrize(
    ("text", "sql"),
    [
        ("assert a IN ('#', 'it''s AT LEAST 5%') # note", "a IN ('#', 'it''s AT LEAST 5%')"),
        ('ASSERT "as warning" > named AS WARNING', '"as warning" > named'),
        ("ASSERT a IN (  -- the first\n  1,  # and\n  2\n) AT LEAST 5%", "a IN ( 1, 2 )"),
        ("ASSERT\n  a > 0\n  OR b > 0\n  UNIQUE (a)", "a > 0 OR b > 0"),
        (r"ASSERT a <> E'\'#'", r"a <> E'\'#'"),
        ("ASSERT(a > 0)\r\n", "(a > 0)"),
    ],
)
def test_where_the_sql_ends(text, sql):
    assert parse_rules(text).assertions[0].sql == sql


def test_the_new_words_are_still_names_and_labels():
    (rule,) = parse_rules("IF\nassert = 1 AND\nunique = named AND note = as warning THEN\nassert = false").rules
    assert [(each.columns[0], each.values[0]) for each in (*rule.body, rule.head)][1:3] == [
        ("unique", "named"),
        ("note", "as warning"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        'IF a > 1 THEN c = x WITH 30% NAMED "one"\nELSE c = x WITH 5%',
        'START p = 10\nIF a > 1 THEN +5 NAMED "one"',
        'START c = x WITH 5%\nIF a > 1 THEN +5 FOR x NAMED "one"',
    ],
)
def test_a_rule_of_any_model_can_have_a_name(text):
    rules = parse_rules(text)
    assert rules.rules[0].name == "one"
    assert parse_rules(to_text(rules)) == parse_rules(dumps(to_json(rules))) == rules


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("ASSERT", "no expression"),
        ("ASSERT a > 0 AT LEAST 150%", "not a share"),
        ("ASSERT a > 0\nASERT b > 0", "IF, ASSERT or UNIQUE"),
        ("UNIQUE a", "brackets"),
        ("UNIQUE (a) NAMED b", "in quotes"),
        ("UNIQUE (a) ASSERT a > 0", "start its line"),
        ("FALSE ALARMS 0%", "no rate"),
        ("FALSE ALARMS 1%\nUNIQUE (a)\nFALSE ALARMS 2%", "only one"),
        ("UNIQUE (a)\nIF a > 1 THEN c = x\nELSE c = y", "independent"),
        ("START p = 1\nIF a > 1 THEN +1\nASSERT a > 0", "independent"),
        ("FALSE ALARMS 1%\nSTART p = 1", "tolerances"),
    ],
)
def test_mistakes_are_refused(text, reason):
    with pytest.raises(InputError, match=reason):
        parse_rules(text)


@pytest.mark.parametrize(
    "entry", [{}, {"assert": "a > 0\nUNIQUE (b)"}, {"assert": "a > 0 AS WARNING"}, {"unique": [1]}]
)
def test_json_cannot_hold_what_text_would_read_otherwise(entry):
    with pytest.raises(InputError, match="assertion 1"):
        parse_rules(json.dumps(to_json(parse_rules("UNIQUE (a)")) | {"assertions": [entry]}))


def test_lint_names_the_lines_that_it_cannot_reason_about():
    rules = write("c.rules", "ASSERT a > 0\nIF a = x THEN b = y\nUNIQUE (a)\nIF a = x THEN b = z")
    output = run("lint", rules, status=1).stdout
    assert "rule 4: conflict: it contradicts rule 2" in output
    assert "lines 1, 3." in output
    assert [each["line"] for each in as_json("lint", rules, status=1)["not_analysed"]] == [1, 3]
    assert "line 2" in refusal("lint", write("d.rules", "UNIQUE (a)\nASSERT a >"))


def test_a_warning_makes_no_rule_redundant():
    run("lint", write("c.rules", "IF a > 1 THEN b = y AS WARNING\nIF a > 2 THEN b = y"))


def test_diff_does_not_vouch_for_assertions_that_differ():
    old = write("old.rules", "ASSERT a > 0\nUNIQUE (a, b)\nIF a = 1 THEN b = y")
    run("diff", old, write("same.rules", 'UNIQUE (b, a) NAMED "key"\nIF a = 1 THEN b = y\nASSERT a > 0'))
    new = write("new.rules", "ASSERT a > 1\nUNIQUE (a, b)\nIF a = 1 THEN b = y")
    assert "new.rules, line 1: ASSERT a > 1" in run("diff", old, new, status=1).stdout
    report = as_json("diff", old, new, status=1)
    assert (report["same"], report["not_compared"]["old"][0]["text"]) == (None, "ASSERT a > 0")
    assert "rules alone" in run("diff", old, new, "--data", write("t.csv", "a,b\n1,y\n"), status=1).stdout


@pytest.mark.parametrize(
    "command",
    [
        "predict c.rules t.csv",
        "evaluate t.csv --rules c.rules",
        "learn t.csv --start c.rules",
        "plot c.rules t.csv -o p.svg",
        "export c.rules --to python",
        "export c.rules --to pmml",
    ],
)
def test_what_decides_rows_refuses_an_assertion(command):
    write("c.rules", "IF a = 1 THEN b = y\nUNIQUE (a)"), write("t.csv", "a,b\n1,y\n2,n\n")
    assert "c.rules, line 2: UNIQUE checks data" in refusal(*command.split())
