import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    CORONARY,
    accuracy,
    answer,
    as_json,
    as_rows,
    conditions,
    planted,
    printed_counts,
    read_rows,
    recount,
    refusal,
    run,
    size,
    write,
    write_rows,
)

from rulemine import tuning
from rulemine.learners.presets import PRESETS


def learn(rows, *options):
    return as_json("learn", write_rows("t.csv", rows), *options)


def three_classes(row):
    return (
        "a"
        if row["x"] < 30 and row["shape"] == "round"
        else "b"
        if row["town"] < "d" and row["y"] > 40
        else "c"
        if row["colour"] == "red"
        else "a"
    )


def noisy(count=900, seed=0):
    draw = random.Random(seed)
    return [
        row | ({"class": draw.choice("abc")} if draw.random() < 0.1 else {})
        for row in planted(count, seed, rule=three_classes)
    ]


@settings(max_examples=40)
@given(
    st.integers(0, 999),
    st.integers(3, 200),
    st.sampled_from([[], ["--no-optimize"], ["--unordered"], ["--class=yes"], ["--balance"]]),
)
def test_printed_counts_equal_a_row_by_row_count(seed, count, options):
    rows = planted(count, seed, noise=0.1, gaps=0.1)
    rows[0]["class"] = "yes"
    rows[1] |= {"class": None, "x": 1}
    model = learn(rows, "--header", *options)
    assert printed_counts(model) == recount(model, rows)
    run("learn", "t.csv", "--header", "-o", "m.rules", *options)
    assert [row["prediction"] for row in as_rows("predict", "m.rules", "t.csv", "--header")] == [
        answer(model, row) for row in rows
    ]


@pytest.mark.parametrize("count", [600, 5000])
def test_planted_rules_are_recovered_from_noise(count):
    model = learn(planted(count, noise=0.1))
    assert size(model) == 4
    assert accuracy(model, planted(2000, seed=1)) > 0.98


def test_large_tables_go_through_samples(monkeypatch):
    monkeypatch.setattr(tuning, "SEARCH_ROWS", 1000)
    monkeypatch.setattr(tuning, "MOST_ROWS", 5000)
    rows = planted(8000, noise=0.05)
    model = learn(rows)
    assert (size(model), printed_counts(model)) == (4, recount(model, rows))


def test_a_rare_pattern_is_found():
    def rare(row):
        return row["x"] >= 97 and row["colour"] == "red"

    model = learn(planted(4000, rule=rare, noise=0.001))
    assert accuracy(model, planted(4000, seed=1, rule=rare)) == 1


def test_the_optimiser_shortens_the_list():
    textbook, optimised, unseen = (
        learn(noisy(), "--no-optimize"),
        learn(noisy()),
        planted(2000, 1, rule=three_classes),
    )
    assert size(optimised) < size(textbook)
    assert accuracy(optimised, unseen) >= max(0.98, accuracy(textbook, unseen))


def test_the_dial():
    rows = planted(900, noise=0.05, rule=lambda row: row["x"] + row["y"] > 100)
    sizes = [size(learn(rows, "--simplicity", value)) for value in (0.1, 1, 15)]
    assert sizes[0] > sizes[1] > sizes[2]


def test_a_budget_gives_the_best_list_that_fits():
    rows = planted(
        1000,
        rule=lambda row: (
            (row["x"] >= 50 and row["y"] < 90 and row["town"] != "oak") or (row["x"] < 3 and row["shape"] == "round")
        ),
    )
    model = learn(rows, "--max-conditions", 1)
    best = max(sum((row["x"] >= cut) == (row["class"] == "yes") for row in rows) for cut in range(100)) / len(rows)
    assert size(model) == 1
    assert accuracy(model, rows) == pytest.approx(best, abs=0.005)


@pytest.mark.parametrize(
    "how", [[], ["--no-optimize"], ["--unordered"], ["--preset=ripper"], ["--missing=sample"], ["--time-limit=0"]]
)
def test_limits_hold_on_the_final_rules(how):
    rows = noisy()
    assert len(learn(rows, "--max-rules", 2, *how)["rules"]) in (1, 2)
    assert 0 < size(learn(rows, "--max-conditions", 3, *how)) <= 3
    assert {size({"rules": [rule]}) for rule in learn(rows, "--max-length", 1, *how)["rules"]} == {1}
    assert min(rule["p"] for rule in learn(rows, "--min-positives", 100, *how)["rules"]) >= 100
    assert all(
        rule["p"] >= 0.95 * (rule["p"] + rule["n"]) for rule in learn(rows, "--min-precision", "95%", *how)["rules"]
    )


def test_limits_are_named_when_no_rule_is_found():
    assert "No rule was found within --min-positives 5000" in run("learn", CORONARY, "--min-positives", 5000).stderr


@pytest.mark.parametrize("preset", PRESETS)
def test_presets(preset):
    rows = planted(400, noise=0.02)
    model = learn(rows, "--preset", preset)
    assert printed_counts(model) == recount(model, rows)
    assert accuracy(model, planted(1000, seed=1)) > 0.85


def test_aq_is_complete_and_consistent():
    rows = planted(200, noise=0.1)
    assert accuracy(learn(rows, "--preset", "aq"), rows) == 1


def test_unordered_rules_cover_every_class_and_come_best_first():
    rules = learn(noisy(), "--unordered")["rules"]
    confidences = [(rule["p"] + 1) / (rule["p"] + rule["n"] + 2) for rule in rules]
    assert {rule["head"]["value"] for rule in rules} == set("abc")
    assert confidences == sorted(confidences, reverse=True)


def test_a_weight_of_two_is_two_rows():
    rows = noisy(300)
    weighted = learn([row | {"w": at % 3} for at, row in enumerate(rows)], "--weights", "w")
    assert weighted["rules"] == learn([row for at, row in enumerate(rows) for _ in range(at % 3)])["rules"]
    assert "w" not in weighted["columns"]


def test_tiny_weights_are_relative():
    assert size(learn([row | {"w": 0.001} for row in planted(400)], "--weights", "w")) == 4


@pytest.mark.parametrize("options", [["--balance"], ["--cost", "yes", "no", 20]])
def test_costs_make_a_weak_rare_pattern_worth_a_rule(options):
    draw = random.Random(0)
    rows = planted(5000, rule=lambda row: row["x"] >= 90 and draw.random() < 0.25)
    assert learn(rows, "--no-risk")["rules"] == []
    model = learn(rows, *options)
    assert [answer(model, rows[0] | {"x": x}) for x in (50, 95)] == ["no", "yes"]


def test_the_same_bytes_whatever_the_threads_and_the_order_of_columns():
    rows = noisy(12_000)
    first = run("learn", write_rows("t.csv", rows), "--jobs", 1).stdout
    assert run("learn", write_rows("t.csv", [dict(reversed(row.items())) for row in rows]), "--jobs", 3).stdout == first


def test_starting_rules_stay_on_top():
    rows = planted(600)
    model = learn(rows, "--start", write("s.rules", "IF x >= 60 AND colour = red THEN class = yes"))
    assert [each["value"] for each in model["rules"][0]["conditions"]] == [60, "red"]
    assert (size(model), accuracy(model, rows), printed_counts(model)) == (4, 1, recount(model, rows))


def test_columns_to_use_or_ignore():
    def used(*options):
        return {each["column"] for each in conditions(learn(planted(600), *options))}

    assert used("--ignore", "x,colour", "--ignore", "town") == used("--use", "y", "--use", "SHAPE") == {"y", "shape"}


def test_identifiers_are_left_out():
    rows = [
        {"n": at, "name": f"p{at}", **row}
        for at, row in enumerate(sorted(planted(200), key=lambda row: row["class"]), 1)
    ]
    assert not {"n", "name"} & set(learn(rows)["columns"])
    assert "n" in learn(rows, "--keep-identifiers")["columns"]
    assert "'n' alone gives the class away" in run("learn", "t.csv", "--keep-identifiers", "-q").stderr


def test_a_head_makes_classes_of_a_number():
    model = as_json("learn", CORONARY, "--head", "systolic >= 140")
    assert model["default"] == {"column": "systolic", "op": "<", "value": 140}
    assert printed_counts(model) == recount(model, read_rows(CORONARY)) != []


def test_the_rest_is_the_other_label_or_the_negated_head():
    assert learn(planted(300), "--class", "no")["default"] == "yes"
    model = learn(noisy(), "--class", "b")
    assert (model["default"], {rule["head"]["value"] for rule in model["rules"]}) == (
        {"column": "class", "op": "!=", "value": "b"},
        {"b"},
    )


def test_degenerate_tables():
    assert learn([{"x": x, "empty": None, "class": "only"} for x in (3, 1, 2)])["default"] == "only"
    assert learn([{"x": "same", "class": label} for label in ("yes", "no", "no")])["default"] == "no"
    assert learn([{"x": None, "class": "yes"}])["default"] == "yes"


def test_many_classes_and_a_class_of_one_row():
    rows = [{"code": f"k{at % 300}", "class": at % 300} for at in range(1800)] + [{"code": "k0", "class": 999}]
    assert accuracy(learn(rows), [row | {"class": str(row["class"])} for row in rows]) > 0.99


def test_learned_lists_pass_lint():
    for seed in range(3):
        run("learn", write_rows("t.csv", noisy(seed=seed)), "--simplicity", 0.3, "-o", "m.rules")
        assert "No faults" in run("lint", "m.rules").stdout


@pytest.mark.parametrize("command", ["learn", "mine", "features", "evaluate"])
@pytest.mark.parametrize("options", [["--use", "class"], ["--missing", "drop-columns"]])
def test_no_column_left_to_test(command, options):
    result = run(command, write_rows("t.csv", planted(60, gaps=0.3)), *options)
    assert "No column is left" in result.stderr


def test_starting_rules_fit_themselves_to_the_table():
    rows = planted(600, gaps=0.02, rule=lambda row: row["x"] >= 50)
    model = learn(rows, "--start", write("s.rules", "IF X IS MISSING THEN CLASS = no"))
    assert [each["op"] for each in conditions(model)] in (["missing", "<"], ["missing", ">="])
    assert "Did you mean 'yes'" in refusal("learn", "t.csv", "--start", write("s.rules", "IF x > 1 THEN class = yess"))
    everything = write("s.rules", "IF TRUE THEN class = yes")
    assert len(learn(rows, "--start", everything, "--column-group", "colour,shape")["rules"]) == 1


def test_a_head_keeps_its_spelling_and_unit():
    rows = [row | {"zone": f"0{row['x'] // 40}"} for row in planted(200)]
    assert learn(rows, "--head", "zone = 01")["rules"][0]["head"]["value"] == "01"
    assert learn(rows, "--head", "x >= 40 kg")["columns"]["x"]["unit"] == "kg"
