"""Tiers of risk, and policies for flagging one class."""

import numpy as np
import pyarrow as pa
import pytest
from support import CORONARY, as_json, refusal, run, write, write_rows
from test_sums import columns, effects, risky

import rulemine
from rulemine.learners.rounding import rounded_probabilities


def saved(table):
    return write_rows("t.csv", pa.table(table).to_pylist())


def test_the_planted_tiers_are_found_with_their_probabilities():
    random, table = columns(30_000)
    truth = np.select([table["x"] >= 90, (table["y"] < 30) & (table["colour"] == "red")], [0.4, 0.15], 0.02)
    table["class"] = np.where(random.random(30_000) < truth, "bad", "good")
    model = rulemine.learn(pa.table(table), risk=True)
    assert model.size <= 4
    assert rulemine.predict(model, pa.table(table))["p_bad"].to_numpy() == pytest.approx(truth, rel=0.12)


def test_tiers_hold_on_new_rows():
    deviations, tops = [], []
    for seed in range(24):
        model, new = rulemine.learn(pa.table(risky(4000, seed)), risk=True), risky(1000, 100 + seed)
        stated = rulemine.predict(model, pa.table(new))["p_bad"].to_numpy()
        for level in np.unique(stated):
            outcomes = new["class"][stated == level] == "bad"
            deviations.append((outcomes.mean() - level) / (level * (1 - level) / len(outcomes)) ** 0.5)
        tops.append(deviations[-1])
    assert np.mean(np.abs(deviations) > 1.96) < 0.13
    assert np.mean(tops) > -0.6


def test_three_classes_get_a_probability_each():
    random, table = columns(6000)
    shares = np.where((table["x"] >= 50)[:, None], [0.6, 0.3, 0.1], [0.1, 0.2, 0.7])
    table["class"] = np.array(["a", "b", "c"])[(random.random(6000)[:, None] > shares.cumsum(axis=1)).sum(axis=1)]
    answers = rulemine.predict(rulemine.learn(pa.table(table), risk=True), pa.table(table))
    assert np.abs(np.array([answers[f"p_{name}"] for name in "abc"]).T - shares).mean() < 0.02


def test_a_plain_learn_gives_tiers_where_decisions_say_nothing():
    data = saved(risky(5000))
    result = run("learn", data)
    assert "WITH" in result.stdout
    assert "--no-risk" in result.stderr
    insisted = run("learn", data, "--no-risk")
    assert "WITH" not in insisted.stdout
    assert "chance" not in insisted.stderr
    assert as_json("learn", CORONARY)["model"] == "rules"


def test_a_missed_rare_class_points_to_risk():
    random, table = columns(5000)
    table["class"] = np.where(random.random(5000) < np.where(table["x"] >= 97, 1, 0.06), "bad", "good")
    result = run("learn", saved(table))
    assert "WITH" not in result.stdout
    assert "--risk" in result.stderr


@pytest.mark.parametrize("kind", ["risk", "additive"])
def test_noise_has_no_tiers_and_no_points(kind):
    found = 0
    for seed in range(20):
        random, table = columns(400, seed)
        table["class"] = random.choice(["bad", "good"], 400, p=[0.15, 0.85])
        found += bool(rulemine.learn(pa.table(table), **{kind: True}).rules)
    assert found <= 1


@pytest.mark.parametrize("kind", ["risk", "additive"])
@pytest.mark.parametrize("options", [{"costs": [("bad", "good", 9)]}, {"balance": True}])
def test_costs_move_the_decision_and_not_the_probabilities(kind, options):
    table = pa.table(risky(5000))
    plain, costly = (rulemine.predict(rulemine.learn(table, **{kind: True}, **each), table) for each in ({}, options))
    assert plain["p_bad"] == costly["p_bad"]
    line = 0.1 if "costs" in options else np.mean(table["class"].to_numpy() == "bad")
    stated, is_flagged = costly["p_bad"].to_numpy(), costly["prediction"].to_numpy() == "bad"
    assert stated[~is_flagged].max() <= line <= stated[is_flagged].min()


def test_limits_and_budgets_hold_on_tiers():
    def learned(**limits):
        return rulemine.learn(pa.table(risky(8000)), risk=True, **limits)

    assert len(learned(max_rules=2).rules) == 2
    assert learned(max_conditions=3).size == 3
    assert {rule.size for rule in learned(max_length=1).rules} == {1}
    assert min(rule.counts.p for rule in learned(min_positives=150).rules) >= 150
    assert min(rule.counts.p for rule in learned().rules) < 150
    assert 0 < len(learned(significance=1e-30).rules) < len(learned().rules)
    assert learned(simplicity=30).size < learned().size


def test_given_tiers_stay_on_top():
    start = write("start.rules", "IF z < 10 THEN class = bad WITH 77%\nELSE class = bad WITH 1%\n")
    model = rulemine.learn(pa.table(risky(5000)), start=start)
    assert (model.rules[0].body[0].columns, model.rules[0].probabilities[0], len(model.rules) > 1) == (
        ("z",),
        0.77,
        True,
    )


@pytest.mark.parametrize("kind", [{}, {"risk": True}, {"additive": True}])
@pytest.mark.parametrize("policy", [{"min_precision": 0.2}, {"max_coverage": 0.12}])
def test_a_policy_is_kept_and_catches_nearly_all_that_can_be_caught(kind, policy):
    table = risky(10_000)
    model = rulemine.learn(pa.table(table), positive="bad", **kind, **policy)
    is_flagged, is_bad = (
        rulemine.predict(model, pa.table(table))["prediction"].to_numpy() == "bad",
        table["class"] == "bad",
    )
    assert is_bad[is_flagged].mean() >= policy.get("min_precision", 0)
    assert is_flagged.mean() <= policy.get("max_coverage", 1)
    by_truth = [effects(table) >= level for level in np.unique(effects(table))]
    allowed = [
        rows
        for rows in by_truth
        if is_bad[rows].mean() >= policy.get("min_precision", 0) and rows.mean() <= policy.get("max_coverage", 1)
    ]
    assert is_bad[is_flagged].sum() >= 0.9 * max(is_bad[rows].sum() for rows in allowed)


@pytest.mark.parametrize("kind", [[], ["--risk"], ["--additive"]])
def test_a_policy_that_nothing_can_meet_says_what_can_be_had(kind):
    message = refusal("learn", saved(risky(3000)), "--class", "bad", "--min-precision", 0.95, *kind)
    assert "--min-precision" in message
    assert "reach about 0." in message


def test_a_default_below_the_floor_is_pointed_out():
    assert "closing ELSE" in run("learn", saved(risky(3000)), "--min-precision", 0.97, "-q").stderr


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--risk", "--additive"], "--risk"),
        (["--risk", "--preset", "cn2"], "--preset"),
        (["--additive", "--unordered"], "--unordered"),
        (["--risk", "--min-precision", "0.5"], "--class"),
        (["--max-coverage", "0.1"], "--class"),
        (["--class", "yes", "--max-coverage", "0.1", "--balance"], "--balance"),
    ],
)
def test_options_that_do_not_apply_are_refused(options, named):
    assert named in refusal("learn", CORONARY, *options)


@pytest.mark.parametrize(
    ("shares", "rows", "expected"),
    [
        ([0.3147, 0.6853], 200, (0.31, 0.69)),
        ([0.3147, 0.6853], 100_000, (0.315, 0.685)),
        ([0.99987, 0.00013], 100, (0.99987, 0.00013)),
        ([0.001, 0.002, 0.003, 0.994], 100, (0.002, 0.002, 0.002, 0.994)),
    ],
)
def test_probabilities_have_the_digits_that_their_rows_vouch_for(shares, rows, expected):
    assert rounded_probabilities(np.array(shares), rows) == expected


def test_predictions_can_be_ranked():
    data = saved({"id": np.arange(300) + 7} | risky(300))
    rules = write(
        "m.rules", "CLASSES class IN {bad, good}\nSTART class = bad WITH 5%\nIF x >= 70 THEN +9\nIF y < 30 THEN +4\n"
    )
    plain = as_json("predict", rules, data, "--keep", "id")
    assert as_json("predict", rules, data, "--keep", "id", "--rank", "BAD") == sorted(
        plain, key=lambda row: -row["p_bad"]
    )
    assert "'bad'" in refusal("predict", rules, data, "--rank", "bda")
    assert "--risk" in refusal("predict", write("d.rules", "ELSE class = bad"), data, "--rank", "bad")


def test_a_tier_that_is_too_large_for_the_coverage_is_narrowed():
    run("learn", CORONARY, "--class", "yes", "--max-coverage", 0.1, "--output", "m.rules")
    assert 50 <= sum(row["prediction"] == "yes" for row in as_json("predict", "m.rules", CORONARY)) <= 60
