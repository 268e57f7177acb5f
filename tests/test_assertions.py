"""Checking data against ASSERT and UNIQUE. The expected counts are worked out row by row, in plain Python."""

import json
import os
import random
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from fractions import Fraction
from math import comb
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
from support import as_json, as_rows, read_rows, refusal, run, write, write_rows

import rulemine
from rulemine import limits
from rulemine.checking import assertions
from rulemine.checking.tolerances import chance_of_so_few
from rulemine.data import text, text_sheet
from rulemine.data.schema import ColumnSpec
from rulemine.data.sql.keys import keys_of
from rulemine.expressions import sandbox
from rulemine.expressions.spool import spooling
from rulemine.expressions.together import CONDITIONS_OF_A_QUERY


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 4096)
    monkeypatch.setattr(text_sheet, "COLUMN_BYTES", 1)
    monkeypatch.setattr(assertions, "BATCH_BYTES", 1)


def orders(count=600):
    draw = random.Random(1)
    return [
        {
            "id": draw.randrange(3 * count),
            "code": draw.choice(["ab", "AB", "cd", "ef", None]),
            "price": draw.choice([None, *range(-2, 30)]),
            "started": f"2024-03-{draw.randint(1, 9):02}",
            "ended": f"2024-03-{draw.randint(7, 28):02}",
        }
        for _ in range(count)
    ]


def uniqueness(keys):
    seen = set()
    for key in keys:
        yield None if key is None else key not in seen
        seen.add(key)


def verdicts(rows):
    """For each line of a contract, whether each row keeps it."""
    codes = [row["code"] and row["code"].lower() for row in rows]
    return {
        "ASSERT ended >= started": [row["ended"] >= row["started"] for row in rows],
        "IF code = ab THEN price > 5": [
            row["price"] > 5 if code == "ab" and row["price"] is not None else None
            for row, code in zip(rows, codes, strict=True)
        ],
        "UNIQUE (id, code)": [*uniqueness(code and (row["id"], code) for row, code in zip(rows, codes, strict=True))],
        "ASSERT Price >= 0": [None if row["price"] is None else row["price"] >= 0 for row in rows],
        "ASSERT code IN ('ab', 'CD')": [code and code != "ef" for code in codes],
        "UNIQUE (id)": [*uniqueness(row["id"] for row in rows)],
        "UNIQUE (*)": [*uniqueness((*(row | {"code": code}).values(),) for row, code in zip(rows, codes, strict=True))],
    }


def check(rules, data, *flags, status=1):
    return as_json("check", write("c.rules", rules), data, *flags, status=status)


def column(cells):
    return write_rows("t.csv", [{"n": place, "v": cell} for place, cell in enumerate(cells)])


@pytest.mark.parametrize("is_piped", [False, True])
def test_counts_and_violations_over_many_batches(small_batches, is_piped):
    rows = orders() + orders()[:20]
    expected, data = verdicts(rows), write_rows("t.csv", rows)
    words = ["check", write("c.rules", "\n".join(expected)), "-" if is_piped else data, "--violations", "v.csv"]
    report = as_json(*words, status=1, stdin=Path(data).read_bytes())
    for entry, (line, kept) in zip(report["rules"], expected.items(), strict=True):
        assert (entry["p"], entry["n"]) == (kept.count(True), kept.count(False)), line
        assert line.startswith("IF") or entry["head_missing"] == kept.count(None)
    found = sorted((int(row["rule"]), int(row["line"])) for row in read_rows("v.csv"))
    numbered = enumerate(expected.values(), 1)
    assert found == [(rule, line) for rule, kept in numbered for line, each in enumerate(kept, 2) if each is False]
    assert report["violating_rows"] == len({line for _, line in found})
    repeat = report["rules"][5]["examples"][0]
    assert repeat["repeats_line"] - 2 == [row["id"] for row in rows].index(int(repeat["cells"]["id"]))


def test_an_aggregate_is_of_each_file_and_shows_what_it_saw(small_batches):
    # The fraction comes long after the rows that show the column's type.
    late = write_rows("late.csv", [{"v": v, "w": "aA"[v == 7]} for v in [*range(3000), 0.5]])
    small = write("small.csv", "v,w\n1,a\n2,b\n")
    rules = "ASSERT sum(v) < 10\nASSERT (count(*) + 1) / 2 > 9 AND median(v) > 0\nASSERT count(DISTINCT w) = 2"
    report = check(rules, late, small)
    assert [(each["file"], each["message"]) for each in report["failures"]] == [
        (late, "it is false, since sum(v) is 4498500.5."),
        (late, "it is false, since count(DISTINCT w) is 1."),
        (small, "it is false, since (count(*) + 1) / 2 is 1.5 and median(v) is 1.5."),
    ]


def test_null_rows_are_counted_apart_unless_all_are():
    assert check("ASSERT v > 0", column([1, None, None]), status=0)["rules"][0]["head_missing"] == 2
    for rules in ("ASSERT v > 0 AT LEAST 5%", "UNIQUE (v)", "ASSERT v LIKE 'a%'", "COLUMN v (kind = date)\nUNIQUE (v)"):
        assert [each["gate"] for each in check(rules, column([None, None]))["failures"]] == ["all-null"]
    assert "NULL" in check("ASSERT avg(v) > 0", column([None, None]))["failures"][0]["message"]


def test_keys_are_compared_as_the_reader_reads_them(small_batches):
    def repeats(cells, declared=""):
        return rulemine.check(write("c.rules", f"{declared}\nUNIQUE (v)"), column(cells)).totals.counts(0).n

    assert repeats(["1", "1.0", "2"]) == repeats(["a", "A "]) == 1
    assert repeats(["a", "A"], "COLUMN v (case = keep)") == repeats(["07", "7", "007"]) == 0
    assert repeats([*range(3000), 2**60, 2**60 + 1, "x", "y", "x", 5]) == 2


def test_keys_of_many_labels_are_those_of_each():
    draw = random.Random(0)
    pieces = ["a", "B", " ", "1", ".0", ",0", ":00", "2024-01-01", "T00", "ß", "Ａ", "True", "false", "\t", "0"]
    labels = ["".join(draw.choices(pieces, k=draw.randint(1, 5))) for _ in range(20_000)]
    for spec in (ColumnSpec(), ColumnSpec(case="keep")):
        assert keys_of(pa.array(labels), spec).to_pylist() == [*map(spec.key, labels)]


def test_column_lines_hold_for_assertions():
    check("COLUMN v (kind = nominal)\nASSERT length(v) = 5", column([12345, 54321]), status=0)
    check("COLUMN v (missing = {-999})\nASSERT v > 0", column([1, -999]), status=0)
    check("COLUMN v (order = {low, mid, high})\nASSERT v >= 'mid'", column(["high", "mid"]), status=0)
    report = check("COLUMN v (kind = numeric)\nASSERT v > 0\nIF n > 0 THEN v > 0", column([1, "x"]), status=2)
    assert [(each["gate"], "more" in each["message"]) for each in report["failures"]] == [("bad-cell", False)]


def test_the_order_of_dates_may_show_only_late(small_batches):
    check("ASSERT month(v) = 3", column(["03/03/2024"] * 3000 + ["03/04/2024", "03/25/2024"]), status=0)


def binomial_tail(kept, rows, share):
    return sum(comb(rows, count) * share**count * (1 - share) ** (rows - count) for count in range(kept + 1))


@pytest.mark.parametrize(("kept", "rows"), [(0, 1), (0, 30), (45, 50), (880, 1000), (899, 1000)])
def test_the_binomial_tail(kept, rows):
    assert chance_of_so_few(kept, rows - kept, 0.9) == pytest.approx(binomial_tail(kept, rows, Fraction(9, 10)), 1e-9)


@pytest.mark.parametrize("lines", [1, 20])
def test_lines_share_the_false_alarms(lines):
    fewest = next(kept for kept in range(50) if binomial_tail(kept, 50, 0.9) >= 0.05 / lines)
    rules = "ASSERT v = 1 AT LEAST 90%\nASSERT n >= 0\n" + "IF TRUE THEN n >= 0 AT LEAST 50%\n" * (lines - 1)
    for kept, status in ((fewest, 0), (fewest - 1, 1)):
        data = column([1] * kept + [0] * (50 - kept))
        check(f"FALSE ALARMS 5%\n{rules}", data, status=status)
        assert "at least 90% is expected" in check(rules, data)["failures"][0]["message"]


def test_a_warning_is_reported_and_fails_nothing():
    rules = 'ASSERT v > 1 NAMED "big" AS WARNING\nIF TRUE THEN v > 1 AS WARNING\nUNIQUE (v) AS WARNING\nASSERT n >= 0'
    report = check(rules, column([1, 1, 2]), "--max-violations", 0, "--junit", "j.xml", status=0)
    assert sorted(each["rule"] for each in report["warnings"]) == [1, 2, 3]
    assert (report["rules"][0]["name"], report["violating_rows"]) == ("big", 0)
    suite = ElementTree.parse("j.xml").getroot()
    assert (suite.get("tests"), suite.get("failures")) == ("4", "0")
    assert "t.csv:2: v = 1" in suite.find(".//testcase/system-out").text
    assert "PASSED (3 warnings)" in run("check", "c.rules", "t.csv").stdout


def test_one_column_that_breaks_many_rules_is_one_cause():
    rules = [*(f"ASSERT v >= n - {step}" for step in range(40)), "ASSERT v >= 0", "ASSERT n < 99", "UNIQUE (*)"]
    report = check("\n".join([*rules, "ASSERT count(*) > 5"]), column([-100, -100, 7]))
    assert [(each["column"], each["rules"][0], len(each["rules"])) for each in report["causes"]] == [
        ("v", 41, 41),
        (None, 44, 1),
    ]
    output = run("check", "c.rules", "t.csv", status=1).stdout
    assert "Look at column v: 41 rules that test it fail.\nRule 41: ASSERT v >= 0" in output
    assert output.count("ASSERT") == 2


def test_every_format_has_the_assertions():
    rules = write("c.rules", """ASSERT v <> '<b>' NAMED "<i>"\nIF n = 0 THEN v = a\nASSERT max(n) > 5""")
    data = column(["<b>", "a"])
    rows = as_rows("check", rules, data, "--junit", "j.xml", status=1)
    assert [(row["id"], row["n"], row["seen"]) for row in rows] == [
        ("1", "1", ""),
        ("2", "1", ""),
        ("3", "1", "max(n) is 1"),
    ]
    assert len(ElementTree.parse("j.xml").findall(".//failure")) == 3
    page = run("check", rules, data, "--format", "html", status=1).stdout
    assert all(each in page for each in ("max(n) is 1", "&lt;i&gt;", "<h3>Rule 2 "))
    assert "<b>" not in page


def test_drift_since_a_baseline():
    rules = "ASSERT v > 0 AT LEAST 10%\nASSERT count(*) > 0"
    write("old.json", json.dumps(check(rules, column([1] * 190 + [0] * 10), status=0)))
    renamed = rules.replace("10%", '20% NAMED "positive"')
    check(renamed, column([1] * 95 + [0] * 5), "--baseline", "old.json", status=0)
    (failure,) = check(renamed, column([1] * 100 + [0] * 100), "--baseline", "old.json")["failures"]
    assert failure["message"] == "its precision drifted from 95.0% to 50.0%."


def test_where_and_weights():
    rules = write("c.rules", "ASSERT v > 0\nUNIQUE (v)\nASSERT count(*) = 3")
    data = write("t.arff", "@relation t\n@attribute v numeric\n@data\n0,{2}\n1,{3}\n1,{5}\n9,{7}\n")
    totals = rulemine.check(rules, data, where="v < 9").totals
    assert [totals.counts(place)[:2] for place in range(3)] == [(8, 2), (5, 5), (1, 0)]


@pytest.mark.parametrize("is_stored", [False, True])
def test_typed_columns(is_stored):
    days = [datetime(2024, 3, day, tzinfo=UTC) for day in (1, 2, 2)]
    table = pa.table(
        {"at": days, "paid": [True, False, None], "tags": [["a"], ["a", "b"], ["a", "b"]], "id": [1, 2, 2]}
    )
    table = table.append_column("town", pa.array(["x", "y", "y"]).dictionary_encode())
    pyarrow.parquet.write_table(table, "t.parquet")
    lines = ['ASSERT day("at") = 2', "ASSERT paid", "ASSERT list_contains(tags, 'b')", "ASSERT town = 'Y'"]
    rules = write("c.rules", "\n".join([*lines, "UNIQUE (at, tags, id, town)", "UNIQUE (*)"]))
    report = rulemine.check(rules, "t.parquet" if is_stored else table).to_json()
    assert [each["n"] for each in report["rules"]] == [1, 1, 1, 1, 1, 0]


def test_on_a_cluster():
    from distributed import LocalCluster

    rules, data = "\n".join([*verdicts([]), "ASSERT avg(price) < 0", "ASSERT cost > 0"]), write_rows("t.csv", orders())
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        spread = check(rules, data, data, "--scheduler", cluster.scheduler_address, status=2)
    assert spread == check(rules, data, data, status=2)


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("vv > 0", ["no column 'vv'", "Did you mean 'v'?"]),
        ("abs(v) > 0", ["(abs(v))", "Column 'v' holds text"]),
        ("avg(v) > 0", ["Column 'v' holds text"]),
        ("v::INTEGER > 0", ["t.csv, line 2", "TRY_CAST"]),
        ("sum(v::INTEGER) > 0", ["on the whole file"]),
        ("n + 1", ["not true or false"]),
    ],
)
def test_a_wrong_name_or_type_shows_the_line_and_spares_the_others(sql, words):
    report = check(f"ASSERT n >= 0\nASSERT {sql}\nASSERT max(n) = 1", column(["a", "b"]), status=2)
    (failure,) = report["failures"]
    assert all(word in failure["message"] for word in ["c.rules, line 2", *words])
    assert [each["passed"] for each in report["rules"]] == [True, False, True]


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("(SELECT count(*) FROM read_csv('private.csv')) > 0", "subquery"),
        ("v IN (FROM 'private.csv')", "subquery"),
        ("count(*) > 0 FROM 'private.csv'", "exactly one"),
        ("true; COPY (SELECT 1) TO 'made.csv'", "exactly one"),
        ("true; INSTALL httpfs", "exactly one"),
        ("max(getenv('HOME')) > ''", "not among"),
        ("count(*) FILTER (WHERE current_setting('threads') > 0) > 0", "not among"),
        ("max(v ORDER BY (SELECT 1)) > 0", "subquery"),
        ("len(list(v)) > 0", "not among"),
        ("sum(v) OVER () > 0", "window"),
        ("v > avg(v)", "mixed"),
        ("avg(v) > 0 AT LEAST 5%", "whole file"),
        pytest.param("abs(" * 60 + "v" + ")" * 60 + " > 1", "50 levels", id="deep"),
        pytest.param("v = 1 OR " * 20_000 + "true", "100,000", id="long"),
        pytest.param("CASE " * 17 + "v" + " WHEN 1 THEN 1 WHEN 2 THEN 2 END" * 17, "parsing", id="wide"),
    ],
)
def test_an_assertion_sees_only_the_table(sql, reason):
    write("private.csv", "word\nhidden\n")
    message = refusal("check", write("c.rules", f"ASSERT v > 0\nASSERT {sql}"), column([1]))
    assert reason in message
    assert "c.rules, line 2" in message
    assert sorted(path.name for path in Path().iterdir()) == ["c.rules", "private.csv", "t.csv"]


def test_the_database_that_may_spill_is_locked_too():
    private, made = Path(write("private.csv", "word\nhidden\n")).resolve(), Path("made.csv").resolve()
    with spooling() as spool:
        spool.add(pa.table({"x": [1]}))
        for query in (f"FROM read_csv('{private}')", f"COPY (SELECT 1) TO '{made}'", "SET threads = 2"):
            with pytest.raises(sandbox.QueryError, match=r"disabled|locked"):
                sandbox.run_on_spool(query, spool, ["x"])
    assert not made.exists()


@pytest.mark.parametrize("shape", ["{} > 0", "max({}) > 0"])
def test_a_slow_or_large_assertion_is_stopped_and_leaves_no_files(shape, monkeypatch):
    def message(sql):
        return refusal("check", write("c.rules", f"UNIQUE (v)\nASSERT {shape.format(sql)}"), column([1, 2]))

    Path("temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(Path("temporary").resolve()))
    if sys.platform == "linux":
        assert "1,024 MB" in message("length(repeat('x', 2000000000 + v))")
    monkeypatch.setattr(limits, "MAX_EXPRESSION_SECONDS", 1)
    slow = "levenshtein(repeat('a', 900000 + v), repeat('b', 900000))"
    assert "line 2: the expression was stopped, since it takes more than 1 s" in message(slow)
    assert not list(Path("temporary").iterdir())


def test_rules_alone_import_nothing_of_it():
    rules = write("c.rules", 'FALSE ALARMS 1%\nIF n = 0 THEN v = 1 AT LEAST 90% NAMED "one"')
    script = f"import sys, rulemine; rulemine.check({rules!r}, {column([1])!r}).to_json(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True, text=True).stdout.split()
    assert "rulemine.checking.counts" in modules
    assert not [name for name in modules if "duckdb" in name or name.startswith("rulemine.expressions")]


def test_each_of_many_assertions_keeps_its_own_result():
    count = 2 * CONDITIONS_OF_A_QUERY + 5
    lines = [f"ASSERT {'nv'[limit % 2]} < {limit}" for limit in range(count)]
    lines[-10] = "ASSERT v + 1"
    report = check("\n".join(lines), column(range(count)), status=2)
    assert [each.get("p") or 0 for each in report["rules"]] == [limit * (limit != count - 10) for limit in range(count)]


def test_unique_finds_the_same_repeats_when_it_has_to_spill_to_disk(monkeypatch):
    run_on_spool, has_spilled = sandbox.run_on_spool, []

    def watched(query, spool, names):
        # DuckDB removes its files at the end, but they leave their time on the folder.
        (folder := spool.folder / "spill").mkdir()
        os.utime(folder, (0, 0))
        result = run_on_spool(query, spool, names)
        has_spilled.append(folder.stat().st_mtime > 0)
        return result

    monkeypatch.setattr(sandbox, "run_on_spool", watched)
    keys, repeats = 6_000_000, 5_000_000
    table = pa.table({"id": np.arange(keys + repeats) % keys})
    (result,) = rulemine.check(rulemine.parse_rules("UNIQUE (id)"), table).to_json()["rules"]
    assert has_spilled == [True]
    assert (result["p"], result["n"]) == (keys, repeats)
    assert [(each["line"], each["repeats_line"]) for each in result["examples"][:2]] == [(keys + 1, 1), (keys + 2, 2)]
