"""What `mine` finds by default, and segments of a number."""

import itertools

import numpy as np
import pyarrow as pa
import pytest
from support import CORONARY, as_json, refusal, run, write_rows
from test_searches import EXACT
from test_sums import columns, priced, risky

import rulemine
from rulemine.objectives.mean_test import MeanTest
from rulemine.rules.apply import covers


@pytest.mark.parametrize(
    ("score", "power"),
    [
        ("mean-shift", 0.5),
        ("impact", 1),
        ("mean-difference", 0),
        ("mean-shift(a=0.2)", 0.2),
        ("mean-shift(a=0.8)", 0.8),
    ],
)
@pytest.mark.parametrize("direction", ["high", "low", "both"])
def test_exact_searches_give_brute_forces_means(score, power, direction):
    for seed in range(2):
        random = np.random.default_rng(seed)
        table = {name: random.choice(["p", "q", "r"], 40) for name in "ab"} | {"x": random.integers(6, size=40)}
        values = random.lognormal(size=40).round(3) + (table["a"] == "p")
        features = [(table[name] == label) == equal for name in "ab" for label in "pqr" for equal in (True, False)]
        features += [(table["x"] >= cut) == above for cut in range(1, 6) for above in (True, False)]
        bodies = (body for length in (1, 2, 3) for body in itertools.combinations(features, length))
        distinct = {cover.tobytes(): cover for cover in map(np.logical_and.reduce, bodies) if cover.sum() >= 2 + seed}
        signs = {"high": [1], "low": [-1], "both": [1, -1]}[direction]
        expected = sorted(
            sign * cover.mean() ** power * (values[cover].mean() - values.mean()) / values.std()
            for cover in distinct.values()
            for sign in signs
        )[::-1][:8]
        for search in EXACT:
            options = {"search": search, "score": score, "direction": direction, "top": 8, "min_positives": 2 + seed}
            found = rulemine.mine(pa.table(table | {"y": values}), **options)
            assert [rule.score for rule in found.rules] == pytest.approx(expected, abs=1e-6)
            assert found.optimal


def test_a_segment_has_its_figures():
    table = priced(2000)
    rules = as_json("mine", write_rows("t.csv", pa.table(table).to_pylist()), "--direction", "high")["rules"]
    inside = table["price"][(table["y"] < 30) & (table["colour"] == "red")]
    expected = {
        "rows": len(inside),
        "mean": inside.mean(),
        "median": np.median(inside),
        "difference": inside.mean() - table["price"].mean(),
        "share_of_total": inside.sum() / table["price"].sum(),
    }
    assert {key: rules[0][key] for key in expected} == pytest.approx(expected, rel=1e-4)
    assert all(rule["difference"] > 0 and rule["p_value"] < 0.05 for rule in rules)


@pytest.mark.parametrize("skew", [0, 3])
def test_the_p_value_of_a_mean_bounds_the_permutation_test(skew):
    random = np.random.default_rng(0)
    values = np.exp(skew * random.normal(size=14)) + random.normal(size=14)
    subsets = np.array([np.isin(np.arange(14), each) for each in itertools.combinations(range(14), 5)])
    sums, test = subsets @ values, MeanTest(values, np.ones(14))
    for place in np.argsort(-sums)[[0, 3, 20, 100, 500]]:
        assert test.p_value(subsets[place], 0) >= min(1, 2 * np.mean(sums >= sums[place])) - 1e-9
    assert test.p_value(subsets[sums.argmax()], 0) < 0.01


def test_noise_gives_only_segments_that_are_marked():
    unmarked = 0
    for seed in range(20):
        random, table = columns(300, seed)
        model = rulemine.mine(pa.table(table | {"price": random.lognormal(0, 2, 300)}), top=2)
        unmarked += rulemine.to_text(model).count("may be chance") < len(model.rules)
        assert model.rules
    assert unmarked <= 1


def test_findings_are_different_and_better_than_the_base_rate():
    data = pa.table(risky(20_000))
    model = rulemine.mine(data, positive="bad")
    masks = list(covers(model, rulemine.api.read(data)))
    assert all((a & b).sum() < 0.6 * (a | b).sum() for a, b in itertools.combinations(masks, 2))
    assert {name for rule in model.rules for each in rule.body for name in each.columns} == {"x", "y", "z", "colour"}
    assert len(model.rules) <= 4
    assert all(rule.counts.lift > 1 and not rule.may_be_chance for rule in model.rules)


@pytest.mark.parametrize("options", [{}, {"score": "lift"}, {"search": "opus", "score": "lift", "min_positives": 20}])
@pytest.mark.parametrize("of_number", [False, True])
def test_one_day_in_a_year_is_found(of_number, options):
    random, table = columns(30_000)
    seconds, day = random.integers(365 * 86400, size=30_000), 200 * 86400 + 7 * 3600
    inside = (day <= seconds) & (seconds < day + 86400)
    table["time"] = pa.array(seconds, pa.timestamp("s"))
    if of_number:
        table["delay"], options = random.normal(size=30_000) + 2 * inside, {**options, "score": "mean-shift"}
    else:
        table["class"] = np.where(random.random(30_000) < 0.03 + 0.6 * inside, "late", "fine")
        options = {**options, "positive": "late"}
    model = rulemine.mine(pa.table(table), **options)
    covered = rulemine.predict(model, pa.table(table))["rule"].to_numpy() == "1"
    assert inside[covered].mean() > 0.8
    # A part of the day can have the best lift by luck.
    assert covered[inside].mean() > (0.2 if "min_positives" in options else 0.75)


def test_a_proof_says_which_thresholds_it_covers():
    assert "with 15 thresholds" in run("mine", CORONARY, "--search", "opus").stderr
    assert "thresholds" not in run("mine", CORONARY, "--search=opus", "--max-thresholds=0", "--max-length=1").stderr


@pytest.mark.parametrize("command", ["learn", "mine"])
@pytest.mark.parametrize("make", [risky, priced])
def test_a_column_that_all_but_gives_the_answer_is_pointed_out(command, make):
    table = make(2000)
    assert "away" not in run(command, write_rows("t.csv", pa.table(table).to_pylist()), "--ignore", "z,y").stderr
    *_, outcome = table.values()
    leak = outcome * 1.19 if make is priced else np.where(outcome == "bad", "letter", "none")
    leak[:3] = leak[3:6]
    rows = pa.table({"later": leak} | table).to_pylist()
    assert "'later' alone gives" in run(command, write_rows("t.csv", rows)).stderr


def test_names_and_repeated_identifiers_are_left_out():
    random, table = columns(1500)
    others = {
        "guest": [f"Guest {number}" for number in random.integers(600, size=1500)],
        "customer_id": random.integers(150, size=1500) + 1000,
        "shop_id": random.integers(30, size=1500),
        "town": [f"Town {number}" for number in random.zipf(1.3, 1500)],
    }
    left_out = rulemine.api.read(pa.table(others | table)).left_out
    assert left_out == {"guest": "identifier", "customer_id": "identifier"}


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--direction", "high"], "--direction"),
        (["--score", "impact"], "number"),
        (["--target", "BMI", "--score", "lift"], "mean-shift"),
        (["--target", "BMI", "--class", "20"], "--nominal"),
    ],
)
def test_options_for_the_other_kind_of_target_are_refused(options, named):
    assert named in refusal("mine", CORONARY, *options)


def test_a_padded_identifier_is_left_out_without_a_warning():
    rows = [{"Customer ID": f"{7 * at + 3:06}", **row} for at, row in enumerate(pa.table(priced(200)).to_pylist())]
    assert run("learn", write_rows("t.csv", rows), "--quiet").stderr == ""
