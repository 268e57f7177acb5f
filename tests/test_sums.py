"""Sums of rules, for classes and for numbers."""

import math

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import CORONARY, SAMPLES, as_json, refusal, run, write, write_rows

import rulemine
from rulemine.features.missing import STRATEGIES
from rulemine.kernels.codes import to_bits
from rulemine.kernels.sums import add_points, add_up_covers
from rulemine.learners.additive.scorecard import CLOSELY, Scorecard, Term
from rulemine.learners.body_search import NO_BODY
from rulemine.learners.problem import Entry
from rulemine.objectives.sum_losses import LogisticLoss, SquaredLoss
from rulemine.rules.writing import body_text


def columns(rows, seed=0):
    random = np.random.default_rng(seed)
    numbers = {name: random.integers(100, size=rows) for name in ("x", "y", "z")}
    return random, numbers | {"colour": random.choice(["red", "green", "blue"], rows)}


def effects(c):
    return 1.0 * (c["x"] >= 70) + 2.0 * ((c["y"] < 30) & (c["colour"] == "red")) - 0.7 * (c["z"] >= 80)


def risky(rows, seed=0):
    random, c = columns(rows, seed)
    return c | {"class": np.where(random.random(rows) < 1 / (1 + np.exp(3 - effects(c))), "bad", "good")}


def priced(rows, seed=0, noise=100):
    random, c = columns(rows, seed)
    return c | {"price": 5000 + 1000 * effects(c) + random.normal(0, noise, rows)}


def points_of(model):
    return {" AND ".join(sorted(body_text(rule.body, {}).split(" AND "))): rule.points for rule in model.rules}


PLANTED = {"x >= 70": 1.0, "colour = red AND y < 30": 2.0, "z >= 80": -0.7}


@given(st.integers(0, 10**6))
def test_the_kernels_add_up_as_a_matrix_does(seed):
    random = np.random.default_rng(seed)
    covers, rows, values = random.random((5, 128)) < 0.4, random.random(128) < 0.7, random.normal(size=128)
    assert add_up_covers(to_bits(covers.ravel()).reshape(5, 2), to_bits(rows), values) == pytest.approx(
        (covers & rows) @ values
    )
    scores, points = values.copy(), random.normal(size=5)
    add_points(to_bits(covers.ravel()).reshape(5, 2), points, scores)
    assert scores == pytest.approx(values + points @ covers)


@pytest.mark.parametrize("kind", ["squared", "two classes", "three classes"])
def test_derivatives_are_those_of_the_loss(kind):
    random = np.random.default_rng(0)
    weights, labels = random.random(8) + 0.5, np.arange(8) % (3 if kind == "three classes" else 2)
    loss = {
        "squared": lambda: SquaredLoss(random.normal(size=8), weights),
        "two classes": lambda: LogisticLoss(labels, weights, [1], 0),
        "three classes": lambda: LogisticLoss(labels, weights, [0, 1, 2], None),
    }[kind]()

    def total_with(row, change):
        loss.scores[0, row] += change
        loss.rescored(0)
        total = loss.total()
        loss.scores[0, row] -= change
        loss.rescored(0)
        return total

    for row, (fall, curvature) in enumerate(zip(*loss.derivatives(0), strict=True)):
        lower, same, higher = (total_with(row, change) for change in (-1e-3, 0, 1e-3))
        assert fall == pytest.approx((lower - higher) / 2e-3, abs=1e-5)
        assert curvature == pytest.approx((lower - 2 * same + higher) / 1e-6, abs=1e-4)


def test_points_and_their_worth_are_those_of_least_squares():
    random = np.random.default_rng(0)
    covers = np.vstack([np.ones(128, bool), random.random((3, 128)) < 0.5])
    values = np.array([1, 2, -1, 0.1]) @ covers + random.normal(size=128)
    loss = SquaredLoss(values, np.ones(128))
    loss.shrinkage = 0
    card = Scorecard(loss, to_bits(covers[0]), Term(Entry(NO_BODY, 0)))
    for cover in covers[1:]:
        card.add(Term(Entry(NO_BODY, 0)), to_bits(cover))
    card.converge(CLOSELY)
    best, (errors,), _, _ = np.linalg.lstsq(covers.T.astype(float), values, rcond=None)
    fewer, (more_errors,), _, _ = np.linalg.lstsq(covers[:3].T.astype(float), values, rcond=None)
    assert card.points == pytest.approx(best, abs=1e-6)
    worth = (more_errors - errors) / 2
    card.prune(np.array([-np.inf, 5, 5, worth - 1e-4]))
    assert len(card.terms) == 4
    card.prune(np.array([-np.inf, 5, 5, worth + 1e-4]))
    assert card.points == pytest.approx(fewer, abs=1e-6)


@pytest.mark.parametrize("kind", ["additive", "risk"])
def test_the_number_of_threads_changes_nothing(kind):
    table = pa.table(risky(20_000))
    assert len({str(rulemine.learn(table, jobs=jobs, **{kind: True})) for jobs in (1, 2, 5)}) == 1


def test_planted_log_odds_are_found():
    model = rulemine.learn(pa.table(risky(60_000)), additive=True)
    assert points_of(model) == pytest.approx({body: 10 * each / math.log(2) for body, each in PLANTED.items()}, abs=1.6)
    assert model.default.probabilities[0] == pytest.approx(1 / (1 + math.exp(3)), rel=0.06)


def test_planted_amounts_are_found_and_nothing_else():
    model = rulemine.learn(pa.table(priced(3000)))
    assert points_of(model) == pytest.approx({body: 1000 * each for body, each in PLANTED.items()}, rel=0.02)
    assert model.default.points == pytest.approx(5000, abs=10)


def test_a_sum_without_noise_is_exact():
    model = rulemine.learn(pa.table(priced(1000, noise=0)), numeric="price")
    assert (model.default.points, points_of(model)) == (5000, {body: 1000 * each for body, each in PLANTED.items()})


def test_a_few_extreme_values_do_not_take_over():
    table = priced(3000)
    table["price"][:5] *= 1e4
    found = points_of(rulemine.learn(pa.table(table)))
    assert {body: found[body] for body in PLANTED} == pytest.approx({b: 1000 * p for b, p in PLANTED.items()}, rel=0.05)
    assert max(map(abs, found.values())) < 2200


def test_extreme_values_that_a_rule_explains_are_believed():
    table = priced(3000)
    table["kind"] = np.where(np.arange(3000) < 30, "yacht", "boat")
    table["price"][:30] += 1e6
    assert points_of(rulemine.learn(pa.table(table), target="price"))["kind = yacht"] == pytest.approx(1e6, rel=0.01)


def test_a_rare_class_that_is_certain_gets_a_high_probability():
    _, table = columns(20_000)
    table["class"] = np.where((table["x"] >= 99) & (table["colour"] == "red"), "bad", "good")
    answers = rulemine.predict(rulemine.learn(pa.table(table), additive=True), pa.table(table))
    assert answers["p_bad"].to_numpy()[table["class"] == "bad"].min() > 0.8


def test_three_classes():
    _, table = columns(2000)
    table["class"] = np.select([table["x"] >= 70, table["y"] < 30], ["a", "b"], "c")
    answers = rulemine.predict(rulemine.learn(pa.table(table), additive=True), pa.table(table))
    assert answers["prediction"].to_pylist() == table["class"].tolist()


def test_rules_on_one_column_stand_together_and_none_repeats():
    random, table = columns(4000)
    table["price"] = table["x"] + table["y"] / 2 + 3 * (table["colour"] == "red") + random.normal(0, 20, 4000)
    model = rulemine.learn(pa.table(table))
    firsts = [rule.body[0].columns for rule in model.rules]
    assert firsts == sorted(firsts, key=firsts.index)
    assert (firsts[0], len({rule.body for rule in model.rules})) == (("x",), len(firsts))


@pytest.mark.parametrize("make", [risky, priced])
def test_limits_and_budgets_hold(make):
    def learned(**limits):
        return rulemine.learn(pa.table(make(5000)), additive=True, **limits)

    assert len(learned(max_rules=2).rules) == 2
    assert learned(max_conditions=3).size == 3
    assert {rule.size for rule in learned(max_length=1).rules} == {1}
    least = 600 if make is priced else 200
    assert min(rule.counts.p for rule in learned(min_positives=least).rules) >= least
    assert min(rule.counts.p for rule in learned().rules) < least
    assert learned(simplicity=2000).size < learned().size
    assert {each.op for rule in learned(operators="=").rules for each in rule.body} == {"="}


def test_a_row_of_weight_two_is_two_rows():
    table = risky(1500)
    weights = np.arange(1500) % 2 + 1
    doubled = pa.table({name: np.repeat(column, weights) for name, column in table.items()})
    weighted = rulemine.learn(pa.table({"w": weights} | table), weights="w", additive=True)
    assert weighted.with_default == rulemine.learn(doubled, additive=True).with_default


@pytest.mark.parametrize("missing", STRATEGIES)
@pytest.mark.parametrize("kind", ["--additive", "--risk"])
def test_every_strategy_for_gaps_works(kind, missing):
    run("learn", CORONARY, kind, "--missing", missing, "--output", "m.json")
    assert as_json("evaluate", CORONARY, "--rules", "m.json")["results"][0]["auc"] > 0.75


def test_given_rules_keep_their_points_and_the_rest_is_learned():
    start = write("start.rules", "START price = 0\nIF x >= 70 THEN +1000\nIF z < 5 THEN +1\n")
    model = rulemine.learn(pa.table(priced(3000)), start=start)
    assert [rule.points for rule in model.rules[:2]] == [1000, 1]
    assert points_of(model) == pytest.approx({"z < 5": 1} | {b: 1000 * p for b, p in PLANTED.items()}, rel=0.03)


def test_given_decisions_get_points():
    start = write("start.rules", "IF x >= 70 THEN class = bad\n")
    first = rulemine.learn(pa.table(risky(20_000)), start=start, additive=True).rules[0]
    assert (body_text(first.body, {}), first.points) == ("x >= 70", pytest.approx(14.4, abs=2))


@pytest.mark.parametrize("skew", [0, 2])
def test_a_shuffled_number_has_no_rules(skew):
    found = 0
    for seed in range(80):
        random, table = columns(300, seed)
        noise = random.normal(size=300)
        found += bool(rulemine.learn(pa.table(table | {"price": np.exp(skew * noise) + noise})).rules)
    assert found <= 4


def numbers_file(cells):
    return write_rows("t.csv", [{"x": at % 7, "y": at % 5, "price": cell} for at, cell in enumerate(cells)])


def test_rows_with_no_target_are_counted():
    assert "no target: 2" in run("learn", numbers_file([*range(60), "", "NA"])).stderr


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        ([*range(60), "soon"], [], "line 62"),
        ([5] * 20, ["--numeric", "price"], "always 5"),
        ([*range(60), "inf"], ["--numeric", "price"], "inf"),
        (range(60), ["--class", "3"], "--nominal"),
        (range(60), ["--risk"], "--nominal"),
        (range(60), ["--balance"], "--nominal"),
        (range(60), ["--search", "beam"], "--search"),
    ],
)
def test_bad_numeric_targets_are_named(cells, options, message):
    assert message in refusal("learn", numbers_file(cells), *options)


def test_few_values_are_classes_unless_declared():
    data = numbers_file([at % 7 for at in range(200)])
    assert [as_json("learn", data, *options)["model"] for options in ([], ["--numeric", "price"])] == ["rules", "sum"]
    assert as_json("learn", numbers_file(range(60)), "--nominal", "price")["model"] == "rules"


def test_effects_that_add_up_are_not_taken_for_joint_ones():
    model = rulemine.learn(SAMPLES / "houses.csv")
    assert sorted(rule.size for rule in model.rules) == [1, 1, 1, 1, 1, 2]
