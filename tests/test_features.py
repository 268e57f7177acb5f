import random
from datetime import date, timedelta
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    as_json,
    as_rows,
    conditions,
    is_true,
    planted,
    printed_counts,
    recount,
    refusal,
    run,
    write,
    write_rows,
)

from rulemine.features import sufficiency
from rulemine.features.missing import STRATEGIES


def survey(rows, *options):
    return as_json("features", write_rows("t.csv", rows), "--class", "yes", "--header", *options)["classes"][0]


def test_thresholds_lie_at_class_boundaries():
    rows = [
        {"x": x, "same": "one", "class": label}
        for x, label in [(1, "yes"), (2, "yes"), (3, "no"), (4, "no"), (4, "yes"), (6, "yes")]
    ]
    found = {each["feature"]: (each["p"], each["n"], each["dropped"]) for each in survey(rows)["features"]}
    assert found == {
        "x < 3": (2, 0, None),
        "x >= 4": (2, 1, None),
        "x >= 5": (1, 0, None),
        "same = one": (4, 2, "totally irrelevant: true of every negative"),
        "same != one": (0, 0, "totally irrelevant: true of no positive"),
    }


@settings(max_examples=30)
@given(st.integers(0, 999), st.sampled_from([6, 12, 40]), st.sampled_from(["special", "false"]), st.booleans())
def test_relevancy_and_sufficiency_against_all_pairs(seed, count, missing, divide):
    rows = planted(count, seed, noise=0.3, gaps=0.3)
    rows[0]["class"], rows[1]["class"] = "yes", "no"
    rows = [row | {"y": None if row["y"] is None else row["y"] // 40} for row in rows]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sufficiency, "FEW_PAIRS", 1 if divide else 10**5)
        found = survey(rows, "--missing", missing, "--ignore", "x")
    positives, negatives = ({at for at, row in enumerate(rows, 1) if row["class"] == label} for label in ("yes", "no"))
    told = {}
    for feature in found["features"]:
        true = {at for at, row in enumerate(rows, 1) if is_true(feature, row)}
        assert (feature["p"], feature["n"]) == (len(true & positives), len(true & negatives))
        told[feature["feature"]] = set(product(true & positives, negatives - true))
    kept = [each["feature"] for each in found["features"] if not each["dropped"]]
    for feature in found["features"]:
        name, dominator = feature["feature"], feature["dominated_by"]
        assert str(feature["dropped"]).startswith("totally") == (not told[name])
        assert not dominator or (dominator in kept and told[name] <= told[dominator])
    assert not any(told[first] <= told[second] for first in kept for second in kept if first != second)
    untold = set(product(positives, negatives)).difference(*told.values())
    assert found["sufficient"] == (not untold)
    assert set(map(tuple, found["inseparable_rows"])) <= untold
    assert len(found["inseparable_rows"]) == min(10, len(untold))


def test_a_reduced_set_is_small_and_still_sufficient():
    rows = planted(200)
    kept = [each for each in survey(rows, "--reduce")["features"] if not each["dropped"]]
    truths = {
        label: {
            frozenset(at for at, each in enumerate(kept) if is_true(each, row)) for row in rows if row["class"] == label
        }
        for label in ("yes", "no")
    }
    assert len(kept) <= 10
    assert all(positive - negative for positive, negative in product(truths["yes"], truths["no"]))


DAYS = [date(2024, 1, 1) + timedelta(days=2 * step) for step in range(30)]
PLACES = ["eu/fr/paris", "eu/fr/lyon", "eu/de/bonn", "eu/de/ulm", "us/ny", "us/la", "asia/jp"]
SIZES = ["tiny", "small", "medium", "large", "huge"]
TREE = "{parents: {paris: fr, lyon: fr, fr: eu, bonn: eu, ny: us}}"


@pytest.mark.parametrize(
    ("values", "is_positive", "config", "printed"),
    [
        (list("abcdefgh"), lambda v: v in "bce", "", "v IN {b, c, e}"),
        (list("abcdefgh"), lambda v: v not in "bc", "", "v NOT IN {b, c}"),
        (list("abcd"), lambda v: v != "a", "", "v != a"),
        (range(20), lambda v: 5 <= v < 12, "columns: {v: {unit: kg}}", "5 kg <= v < 12 kg"),
        (range(20), lambda v: 5 <= v < 12, "operators: between", "5 <= v < 12"),
        (range(20), lambda v: v > 12, "operators: '>,<='", "v > 12"),
        ([0, 1], bool, "", "v = 1"),
        (DAYS, lambda v: v >= DAYS[10], "", "v >= 2024-01-20"),
        (SIZES, lambda v: v in SIZES[2:], f"columns: {{v: {{order: {SIZES}}}}}", "v >= medium"),
        (PLACES, lambda v: v.startswith("eu/fr"), "columns: {v: hierarchy}", "v UNDER eu/fr"),
        (PLACES, lambda v: not v.startswith("us"), "columns: {v: hierarchy}", "NOT v UNDER us"),
        (["paris", "lyon", "bonn", "ny"], lambda v: v in ("paris", "lyon"), f"columns: {{v: {TREE}}}", "v UNDER eu/fr"),
        (["a|b", "b | c", "c", "a", "b"], lambda v: "b" in v, "columns: {v: {separator: '|'}}", "v CONTAINS b"),
        (["a;b", "b;c", "c", "a", "b"], lambda v: "b" not in v, "columns: {v: set}", "v LACKS b"),
        ([1, 2, 3, ""], lambda v: v == "", "", "v IS MISSING"),
        (["TRUE", "FALSE", ""], lambda v: v == "TRUE", "", "v = TRUE"),
    ],
)
def test_each_kind_is_learned_printed_read_and_applied(values, is_positive, config, printed):
    draw = random.Random(0)
    rows = [
        {"v": v, "other": draw.choice("xy"), "class": "yes" if is_positive(v) else "no"}
        for v in draw.choices(values, k=300)
    ]
    data, config = write_rows("t.csv", rows), write("c.yaml", config)
    assert f"IF {printed}  THEN" in run("learn", data, "--class", "yes", "--config", config).stdout
    for model in ("m.rules", "m.json"):
        run("learn", data, "--class", "yes", "--config", config, "-o", model)
        assert [row["prediction"] for row in as_rows("predict", model, data)] == [row["class"] for row in rows]


def test_a_group_of_columns():
    colours = ["red", "pink", "blue", "grey"]
    rows = [
        {"hat": a, "coat": b, "class": "yes" if {a, b} <= {"red", "pink"} else "no"}
        for a, b in product(colours, colours)
    ] * 5
    text = run(
        "mine",
        write_rows("t.csv", rows),
        "--class=yes",
        "--top=1",
        "--column-group",
        "hat,coat",
        "--search=hill-climbing",
    ).stdout
    assert "IF {coat, hat} IN {pink, red}  THEN class = yes  # P̂ 20, N̂ 0" in text


@pytest.mark.parametrize(
    "values", [[1e-9, 2e-9], [1e18, 2e18], [-7.5, -7.25], [1.0, 1.0000000000000002], [float("-inf"), float("inf")]]
)
def test_extreme_numbers(values):
    rows = [{"x": value, "class": label} for value, label in zip(values, ("low", "high"), strict=True)] * 10
    run("learn", write_rows("t.csv", rows), "-o", "m.rules")
    assert [row["prediction"] for row in as_rows("predict", "m.rules", "t.csv")] == ["low", "high"] * 10


@pytest.mark.parametrize("operators", ["=", "!=", "<,>=", "in", "not in,<="])
@pytest.mark.parametrize("command", ["learn", "mine"])
def test_only_allowed_operators_are_used(command, operators):
    used = {
        each["op"]
        for each in conditions(
            as_json(
                command,
                write_rows(
                    "t.csv",
                    planted(
                        400,
                        rule=lambda row: (
                            (row["colour"] == "red" and row["town"] < "e" and row["x"] < 80) or row["y"] > 90
                        ),
                    ),
                ),
                "--operators",
                operators,
                "--class=no",
            )
        )
    }
    assert used
    assert used <= set(operators.split(","))


def test_thresholds_are_limited():
    found = survey(planted(500, noise=0.3), "--max-thresholds", 3, "--use", "x")
    assert len({each["value"] for each in found["features"]}) == 3


def gappy():
    """x has no gaps, and the twin mostly tells the colour."""
    pairs = zip(planted(300, gaps=0.15, noise=0.03), planted(300, noise=0.03), strict=True)
    return [row | {"twin": f"{full['colour']}ish" if full["y"] % 4 else "dull", "x": full["x"]} for row, full in pairs]


@pytest.mark.parametrize("missing", STRATEGIES)
@pytest.mark.parametrize("command", ["learn", "mine"])
def test_every_strategy_counts_and_saves_truly(command, missing):
    rows = gappy()
    data = write_rows("t.csv", rows)
    model = as_json(command, data, "--missing", missing)
    counted = [row for row in rows if None not in row.values()] if missing == "drop-rows" else rows
    assert printed_counts(model) == recount(model, counted) != []
    hidden = write_rows("new.csv", [row | {"class": None} for row in rows])
    answers = []
    for name in ("m.rules", "m.json"):
        run(command, data, "--missing", missing, "-o", name)
        answers.append(as_rows("predict", name, hidden))
    assert answers[0] == answers[1]
    assert len(answers[0]) == len(rows)


def test_the_strategies_differ():
    data = write_rows("t.csv", gappy())
    assert len(
        {
            run("mine", data, "--missing", missing, "--score=laplace", "--top=30", "--no-diverse").stdout
            for missing in STRATEGIES
        }
    ) == len(STRATEGIES)


def test_fills():
    data = write("t.csv", "x,colour,class\n" + "1,red,no\n2,red,no\n9,blue,yes\n,,no\n" * 10)
    assert as_json("mine", data, "--missing", "mean")["missing"]["fills"] in (
        {"x": 4},
        {"colour": "red"},
        {"x": 4, "colour": "red"},
    )
    model = as_json(
        "learn", write_rows("t.csv", gappy()), "--missing", "predict", "--use", "x,colour,twin", "--operators", ">=,="
    )
    fills = [fill for fill in model["missing"]["fills"].values() if isinstance(fill, dict)]
    assert {"twin"} <= {each["column"] for fill in fills for each in conditions(fill)} <= {"twin", "x"}


def test_pessimism_avoids_a_gappy_column():
    rows = [{"gappy": "on", "solid": "on", "class": "yes"}] * 20 + [{"gappy": None, "solid": "off", "class": "no"}] * 17
    rows += [{"gappy": "off", "solid": "on", "class": "no"}] * 2 + [{"gappy": "off", "solid": "off", "class": "no"}]
    options = "mine", write_rows("t.csv", rows), "--class=yes", "--top=1", "--max-length=1", "--missing"
    assert [conditions(as_json(*options, missing))[0]["column"] for missing in ("false", "pessimistic")] == [
        "gappy",
        "solid",
    ]


def test_dropping_every_row_is_refused():
    assert "every row" in refusal("learn", write("t.csv", "a,b,class\n1,,x\n,2,y\n"), "--missing", "drop-rows")


def test_a_step_of_a_path_may_hold_a_slash():
    places = ["TV/Audio>tv", "TV/Audio>radio", "TV>old", "Garden>tools"] * 10
    data = write_rows("t.csv", [{"p": place, "class": "yes" if "/" in place else "no"} for place in places])
    run(
        "learn",
        data,
        "--class=yes",
        "-o",
        "m.rules",
        "--config",
        write("c.yaml", "columns: {p: {kind: hierarchy, separator: '>'}}"),
    )
    assert [row["prediction"] for row in as_rows("predict", "m.rules", data)] == ["yes", "yes", "no", "no"] * 10


def test_a_threshold_next_to_infinity_is_finite():
    data = write("t.csv", "x,class\n" + "-inf,a\n1,b\ninf,c\n" * 9)
    run("learn", data, "--operators", "<=,>", "-o", "m.json")
    assert [row["prediction"] for row in as_rows("predict", "m.json", data)] == list("abc") * 9
