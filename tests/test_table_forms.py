"""One table as CSV, Parquet, a pandas frame and a Polars frame, and frames as people have them."""

import json
import math
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import date, time, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import CORONARY, FAULTS, as_json, as_rows, refusal, run, write, write_rows

import rulemine

VALUES = {
    "number": [0.5, 7.0, -3.0],
    "count": [1, 20],
    "day": [date(2024, 1, 31), date(2024, 3, 1)],
    "clock": [time(8, 30), time(17)],
    "wait": [timedelta(minutes=5), timedelta(days=1, hours=2)],
    "flag": [True, False],
    "word": ["red", "NA", "None"],
    "tags": [[], ["a"], ["a;b", "c"]],
}
CONDITIONS = [
    *(f"{name} IS {state}" for name in VALUES for state in ("MISSING", "PRESENT")),
    *(
        "number > 0",
        "number != 7",
        "count >= 2",
        'count != "20"',
        "day < 2024-02-01",
        "clock >= 09:00",
        "clock != 17:00",
    ),
    *("wait > 90 min", "flag = true", "flag != false", "word = NA", "word != red", "tags CONTAINS a", "tags LACKS c"),
]
GAP_SPELLINGS = ["", " ", "?", "NA", "n/a", "NULL", "NaN", "None", "-", "#N/A", "<NA>", "\\N"]


@st.composite
def tables(draw):
    """The rows, and the same as the text of a CSV file."""
    record = st.fixed_dictionaries({name: st.sampled_from([None, *values]) for name, values in VALUES.items()})
    rows = draw(st.lists(record | st.just(dict.fromkeys(VALUES)), max_size=6))
    rows.insert(draw(st.integers(0, len(rows))), dict.fromkeys(VALUES) | {"word": "red", "tags": ["a"], "flag": True})

    def written(name, row):
        if (cell := row[name]) is not None:
            return draw(st.sampled_from([json.dumps, repr]))(cell) if name == "tags" else str(cell)
        if all(each is None for each in row.values()):
            return draw(st.sampled_from(GAP_SPELLINGS[:2]))
        # Among words, only the first three spellings are gaps.
        return draw(st.sampled_from(GAP_SPELLINGS[:3] if name in ("word", "flag", "tags") else GAP_SPELLINGS))

    return rows, [{name: written(name, row) for name in VALUES} for row in rows]


def forms(rows, texts):
    table = pa.Table.from_pylist(rows, pa.schema({name: pa.array(values).type for name, values in VALUES.items()}))
    pyarrow.parquet.write_table(table, "t.parquet")
    polars = pl.from_arrow(table).with_columns(
        pl.col("number").fill_null(math.nan) if all(row["word"] for row in rows) else []
    )
    return write_rows("t.csv", texts), "t.parquet", table.to_pandas(), polars


@given(tables(), st.lists(st.tuples(st.sampled_from(CONDITIONS), st.sampled_from(CONDITIONS)), min_size=1, max_size=4))
def test_four_forms_get_one_verdict_and_one_prediction(table, pairs):
    contract = rulemine.parse_rules("\n".join(f"IF {body} THEN {head}" for body, head in pairs))
    model = rulemine.parse_rules("\n".join(f"IF {a} AND {b} THEN c = c{at}" for at, (a, b) in enumerate(pairs)))
    results = []
    for data in forms(*table):
        report = rulemine.check(contract, data, header=True)
        counts = [rule.counts for rule in report.rules.rules]
        answers = rulemine.predict(model, data, header=True).to_pylist()
        results.append((report.passed, report.totals.all_rows, counts, answers))
    assert results[1:] == results[:-1]
    assert len(results[0][-1]) == len(table[0])


def test_the_command_line_skips_empty_records_in_any_format():
    pd.read_csv(FAULTS / "empty-rows.csv").to_parquet("t.parquet")
    model = write("m.rules", "IF id > 1 THEN c = a ELSE c = b")
    assert as_rows("predict", model, "t.parquet") == as_rows("predict", model, FAULTS / "empty-rows.csv")
    pd.DataFrame({"id": [1, None], "other": [1, 2]}).to_parquet("t.parquet")
    assert len(as_rows("predict", model, "t.parquet")) == 2


def test_durations_are_read_in_their_unit():
    seconds, nanoseconds = FAULTS / "durations-s.parquet", FAULTS / "durations-ns.parquet"
    pd.read_parquet(seconds).to_csv("t.csv", index=False)
    for name in ("m.rules", "m.json"):
        run("learn", seconds, "-o", name)
        (condition,) = as_json("learn", nanoseconds)["rules"][0]["conditions"]
        assert condition["value"] == "1 h"
        for data in (seconds, nanoseconds, "t.csv"):
            assert all(row["prediction"] == row["class"] for row in as_rows("predict", name, data, "--keep", "class"))
    assert run("learn", "t.csv").stdout == run("learn", seconds).stdout
    assert "90 min" in refusal("predict", write("m.rules", "IF wait > 3600 THEN c = a"), seconds)


@pytest.mark.parametrize("frequency", ["Y", "Y-MAR", "Q", "Q-NOV", "M", "W", "W-WED", "D", "h", "min"])
def test_a_period_is_its_first_moment(frequency):
    periods = pd.period_range("2023-12-20", periods=3, freq=frequency)
    frame = pd.DataFrame({"x": [*periods, pd.NaT], "y": 1})
    frame.to_parquet("t.parquet")
    frame.to_csv("t.csv", index=False)
    model = rulemine.parse_rules(f"IF x = {periods[1].start_time.isoformat()} THEN c = yes ELSE c = no")
    # As text, a fiscal year or quarter looks like one of the calendar.
    for data in (frame, "t.parquet", *(["t.csv"] if frequency not in ("Y-MAR", "Q-NOV") else [])):
        assert rulemine.predict(model, data)["prediction"].to_pylist() == ["no", "yes", "no", "no"]


def test_an_index_is_never_the_class():
    assert as_json("learn", FAULTS / "named-index.parquet")["target"] == "late"
    frame = pd.read_parquet(FAULTS / "named-index.parquet")
    for data in (
        frame,
        frame.set_index("wait", append=True),
        frame.reset_index(drop=True).sample(frac=1),
        pa.table(frame),
    ):
        assert rulemine.learn(data).target == "late"
    assert rulemine.check(rulemine.parse_rules("IF TRUE THEN key IS PRESENT"), frame)


SIZES = ["small", "medium", "large"] * 20
IS_BIG = [size != "small" for size in SIZES]


@pytest.mark.parametrize(
    ("make", "column", "condition"),
    [
        (pl.DataFrame, pl.Series(SIZES, dtype=pl.Categorical), "x = small"),
        (pl.DataFrame, pl.Series(SIZES, dtype=pl.Enum(SIZES[:3])), "x < medium"),
        (pl.DataFrame, pl.Series([[size] for size in SIZES]), "x CONTAINS small"),
        (pl.DataFrame, pl.Series([{"w": 2.0 * big, "h": {"top": 1}} for big in IS_BIG]), "x.w = 0"),
        (pd.DataFrame, pd.Categorical(SIZES, SIZES[:3], ordered=True), "x < medium"),
        (pd.DataFrame, pd.cut([1, 5, 20] * 20, [0, 3, 10, 30]), 'x < "(3, 10]"'),
        (pd.DataFrame, pd.arrays.SparseArray([0.0, 2.0, 2.0] * 20, fill_value=0.0), "x = 0"),
        (pd.DataFrame, [uuid.UUID(int=big) for big in IS_BIG], f"x = {uuid.UUID(int=0)}"),
        (pd.DataFrame, [1, "b", 2.5] * 20, 'x = "1"'),
        (pd.DataFrame, [[{"size": size}] for size in SIZES], "small"),
    ],
)
def test_kinds_of_columns(make, column, condition):
    frame = make({"x": column, "class": IS_BIG})
    rules = rulemine.learn(frame, positive=False)
    assert condition in rulemine.to_text(rules).split("\nIF")[1]
    assert rulemine.predict(rulemine.parse_rules(rulemine.to_text(rules)), frame)["prediction"].to_pylist() == IS_BIG


def test_check_takes_uuids():
    pyarrow.parquet.write_table(pa.table({"id": pa.array([uuid.UUID(int=1).bytes, None], pa.uuid())}), "t.parquet")
    rules = write("r.rules", f'IF TRUE THEN id IS PRESENT\nIF TRUE THEN id = "{uuid.UUID(int=1)}"')
    assert [(rule["p"], rule["n"]) for rule in as_json("check", rules, "t.parquet", status=1)["rules"]] == [
        (1, 1),
        (1, 0),
    ]


def test_columns_may_be_named_by_numbers():
    x = np.arange(60) % 7
    frame = pd.DataFrame(np.column_stack([x > 3, x, x, np.ones(60, int)]))
    for integer in (int, np.int64):
        rules = rulemine.learn(frame, target=integer(0), ignore=[integer(1)], weights=integer(3), max_rules=integer(1))
        assert (rules.target, rules.body_columns) == ("0", ["2"])
    assert (
        rulemine.learn(frame, target=0, use=1, nominal=[1], columns={2: {"unit": "kg"}}).columns["1"].kind == "nominal"
    )
    for options in ({"target": 1.5}, {"max_rules": 1.5}, {"jobs": 1.5}, {"seed": np.float64(0.5)}):
        with pytest.raises(rulemine.InputError, match=r"\d\.5"):
            rulemine.learn(frame, **options)


@pytest.mark.parametrize("kind", [bool, int, float, str, "Int8", "category"])
@pytest.mark.parametrize("name", ["m.rules", "m.json"])
def test_predictions_have_the_type_of_the_target(kind, name):
    frame = pd.DataFrame({"x": np.arange(60) % 7})
    frame["y"] = (frame["x"] > 3).astype(int).astype(kind)
    rulemine.save(rulemine.learn(frame), name)
    answers = rulemine.predict(name, frame[["x"]])["prediction"].to_pylist()
    assert [(type(each), each) for each in answers] == [(type(each), each) for each in frame["y"].tolist()]


@pytest.mark.parametrize(
    "options", [{"ignore": ["age"]}, {"use": ["age"]}, {"nominal": "age"}, {"keep_identifiers": True}]
)
def test_options_of_learning_are_refused_elsewhere(options):
    rules = rulemine.parse_rules("IF age > 50 THEN chd = yes")
    for function in (rulemine.predict, rulemine.check):
        with pytest.raises(rulemine.InputError, match=next(iter(options))):
            function(rules, CORONARY, **options)


def test_threads_can_save_to_one_path():
    models = [rulemine.parse_rules("\n".join(f"IF x > {each} THEN c = a" for each in range(size))) for size in (5, 200)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda rules: rulemine.save(rules, "m.rules"), models * 30))
    assert rulemine.load("m.rules") in models


@pytest.mark.parametrize("kind", [pa.float64(), pa.float32(), pa.decimal128(4, 3)])
def test_typed_numbers_have_no_decimal_mark(kind):
    rules = rulemine.parse_rules("COLUMN w (decimal = comma)\nIF w < 2 THEN c = low ELSE c = high")
    table = pa.table({"w": pa.array([1.125, 2.375]).cast(kind)})
    for options in ({}, {"missing_values": [-1]}):
        assert rulemine.predict(rules, table, **options)["prediction"].to_pylist() == ["low", "high"]


@pytest.mark.parametrize(
    ("values", "options"),
    [
        ([True, False], {"case": "keep"}),
        (VALUES["clock"], {"nominal": "x"}),
        (pd.to_datetime(VALUES["day"]), {"nominal": "x"}),
    ],
)
def test_labels_of_a_frame_are_those_of_its_file(values, options):
    frame = pd.DataFrame({"x": list(values) * 20, "class": ["a", "b"] * 20})
    frame.to_csv("t.csv", index=False)
    assert rulemine.predict(rulemine.learn(frame, **options), "t.csv")["prediction"].to_pylist() == ["a", "b"] * 20


def test_an_index_that_counts_and_objects_of_polars():
    pd.DataFrame({"x": [1, 2, 3]}, pd.RangeIndex(10, 16, 2, name="id")).to_parquet("t.parquet")
    assert rulemine.check(rulemine.parse_rules("IF x = 3 THEN id = 14"), "t.parquet").rules.rules[0].counts.p == 1
    frame = pl.DataFrame({"id": [uuid.UUID(int=1)]})
    assert rulemine.check(rulemine.parse_rules(f'IF TRUE THEN id = "{uuid.UUID(int=1)}"'), frame)
