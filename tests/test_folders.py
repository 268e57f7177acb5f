"""Folders of Parquet or CSV files, and predictions written as Parquet."""

import gzip
import pickle
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet
import pytest
from support import CORONARY, as_json, as_rows, read_rows, refusal, run, write

import rulemine
from rulemine.data import arrow
from rulemine.data.schema import ReadOptions
from rulemine.data.sources import for_workers, parts_of
from rulemine.errors import InputError
from rulemine.reports import parquet

SIZES = "IF size < 10 THEN kind = small\n"
ROW = "size,kind\n1,small\n"


def folder(files):
    for name, content in files.items():
        path = Path("lake", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            pa.parquet.write_table(pa.table(content), path)
        else:
            write(path, content)
    return "lake"


def cells(path):
    rows = as_rows("predict", write("any.rules", "ELSE answer = a\n"), path, "--keep-all")
    return {name: [row[name] for row in rows] for name in list(rows[0])[3:]}


def test_parts_come_in_the_order_of_their_numbers_and_bookkeeping_is_skipped():
    parts = {"month=10/part-1.csv": 4, "month=2/part-10.csv": 3, "month=2/part-9.csv": 2, "month=1/deep/a.CSV": 1}
    junk = ["_SUCCESS", ".part-1.csv.crc", "month=2/.hidden.csv", "_temporary/0/a.csv", "month=2_$folder$"]
    files = {name: f"size\n{size}\n" for name, size in parts.items()} | dict.fromkeys(junk, "size\n9\n")
    path = folder(files | {"month=3/empty.csv": "", "month=3/names.csv": "size\n", "README.md": "Hello"})
    assert cells(path) == {"month": ["1", "2", "2", "10"], "size": ["1", "2", "3", "4"]}
    assert "left out what is not Parquet or CSV: 'README.md'." in run("predict", "any.rules", path).stderr


def test_partition_values_as_pyarrow_writes_them():
    towns = ["New York", "a/b=c", "50%", "北京", None, "a+b"]
    table = pa.table({"town": towns, "size": range(6)})
    pa.dataset.write_dataset(table, "lake", format="parquet", partitioning=["town"], partitioning_flavor="hive")
    read = cells("lake")
    assert [town for _, town in sorted(zip(read["size"], read["town"], strict=True))] == [x or "" for x in towns]


def test_parts_may_differ_in_order_of_columns_and_width_of_numbers():
    first = {"size": pa.array([1], pa.int8()), "kind": pa.nulls(1)}
    path = folder({"a.parquet": first, "b": {"kind": ["x"], "size": [2.5]}})
    assert cells(path) == {"size": ["1", "2.5"], "kind": ["", "x"]}


def test_a_column_that_is_also_in_the_files_is_one_column():
    path = folder({"kind=small/a.csv.gz": gzip.compress(ROW.encode())})
    assert cells(path) == {"size": ["1"], "kind": ["small"]}


def test_each_part_may_have_a_title_of_its_own_length():
    path = folder({"a.csv": "Sizes\n\n" + ROW + "2,small\n", "b.csv": "Sizes\nof April\n\n" + ROW + "3,small\n"})
    assert cells(path)["size"] == ["1", "2", "1", "3"]


def test_a_later_part_shows_the_order_of_day_and_month():
    path = folder({"1.csv": "day,y\n03/04/2024,a\n", "2.csv": "day,y\n25/03/2024,a\n"})
    rules = write("r.rules", "IF day >= 2024-04-01 THEN y = late\nELSE y = early")
    assert rulemine.predict(rules, path)["prediction"].to_pylist() == ["late", "early"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.csv": ROW, "b.csv": "size,sort\n1,a\n"}, "it lacks 'kind', and it adds 'sort'"),
        ({"a.csv": ROW, "b.csv": "size;kind\n1;a\n"}, "its separator is ';'"),
        ({"a.csv": ROW, "b.parquet": {"size": [1], "kind": ["a"]}}, "this is Parquet, and lake/a.csv is CSV"),
        ({"a.csv": ROW, "b=1/b.csv": ROW}, "key=value folders differ"),
        ({"a.parquet": {"size": [1]}, "b.parquet": {"size": ["1"]}}, "holds text here, and numbers"),
        ({"a.parquet": {"size": ["a"]}, "b.parquet": {"size": [["a"]]}}, "holds lists here, and text"),
        ({"a.csv": ROW, "b.csv": '{"size": 1}\n'}, "this is not Parquet or CSV"),
        ({"b=1/b=2/a.csv": ROW}, "gives 'b' twice"),
    ],
)
def test_parts_that_disagree_are_refused_before_any_output(files, cause):
    result = run("predict", write("r.rules", SIZES), folder(files), status=2)
    assert f"lake/{list(files)[-1]}: " in result.stderr
    assert cause in result.stderr
    assert not result.stdout


def test_folders_that_would_be_misread_are_refused():
    assert "Delta" in refusal("learn", folder({"delta/a.csv": ROW, "delta/_delta_log/0.json": "{}"}) + "/delta")
    Path(folder({"loop/a.csv": ROW}), "loop/again").symlink_to(".")
    assert "leads back" in refusal("learn", "lake/loop")


def test_findings_name_the_part_and_its_line():
    head = "id,size,kind\n"
    path = folder({"m=1/a.csv": head + "1,1,small\n2,x,small\n", "m=2/a.csv": head + "3,y,a\n\n1,2,large\n4,1\n"})
    result = run("check", write("r.rules", SIZES + "UNIQUE (id)\n"), path, "--violations", "v.csv", status=2)
    assert sorted((row["file"], row["line"], row["rule"]) for row in read_rows("v.csv")) == [
        ("lake/m=1/a.csv", "3", "bad-cell"),
        ("lake/m=2/a.csv", "2", "bad-cell"),
        ("lake/m=2/a.csv", "4", "1"),
        ("lake/m=2/a.csv", "4", "2"),
        ("lake/m=2/a.csv", "5", "bad-row"),
    ]
    assert "lake/m=2/a.csv:4: id = 1, as on line 2 of lake/m=1/a.csv" in result.stdout
    assert "'y' (lake/m=2/a.csv, line 2)" in " ".join(result.stdout.split())


def test_diff_names_the_part_with_the_row_that_moves_most():
    path = folder({"a.csv": ROW, "b.csv": ROW + "50,large\n"})
    old, new = (write(f"{n}.rules", f"START y = 1\nIF size > 10 THEN +{n}\n") for n in (1, 2))
    movement = as_json("diff", old, new, "--data", path, status=1)["data"]["movement"]
    assert (movement["file"], movement["line"]) == ("lake/b.csv", 3)


def test_each_part_can_be_opened_alone_from_another_working_folder(monkeypatch, tmp_path):
    path = folder({"m=1/a.parquet": {"size": [1, 20]}, "m=2/a.parquet": {"size": [1.5]}})
    rules = rulemine.load(write("r.rules", "IF size < 10 AND m = 2 THEN y = a\nELSE y = b"))
    parts, whole = pickle.loads(pickle.dumps((parts_of(path, ReadOptions()), for_workers(path))))
    monkeypatch.chdir(tmp_path.parent)
    assert [part.partition for part in parts] == [{"m": "1"}, {"m": "2"}]
    assert [rulemine.predict(rules, part)["prediction"].to_pylist() for part in parts] == [["b", "b"], ["a"]]
    assert rulemine.predict(rules, whole)["prediction"].to_pylist() == ["b", "b", "a"]
    (tmp_path / "lake/m=2/a.parquet").unlink()
    with pytest.raises(InputError, match="changed during the run"):
        rulemine.predict(rules, whole)


def test_an_output_may_not_become_a_part():
    assert "become a part" in refusal("predict", write("r.rules", SIZES), folder({"a.csv": ROW}), "-o", "lake/b.csv")


def test_predictions_as_parquet_are_typed_and_written_in_groups(monkeypatch):
    monkeypatch.setattr(arrow, "BATCH_ROWS", 2)
    monkeypatch.setattr(parquet, "GROUP_BYTES", 1)
    folder({"a.parquet": {"size": [1, 20, None], "rule": ["=1+1", "b", None], "paid": [True, None, False]}})
    rules = write("r.rules", "START price = 10\nIF size < 10 THEN +2.5\n")
    run("predict", rules, "lake/a.parquet", "--keep-all", "-o", "out.parquet")
    assert duckdb.sql("SELECT prediction, size, input_rule, paid FROM 'out.parquet'").fetchall() == [
        (12.5, 1, "=1+1", True),
        (10.0, 20, "b", None),
        (10.0, None, None, False),
    ]
    assert pa.parquet.read_metadata("out.parquet").num_row_groups == 2


def test_parquet_on_standard_output_has_the_rows_of_the_csv():
    rules = write("r.rules", "IF age >= 53 THEN chd = yes\nELSE chd = no")
    content = run("predict", rules, CORONARY, CORONARY, "--keep", "age", "--format", "parquet").stdout_bytes
    rows = [
        {name: x or "" for name, x in row.items()} for row in pa.parquet.read_table(pa.py_buffer(content)).to_pylist()
    ]
    assert rows == as_rows("predict", rules, CORONARY, CORONARY, "--keep", "age")


def test_files_whose_kept_cells_differ_in_type_leave_no_parquet_file():
    folder({"a.parquet": {"size": [1]}, "b.csv": "size\n007\n"})
    args = write("r.rules", SIZES), "lake/a.parquet", "lake/b.csv", "--keep-all", "-o", "out.parquet"
    assert "column 'size' has the type string here" in refusal("predict", *args)
    assert not Path("out.parquet").exists()
