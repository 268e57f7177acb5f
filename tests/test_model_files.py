"""Tiers, sums and means as files: reading, writing and applying them, and the slips of editing them by hand."""

import json
import re
from dataclasses import replace

import generators
import pytest
from hypothesis import given
from random_models import evaluated, models
from support import ROOT, as_json, as_rows, refusal, run, write, write_rows

import rulemine
from rulemine.rules.json_form import to_json
from rulemine.rules.model import Cost

SUM, NUMBER = "START c = a WITH 20%\nIF x > 1 THEN ", "START y = 100\nIF x > 1 THEN "


def tiers(head):
    return f"IF x > 1 THEN {head}\nELSE c = a WITH 2%"


def predicted(rules, data="x,z\n2,u\n"):
    return as_json("predict", write("m.rules", rules), write("t.csv", data))


def without_probabilities(rules):
    return rules.with_rules([replace(rule, probabilities=()) for rule in rules.with_default])


@given(models())
def test_both_forms_read_back(model):
    rules = rulemine.parse_rules(json.dumps(model))
    assert rulemine.parse_rules(json.dumps(to_json(rules))) == rules
    text = rulemine.to_text(rules)
    again = rulemine.parse_rules(text)
    assert text.replace("\n", "").isprintable()
    assert without_probabilities(again) == without_probabilities(rules)
    for before, after in zip(rules.with_default, again.with_default, strict=True):
        assert after.probabilities == pytest.approx(before.probabilities, abs=1e-11)
    assert rulemine.diff(rules, again).same


@pytest.mark.parametrize(
    "head", ["day >= 2024-01-01", "wait >= 1 h 30 min", "at < 09:30", "y >= 5 kg", "c IN {a, b}", 'c = "7"', "c = 007"]
)
def test_a_condition_and_its_opposite_read_back_as_classes(head):
    rules = rulemine.parse_rules(f"IF x > 1 THEN {head} WITH 30%\nELSE {head} WITH 2%")
    rules = replace(rules, costs=(Cost(1, 0, 5.0),))
    assert len(rules.classes) == 2
    assert rulemine.parse_rules(json.dumps(to_json(rules))) == rules
    assert rulemine.parse_rules(rulemine.to_text(rules)) == rules


def unguarded(cell):
    """Without the apostrophe that keeps a spreadsheet from running it."""
    return cell.removeprefix("'")


@given(models(), generators.rows())
def test_predictions_agree_with_a_plain_evaluator_in_every_format(model, rows):
    rules = write("m.rules", rulemine.to_text(rulemine.parse_rules(json.dumps(model))))
    arguments = "predict", rules, write_rows("t.csv", rows), "--header"
    table = rulemine.predict(rules, "t.csv", header=True).to_pylist()
    lines = run(*arguments).stdout.split("\n")[1:-1]
    for row, in_table, in_json, in_csv, line in zip(
        rows, table, as_json(*arguments), as_rows(*arguments), lines, strict=True
    ):
        prediction, probabilities, numbers = evaluated(model, row)
        ids = " ".join(map(str, numbers))
        assert in_json["rule"] == (numbers if model["model"] == "sum" else next(iter(numbers), None))
        assert in_csv["rule"] == (in_table["rule"] or "") == ids
        assert ids in line
        if probabilities:
            assert in_table["prediction"] == in_json["prediction"] == unguarded(in_csv["prediction"]) == prediction
            assert line.startswith(prediction.replace("\n", "\\n"))
            figures = {"confidence": probabilities[prediction]} | {f"p_{key}": p for key, p in probabilities.items()}
            for found in (in_table, in_json, in_csv):
                assert {name: float(found[name]) for name in figures} == pytest.approx(figures, abs=1e-8)
            shown = re.findall(r"(?<!\S)[01]\.\d{3}(?!\S)", line)
            assert [*map(float, shown)] == pytest.approx([*figures.values()], abs=0.00051)
        elif prediction is None:
            assert (in_table["prediction"], in_json["prediction"], in_csv["prediction"]) == (None, None, "")
        else:
            found = in_table["prediction"], in_json["prediction"], in_csv["prediction"], line.split()[0]
            assert [*map(float, found)] == pytest.approx([prediction] * 4, abs=1e-8)


def test_a_sum_on_paper():
    # The odds start at 1:4. Twenty points double them twice, and ten fewer halve them.
    rules = "CLASSES c IN {a, b}\nSTART c = a WITH 20%\nIF x > 1 THEN +20\nIF z = u THEN -10"
    assert predicted(rules, "x,z\n0,v\n2,v\n2,u\n,u\n") == [
        {"prediction": "b", "confidence": 0.8, "p_a": 0.2, "p_b": 0.8, "rule": []},
        {"prediction": "a", "confidence": 0.5, "p_a": 0.5, "p_b": 0.5, "rule": [1]},
        {"prediction": "b", "confidence": 0.66666667, "p_a": 0.33333333, "p_b": 0.66666667, "rule": [1, 2]},
        {"prediction": "b", "confidence": 0.88888889, "p_a": 0.11111111, "p_b": 0.88888889, "rule": [2]},
    ]
    assert predicted("START y = 0.1\nIF x > 1 THEN +0.2") == [{"prediction": 0.3, "rule": [1]}]


@pytest.mark.parametrize(
    ("line", "prediction"), [("", "b"), ("COST a = 4.1", "a"), ("COST a AS b = 3.9", "b"), ("FLAG a FROM 20%", "a")]
)
def test_costs_move_the_decision_and_not_the_probabilities(line, prediction):
    (row,) = predicted(f"CLASSES c IN {{a, b}}\n{line}\n{tiers('c = a WITH 20%')}")
    assert (row["prediction"], row["p_a"]) == (prediction, 0.2)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (SUM + "+ 5", SUM + "+5"),
        (SUM + "5", SUM + "+5"),
        (SUM + "+5 points", SUM + "+5"),
        (SUM + "−5", SUM + "-5"),
        (SUM + "– 5 Points for a", SUM + "-5"),
        (NUMBER + "- 5", NUMBER + "-5"),
        (NUMBER + "+5 points", NUMBER + "+5"),
        ("start c = a with 20 %\nif x > 1 then +5", SUM + "+5"),
        ("TARGET c\nSTART a WITH 20％\nIF x > 1 THEN +5", SUM + "+5"),
        ("if x > 1 then c = a with 31% else c = A with 2%", tiers("c = a WITH 31%")),
        ("if x > 1 then total price averages 5", 'IF x > 1 THEN "total price" AVERAGES 5'),
        (
            "CLASSES c IN {a, very bad, 01}\nCOST very bad AS 01 = 2\n" + SUM + "+5 FOR very bad",
            'CLASSES c IN {a, "very bad", "01"}\nCOST "very bad" AS "01" = 2\n' + SUM + '+5 FOR "very bad"',
        ),
    ],
)
def test_models_as_people_type_them(typed, meant):
    assert rulemine.parse_rules(typed) == rulemine.parse_rules(meant)


@pytest.mark.parametrize(
    ("rules", "line", "words"),
    [
        (tiers("c = a WITH 120%"), 1, "from 0% to 100%"),
        (tiers("c = a WITH 60%, b WITH 60%"), 1, "add up to 120%"),
        ("CLASSES c IN {a, b}\n" + tiers("c = a WITH 60%, b WITH 20%"), 2, "add up to 80%"),
        (tiers("c = a WITH 1"), 1, "not a percentage"),
        (tiers("c = a 31%"), 1, "no probability"),
        (tiers("c = a WITH 60%, b 30%"), 1, "no probability"),
        (tiers("c = a with 60% b with 30%"), 1, "found 'b'"),
        (tiers("c = a WITH 9,1%"), 1, "cannot hold a comma"),
        (tiers("c = a WITH 0,31"), 1, "cannot hold a comma"),
        ("IF x > 1 THEN c = a WITH 5%", 1, "end with a line such as ELSE"),
        ("CLASSES c IN {bad, good}\nELSE c = bda WITH 5%", 2, "Did you mean 'bad'"),
        ("FLAG z FROM 5%\n" + tiers("c = a WITH 5%"), 1, "no class 'z'"),
        ("FLAG a FROM 5%\nFLAG a FROM 9%\n" + tiers("c = a WITH 5%"), 2, "only one FLAG"),
        ("FLAG a FROM 5%\nIF x > 1 THEN c = a", 1, "only for rules that give probabilities"),
        (SUM + "+5\nELSE IF x > 2 THEN +3", 3, "cannot hold ELSE"),
        (SUM + "+5 FOR z", 2, "no class 'z'"),
        (SUM + "+5,5", 2, "cannot hold a comma"),
        (SUM + "+5%", 2, "points such as +5"),
        ("START c = a\nIF x > 1 THEN +5", 1, "WITH 5%"),
        ("START c = a WITH 100%", 1, "starts at 0%"),
        (NUMBER + "+32,000", 2, "cannot hold a comma"),
        (NUMBER + "+5%", 2, "not that of the START"),
        (NUMBER + "+5 FOR a", 2, "not that of the START"),
        ("IF x > 1 THEN −5\nSTART y = 100", 1, "above the first rule"),
        ("TARGET y\nIF x > 1 THEN +5\nSTART y = 100", 3, "above the first rule"),
    ],
)
def test_slips_get_their_place_and_a_fix(rules, line, words):
    message = refusal("lint", write("m.rules", rules))
    assert f"m.rules, line {line}:" in message
    assert words in message


def test_percentages_without_any_with_are_pointed_out():
    assert "put WITH before" in run("lint", write("m.rules", "IF x > 1 THEN c = a 31% ELSE c = a 2%")).stderr
    assert not run("lint", write("m.rules", 'IF x > 1 THEN c = "a 31%" ELSE c = "a 2%"')).stderr


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"classes": []}, '"classes" is absent'),
        ({"model": "tree"}, "no model 'tree'"),
        ({"default_figures": {"probabilities": {"a": 1.2}}}, '"a" is absent or wrong'),
        ({"default_figures": {"probabilities": {"z": 0.2}}}, "no class 'z'"),
        ({"default_figures": {}}, "no probability"),
        ({"flag": {"class": "a"}}, '"from" is absent'),
        ({"model": "sum"}, '"start" is absent'),
    ],
)
def test_slips_in_json(change, words):
    document = to_json(rulemine.parse_rules(tiers("c = a WITH 31%"))) | change
    assert words in refusal("lint", write("m.json", json.dumps(document)))


@pytest.mark.parametrize(
    ("head", "label"),
    [
        ("c = tea with milk", "tea with milk"),
        ("c = tea with 2 sugars", "tea with 2 sugars"),
        ("c = TEA WITH 2 SUGARS", "TEA WITH 2 SUGARS"),
        ("c = room with 2", "room with 2"),
        ("c = milk with 2% fat", "milk with 2% fat"),
        ("c IN {milk with 2%, b}", 'c IN {"milk with 2%", b}'),
        ("batting averages 3", "batting averages 3"),
        ("start", "start"),
        ("+5", "+5"),
    ],
)
def test_labels_may_hold_the_words_of_models(head, label):
    assert predicted(f"TARGET c\nIF x > 1 THEN {head}")[0]["prediction"] == label


@pytest.mark.parametrize("ending", ["rules", "json"])
@pytest.mark.parametrize(
    ("name", "column", "expected"),
    [
        ("tiers", "p_bad", [0.31, 0.091, 0.019]),
        ("tiers", "prediction", ["bad", "good", "good"]),
        ("class-sum", "p_bad", [0.5, 0.33333333, 0.2]),
        ("numeric-sum", "prediction", [201500, 183000, 151000]),
        ("means", "prediction", [240.5, 180, None]),
    ],
)
def test_released_models_open(name, ending, column, expected):
    rows = as_json(
        "predict", ROOT / "tests" / "released" / f"{name}-2.{ending}", write("t.csv", "x,z\n20,u\n15,v\n1,v\n")
    )
    assert [row[column] for row in rows] == expected
