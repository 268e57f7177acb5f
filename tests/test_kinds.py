"""Columns whose kind is easy to mistake, and lines that are no data."""

import random
import sqlite3
from datetime import date, datetime

import pytest
from support import CORONARY, FAULTS, as_json, as_rows, refusal, run, write

import rulemine
from rulemine.cli.yaml_file import read_yaml
from rulemine.data.reader import read_table
from rulemine.data.schema import ReadOptions
from rulemine.data.table import from_seconds


def column(cells, **options):
    lines = [f'"{cell}",{"ab"[row % 2]}x' for row, cell in enumerate(cells)]
    return read_table(write("t.csv", "\n".join(["v,class", *lines])), ReadOptions(**options)).columns["v"]


def test_one_padded_number_leaves_a_quantity():
    (rule,) = as_json("learn", FAULTS / "one-padded-number.csv")["rules"]
    assert [round(condition["value"], -2) for condition in rule["conditions"]] == [500]


DRAW = random.Random(0)


@pytest.mark.parametrize(
    ("cells", "kind", "level"),
    [
        ([*DRAW.sample(range(1000), 200), "007"], "numeric", "INFO"),
        ([f"{number:04}" for number in DRAW.sample(range(1000), 200)], "numeric", "WARNING"),
        (["007", "010", "123"] * 30, "nominal", "INFO"),
        ([f"{code:05}" for code in [1234, *DRAW.sample(range(100_000), 40)]] * 5, "nominal", "WARNING"),
        ([1, 2, 3, 4, 5] * 9 + ["05"], "nominal", "WARNING"),
    ],
)
def test_codes_and_quantities(caplog, cells, kind, level):
    caplog.set_level("INFO", "rulemine")
    assert column(cells).spec.kind == kind
    (record,) = caplog.records
    assert (record.levelname, "--nominal" if kind == "numeric" else "--numeric") == (level, record.message.split()[-2])


def test_na_among_codes_or_numbered_classes_is_a_gap():
    assert column(["007", "NA", "010"] * 5).labels == ("007", "010")
    data = write("t.csv", "x,class\n" + "a,0\nb,1\nb,NA\n" * 5)
    assert "no class: 5" in run("learn", data).stderr
    assert "NA (5)" in run("learn", data, "--nominal", "class").stderr


def test_times_of_day_have_an_order():
    run("learn", FAULTS / "time-of-day.csv", "--class", "open", "-o", "m.json")
    assert "09:00 <= clock < 17:00" in rulemine.to_text(rulemine.load("m.json"))
    data = write("t.csv", "clock\n8:59:59\n9 AM\n4:59 p.m.\n24:00\n")
    assert [row["prediction"] for row in as_rows("predict", "m.json", data)] == ["shut", "open", "open", "shut"]
    assert "not a time of day" in refusal("predict", "m.json", write("t.csv", "clock\n25:10\n"))


@pytest.mark.parametrize(
    ("cells", "kind", "seconds"),
    [
        (["12:05 AM", "12:05:30.5 pm", "NA"], "time", [300, 43530.5]),
        (["36:00:00", "-0:30", "1:23.45"], "duration", [129600, -1800, 83.45]),
        (["1 day, 2:00:00", "-1 days +23:00:00"], "duration", [93600, -3600]),
        (
            ["PT1H30M", "P1DT1S", "1h 30m", "90 min", "1.5 hours", "250ms", "2 d", "45s"],
            "duration",
            [5400, 86401, 5400],
        ),
        ([f"{seat}D" for seat in range(1, 10)], "nominal", [0, 1]),
        ([f"{metres}m" for metres in range(1, 10)], "nominal", [0, 1]),
        (["1:00:10", "59:10"], "nominal", [0, 1]),
    ],
)
def test_spellings_of_times(cells, kind, seconds):
    read = column(cells)
    assert (read.spec.kind, read.values.tolist()[: len(seconds)]) == (kind, seconds)


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("9:00 <= x < 5 PM", "09:00 <= x < 17:00"),
        ("09:00:30.25 < x", "x > 09:00:30.25"),
        ("30 s <= x < 2 min", "30 s <= x < 2 min"),
        ("x >= 1h30min", "x >= 90 min"),
        ("x < 36:00:00", "x < 36 h"),
        ("x = 9:00", "x = 09:00"),
        ('x = "9:00"', 'x = "9:00"'),
    ],
)
@pytest.mark.parametrize("name", ["m.rules", "m.json"])
def test_times_in_rules(written, printed, name):
    rules = rulemine.parse_rules(f"IF {written} THEN c = a ELSE c = b")
    rulemine.save(rules, name)
    assert rulemine.load(name) == rules
    assert f"IF {printed} " in rulemine.to_text(rulemine.load(name))


def test_logic_knows_the_order_of_times():
    output = run(
        "lint", write("r.rules", "IF x < 09:00 AND x < 10:00 AND w > 1h30min AND w > 5 s THEN c = a"), status=1
    ).stdout
    assert "x < 10:00 follows" in output
    assert "w > 5 s follows" in output


def test_a_label_like_a_time_in_learned_rules_of_version_1():
    model = write("m.rules", "IF slot = 09:00 THEN c = a  # P̂ 5, N̂ 0 (P 5, N 5)\nELSE c = b")
    assert [row["prediction"] for row in as_rows("predict", model, write("t.csv", "slot\n09:00\nclosed\n"))] == [
        "a",
        "b",
    ]


def test_months_are_dates_and_seasons_are_labels():
    assert from_seconds(column(["2024-03", "2024Q4"]).values[1]) == datetime(2024, 10, 1)
    assert column([f"20{year:02}-{year + 1:02}" for year in range(15)]).spec.kind == "nominal"


def test_lines_of_types_and_roles():
    result = run("learn", FAULTS / "type-rows.tab")
    assert "Read 60 rows" in result.stderr
    assert all(f"skipped line {line}" in result.stderr for line in (2, 3))
    table = read_table(
        write("t.tab", "y\tx\tname\nyes no\tc\tstring\nclass\t\tmeta\nyes\t1\ta\nno\t2\tb\n"), ReadOptions()
    )
    assert (table.target, table.tested, table.rows) == ("y", ["x"], 2)


@pytest.mark.parametrize("notes", ["kg,m/s,\n", "[kg],(mph),-\n", "float64,int,string\n", "<dbl>,<int>,<chr>\nkg,,\n"])
def test_lines_of_units(notes):
    table = read_table(write("t.csv", f"mass,speed,class\n{notes}1.5,2,a\n2.5,3,b\n"), ReadOptions())
    assert table.columns["mass"].values.tolist() == [1.5, 2.5]


def test_a_doubtful_line_is_named_and_data_is_kept():
    data = write("t.csv", "mass,speed,class\nstone,knots,\n1.5,2,a\n2.5,3,b\n")
    assert "line 2: this row has text in every column of numbers" in refusal("learn", data)
    assert "line 2" in refusal("check", write("r.rules", "IF TRUE THEN mass > 0"), data)
    assert read_table(write("t.csv", "x,y,class\nd,c,s\nd,a,t\nb,c,s\n"), ReadOptions()).rows == 3
    assert read_table(write("t.csv", "field,type\ndate,datetime\nprice,float\n"), ReadOptions()).rows == 2
    assert "(blank)" in refusal("check", "r.rules", write("t.csv", "region,mass\n(blank),(blank)\nEU,3\n"))
    assert read_table(write("t.csv", "x,class\nd,s\na,t\nb,u\n"), ReadOptions()).rows == 3


def arff_date(pattern, cell):
    data = write("t.arff", f'@relation r\n@attribute d date "{pattern}"\n@attribute c {{a b c}}\n@data\n"{cell}",b\n')
    return from_seconds(read_table(data, ReadOptions()).columns["d"].values[0])


@pytest.mark.parametrize(
    ("pattern", "cell", "moment"),
    [
        ("HH:mm:ss.S", "10:00:01.5", datetime(1970, 1, 1, 10, 0, 1, 5000)),
        ("dd MMM", "3 Feb", datetime(1970, 2, 3)),
        ("M/d/y", "3/4/2024", datetime(2024, 3, 4)),
        ("yyyyMMddkk", "2024030424", datetime(2024, 3, 4)),
        ("EEE MMM dd HH:mm:ss zzz yyyy", "Mon Mar 04 20:00:00 PST 2024", datetime(2024, 3, 5, 4)),
        ("yyyy-DDD'T'h a XXX", "2024-061T12 AM +01:00", datetime(2024, 2, 29, 23)),
    ],
)
def test_arff_dates_are_what_weka_reads(pattern, cell, moment):
    assert arff_date(pattern, cell) == moment


def test_years_of_two_digits_and_unknown_patterns():
    this_year = date.today().year
    for year in (this_year - 72, this_year + 10):
        assert arff_date("dd/MM/yy", f"01/01/{year % 100:02}").year == year
    for pattern, cell in [("yyyy-ww", "2024-05"), ("yyyy zzz", "2024 XYZ"), ("yyyy-MM-dd kk", "2024-01-01 00")]:
        with pytest.raises(rulemine.InputError, match=pattern):
            arff_date(pattern, cell)


def test_valid_yaml_is_never_rewritten():
    valid = 'target: "the “big” one"\nhead: |\n  a:b\nignore: [a，b]\n'
    assert read_yaml(write("c.yaml", valid)) == {"target": "the “big” one", "head": "a:b\n", "ignore": ["a，b"]}
    assert read_yaml(write("c.yaml", 'seed:1\ntarget: "the “big” one"\n')) == {"seed": "1", "target": "the “big” one"}
    merged = read_yaml(write("c.yaml", "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}\n"))
    assert merged["c"] == {"x": "3", "y": "1", "z": "2"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_cut_inside_a_character(encoding):
    content = ("x,class\n" + "1,是\n2,否\n" * 20).rstrip().encode(encoding)[:-1]
    assert "middle of a" in refusal("learn", write("t.csv", content))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('[{"a": 1, "b": 2},\n{"a": 3, "b": 4}]\n', "not JSON Lines"),
        ("Here it is:\n```csv\na,b\n1,2\n```\n", "Markdown fence"),
    ],
)
def test_other_formats_are_named(content, words):
    assert words in refusal("learn", write("t.txt", content))


def test_advice_fits_the_fault():
    sqlite3.connect("t.db").execute("CREATE TABLE t (a)")
    assert "database" in refusal("learn", "t.db")
    assert "Name a file in that folder" in refusal("learn", ".")
    assert "r.rules, line 2" in refusal("learn", CORONARY, "--start", write("r.rules", "\nIF agee > 5 THEN chd = yes"))


@pytest.mark.parametrize("missing", ["mean", "sample", "predict"])
def test_fills_of_huge_numbers_are_finite(missing):
    data = write("t.csv", "x,y,class\n" + "1.7e308,p,a\n1.6e308,p,a\n-1.7e308,q,b\ninf,p,a\n,q,b\n" * 20)
    run("learn", data, "--missing", missing, "--ignore", "y", "-o", "m.rules")
    assert abs(rulemine.load("m.rules").fills["x"]) < 1.7e308


def test_a_row_of_totals_is_pointed_out():
    data = write("t.csv", "name,amount,ok\na,1,x\nb,2,y\nTotal,3,\n")
    assert "line 4 looks like a row of totals" in run("check", write("r.rules", "IF TRUE THEN amount > 0"), data).stderr
