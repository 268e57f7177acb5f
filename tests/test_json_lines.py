"""JSON Lines. Blocks are made small, so that a few lines take both the quick way and the slow one."""

import gzip
import json

import pyarrow as pa
import pyarrow.parquet
import pytest
from support import as_json, as_rows, refusal, run, write

import rulemine
from rulemine.data import json_keys, text, text_sheet
from rulemine.data.reader import read_table
from rulemine.data.schema import ReadOptions

SIZES = "IF size < 10 THEN kind = small\n"


@pytest.fixture(autouse=True, params=[64, text.BLOCK_BYTES], ids=["small blocks", "one block"])
def _blocks(request, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", request.param)
    monkeypatch.setattr(text_sheet, "COLUMN_BYTES", 0)


def lines(*records):
    return write("t.jsonl", "".join(json.dumps(each) + "\n" for each in records))


def cells(path, **settings):
    rows = as_rows("predict", write("any.rules", "ELSE answer = a\n"), path, "--keep-all", **settings)
    return {name: [row[name] for row in rows] for name in list(rows[0])[3:]}


def test_a_late_key_takes_its_place_among_the_columns():
    path = lines(*[{"size": 1, "kind": "a"}] * 20, {"size": 2, "late": 5, "kind": "b"})
    assert list(cells(path).items()) == [
        ("size", ["1"] * 20 + ["2"]),
        ("late", [""] * 20 + ["5"]),
        ("kind", ["a"] * 20 + ["b"]),
    ]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 2.5, None, float("nan")], ["1", "2.5", "", ""]),
        ([1, "two", True, 2.5], ["1", "two", "true", "2.5"]),
        ([None, "a", float("nan"), 'b": NaN,'], ["", "a", "", 'b": NaN,']),
        (["2024-03-01", "2024-03-01T10:00:00+02:00"], ["2024-03-01", "2024-03-01T10:00:00+02:00"]),
        ([2**53 + 1, 2**64 - 1, 10**30], [str(2**53 + 1), str(2**64 - 1), str(10**30)]),
        ([[], ["a", 'b"'], None, [None]], ["[]", '["a", "b\\""]', "", "[null]"]),
        ([[1, 2], ["a"], "b"], ['["1", "2"]', '["a"]', "b"]),
        ([[{"a": 1}], [[2]]], ['["{\\"a\\": 1}"]', '["[2]"]']),
    ],
)
def test_values_of_any_type(values, expected):
    path = lines(*({"id": 1, "x": value} for value in values for _ in range(6)))
    assert cells(path)["x"] == [cell for cell in expected for _ in range(6)]


@pytest.mark.parametrize("key", ["v", "größe (cm)", 'a "b".*'])
def test_a_key_whose_type_changes_midway(key):
    values = [*range(150), "few", True, 2.5, -1e-07, None, '"v": 1', *range(150)]
    found = cells(lines(*({key: value, "n": 1} for value in values)))[key]
    assert found[148:158] == ["148", "149", "few", "true", "2.5", "-1e-7", "", '"v": 1', "0", "1"]


def test_mixed_values_are_not_confused_with_others():
    assert cells(lines({"v": 1}, {"v": "\ue0002"}, {"v": "x"}))["v"] == ["1", "\ue0002", "x"]
    records = [{"v": v, "box": {"v": "x"}} for v in [1, "a"] * 100] + [{"v": 2, "box": {"v": 3}}]
    assert cells(lines(*records))["box.v"][-2:] == ["x", "3"]


def test_nested_objects_become_columns():
    boxes = [None, {"w": 1, "lid": {"on": True}}, {}, {"w": 2}]
    assert cells(lines(*({"id": 1, "box": box} for box in boxes))) == {
        "id": ["1"] * 4,
        "box.w": ["", "1", "", "2"],
        "box.lid.on": ["", "true", "", ""],
    }
    assert cells(lines({"box": {"w": 1}}, {"box": "none"})) == {"box": ["", "none"], "box.w": ["1", ""]}


def test_lists_are_sets():
    path = lines({"tags": ["a", "b"], "y": 1}, {"tags": [], "y": 2}, {"tags": None, "y": 3})
    rules = write("r.rules", "IF tags CONTAINS b THEN y = has\nELSE IF tags LACKS b THEN y = lacks\nELSE y = gap")
    assert rulemine.predict(rules, path)["prediction"].to_pylist() == ["has", "lacks", "gap"]


def test_a_number_among_texts_is_still_a_number():
    path = lines(*({"x": x, "y": "a"} for x in [1.5] * 9 + ["2", "NA"]))
    assert read_table(path, ReadOptions()).columns["x"].values[:10].tolist() == [1.5] * 9 + [2]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"size": 1, "kind": ', "expecting value"),
        ("[1, 2]", "not in braces"),
        ('{"size": 1, "size": 2}', "same key twice"),
        ('{"size": 1}{"size": 2}', "extra data"),
        ('{"kind": "\\ud800"}', "half of a character"),
        ('{"a":' * 200 + "1" + "}" * 200, "nested deeper"),
        ('{"a":' + "[" * 50_000 + "]" * 50_000 + "}", "nested deeper"),
    ],
    ids=lambda each: each[:20],
)
def test_a_bad_line_is_named_and_the_rest_is_checked(line, cause):
    good = '{"size": 1, "kind": "small"}\n'
    path = write("t.jsonl", good * 5 + "\n" + line + "\n" + good.replace("small", "large"))
    assert "t.jsonl, line 7: this line is not a JSON object" in (message := refusal("learn", path))
    assert cause in message
    report = as_json("check", write("r.rules", SIZES), path, status=2)
    assert (report["rows"], [each["line"] for each in report["rules"][0]["examples"]]) == (6, [8])


def test_a_comment_at_the_top_does_not_make_it_csv():
    assert "line 1: this line is not a JSON" in refusal(
        "learn", write("t.jsonl", '# March\n{"size": 1, "kind": "a"}\n')
    )


def test_empty_records_mean_what_they_do_in_csv():
    path = lines({"size": 1, "kind": "small"}, {}, {"size": None, "kind": ""}, {"kind": "a"}, {"size": None}, {})
    rules = write("r.rules", SIZES)
    assert "2 between the rows and 2 at the end" in run("predict", rules, path).stderr
    assert rulemine.check(rules, path).totals.all_rows == 4
    assert len(rulemine.predict(rules, path)) == 6


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_pipe_with_a_late_key(pack):
    content = pack(b'{"size": 1}\n' * 30 + b'{"size": 2, "late": "x"}')
    assert cells("-", stdin=content) == cells(write("t.gz", content))
    assert cells("-", stdin=content)["late"] == [""] * 30 + ["x"]


def test_kept_cells_have_the_type_of_their_whole_column_in_parquet():
    path = lines(
        *[{"size": 1, "id": 1, "note": 1, "paid": None}] * 9, {"size": 2.5, "id": 2, "note": "a", "paid": True}
    )
    run("predict", write("r.rules", SIZES), path, "--keep-all", "-o", "out.parquet")
    assert pa.parquet.read_schema("out.parquet").types[3:] == [pa.float64(), pa.int64(), pa.string(), pa.bool_()]


def test_limits(monkeypatch):
    monkeypatch.setattr(json_keys, "MAX_JSON_KEYS", 5)
    assert "more different keys" in refusal("learn", lines(*({f"user{n}": 1} for n in range(6))))
    monkeypatch.setattr(text, "MAX_ROW_BYTES", 100)
    assert "line 1: this row is longer" in refusal("learn", lines({"note": "x" * 500}))
