"""Exported SQL in real engines, whose connections are not on UTC."""

import json
import math
from datetime import UTC, date, datetime, time, timedelta

import databases
import generators
import pyarrow as pa
import pytest
from hypothesis import given, settings
from support import CORONARY, FAULTS, SAMPLES, read_rows, refusal, run, write, write_rows

import rulemine

DOUBLE = "DOUBLE PRECISION"
PORTABLE = ("duckdb", "sqlite")


@pytest.fixture(scope="module", params=databases.ENGINES)
def database(request):
    with databases.ENGINES[request.param]() as opened:
        yield opened


def exported(rules, dialect=None):
    path = rules if rules.endswith((".json", ".rules")) else write("m.rules", rules)
    return run("export", path, "--to", "sql", *(["--dialect", dialect] if dialect else [])).stdout


def answers(database, rules, portable_may_stop=False):
    """Those of the engine's dialect. SQL with no dialect has to give the same, or stop."""
    found = database.values(exported(rules, database.dialect))
    if database.dialect not in PORTABLE:
        with pytest.raises(databases.ERRORS):
            database.values(exported(rules))
        return found
    try:
        assert database.values(exported(rules)) == found
    except databases.ERRORS:
        if not portable_may_stop:
            raise
    return found


def stops(database, rules):
    with pytest.raises(databases.ERRORS):
        database.values(exported(rules))
    with pytest.raises(databases.ERRORS) as error:
        database.values(exported(rules, database.dialect))
    return str(error.value)


def one_column(database, kind, cells, condition, declarations="", **settings):
    """Whether the condition is true of each cell, by the engine and by predict alike."""
    rules = f"{declarations}\nIF {condition} THEN c = yes ELSE c = no"
    database.load({"x": kind}, [[cell] for cell in cells])
    found = answers(database, rules, **settings)
    assert found == predictions("m.rules", pa.table({"x": cells}))
    return [answer == "yes" for answer in found]


def predictions(rules, data, **options):
    return rulemine.predict(rules, data, **options)["prediction"].to_pylist()


def chosen(database, **by_dialect):
    if database.dialect not in by_dialect and "others" not in by_dialect:
        return "TEXT"
    return by_dialect.get(database.dialect, by_dialect.get("others"))


@settings(max_examples=40)
@given(model=generators.models(), rows=generators.rows())
def test_random_rules_agree_with_predict(database, model, rows):
    if not any(rule["conditions"] for rule in model["rules"]):
        model["rules"][0]["conditions"] = [{"column": "IF", "op": "=", "value": "a,b"}]
    database.load(
        {name: DOUBLE if name == "n um" else "TEXT" for name in rows[0]}, [[*map(row.get, rows[0])] for row in rows]
    )
    path = write("m.json", json.dumps(model))
    assert answers(database, path) == predictions(path, write_rows("t.csv", rows), header=True)


@pytest.mark.parametrize("missing", ["special", "true", "mean", "predict"])
@pytest.mark.parametrize(
    "data", [CORONARY, SAMPLES / "watermelon.csv", FAULTS / "padded-labels.csv"], ids=lambda p: p.stem
)
def test_learned_rules_on_their_file_imported_as_text(database, data, missing):
    run("learn", data, "--missing", missing, "--simplicity", 0.3, "-o", "m.rules")
    rows = read_rows(data)
    database.load(dict.fromkeys(rows[0], "TEXT"), [[cell or "" for cell in row.values()] for row in rows])
    found = answers(database, "m.rules")
    assert found == predictions("m.rules", data)
    assert len(set(found)) == 2


@pytest.mark.parametrize(
    ("label", "same", "others"),
    [
        ("gold", ["Gold", "gold ", "\tGOLD\u00a0", "\ufeffgold"], ["göld", "gol d", "golden"]),
        ("New York", ["new  york", " NEW\tYORK", "new\u00a0 york"], ["newyork"]),
        ("Crème brûlée", ["CRÈME BRÛLÉE", "cre\u0300me BRU\u0302le\u0301e"], ["creme brulee"]),
        ("Straße", ["STRASSE", "straße"], ["strase"]),
        ("οδός", ["ΟΔΌΣ"], ["οδος"]),
        ("istanbul", ["ISTANBUL"], ["İstanbul", "ıstanbul"]),
        ("İzmir", ["İZMIR"], ["izmir"]),
        ("широкая электрификация южных губерний", ["Широкая ЭЛЕКТРИФИКАЦИЯ ЮЖНЫХ  губерний"], ["широкая"]),
        ("（旧）", ["(旧)"], ["旧"]),
        ("a\\b%_", ["A\\B%_"], ["ab%_", "a\\bcd"]),
        ("it's\x1b", ["IT'S\x1b"], ["it's"]),
        ("12", ["12.0", " 12"], ["012", "12.5"]),
        ("true", ["TRUE", "1"], ["yes", "0"]),
    ],
)
def test_labels_are_folded(database, label, same, others):
    cells, written = [label, *same, *others, None, "", " ", "?"], json.dumps(label, ensure_ascii=False)
    truth = [True] * (1 + len(same)) + [False] * len(others)
    assert one_column(database, "TEXT", cells, f"x = {written}") == truth + [False] * 4
    assert one_column(database, "TEXT", cells, f"x != {written}") == [not each for each in truth] + [False] * 4


def test_case_is_kept_whatever_the_collation(database):
    kind = chosen(database, duckdb="TEXT COLLATE NOCASE", sqlite="TEXT COLLATE NOCASE")
    found = one_column(database, kind, ["Aa", "aa", "Aa ", "Áa"], "x = Aa", "COLUMN x (case = keep)")
    assert found == [True, False, True, False]


@pytest.mark.parametrize("cell", ["ｆｉｎｅ", "ﬁne", "𝐟ine", "\u2003fine"])
def test_other_unicode_forms_are_right_or_stop_the_query(database, cell):
    rules = "IF x = fine THEN c = yes ELSE c = no"
    if database.dialect == "postgres":
        assert one_column(database, "TEXT", [cell], "x = fine") == [True]
    else:
        database.load({"x": "TEXT"}, [[cell]])
        assert "Unicode form" in stops(database, rules)
    assert one_column(database, "TEXT", ["ｗｉｄｅ", "m²", "Łódź", "🙂"], "x = fine") == [False] * 4


def test_numbers(database):
    assert one_column(database, DOUBLE, [0.1 + 0.2, 0.3, None], "x > 0.3") == [True, False, False]
    assert one_column(database, "BIGINT", [2**60 + 1, 5], "x > 5") == [True, False]
    texts = ["10", " 9 ", "1e2", "NA", "", "NaN", "-999", "-999.0"]
    found = one_column(database, "TEXT", texts, "NOT x < 9.5", 'COLUMN x (missing = {"-999"})')
    assert found == [True, False, True] + [False] * 5
    assert (
        one_column(database, "TEXT", texts[:6], "x IS MISSING", "COLUMN x (kind = numeric)") == [False] * 3 + [True] * 3
    )


def test_nan_and_infinity(database):
    cells = [math.nan, math.inf, 1.0] if database.dialect != "mysql" else [None, 1e308, 1.0]
    assert one_column(database, DOUBLE, cells, "x > 5") == [False, True, False]
    assert one_column(database, DOUBLE, cells, "x IS MISSING") == [True, False, False]


@pytest.mark.parametrize("threshold", [0.7, 0.1, 0.12345678, 16777216])
def test_single_precision_at_a_threshold(database, threshold):
    database.load({"x": chosen(database, mysql="FLOAT", others="REAL")}, [[threshold]])
    rules = f"IF x < {threshold} THEN c = below ELSE IF x > {threshold} THEN c = above ELSE c = at"
    assert (
        answers(database, rules)
        == predictions("m.rules", pa.table({"x": pa.array([threshold], pa.float32())}))
        == ["at"]
    )


def test_booleans(database):
    for kind in {"BOOLEAN", chosen(database, mysql="BIT(1)", others="BOOLEAN")}:
        assert one_column(database, kind, [True, False, None], "x = true") == [True, False, False]
        assert one_column(database, kind, [True, False, None], "x != True") == [False, True, False]


def test_dates_as_text(database):
    cells = [
        "2024-03-01",
        "2024-03-01T00:00:00",
        "2024-02-29 23:59:59.9999",
        "2024-03-01T10:30",
        "2024-03-01T00:00:00Z",
        "NA",
    ]
    assert one_column(database, "TEXT", cells, "x >= 2024-03-01") == [True, True, False, True, True, False]
    assert one_column(database, "TEXT", cells, "x = 2024-03-01") == [True, True, False, False, True, False]
    assert one_column(database, "TEXT", cells, "x < 2024-03-01T10:30") == [True, True, True, False, True, False]
    zoned = ["2024-03-01T00:30:00+01:00", "2024-02-29 23:30:00.5-01:00"]
    assert one_column(database, "TEXT", zoned, "x >= 2024-03-01", portable_may_stop=True) == [False, True]


def test_typed_dates_and_zones(database):
    midnight = datetime(2024, 3, 1)
    around = [midnight + timedelta(microseconds=step) for step in (-1, 0, 1)]
    rules = "IF x < 2024-03-01 THEN c = before ELSE IF x > 2024-03-01 THEN c = after ELSE c = at"
    database.load({"x": chosen(database, mysql="DATETIME(6)", others="TIMESTAMP")}, [[str(each)] for each in around])
    assert answers(database, rules) == ["before", "at", "after"]

    # MySQL takes a TIMESTAMP in the connection's zone.
    shown = [
        f"{each + timedelta(hours=5.5)}{'' if database.dialect == 'mysql' else databases.OFFSET}" for each in around
    ]
    database.load({"x": chosen(database, mysql="TIMESTAMP(6) NULL", others="TIMESTAMPTZ")}, [[each] for each in shown])
    assert answers(database, rules, portable_may_stop=True) == ["before", "at", "after"]
    assert predictions("m.rules", pa.table({"x": [each.replace(tzinfo=UTC) for each in around]})) == [
        "before",
        "at",
        "after",
    ]

    database.load({"x": "DATE"}, [[str(date(2024, 3, day))] for day in (1, 2)])
    assert answers(database, "IF x >= 2024-03-01T10:30 THEN c = late ELSE c = early") == ["early", "late"]


def test_times_and_durations(database):
    clock = ["08:59:59.5", "09:00:00", "16:59:00", "17:00:00"]
    database.load({"x": chosen(database, mysql="TIME(6)", others="TIME")}, [[each] for each in clock])
    rules = "IF 09:00 <= x < 17:00 THEN c = open ELSE c = shut"
    typed = pa.table({"x": [time.fromisoformat(each) for each in clock]})
    assert answers(database, rules) == predictions("m.rules", typed) == ["shut", "open", "open", "shut"]
    assert one_column(database, "TEXT", ["9:00", "10:15", ""], "x >= 09:30") == [False, True, False]
    kind = chosen(database, duckdb="INTERVAL", postgres="INTERVAL", mysql="TIME")
    waits = ["01:29:59", "01:30:00", "100:00:00", "-02:00:00"]
    assert one_column(database, kind, waits, "x >= 90 min", "COLUMN x (kind = duration)") == [False, True, True, False]


def test_a_unit_of_time_takes_numbers_and_durations(database):
    kind = chosen(database, duckdb="INTERVAL", postgres="INTERVAL", mysql="TIME")
    assert one_column(database, kind, ["01:29:59", "01:30:00"], "x >= 90 min") == [False, True]
    assert one_column(database, "INTEGER", [89, 90], "x >= 90 min") == [False, True]


def test_other_types_of_numbers(database):
    assert one_column(database, chosen(database, mysql="ENUM('0', '5', '10')"), ["10", "5"], "x >= 7") == [True, False]
    assert one_column(database, "DECIMAL(8, 3)", [-999.0, -1.5], "x < 0", 'COLUMN x (missing = {"-999"})') == [
        False,
        True,
    ]
    assert one_column(database, "TEXT", ["007", ".5"], "x > 1") == [True, False]


def test_sets_and_trees(database):
    tags = ["Red ;  blue", "dark red", "café;RED", ";", None]
    assert one_column(database, "TEXT", tags, "x CONTAINS red") == [True, False, True, False, False]
    assert one_column(database, "TEXT", tags, "x LACKS red") == [False, True, False, True, False]
    places = ["EU / fr/paris", "/eu//fr", "eu/france", "Paris", "us/eu/fr"]
    tree = "COLUMN x (parents = {paris UNDER fr, fr UNDER eu})"
    assert one_column(database, "TEXT", places, "x UNDER eu/fr", tree) == [True, True, False, True, False]
    sizes = ["S", "m ", "l", None]
    assert one_column(database, "TEXT", sizes, "x >= m", "COLUMN x (order = {s, m, l})") == [False, True, True, False]


def test_lists(database):
    lists, rules = [["a"], [], ["b", "A"], ["a;b"], None], "IF x LACKS a THEN c = yes ELSE c = no"
    is_native = database.dialect in ("duckdb", "postgres")
    cells = lists if is_native else [each if each is None else json.dumps(each) for each in lists]
    database.load({"x": "TEXT[]" if is_native else "TEXT"}, [[cell] for cell in cells])
    if database.dialect == "mysql":
        assert "cannot read the lists of x" in stops(database, rules)
    else:
        found = answers(database, rules, portable_may_stop=True)
        assert found == predictions("m.rules", pa.table({"x": lists})) == ["no", "yes", "no", "yes", "no"]


@pytest.mark.parametrize(
    ("cell", "condition"),
    [
        ("many", "x > 5"),
        ("12 kg", "x > 5"),
        ("1,250", "x > 5"),
        ("2024-01-01", "x > 5"),
        ("25/03/2024", "x > 2024-01-01"),
        ("2024-13-01", "x > 2024-01-01"),
        ("2024-03-01 01:30 PM", "x > 2024-01-01"),
        ("2460000", "x > 2024-01-01"),
        ("9:30 PM", "x > 12:00"),
        ("NULL", "x IS MISSING"),
        ("5", "y > 1"),
        ("a", "y != b"),
    ],
)
def test_what_cannot_be_read_stops_the_query(database, cell, condition):
    database.load({"x": "TEXT"}, [[cell]])
    assert stops(database, f"IF {condition} THEN c = yes ELSE c = no")


def test_the_settings_of_mysql_change_nothing():
    with databases.mysql() as database:
        database.cursor.execute("SET sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES'")
        assert one_column(database, "TEXT", ["a\\b;é", "ab"], r'x CONTAINS "A\\b"') == [True, False]
        # With a TIMESTAMP of the same name in another table, the catalogue cannot tell which this is.
        database.cursor.execute("CREATE TABLE other (x TIMESTAMP)")
        database.load({"x": "DATETIME"}, [["2024-03-01 01:00:00"]])
        rules = "IF x >= 2024-03-01 THEN c = yes ELSE c = no"
        assert "SET time_zone" in stops(database, rules)
        database.cursor.execute("SET time_zone = '+00:00'")
        assert answers(database, rules) == ["yes"]


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake", "spark", "trino"])
def test_other_dialects_are_marked_as_untested(dialect):
    import sqlglot

    rules = write("m.rules", 'IF x > 1 AND y = "a b" AND d < 2024-01-01 AND t CONTAINS a THEN c = d')
    result = run("export", rules, "--dialect", dialect)
    assert "untested" in result.stderr
    assert "untested" in result.stdout.split("\n")[0]
    columns = {each.name for each in sqlglot.parse_one(result.stdout, dialect=dialect).find_all(sqlglot.exp.Column)}
    assert columns == {"x", "y", "d", "t"}


@pytest.mark.parametrize(
    ("rules", "options", "words"),
    [
        ("IF x > 1 THEN c = d", ["--dialect", "postgress"], "Did you mean 'postgres'?"),
        ("IF x > 1 THEN c = d", ["--to", "python", "--dialect", "mysql"], "does not apply"),
        ("IF smoker = smoker THEN c = d", ["--to", "sql"], "Give --dialect"),
        ('IF t = "\\u0000" THEN c = d', ["--to", "sql"], "NUL"),
    ],
)
def test_refusals(rules, options, words):
    assert words in refusal("export", write("m.rules", rules), *options)
