"""Tables that are not held. The bounds are lowered, and the counts are worked out here from the invented rows."""

import io
import logging
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest

import rulemine
from rulemine import api, tuning
from rulemine.data.sample import Sample
from rulemine.errors import InputError
from rulemine.features.space import stratified_sample
from rulemine.rules.json_form import to_json

ROWS, SAMPLED = 80_000, 3_000


@pytest.fixture(autouse=True)
def low_bounds(monkeypatch):
    monkeypatch.setattr(tuning, "MOST_ROWS", SAMPLED)
    monkeypatch.setattr(tuning, "HELD_CELLS", 1)


def invented():
    random = np.random.default_rng(1)
    x, z = random.normal(size=(2, ROWS)).round(3)
    town = random.choice(["ash", "elm", "oak"], ROWS)
    label = np.where(((x > 0.5) & (town != "oak")) ^ (random.random(ROWS) < 0.1), "yes", "no")
    amount = (5 * (x > 0.5) + 3 * (town == "elm") + random.normal(20, 1, ROWS)).round(3)
    weight = (random.random(ROWS) * 3).round(1)
    return {"n": np.arange(ROWS), "x": x, "z": z, "town": town, "w": weight, "amount": amount, "class": label}


COLUMNS = invented()
TABLE = pa.table(COLUMNS)
USE = ["x", "z", "town"]


def written(table, name="t.csv"):
    Path(name).parent.mkdir(exist_ok=True)
    pyarrow.csv.write_csv(table, name, pyarrow.csv.WriteOptions(quoting_style="none"))
    return name


def in_parts(table, *cuts):
    for number, (start, end) in enumerate(zip((0, *cuts), (*cuts, len(table)), strict=True)):
        written(table[start:end], f"parts/{number}.csv")
    return "parts"


def with_cells(name, cells):
    column = COLUMNS[name].astype(str).astype(object)
    column[list(cells)] = list(cells.values())
    return pa.table(COLUMNS | {name: column})


def cover_of(rule):
    """By this file's own reading of the conditions."""
    cover = np.ones(ROWS, bool)
    for each in rule.body:
        cells = COLUMNS[each.columns[0]]
        if each.bounds:
            tests = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
            true = np.all([tests[str(op)](cells, value) for op, value in each.bounds], axis=0)
        else:
            true = np.isin(cells, each.values) ^ (str(each.op) in ("!=", "not in"))
        cover &= true ^ each.negated
    return cover


def model_of(data, **options):
    return rulemine.learn(data, use=USE, **options).with_default


@pytest.mark.parametrize(
    "options",
    [
        *({}, {"risk": True}, {"additive": True}, {"weights": "w"}, {"where": "z < 1"}),
        *({"optimize": False}, {"unordered": True}, {"preset": "ripper"}),
    ],
)
def test_counts_are_those_of_all_the_rows(options):
    rules, table, _ = api.learning(written(TABLE), use=USE, **options)
    assert isinstance(table, Sample)
    assert table.rows < 2 * SAMPLED
    weights = COLUMNS["w"] if "weights" in options else np.ones(ROWS)
    left = COLUMNS["z"] < (1 if "where" in options else np.inf)
    assert rules.rules
    for rule in rules.rules if "unordered" in options else rules.with_default:
        cover, is_right = cover_of(rule) & left, COLUMNS["class"] == rule.head.values[0]
        sides = (cover & is_right, cover & ~is_right, left & is_right, left & ~is_right)
        assert rule.counts == pytest.approx([weights[rows].sum() for rows in sides], rel=1e-9)
        if "risk" in options:
            assert min(abs(each - rule.counts.precision) for each in rule.probabilities) < 0.006
        left = left & ~cover if rules.ordered else left


def test_every_form_of_the_data_gives_one_model(monkeypatch):
    expected = model_of(written(TABLE), jobs=1)
    pyarrow.parquet.write_table(TABLE, "t.parquet", row_group_size=7_001)
    for data in ("t.csv", TABLE, "t.parquet", in_parts(TABLE, 10, 41_234)):
        assert model_of(data, jobs=3) == expected
    for name in ("t.csv", "t.parquet"):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(Path(name).read_bytes()))))
        assert model_of("-") == expected


def test_a_sorted_file_is_sampled_evenly_and_a_late_small_class_stays_whole():
    data = with_cells("class", dict.fromkeys(range(ROWS - 40, ROWS), "rare")).sort_by("class")
    table = api.learning(written(data), use=USE).table
    column = table.columns["class"]
    assert np.count_nonzero(column.values == column.labels.index("rare")) == 40
    true_sizes = np.unique(data["class"].to_numpy(), return_counts=True)[1]
    assert np.bincount(column.values, table.weights) == pytest.approx(true_sizes)
    assert np.histogram(table.origins, 4, (0, ROWS), weights=table.weights)[0] == pytest.approx(ROWS / 4, rel=0.12)


def test_the_rare_side_of_a_head_stays_whole():
    rules, table, _ = api.learning(written(TABLE), use=USE, head="amount > 29.5", risk=True)
    assert np.count_nonzero(table.columns["amount"].values > 29.5) == np.count_nonzero(COLUMNS["amount"] > 29.5)
    assert np.count_nonzero(COLUMNS["amount"] > 29.5) == rules.rules[0].counts.P


@pytest.mark.parametrize("kind", [{}, {"risk": True}, {"additive": True}])
def test_a_coverage_holds_on_all_the_rows(kind):
    rules = rulemine.learn(written(TABLE), use=USE, positive="yes", max_coverage=0.22, **kind)
    assert 0.1 < np.mean(rulemine.predict(rules, TABLE)["prediction"].to_numpy() == "yes") <= 0.22


def test_rules_to_start_from_are_counted_too():
    Path("s.rules").write_text("IF z > 2 THEN class = no")
    first, second, *_ = model_of(written(TABLE), start="s.rules", min_positives=2_000)
    assert first.counts.p + first.counts.n == np.count_nonzero(COLUMNS["z"] > 2)
    assert second.counts.p >= 2_000


def test_segments_have_their_true_means_and_medians():
    rules, table, _ = api.mining(written(TABLE), use=USE, target="amount")
    assert isinstance(table, Sample)
    assert rules.rules
    for rule in rules.rules:
        inside, every = COLUMNS["amount"][cover_of(rule)], COLUMNS["amount"]
        figures = (inside.mean(), np.median(inside), inside.mean() - every.mean(), inside.sum() / every.sum())
        assert rule.counts.p == len(inside)
        assert rule.summary == pytest.approx(figures, rel=1e-8)


def test_what_is_said_of_the_table_is_true_of_all_its_rows(caplog):
    caplog.set_level(logging.INFO, "rulemine")
    learned = api.learning(written(with_cells("z", {70_001: "", 70_002: "NA"})), ignore=["amount"], missing="drop-rows")
    assert learned.table.left_out["n"] == "row counter"
    assert "Read 80,000 rows" in caplog.text
    assert "Gaps: 2." in caplog.text
    assert "left out for their gaps: 2." in caplog.text
    assert f"yes ({np.count_nonzero(COLUMNS['class'] == 'yes'):,})" in caplog.text
    assert sum(learned.rules.rules[0].counts[2:]) == ROWS - 2


def test_a_number_that_is_mostly_missing_still_gives_a_full_sample():
    data = pa.table(COLUMNS | {"amount": pa.array(COLUMNS["amount"] + COLUMNS["n"] / 1e9, mask=COLUMNS["n"] % 10 > 0)})
    rules, table, _ = api.learning(written(data), use=USE, target="amount")
    known = ~table.columns["amount"].gaps
    assert np.count_nonzero(known) == pytest.approx(SAMPLED, rel=0.1)
    assert table.weights[known].sum() == pytest.approx(ROWS / 10)
    assert rules.rules[0].counts.P == ROWS / 10


def test_late_text_in_a_column_of_numbers():
    with pytest.raises(InputError, match=r"line 70003: 'oops' in column 'z'(.|\n)*--nominal"):
        model_of(written(with_cells("z", {70_001: "oops"})))
    words = with_cells("z", {row: f"w{row}" for row in range(ROWS // 2, ROWS)})
    assert not api.learning(written(words), use=USE).table.columns["z"].is_numeric


def test_only_a_search_for_the_true_best_rules_holds_the_table():
    assert api.mining(written(TABLE), use=USE, search="opus", max_length=1).table.rows == ROWS
    assert api.learning("t.csv", use=["town"], optimize=False).table.rows < ROWS


@pytest.mark.parametrize("seed", [0, 1, 42])
def test_a_sample_does_not_depend_on_a_column_from_a_common_seed(seed):
    x = np.random.default_rng(seed).integers(100, size=ROWS)
    assert x[stratified_sample(np.zeros(ROWS, int), ROWS // 4)].mean() == pytest.approx(49.5, abs=1)


def test_a_report_says_that_it_rests_on_a_sample():
    assert "of the 80,000 rows" in api.learn_report(written(TABLE), use=USE).html


@pytest.mark.parametrize("rows", [100, ROWS])
def test_a_huge_target_is_named_by_its_line(rows):
    data = written(with_cells("amount", {90: "1e200"})[:rows])
    with pytest.raises(InputError, match=r"t\.csv, line 92: the target 'amount' is 1e\+200"):
        model_of(data, target="amount", where="n >= 30")


def test_na_may_be_a_class_only_among_classes(caplog):
    model_of(written(with_cells("amount", {5: "NA"})[:200]), target="amount")
    assert "If it is a class" not in caplog.text
    rulemine.learn(pa.table({"x": [1, 2, 3] * 9, "y": ["0", "1", "NA"] * 9}))
    assert "If it is a class" in caplog.text


def test_workers_give_the_same_model():
    from distributed import LocalCluster

    data = in_parts(TABLE, 10, 41_234)
    cases = [{}, {"where": "n >= 20", "weights": "w", "risk": True}, {"head": "amount > 28"}, {"where": "n < 900"}]
    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        for options in cases:
            spread = rulemine.learn(data, use=USE, scheduler=cluster.scheduler_address, **options)
            assert to_json(spread) == to_json(rulemine.learn(data, use=USE, **options))
        written(with_cells("z", {70_001: "oops"})[41_234:], "parts/2.csv")
        with pytest.raises(InputError, match=r"2\.csv, line 28769: 'oops'"):
            model_of(data, scheduler=cluster.scheduler_address)
