"""--where, against rows that are chosen in plain Python. All the data is invented."""

import io
import json
import random
import subprocess
import sys
from datetime import date, datetime, timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import pytest
from support import as_json, as_rows, planted, refusal, run, write, write_rows

import rulemine
from rulemine import api, limits
from rulemine.data import arrow, text, text_sheet
from rulemine.data.sql import samples
from rulemine.expressions import sandbox

MODEL = "IF x >= 60 THEN class = yes\nELSE class = no\n"


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 512)
    monkeypatch.setattr(text_sheet, "COLUMN_BYTES", 1)
    monkeypatch.setattr(arrow, "BATCH_ROWS", 17)


def kept(data, where, *flags):
    """The numbers in column n of the kept rows, which have to be the same in a stream and in a whole table."""
    rules = write("n.rules", "IF n >= 0 THEN c = a\nELSE c = b\n")
    streamed = [int(row["n"]) for row in as_rows("predict", rules, data, "--keep=n", "--where", where, *flags)]
    options = dict(flag.removeprefix("--").split("=") for flag in flags)
    whole = api.read(data, where=where, target="c", use=["n"], **options)
    assert whole.columns["n"].values.tolist() == streamed == whole.origins.tolist()
    return streamed


def column(name, cells, separator=";"):
    lines = [separator.join([str(n), cell, "a"]) for n, cell in enumerate(cells)]
    return write("t.csv", "\n".join([separator.join(["n", name, "c"]), *lines]) + "\n")


@pytest.fixture
def shop():
    draw = random.Random(1)
    rows = [
        {
            "price": draw.choice([None, *[draw.randrange(300_000) / 100] * 9]),
            "sold": date(2024, 1, 1) + timedelta(n // 2),
            "minute": draw.randrange(24 * 60),
            "wait": draw.randrange(200),
            "member": draw.choice([True, False, None]),
            "city": draw.choice(["New York", "new  york", "NEW YORK", "Oslo", "NA", None]),
            "mass": draw.randrange(50, 90),
            "tags": draw.sample(["Sale", "new", "gift"], draw.randrange(3)),
        }
        for n in range(160)
    ]
    lines = ["n;unit price;sold;opens;wait;member;city;mass;tags;c"]
    for n, row in enumerate(rows):
        price = "NA" if row["price"] is None else f"{row['price']:,.2f}".translate(str.maketrans(",.", ".,"))
        cells = [n, price, f"{row['sold']:%d/%m/%Y}", "{}:{:02}".format(*divmod(row["minute"], 60))]
        cells += [f"{row['wait']} min", row["member"], row["city"], f"{row['mass']} kg", row["tags"], "ab"[n % 2]]
        lines.append(";".join("" if cell is None else str(cell) for cell in cells))
    write("shop.csv", "\n".join(lines) + "\n")
    return rows


@pytest.mark.parametrize(
    ("where", "test"),
    [
        ('"Unit Price" > 1250.5', lambda r: r["price"] is not None and r["price"] > 1250.5),
        ('NOT "unit price" > 1250.5', lambda r: r["price"] is not None and r["price"] <= 1250.5),
        ('"unit price" IS NULL', lambda r: r["price"] is None),
        ("sold < '2024-01-05'", lambda r: r["sold"] < date(2024, 1, 5)),
        ("month(sold) = 2 AND isodow(sold) > 5", lambda r: r["sold"].month == 2 and r["sold"].weekday() > 4),
        ("opens < '09:30'", lambda r: r["minute"] < 570),
        ("wait // 60 = 1", lambda r: 60 <= r["wait"] < 120),
        ("NOT member", lambda r: r["member"] is False),
        ("city = 'new york'", lambda r: r["city"] in ("New York", "new  york", "NEW YORK")),
        ("city NOT IN ('New York', 'OSLO')", lambda r: r["city"] == "NA"),
        ("city IN ['oslo']", lambda r: r["city"] == "Oslo"),
        ("CASE city WHEN 'oslo' THEN true END", lambda r: r["city"] == "Oslo"),
        ("city LIKE 'os%'", lambda r: r["city"] == "Oslo"),
        ("regexp_full_match(city, '[A-Z ]+')", lambda r: r["city"] in ("NEW YORK", "NA")),
        ("contains(city, 'York')", lambda r: r["city"] == "New York"),
        ("mass BETWEEN 60 AND 70 -- a remark", lambda r: 60 <= r["mass"] <= 70),
        ("'sale' IN tags", lambda r: "Sale" in r["tags"]),
        ("1 = 1", lambda r: True),
    ],
)
def test_cells_are_typed_as_the_reader_types_them(shop, small_batches, where, test):
    assert kept("shop.csv", where) == [n for n, row in enumerate(shop) if test(row)]


@pytest.mark.parametrize(
    ("cells", "where", "expected"),
    [
        (["07", "08", "07"], "v = 7", [0, 2]),
        (["07", "08", "11"], "v > 7", [1, 2]),
        (["07", "7a", "7"], "v = '07'", [0]),
        (["2", "5more", "3"], "v != 2", [1, 2]),
        (["2", "5more", "3"], "v != '5MORE' AND v > 2", [2]),
        (["9007199254740992", "9007199254740993"], "v = 9007199254740993", [1]),
        (
            ["0.30000000000000004", "0.3", "0.9007199254740993"],
            "v IN (0.30000000000000004, 0.9007199254740993)",
            [0, 2],
        ),
        (["0", "2"], "v / v > 0", [1]),
        (["12%", "7%"], "v > 10", [0]),
        (["1:30:00", "36:00:00"], "v > INTERVAL 90 MINUTE", [1]),
        (["2024-03-01T00:30+02:00", "2024-03-01T03:00+02:00"], "day(v) = 1", [1]),
        (["", "NA"], "v IS NULL OR v > 3", [0, 1]),
        (["it's", "x"], "v = 'IT''S'", [0]),
    ],
)
def test_values_worked_out_by_hand(cells, where, expected):
    assert kept(column("v", cells), where) == expected


def test_declarations_are_heeded():
    assert kept(column("v", ["a", "A", "b"]), "v = 'A' OR v LIKE 'B'", "--case=keep") == [1]
    rules = write("r.rules", "COLUMN v (order = {low, mid, high})\nIF v = low THEN c = a\nELSE c = b\n")
    data = column("v", ["high", "low", "Mid"])
    assert [row["n"] for row in as_rows("predict", rules, data, "--keep=n", "--where", "v >= 'mid'")] == ["0", "2"]
    assert "Did you mean 'mid'?" in refusal("predict", rules, data, "--where", "v >= 'midd'")
    table = api.read(column("v", ["7", "8", "10", "-9"]), nominal="v", where="v + 1 < 10", missing_values=["-9"])
    assert table.columns["v"].labels == ("7", "8")
    assert api.read(column("v", ["1.1", "1.10"]), nominal="v", where="v = '1.10'").rows == 1


@pytest.mark.parametrize("sample", [10_000, 20])
def test_cells_late_in_the_file_decide_for_the_early_ones(small_batches, monkeypatch, sample):
    monkeypatch.setattr(samples, "DISTINCT_CELLS", sample)
    assert kept(column("v", [*"2" * 300, *["5more"] * 9]), "v = '5more'") == list(range(300, 309))
    assert kept(column("v", [*map(str, range(300)), "0.5"]), "v > 0 AND v < 2") == [1, 300]
    assert kept(column("v", [*(f"1,{n:03}" for n in range(300)), "7,5"]), "v < 1.002") == [0, 1]
    times = [f"01/02/2024 {n // 60}:{n % 60:02}" for n in range(300)]
    assert kept(column("v", [*times, "01/13/2024 0:00"]), "v < '2024-01-02 00:02'") == [0, 1]


def test_other_columns_show_the_decimal_mark():
    data = write("t.tsv", "n\tv\tw\tc\n0\t1.250\t0,5\ta\n1\t3\t2,5\tb\n")
    assert kept(data, "v > 1000") == [0]
    assert api.read(data, where="v > 1000", use=["v"]).columns["v"].values.tolist() == [1250]
    assert "--dates" in refusal("learn", column("v", ["01/02/2024", "03/04/2024"]), "--where", "month(v) = 1")


def test_parquet_frames_and_pipes(small_batches):
    times = [datetime(2024, 1, 1) + timedelta(hours=7 * n, microseconds=n) for n in range(100)]
    table = pa.table({"n": range(100), "t": times, "box": [{"w": n / 4} for n in range(100)], "c": ["a"] * 100})
    pyarrow.parquet.write_table(table, "t.parquet")
    assert kept("t.parquet", f"t <= '{times[50]}' AND box.w >= 12") == [48, 49, 50]
    rules = write("r.rules", "IF n >= 50 THEN c = big\nELSE c = small\n")
    assert rulemine.predict(rules, table, where="n % 49 = 1")["prediction"].to_pylist() == ["small", "big", "big"]
    piped = "n,v\n" + "".join(f"{n},{n % 100}\n" for n in range(1000))
    rows = as_rows("predict", rules, "-", "--keep=n", "--where", "v = 99", stdin=io.BytesIO(piped.encode()))
    assert [int(row["n"]) for row in rows] == list(range(99, 1000, 100))


@pytest.mark.parametrize(
    "command",
    [
        "learn DATA",
        "mine DATA",
        "features DATA",
        "evaluate DATA --test DATA --format csv",
        "evaluate DATA --rules m.rules",
        "predict m.rules DATA --keep-all",
        "check m.rules DATA --min-accuracy 0.1 --format csv",
        "diff m.rules other.rules --data DATA",
        "plot m.rules DATA --format svg",
    ],
)
def test_each_command_acts_as_on_a_file_of_the_kept_rows(command, small_batches):
    rows = planted(300)
    rows += [row | {"x": "oops", "town": "ash", "class": "maybe"} for row in rows[:5]]
    chosen = [row for row in rows if row["town"] != "ash" and row["y"] < 80]
    write("m.rules", MODEL), write("other.rules", MODEL.replace("60", "50"))
    write("c.yaml", "where: town <> 'ASH' AND y < 80\n")
    words, status = command.replace("DATA", "t.csv").split(), int(command.startswith("diff"))

    def result(*flags):
        printed = run(*words, *flags, status=status).stdout
        if "--test" in words:
            return [{**row, "seconds": ""} for row in as_rows(*words[:-2], *flags)]
        return printed

    write_rows("t.csv", chosen)
    expected = result()
    write_rows("t.csv", rows)
    assert result("--config", "c.yaml") == expected
    notices = run(*words, "--where", "town <> 'ash' AND y < 80", status=status).stderr
    assert f"--where keeps {len(chosen)} of 305 rows" in notices


def test_on_a_cluster():
    from distributed import LocalCluster

    data, rules = write_rows("t.csv", rows := planted(50)), write("m.rules", MODEL)
    settings = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**settings) as cluster:
        spread = ["--keep=y", "--scheduler", cluster.scheduler_address]
        found = as_rows("predict", rules, data, "--where", "y < 30", *spread)
        assert "Did you mean 'colour'?" in refusal("predict", rules, data, "--where", "color = 'red'", *spread)
    assert [int(row["y"]) for row in found] == [row["y"] for row in rows if row["y"] < 30]


def test_findings_keep_their_lines(small_batches):
    lines = [f"{n},{-1 if n in (150, 151) else 'oops' if n in (170, 171) else 5}" for n in range(2, 200)]
    data, rules = write("t.csv", "\n".join(["line,x", *lines])), write("r.rules", "IF TRUE THEN x > 0")
    report = as_json("check", rules, data, "--where", "line % 2 = 1 AND line < 160", status=1)
    assert [example["line"] for example in report["rules"][0]["examples"]] == [151]
    assert "line 171" in refusal("check", rules, data, "--where", "line % 2 = 1")


def test_a_bad_cell_matters_only_where_it_leaves_the_row_undecided():
    data = column("v", [*map(str, range(30)), "abc"])
    assert kept(data, "n < 30 AND v > 27") == [28, 29]
    assert kept(data, "v IS NOT NULL AND n > 28") == [29, 30]
    for command in (["learn"], ["check", write("r.rules", "IF TRUE THEN n >= 0")]):
        assert "line 32: 'abc' in column 'v'" in refusal(*command, data, "--where", "v > 27")


def test_arff_faults_in_other_rows_are_passed_over():
    header = "@relation r\n@attribute n numeric\n@attribute d date dd.MM.yyyy\n@attribute c {a,b}\n@data\n"
    data = write("t.arff", header + "0,never,z\n1,01.02.2024,a\n2,02.02.2024,b\n3,03.02.2024,z\n")
    assert api.read(data, where="n IN (1, 2)").columns["c"].labels == ("a", "b")
    assert "line 9: 'z'" in refusal("learn", data, "--where", "n > 0")
    assert "line 6: 'never'" in refusal("learn", data, "--where", "day(d) = 1")


def test_a_row_counter_is_still_left_out():
    data = write_rows("t.csv", [{"place": n + 1, **row} for n, row in enumerate(planted(100))])
    assert api.read(data, where="x > 50").left_out == {"place": "row counter"}


def test_diff_needs_the_same_rows_for_both_files():
    old, new = write("a.rules", MODEL), write("b.rules", "COLUMN y (missing = {7})\n" + MODEL.replace("x", "y"))
    data = write("t.csv", "x,y\n70,7\n80,1\n")
    assert "different rows" in refusal("diff", old, new, "--data", data, "--where", "y > 0")


@pytest.mark.parametrize(
    ("where", "parts"),
    [
        ("x > 1000", ["keeps none of the 40 rows"]),
        ("x > 1 AND colur = 'red'", ["character 11 (colur)", "Did you mean 'colour'?"]),
        ('colour = "red"', ["character 10", "single quotes: 'red'"]),
        ("colour = red", ["single quotes: 'red'"]),
        ("'colour' = 'red'", ['double quotes: "colour"']),
        ("colour = 'é' AND x = = 1", ["character 22 (= 1)", "syntax error"]),
        ("x >", ["syntax error"]),
        ("y > 1 AND x = 'many'", ["character 11 (x = 'many')", "'x' holds whole numbers"]),
        ("y > 1 AND colour + 1 > 2", ["(colour + 1)", "'colour' holds text"]),
        ("colour > 5", ["line 2", "is not a number"]),
        ("x >= 0 AND ln(0 * y) > 0", ["character 12", "line 2", "TRY("]),
        ("x + 1", ["not true or false"]),
        ("lowr(colour) = 'red'", ["Did you mean 'lower'?"]),
        ("x > avg(x)", ["many rows"]),
        (" ", ["empty"]),
        ("x > 1\0", ["not text"]),
    ],
)
def test_mistakes_get_a_place_and_a_fix(where, parts):
    message = refusal("learn", write_rows("t.csv", planted(40)), "--where", where)
    assert all(part in message for part in parts), message


def test_a_failure_names_its_own_row():
    assert "line 5" in refusal("learn", column("v", ["4", "1", "9", "-1", "-4"]), "--where", "sqrt(v) > 1")


@pytest.mark.parametrize(
    ("where", "reason"),
    [
        ("x IN (SELECT 1 FROM read_csv('private.csv'))", "subquery"),
        ("EXISTS (FROM 'private.csv')", "subquery"),
        ("read_text('private.csv') IS NULL", "not among"),
        ("true FROM 'private.csv'", "exactly one"),
        ("true; COPY (SELECT 1) TO 'made.csv'", "exactly one"),
        ("true; SELECT 1", "exactly one"),
        ("true; CREATE MACRO m() AS 1", "exactly one"),
        ("true; SET threads = 2", "exactly one"),
        ("true UNION SELECT true", "exactly one"),
        ("true) OR (true", "syntax error"),
        ("true, false", "exactly one"),
        ("true AS kept", "exactly one"),
        ("true LIMIT 1", "exactly one"),
        ("true USING SAMPLE 1", "exactly one"),
        ("getenv('WHERE_TEST') = ''", "not among"),
        ("current_setting('threads') = 1", "not among"),
        ("json_serialize_plan('SELECT 1') IS NULL", "not among"),
        ("pg_sleep(1) IS NULL", "not among"),
        ("random() < 0.5", "not among"),
        ("now() > '2020-01-01'", "run to run"),
        ("current_date > '2020-01-01'", "run to run"),
        ("current_user = 'duckdb'", "no column"),
        ("cells IS NULL", "no column"),
        ("row_number() OVER () < 5", "window"),
        ("COLUMNS(*) IS NULL", "COLUMNS"),
        ("x = $1", "not allowed"),
        ("#1 = 1", "not allowed"),
        pytest.param("abs(" * 60 + "x" + ")" * 60 + " > 1", "50 levels", id="deep"),
        pytest.param("x" + " + x" * 900 + " > 1", "50 levels", id="deeper"),
        pytest.param("(" * 5000 + "x" + ")" * 5000, "50 levels", id="deepest"),
        pytest.param("x = 1 OR " * 20_000 + "true", "100,000", id="long"),
        pytest.param("CASE " * 17 + "x" + " WHEN 1 THEN 1 WHEN 2 THEN 2 END" * 17, "parsing", id="wide"),
    ],
)
def test_an_expression_sees_only_its_row(where, reason):
    write("private.csv", "word\nhidden\n")
    message = refusal("learn", write_rows("t.csv", planted(40)), "--where", where)
    assert reason in message
    assert "hidden" not in message
    assert sorted(path.name for path in Path().iterdir()) == ["private.csv", "t.csv"]


def test_the_deepest_expression_allowed_runs():
    assert kept(column("v", ["1", "-5"]), "abs(" * 48 + "v" + ")" * 48 + " > 1") == [1]


def test_the_database_is_locked_even_without_the_check_of_the_tree():
    private, made = Path(write("private.csv", "word\nhidden\n")).resolve(), Path("made.csv").resolve()
    for query in (f"FROM read_csv('{private}')", f"COPY (SELECT 1) TO '{made}'", "SET threads = 2"):
        with pytest.raises(sandbox.QueryError, match=r"disabled|locked"):
            sandbox.run(query, pa.table({"x": [1]}))
    assert not made.exists()
    settings = "current_setting('autoload_known_extensions') OR current_setting('autoinstall_known_extensions')"
    assert sandbox.run(f"SELECT {settings}", pa.table({"x": [1]}))[0].to_pylist() == [False]


def test_a_slow_or_large_expression_is_stopped_and_the_next_one_runs(monkeypatch):
    data = column("v", ["1", "2"])
    if sys.platform == "linux":
        assert "1,024 MB" in refusal("learn", data, "--where", "length(repeat('x', 2000000000 + v)) > 0")
    with monkeypatch.context() as patch:
        patch.setattr(limits, "MAX_EXPRESSION_SECONDS", 1)
        slow = "levenshtein(repeat('a', 900000 + v), repeat('b', 900000)) > 0"
        assert "more than 1 s" in refusal("learn", data, "--where", slow)
    assert kept(data, "v = 2") == [1]


def test_without_where_nothing_of_it_is_imported():
    data, rules = write_rows("t.csv", planted(20)), write("m.rules", MODEL)
    script = f"import json, sys, rulemine; rulemine.check({rules!r}, {data!r}); print(json.dumps([*sys.modules]))"
    modules = json.loads(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout)
    assert "rulemine.data.sources" in modules
    assert not [name for name in modules if "duckdb" in name or name.startswith("rulemine.expressions")]


def test_a_parser_that_reports_running_out_of_memory_is_not_taken_for_a_syntax_error(monkeypatch):
    report = '{"error": true, "error_type": "out of memory", "error_message": "Allocation failure"}'
    monkeypatch.setattr("rulemine.expressions.syntax._serialized", lambda queries, _: [report] * len(queries))
    message = refusal("learn", write_rows("t.csv", planted(40)), "--where", "x > 12.345")
    assert "parsing the expression needs more than 1,024 MB of memory" in message
