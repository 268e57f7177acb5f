import json
import random
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import ROOT, SAMPLES, as_json, planted, printed_counts, read_rows, recount, refusal, run, write, write_rows

import rulemine

RULE = "IF kind = dog THEN legs = 4"


def dogs(good, bad, cats=0, name="t.csv"):
    return write(name, "kind,legs\n" + "dog,4\n" * good + "dog,3\n" * bad + "cat,4\n" * cats)


@pytest.mark.parametrize(
    ("ending", "options", "status"),
    [
        ("", [], 1),
        (" AT LEAST 99%", [], 0),
        (" AT LEAST 99.1%", [], 1),
        (" AT LEAST 99.1%", ["--max-violations", 5], 1),
        ("", ["--min-precision", 0.99], 0),
        ("", ["--min-precision", 0.991], 1),
        ("", ["--max-violations", 1], 0),
        ("", ["--max-violations", 0], 1),
        ("", ["--min-accuracy", 0.99], 0),
        ("", ["--min-accuracy", 0.991], 1),
        ("", ["--min-coverage", 0.5], 1),
        (" AT LEAST 99%", ["--min-coverage", 0.5], 0),
        (" AT LEAST 99%", ["--min-coverage", 0.51], 1),
    ],
)
def test_gates(ending, options, status):
    output = run("check", write("r.rules", RULE + ending), dogs(99, 1, cats=100), *options, status=status).stdout
    assert ("FAILED" if status else "PASSED") in output


def test_a_missing_head_is_counted_apart():
    data = write("t.csv", "kind,legs\ndog,4\ndog,\n")
    assert as_json("check", write("r.rules", RULE), data)["rules"][0]["head_missing"] == 1
    assert as_json("check", write("r.rules", "IF TRUE THEN legs IS PRESENT"), data, status=1)["rules"][0]["n"] == 1


def test_violations_have_file_and_line():
    first, second = (
        write("a.csv", 'Pets\n\nkind,legs,note\ndog,4,"two\nlines"\n\ndog,3,\n'),
        write("b.csv", "legs,kind\n=1+1,cat\n=1+1,dog\n"),
    )
    rules = write("r.rules", 'IF kind = dog THEN legs = "4"')
    output = run("check", rules, first, second, "--violations", "v.csv", "--junit", "j.xml", status=1).stdout
    assert "a.csv:7: kind = dog, legs = 3" in output
    assert Path("v.csv").read_text() == "file,line,rule,kind,legs\na.csv,7,1,dog,3\nb.csv,3,1,dog,'=1+1\n"
    assert "b.csv:3" in ElementTree.parse("j.xml").find(".//testcase/failure").text


def test_junit_survives_any_text():
    rules = write("r.rules", 'IF TRUE THEN "<a&b>" = "x\\u0001"\nIF TRUE THEN "<a&b>" IS PRESENT')
    run("check", rules, write("t.csv", "<a&b>\n]]>\x1b[31m\n"), "--junit", "j.xml", status=1)
    assert [len(case) for case in ElementTree.parse("j.xml").iter("testcase")] == [1, 0]


def test_good_files_do_not_hide_a_bad_one():
    report = as_json(
        "check",
        write("r.rules", RULE + " AT LEAST 90%"),
        dogs(1000, 0, name="a.csv"),
        dogs(5, 5, name="b.csv"),
        status=1,
    )
    assert [failure["file"] for failure in report["failures"]] == ["b.csv"]


@pytest.mark.parametrize(
    ("good", "bad", "cats", "status"),
    [(900, 100, 1000, 0), (7, 3, 10, 0), (87_000, 13_000, 100_000, 0), (750, 250, 1000, 1), (450, 50, 1500, 1)],
)
def test_drift_has_to_be_significant_and_large(good, bad, cats, status):
    rules = write("r.rules", RULE + " AT LEAST 50%")
    run("check", rules, dogs(900, 100, 1000), "-o", "before.json")
    assert as_json("check", rules, dogs(good, bad, cats), "--baseline", "before.json", status=status)["passed"] == (
        not status
    )


def test_the_drift_tolerance_and_released_reports():
    options = (
        "check",
        write("r.rules", RULE + " AT LEAST 50%"),
        dogs(750, 250, 1000),
        "--baseline",
        ROOT / "tests/released/check-1.json",
    )
    assert "drifted from 90.0% to 75.0%" in run(*options, status=1).stdout
    assert "PASSED" in run(*options, "--drift-tolerance", 0.2).stdout


def test_broken_data_does_not_escape():
    rules = write("r.rules", RULE + "  # P̂ 300, N̂ 0 (P 900, N 100)")
    assert "wholly empty" in run("check", rules, write("t.csv", "kind,legs\n,4\n,3\n"), status=1).stdout
    assert "judges no row" in run("check", rules, dogs(0, 0, cats=100), status=1).stdout
    assert "PASSED" in run("check", rules, dogs(0, 0, cats=5)).stdout


@pytest.mark.parametrize(
    ("rules", "data", "cause"),
    [
        (RULE, "kind,b\ndog,1\n", "no column 'legs'"),
        (RULE, "kind,legs\n", "no rows"),
        ("", "kind\ndog\n", "no rules"),
        (RULE, "kind,legs\ncat,4\ncat,four\n", "line 3"),
    ],
)
def test_bad_input_is_never_a_pass(rules, data, cause):
    write("j.xml", "earlier")
    assert cause in refusal("check", write("r.rules", rules), write("t.csv", data), "--junit", "j.xml")
    # The report of an earlier run stays only if the rules are at fault.
    assert (cause in Path("j.xml").read_text()) if rules else (Path("j.xml").read_text() == "earlier")


def related(count, seed):
    draw = random.Random(seed)
    return [
        row
        | {
            "region": "north" if (row["town"] < "d") != (draw.random() < 0.003) else "south",
            "corners": "none" if row["shape"] == "round" else "four",
            "usual": "rare" if draw.random() < 0.01 else "common",
        }
        for row in planted(count, seed)
    ]


@pytest.fixture
def contract():
    run("mine", write_rows("good.csv", related(3000, 0)), "--all-targets", "-o", "c.json")
    return json.loads(Path("c.json").read_text())


def columns_in_rules(contract):
    return {each["column"] for rule in contract["rules"] for each in (*rule["conditions"], rule["head"])}


def test_a_contract_is_small_true_and_not_repetitive(contract):
    rules = contract["rules"]
    assert printed_counts(contract) == recount(contract, read_rows("good.csv"))
    assert len(rules) <= 12
    assert all(0.8 <= rule["at_least"] < 1 for rule in rules)
    assert "region" in {rule["head"]["column"] for rule in rules}
    assert "usual" not in columns_in_rules(contract)
    # Of the four ways to say that round things have no corners, two are contrapositives of the others.
    assert sum({rule["head"]["column"], rule["conditions"][0]["column"]} == {"shape", "corners"} for rule in rules) == 2


def test_a_contract_passes_good_data_and_fails_damaged_data(contract):
    assert all(rulemine.check("c.json", write_rows("new.csv", related(1500, seed))).passed for seed in range(1, 6))
    rows = related(3000, 1)
    for name in sorted(columns_in_rules(contract)):
        cells = [row[name] for row in rows]
        recoded = [cell + 1000 if isinstance(cell, int) else f"new {cell}" for cell in cells]
        for damaged in (random.Random(0).sample(cells, len(cells)), [None] * len(cells), recoded):
            data = write_rows("new.csv", [row | {name: cell} for row, cell in zip(rows, damaged, strict=True)])
            assert not rulemine.check("c.json", data).passed, name


def test_unrelated_columns_give_no_rules():
    assert as_json("mine", write_rows("t.csv", planted(2000, noise=0.5)), "--all-targets")["rules"] == []


def test_the_worked_example():
    assert "PASSED" in run("check", SAMPLES / "coronary.rules", SAMPLES / "coronary-new.csv").stdout
    assert "Rule 3" in run("check", SAMPLES / "coronary.rules", SAMPLES / "coronary-broken.csv", status=1).stdout


def test_rules_that_judge_little_are_pointed_out():
    assert "judges no row" in run("check", write("r.rules", "IF kind = dgo THEN legs = 4"), dogs(9, 0)).stderr
    rules = write("r.rules", RULE + "  # P̂ 300, N̂ 0 (P 900, N 100)")
    assert "judges 1.0% of the rows" in run("check", rules, dogs(10, 0, cats=990)).stderr


def test_a_rule_too_small_for_a_tolerance_is_not_in_a_contract():
    rules = rulemine.mine(write_rows("t.csv", related(150, 0)), all_targets=True).rules
    assert min(rule.at_least for rule in rules) > 0.4
