"""`check` of tiers, sums and means."""

import json
import math
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pytest
from support import ROOT, as_json, as_rows, refusal, run, write

import rulemine
from rulemine.checking.model_drift import compare_means
from rulemine.checking.outcomes import Sample

TIERS = "CLASSES c IN {no, yes}\nIF x = 1 THEN c = yes WITH 50%\nELSE c = yes WITH 2%"
SUM = "CLASSES c IN {no, yes}\nSTART c = yes WITH 20%\nIF x = 1 THEN +20"
NUMBERS = "START c = 10\nIF x = 1 THEN +5"
MEANS = "IF x = 1 THEN c AVERAGES 15"


def data(*groups, name="t.csv", header="x,c"):
    """Each group is a line and how often it stands in the file."""
    return write(name, f"{header}\n" + "".join(f"{line}\n" * times for line, times in groups))


def rates(high, low, rows=1000, high_rows=None, name="t.csv"):
    high_rows = high_rows or rows
    above, below = round(high * high_rows), round(low * rows)
    return data(("1,yes", above), ("1,no", high_rows - above), ("0,yes", below), ("0,no", rows - below), name=name)


def failures(rules, *arguments):
    report = json.loads(run("check", write("m.rules", rules), *arguments, "--format=json", status=1).stdout)
    return [(each["gate"], each["rule"]) for each in report["failures"]]


def passes(rules, *arguments):
    return as_json("check", write("m.rules", rules), *arguments)["passed"]


def test_rows_of_the_other_class_are_no_violations():
    report = as_json("check", write("m.rules", SUM), rates(0.5, 0.2), "--violations", "v.csv")
    assert (report["version"], report["model"], report["violating_rows"], report["accuracy"]) == (2, "sum", 0, None)
    assert [(each["rows"], each["expected"]["yes"], each["observed"]["yes"]) for each in report["rules"]] == [
        pytest.approx((1000, 0.5, 0.5)),
        pytest.approx((2000, 0.35, 0.35)),
    ]
    assert Path("v.csv").read_text() == "file,line,rule,x,c\n"


def test_a_rate_has_to_be_beyond_both_chance_and_the_tolerance():
    assert failures(TIERS, rates(0.5, 0.06)) == [("calibration", "default")]
    assert failures(TIERS, rates(0.6, 0.02)) == [("calibration", 1)]
    assert failures(SUM, rates(0.5, 0.4)) == [("calibration", "start")]
    assert passes(TIERS, rates(0.6, 0.06, rows=50))
    assert passes(TIERS, rates(0.54, 0.028, rows=50_000))
    assert passes(TIERS, rates(0.6, 0.06), "--drift-tolerance", 0.2)
    assert failures(TIERS.replace("2%", "0.2%"), rates(0.5, 0.006, rows=10_000)) == [("calibration", "default")]


def test_a_probability_from_few_rows_is_held_to_less():
    def with_counts(half):
        return TIERS.replace("50%", f"50%  # P̂ {half}, N̂ {half}")

    assert passes(with_counts(10), rates(0.7, 0.02))
    assert failures(with_counts(500), rates(0.7, 0.02)) == [("calibration", 1)]


def test_every_class_is_compared():
    rules = "CLASSES c IN {a, b, d}\nELSE c = a WITH 50%, b WITH 40%"
    assert passes(rules, data(("0,a", 500), ("0,b", 400), ("0,d", 100)))
    assert failures(rules, data(("0,a", 500), ("0,b", 100), ("0,d", 400))) == [("calibration", "default")] * 2


def test_drift_since_a_baseline():
    baseline = "--baseline", ROOT / "tests/released/check-2.json"
    assert passes(TIERS, rates(0.46, 0.02, rows=10_000), *baseline)
    # The baseline has 46%, so each is within the tolerance of the stated 50%.
    assert failures(TIERS, rates(0.54, 0.02, rows=10_000), *baseline) == [("drift", 1)]
    assert failures(TIERS, rates(0.46, 0.02, high_rows=500), *baseline) == [("drift", 1), ("drift", "default")]


@pytest.mark.parametrize("rules", [NUMBERS, MEANS])
def test_drift_of_a_mean(rules):
    def around(mean):
        return data((f"1,{mean - 3}", 200), (f"1,{mean + 3}", 200), ("0,9", 2000), ("0,11", 2000), ("1,", 7))

    run("check", write("m.rules", rules), around(15), "-o", "before.json")
    first = json.loads(Path("before.json").read_text())["rules"][0]
    assert (first["rows"], first["p"], first["observed"], first["expected"]) == (407, 400, {"c": 15}, {"c": 15})
    assert first["standard_deviation"] == pytest.approx(3 * math.sqrt(400 / 399))
    assert passes(rules, around(15.3), "--baseline", "before.json")
    assert failures(rules, around(16), "--baseline", "before.json") == [("drift", 1)]
    assert passes(rules, around(16), "--baseline", "before.json", "--drift-tolerance", 0.5)


def test_files_add_up_without_losing_the_spread_of_large_numbers():
    files = [data((f"1,{10**12 + each}", 2), name=f"{each}.csv") for each in (1, 2, 6)]
    (rule,) = as_json("check", write("m.rules", MEANS), *files)["rules"]
    assert (rule["observed"]["c"], rule["standard_deviation"]) == (10**12 + 3, pytest.approx(math.sqrt(28 / 5)))


@pytest.mark.parametrize("rules", [TIERS, SUM, NUMBERS, MEANS])
@pytest.mark.parametrize("header", ["x,other", "x,c"])
def test_a_batch_without_its_target_is_checked_for_coverage(rules, header):
    def batch(covered):
        return data(("1,", covered), ("0,", 1000 - covered), header=header)

    output = run("check", write("m.rules", rules), batch(20), "--junit", "j.xml").stdout
    assert "t.csv has no values of c" in output
    assert "Without --baseline" in ElementTree.parse("j.xml").find(".//system-out").text
    run("check", "m.rules", "t.csv", "-o", "before.json")
    assert passes(rules, batch(25), "--baseline", "before.json")
    assert ("drift", 1) in failures(rules, batch(60), "--baseline", "before.json")


def test_broken_data_fails_a_model():
    counted = TIERS.replace("50%", "50%  # P̂ 100, N̂ 100 (P 116, N 884)")
    assert ("empty-column", None) in failures(counted, data((",no", 98), (",yes", 2)))
    assert ("escaped", 1) in failures(counted, data(("7,", 200)))
    assert ("calibration", 1) in failures(counted, data(("1,Ja", 100), ("1,Nein", 100), ("0,Nein", 800)))
    assert "no column 'x'" in refusal("check", "m.rules", data(("1,no", 5), header="y,c"))
    assert "line 3: 'many'" in refusal("check", write("m.rules", NUMBERS), data(("1,5", 1), ("1,many", 1)))


@pytest.mark.parametrize("rules", [TIERS, SUM, NUMBERS, MEANS])
@pytest.mark.parametrize("gate", ["--min-precision", "--max-violations", "--min-accuracy"])
def test_gates_on_violations_are_refused(rules, gate):
    assert f"{gate}: it does not apply to" in refusal("check", write("m.rules", rules), data(("1,", 3)), gate, 1)


def test_other_gates():
    assert failures(TIERS, rates(0.5, 0.02), "--min-coverage", 0.6) == [("coverage", None)]
    assert "without --baseline" in refusal("check", write("m.rules", NUMBERS), data(("1,5", 3)), "--drift-tolerance", 1)


def test_a_failure_shows_in_every_format():
    arguments = "check", write("m.rules", TIERS), rates(0.5, 0.06)
    message = "yes is 6.0% of its 1,000 rows with a class, and the rules expect 2.0%."
    assert message in run(*arguments, "--junit", "j.xml", status=1).stdout
    assert message in run(*arguments, "--format=html", status=1).stdout
    assert ElementTree.parse("j.xml").find(".//failure").attrib == {"type": "calibration", "message": message}
    rows = as_rows(*arguments, status=1)
    assert [(row["expected_yes"], row["observed_yes"], row["passed"]) for row in rows] == [
        ("0.5", "0.5", "true"),
        ("0.02", "0.06", "false"),
    ]


@pytest.mark.parametrize(("learned_on", "checked_on"), [(300, 5000), (5000, 100)])
def test_unchanged_data_seldom_fails_tiers(learned_on, checked_on):
    draw, risks = np.random.default_rng(0), np.array([0.6, 0.3, 0.1, 0.02])

    def sample(rows):
        tiers = draw.choice(4, rows, p=[0.05, 0.1, 0.25, 0.6])
        return tiers, draw.random(rows) < risks[tiers]

    def fails():
        tiers, bad = sample(learned_on)
        lines = []
        for tier, opening in enumerate(["IF x = 0 THEN", "ELSE IF x = 1 THEN", "ELSE IF x = 2 THEN", "ELSE"]):
            p, n = bad[tiers == tier].sum(), (~bad[tiers == tier]).sum()
            lines.append(f"{opening} c = true WITH {(p + 0.5) / (p + n + 1):.1%}  # P̂ {p}, N̂ {n}")
        table = pa.table(dict(zip("xc", sample(checked_on), strict=True)))
        return not rulemine.check(rulemine.parse_rules("\n".join(lines)), table, drift_tolerance=0)

    assert sum(fails() for _ in range(200)) <= 2


@pytest.mark.parametrize("sizes", [(3, 1000), (20, 1000), (1000, 20), (300, 300)])
@pytest.mark.parametrize(("spread", "zeros"), [(0.01, 0), (2, 0), (1, 0.95)])
def test_the_test_of_means_holds_on_skewed_numbers(sizes, spread, zeros):
    draw = np.random.default_rng(0)

    def samples(rows):
        values = draw.lognormal(0, spread, (2000, rows)) * (draw.random((2000, rows)) >= zeros)
        return [Sample(rows, *each) for each in zip(values.mean(axis=1), values.std(axis=1, ddof=1), strict=True)]

    alarms = sum(compare_means(old, new, 0)[1] < 0.005 for old, new in zip(*map(samples, sizes), strict=True))
    # An exact test would give 20 on average, with a standard deviation of 4.5.
    assert alarms <= 33


def test_the_test_of_means_is_close_to_a_table_of_t():
    # With 20 degrees of freedom, 0.5% of t lies above 2.845.
    _, chance = compare_means(Sample(21, 0, 1), Sample(21, 2.845 * math.sqrt(2 / 21), 1), 0)
    assert 0.005 <= chance < 0.0052
