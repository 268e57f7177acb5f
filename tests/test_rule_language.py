import json

import generators
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, SAMPLES, answer, as_rows, refusal, write, write_rows

import rulemine
from rulemine.data.schema import ColumnSpec
from rulemine.rules.json_form import to_json
from rulemine.rules.model import Condition, Op, Rule, RuleSet


def predictions(rules, data, *options):
    return [row["prediction"] for row in as_rows("predict", write("m.rules", rules), write("t.csv", data), *options)]


@given(generators.models(), generators.rows())
def test_both_forms_decide_as_a_plain_evaluator_does(model, rows):
    rules = rulemine.parse_rules(json.dumps(model))
    data, expected = write_rows("t.csv", rows), [answer(model, row) for row in rows]
    for text in (rulemine.to_text(rules), json.dumps(to_json(rules))):
        assert rulemine.predict(rulemine.parse_rules(text), data, header=True)["prediction"].to_pylist() == expected


@given(st.text(), st.text(), st.floats(allow_nan=False, allow_infinity=False))
def test_any_text_and_number_reads_back(name, label, number):
    body = Condition((name,), Op.IN, (label, "b")), Condition((name + "2",), Op.LT, (number,))
    rule = Rule(body, Condition((name + "3",), Op.EQ, (label,)))
    text = rulemine.to_text(RuleSet((rule,)))
    assert rulemine.parse_rules(text).rules == (rule,)
    assert text.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    "typed",
    [
        'if colour = "dark red" and size >= 2 then class = yes',
        "\ufeffIF\tcolour ＝ “dark red”\r\n  AND size ≥ 2 cm\r\nTHEN class = yes ＃ note\r\n",
        "IF Colour ∈ ｛‘dark red’，pink｝ AND 2 <= SIZE THEN class == yes",
        "TARGET class\nIF colour = dark red AND NOT size < 2cm THEN yes",
    ],
)
def test_rules_as_people_type_them(typed):
    assert predictions(typed, "size,colour\n2,dark red\n1,dark red\n3,red\n,dark red\n5,Dark Red\n") == [
        "yes",
        "",
        "",
        "",
        "yes",
    ]


def test_bare_numbers_are_numbers_and_quoted_ones_are_text():
    data = "zone,b\n07,x\n7,x\n007,x\n"
    assert predictions("IF zone = 7 THEN c = hit", data) == ["hit"] * 3
    assert predictions('IF zone = "07" THEN c = hit', data) == ["hit", "", ""]


def test_labels_come_back_as_typed():
    rules = """IF x = 1 THEN c = 01 ELSE IF x = 2 THEN c = -1 ELSE IF x = 3 THEN c = +
        ELSE IF x = 4 THEN c = "=A1" ELSE c = TRUE"""
    assert predictions(rules, "x\n1\n2\n3\n4\n5\n") == ["01", "-1", "+", "'=A1", "TRUE"]


def test_orders_trees_and_dates():
    rules = """COLUMN size (order = {small, medium, large})
        COLUMN town (parents = {paris UNDER france, france UNDER europe})
        IF size >= medium AND town UNDER europe/france AND 2024-01-01 <= day < 2024-02-01 THEN c = hit"""
    data = "size,town,day\nlarge,paris,2024-01-31\nsmall,paris,2024-01-31\n"
    data += "large,europe,2024-01-31\nlarge,france,2024-02-01\n"
    assert predictions(rules, data) == ["hit", "", "", ""]


def test_the_confidence_is_laplaces_estimate():
    rows = as_rows(
        "predict",
        write("m.rules", "IF x < 5 THEN c = a  # P̂ 7, N̂ 1\nELSE c = b"),
        write("t.csv", "x,id\n1, 007\n9,b\n"),
        "--keep",
        "id",
    )
    assert rows == [
        {"prediction": "a", "rule": "1", "confidence": "0.8", "id": " 007"},
        {"prediction": "b", "rule": "default", "confidence": "", "id": "b"},
    ]


def test_a_syntax_error_has_a_caret_under_wide_characters():
    message = refusal("lint", write("m.rules", "# note\nIF 色泽 = 浅白 AND THEN c = d\n"))
    assert "line 2" in message
    assert f"    IF 色泽 = 浅白 AND THEN c = d\n    {' ' * 19}^" in message


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("IF x < 1 THEN yes", "--target"),
        ("IF x < 1 OR x > 2 THEN c = d", "two rules"),
        ("IF x < 1 kg AND x > 2 g THEN c = d", "never converted"),
        ("IF x < big THEN c = d", "order"),
        ('IF x = "a THEN c = d', "never closed"),
        ("IF x < 1 THEN c = d\nIF x > 1 THEN e = f", "different columns"),
        ("\nIF colur = red THEN c = d", "line 2: t.csv has no column 'colur'.\nDid you mean 'colour'?"),
        ("IF colour < 1 THEN c = d", "line 2: 'red'"),
        ("# nothing", "no rules"),
        ('{"format": "rulemine-rules", "version": 3}', "Upgrade"),
        ('{"format": "rulemine-rules", "version": 1, "rules": [{}]}', "rule 1"),
    ],
)
def test_refusals(rules, cause):
    assert cause in refusal("predict", write("m.rules", rules), write("t.csv", "x,colour\n1,red\n"))


def test_a_unit_must_match_the_declared_one():
    rules = write("m.rules", "IF age > 5 months THEN chd = no")
    assert "years" in refusal("lint", rules, "--config", SAMPLES / "coronary.yaml")


@pytest.mark.parametrize("name", ["rules-1.rules", "rules-1.json"])
def test_released_rule_files_open(name):
    data = write("t.csv", "age,size,tags\n,large,a;b\n40,large,b\n70,small,b\n")
    assert [row["prediction"] for row in as_rows("predict", ROOT / "tests" / "released" / name, data)] == [
        "yes",
        "no",
        "maybe",
    ]


def test_bare_codes_among_labels_keep_their_spelling():
    rules = "IF zip = 007 THEN c = 1.50 ELSE IF zip = AB1 THEN c = y"
    assert predictions(rules, "zip,b\n007,x\n7,x\nAB1,x\n") == ["1.50", "", "y"]


@pytest.mark.parametrize(
    "slip", ["x > 1 000", "x > 5 * 11", "x > 50k", "colour = NOT red", "colour = red // note", "colour = red;"]
)
def test_slips_are_not_taken_for_units_or_labels(slip):
    assert "^" in refusal("lint", write("m.rules", f"IF {slip} THEN c = d"))


@pytest.mark.parametrize("unit", ["k", "1/min", "m/s", "per cent"])
def test_any_unit_reads_back(unit):
    rules = rulemine.parse_rules("IF x < 5 THEN c = d", columns={"x": ColumnSpec(unit=unit)})
    assert rulemine.parse_rules(rulemine.to_text(rules)).columns["x"].unit == unit
