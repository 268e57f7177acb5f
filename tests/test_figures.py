"""Every figure of `evaluate`, against a count that goes row by row and pair by pair."""

import math
import random
from collections import Counter
from itertools import groupby
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np
import pytest
from support import CORONARY, as_json, as_rows, planted, refusal, run, write, write_rows

from rulemine import api
from rulemine.evaluation import bins
from rulemine.evaluation.forecasts import Forecasts
from rulemine.evaluation.residuals import Residuals

TIERS = """CLASSES class IN {a, b, c}
COST c AS a = 6
IF x >= 70 THEN class = c WITH 50%, b WITH 30%
ELSE IF y < 30 THEN class = b WITH 60%, c WITH 10%
ELSE class = a WITH 70%, c WITH 10%"""
SUM = """CLASSES class IN {a, b, c}
START class = a WITH 60%, b WITH 30%
IF x >= 70 THEN +20 FOR c
IF y < 30 THEN +10 FOR b
IF x < 20 THEN -10 FOR c"""
DECISIONS = """IF x >= 70 THEN class = c  # P̂ 6, N̂ 2 (P 10, N 40)
ELSE IF y < 30 THEN class = b  # P̂ 8, N̂ 5 (P 15, N 27)"""


class Case(NamedTuple):
    chances: dict
    true: str
    weight: float = 1


def result(*args):
    return as_json("evaluate", *args)["results"][0]


def three_classes(count, seed=0):
    draw, rows = random.Random(seed), planted(count, seed)
    for row in rows:
        row["class"] = draw.choices("abc", [6, 8 if row["y"] < 30 else 2, 7 if row["x"] >= 70 else 0.5])[0]
        row["w"] = draw.choice([0, 0.5, 1, 3])
    return rows


def shares_of(rows):
    totals = Counter()
    for row in rows:
        totals[row["class"]] += row.get("w", 1)
    return {name: weight / totals.total() for name, weight in totals.items()}


def by_tiers(row, _):
    return dict(
        zip(
            "abc",
            (0.2, 0.3, 0.5) if row["x"] >= 70 else (0.3, 0.6, 0.1) if row["y"] < 30 else (0.7, 0.2, 0.1),
            strict=True,
        )
    )


def by_sum(row, _):
    odds = {"a": 6, "b": 6 if row["y"] < 30 else 3, "c": 4 if row["x"] >= 70 else 0.5 if row["x"] < 20 else 1}
    return {name: each / sum(odds.values()) for name, each in odds.items()}


def by_decisions(row, shares):
    if row["x"] < 70 and row["y"] >= 30:
        return shares
    own, chance = ("c", 7 / 10) if row["x"] >= 70 else ("b", 9 / 15)
    return {name: (1 - chance) * share / (1 - shares[own]) for name, share in shares.items()} | {own: chance}


def mean_of(cases, figure):
    return fmean(map(figure, cases), [case.weight for case in cases])


def log_loss(cases):
    return mean_of(cases, lambda case: -math.log(case.chances[case.true]))


def brier(cases):
    return mean_of(cases, lambda case: sum((p - (name == case.true)) ** 2 for name, p in case.chances.items()))


def auc(cases):
    def against_the_rest(name):
        scores = [(round(case.chances[name], 10), case.true == name, case.weight) for case in cases]
        pairs = [((p > q) + (p == q) / 2, v * w) for p, is_it, v in scores if is_it for q, too, w in scores if not too]
        return fmean(*zip(*pairs, strict=True))

    areas = {name: against_the_rest(name) for name in {case.true for case in cases}}
    return mean_of(cases, lambda case: areas[case.true])


def caught(cases, name, share):
    def rank(case):
        return -round(case.chances[name], 10)

    left, found = share * sum(case.weight for case in cases), 0
    for _, group in groupby(sorted(cases, key=rank), rank):
        tie = list(group)
        taken = min(left, sum(case.weight for case in tie))
        found, left = found + taken * mean_of(tie, lambda case: case.true == name), left - taken
    return found


@pytest.mark.parametrize(("rules", "chances"), [(TIERS, by_tiers), (SUM, by_sum), (DECISIONS, by_decisions)])
def test_given_rules_on_weighted_rows(rules, chances):
    rows = three_classes(300)
    shares = shares_of(rows)
    cases = [Case(chances(row, shares), row["class"], row["w"]) for row in rows if row["w"]]
    guesses = [case._replace(chances=shares) for case in cases]
    found = result(write_rows("t.csv", rows), "--rules", write("m.rules", rules), "--weights", "w", "--class", "C")
    assert (found["auc"], found["log_loss"], found["brier"]) == pytest.approx(
        (auc(cases), log_loss(cases), brier(cases))
    )
    assert (found["baselines"]["log_loss"], found["baselines"]["brier"]) == pytest.approx(
        (log_loss(guesses), brier(guesses))
    )
    whole = sum(row["w"] for row in rows)
    for gain in found["curves"]["gains"]:
        expected, flagged = caught(cases, "c", gain["share_flagged"]), gain["share_flagged"] * whole
        assert (gain["flagged"], gain["caught"], gain["precision"], gain["recall"]) == pytest.approx(
            (flagged, expected, expected / flagged, expected / whole / shares["c"])
        )
    assert found["lift"] == pytest.approx(caught(cases, "c", 0.1) / (0.1 * whole) / shares["c"])
    bands = found["curves"]["calibration"]
    assert sum(band["rows"] * band["stated"] for band in bands) == pytest.approx(
        whole * mean_of(cases, lambda case: case.chances["c"])
    )


def test_tiers_worked_out_on_paper():
    rules = write(
        "m.rules", "CLASSES y IN {no, yes}\nCOST yes AS no = 9\nIF x = a THEN y = yes WITH 40%\nELSE y = yes WITH 5%"
    )
    data = write("t.csv", "x,y\n" + "a,yes\n" + "a,no\n" * 3 + "b,yes\n" + "b,no\n" * 5)
    found = result(data, "--rules", rules)
    # The costs make the first tier say yes, which gives three false alarms and one miss.
    assert (found["accuracy"], found["cost"], found["baselines"]["cost"]) == pytest.approx((0.6, 1.2, 0.8))
    assert found["brier"] == pytest.approx((0.6**2 + 3 * 0.4**2 + 0.95**2 + 5 * 0.05**2) / 10)
    assert (found["auc"], found["lift"]) == pytest.approx(((5 + 3 / 2 + 5 / 2) / 16, 1.25))
    assert [
        (band["name"], band["rows"], band["stated"], band["observed"]) for band in found["curves"]["calibration"]
    ] == [
        ("tier 1", 4, 0.4, 1 / 4),
        ("tier 2", 6, 0.05, 1 / 6),
    ]
    assert result(data, "--rules", rules, "--cost", "no", "yes", 2)["cost"] == pytest.approx(0.7)
    assert "maybe" in refusal("evaluate", data, "--rules", rules, "--cost", "maybe", "yes", 2)
    assert "maybe" in refusal("evaluate", data, "--rules", rules, "--class", "maybe")


def test_calibration_by_tenth():
    rules = "START y = yes WITH 50%\n" + "".join(f"IF x >= {x} THEN +1\n" for x in range(1, 20))
    rows = [{"x": x, "y": "yes" if x % 3 == 0 else "no"} for x in range(20)]
    bands = result(write_rows("t.csv", rows), "--rules", write("m.rules", rules), "--class", "yes")["curves"][
        "calibration"
    ]
    assert [band["name"] for band in bands[:2]] == ["top 0–10%", "top 10–20%"]
    for band, low in zip(bands, range(18, -1, -2), strict=True):
        stated = fmean(1 / (1 + 2 ** (-x / 10)) for x in (low, low + 1))
        assert (band["rows"], band["stated"], band["observed"]) == pytest.approx((2, stated, (low % 3 != 1) / 2))


@pytest.mark.parametrize(
    "rules",
    [
        "IF age >= 50 THEN chd = yes ELSE chd = no",
        "IF age >= 60 THEN systolic >= 140  # P̂ 6, N̂ 2 (P 10, N 40)\nELSE systolic >= 100  # P̂ 9, N̂ 1 (P 9, N 1)",
    ],
)
def test_no_probabilities_without_counts_or_with_classes_that_overlap(rules):
    found = result(CORONARY, "--rules", write("m.rules", rules))
    assert [found[name] for name in ("auc", "log_loss", "brier", "lift", "curves")] == [None] * 5
    assert found["cost"] == pytest.approx(1 - found["accuracy"])


def test_a_class_that_the_model_lacks():
    rules = write("m.rules", "CLASSES y IN {a, b}\nIF x = 1 THEN y = a WITH 100%\nELSE y = b WITH 100%")
    found = result(write("t.csv", "x,y\n1,a\n1,a\n2,b\n2,b\n3,c\n"), "--rules", rules)
    assert (found["log_loss"], found["brier"]) == pytest.approx((-math.log(1e-15) / 5, 2 / 5))
    assert found["auc"] == pytest.approx((2 * 1 + 2 * 5 / 6 + 0.5) / 5)


@pytest.mark.parametrize("model", ["risk", "additive"])
def test_folds_against_learning_and_predicting_each(model):
    rows = [row | {"part": "pqr"[at % 3], "w": 1 + at % 2} for at, row in enumerate(three_classes(450))]
    found = result(write_rows("t.csv", rows), f"--{model}", "--group", "part", "--folds", 3, "--weights", "w")
    folds, guesses = [], []
    for part in "pqr":
        seen, unseen = ([row for row in rows if (row["part"] == part) == side] for side in (False, True))
        rules = api.learn(write_rows("seen.csv", seen), ignore=["part"], weights="w", **{model: True})
        answers = api.predict(rules, write_rows("unseen.csv", unseen)).to_pylist()
        chances = ({name: answer[f"p_{name}"] for name in "abc"} for answer in answers)
        folds.append([Case(each, row["class"], row["w"]) for each, row in zip(chances, unseen, strict=True)])
        guesses += [case._replace(chances=shares_of(seen)) for case in folds[-1]]
    cases, areas = [case for fold in folds for case in fold], [*map(auc, folds)]
    assert (found["auc"], found["auc_sd"]) == pytest.approx((fmean(areas), stdev(areas)))
    assert (found["log_loss"], found["brier"]) == pytest.approx((log_loss(cases), brier(cases)))
    assert found["baselines"]["log_loss"] == pytest.approx(log_loss(guesses))
    assert found["curves"]["subject"] == "c"
    assert found["curves"]["gains"][5]["caught"] == pytest.approx(sum(caught(fold, "c", 0.1) for fold in folds))


def priced(count, seed):
    draw = random.Random(seed)
    return [
        {"x": row["x"], "w": draw.choice([1, 2]), "price": round(1e9 + 50 * (row["x"] >= 60) + draw.gauss(0, 9), 2)}
        for row in planted(count, seed)
    ]


def errors_of(answers, rows):
    weights, errors = [row["w"] for row in rows], [each - row["price"] for each, row in zip(answers, rows, strict=True)]
    mean = fmean([row["price"] for row in rows], weights)
    variance, squared = fmean([(row["price"] - mean) ** 2 for row in rows], weights), fmean(np.square(errors), weights)
    return {"r2": 1 - squared / variance, "rmse": math.sqrt(squared), "mae": fmean(np.abs(errors), weights)}


def test_a_number_on_a_test_file_beside_the_training_mean():
    seen, unseen = priced(300, 1), priced(200, 2)
    data, test = write_rows("seen.csv", seen), write_rows("unseen.csv", unseen)
    found = result(data, "--test", test, "--weights", "w")
    answers = api.predict(api.learn(data, weights="w"), test)["prediction"].to_pylist()
    mean = fmean([row["price"] for row in seen], [row["w"] for row in seen])
    assert {name: found[name] for name in ("r2", "rmse", "mae")} == pytest.approx(errors_of(answers, unseen), abs=1e-4)
    assert found["baselines"] == pytest.approx(errors_of([mean] * 200, unseen), abs=1e-4)
    assert found["r2"] > 0.8
    write_rows(test, [{"x": row["x"], "price": row["price"]} for row in unseen])
    assert result(data, "--test", test, "--weights", "w")["rows"] == 200


def test_means_worked_out_on_paper():
    rules = write("m.rules", "IF x = a THEN y AVERAGES 10\nIF x = b THEN y AVERAGES 20")
    found = result(write("t.csv", "x,y\na,9\na,13\nb,20\nb,26\nc,99\na,\n"), "--rules", rules)
    assert (found["rows"], found["unanswered"], found["mae"], found["baselines"]["mae"]) == (4, 1, 2.5, 6)
    assert (found["r2"], found["rmse"]) == pytest.approx((1 - 46 / 170, math.sqrt(46 / 4)))
    assert [(band["stated"], band["observed"]) for band in found["curves"]["calibration"]] == [(20, 23), (10, 11)]
    assert [each["share"] for each in found["curves"]["errors"] if each["share"]] == [0.25] * 4
    assert (found["curves"]["errors"][0]["low"], found["curves"]["errors"][-1]["high"]) == (-6, 1)
    assert result(write("t.csv", "x,y\na,0.1\na,0.1\na,0.1\n"), "--rules", rules)["r2"] is None
    assert "no test row" in refusal("evaluate", write("t.csv", "x,y\nc,1\n"), "--rules", rules)
    assert "cannot be measured" in refusal("evaluate", write("t.csv", "x,y\na,1e200\n"), "--rules", rules)
    assert "numeric target" in refusal("evaluate", "t.csv", "--rules", rules, "--class", "a")


def test_batches_add_up_in_bounded_memory(monkeypatch):
    draw = np.random.default_rng(0)
    chance = draw.random(20_000)
    is_yes = draw.random(20_000) < chance

    def forecasts(rows):
        weights = np.column_stack([~is_yes, is_yes, 0 * chance])
        return Forecasts.of(["no", "yes"], np.column_stack([1 - chance, chance])[rows], weights[rows])

    totals = {"no": (~is_yes).sum(), "yes": is_yes.sum()}
    exact = forecasts(slice(None)).auc(totals)
    monkeypatch.setattr(bins, "MOST_BINS", 500)
    parts = forecasts(slice(100)) + forecasts(slice(100, 9000)) + forecasts(slice(9000, None))
    assert len(parts.rankings["yes"].keys) <= 500
    assert parts.rankings["yes"].sums == pytest.approx(forecasts(slice(None)).rankings["yes"].sums)
    assert parts.auc(totals) == pytest.approx(exact, abs=1e-3)

    true = 1e9 + np.sort(chance)
    first, second = (Residuals.of(0 * each, each, 1 + 0 * each) for each in np.split(true, [5000]))
    assert (first + second).squares == pytest.approx(true.var() * len(true), rel=1e-5)


def test_the_three_kinds_of_model_share_folds():
    options = CORONARY, "--folds", 3
    compared = as_json("evaluate", *options, "--risk", "--additive")["results"]
    assert [each["models"] for each in compared] == [{"decisions": 3}, {"tiers": 3}, {"sum": 3}]
    for each, flag in zip(compared, ["--no-risk", "--risk", "--additive"], strict=True):
        assert each | {"options": {}} == result(*options, flag)
    assert [float(row["auc"]) for row in as_rows("evaluate", *options, "--risk", "--additive")] == pytest.approx(
        [each["auc"] for each in compared]
    )
    assert "numeric target" in refusal("evaluate", *options, "--risk", "--additive", "--target", "systolic")


def test_a_plain_evaluation_says_what_was_learned():
    draw = random.Random(0)
    rows = planted(3000, rule=lambda row: draw.random() < (0.25 if row["x"] >= 80 else 0.03))
    assert "The model: tiers," in run("evaluate", write_rows("t.csv", rows), "--folds", 2).stdout


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--risk", "--additive", "--cost", "yes", "no", 5],
        [
            "--no-optimize",
            "--missing",
            "mean",
            "--missing",
            "special",
            "--score",
            "m-estimate",
            "--score",
            "laplace",
            "--search",
            "hill-climbing",
            "--search",
            "beam",
        ],
        ["--target", "systolic", "--frontier"],
    ],
)
def test_text_fits_80_columns(options):
    assert max(map(len, run("evaluate", CORONARY, "--folds", 2, *options).stdout.splitlines())) <= 80
