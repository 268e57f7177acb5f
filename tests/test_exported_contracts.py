"""A contract's query, run in real engines, has to give the rows that `check` reports."""

import random

import databases
import jinja2
import pytest
from support import as_json, read_rows, refusal, run, write, write_rows

COLUMNS = {"id": "INTEGER", "code": "VARCHAR(20)", "unit price": "DOUBLE PRECISION", "qty": "INTEGER", "day": "DATE"}
LINES = [
    '"unit price" IS NOT NULL',
    '"unit price" BETWEEN 1 AND 8 AT LEAST 50%',
    '"unit price" BETWEEN 1 AND 8 AT LEAST 90%',
    "code IN ('ab', 'Öl', 'it''s', 'a\\b')",
    "code <> 'CD' OR qty > 1",
    "code NOT IN ('ab') AND code NOT LIKE 'c%'",
    "code LIKE 'A_'",
    "length(code) = 2",
    "length(trim(upper(code) || ' ')) + nullif(qty, 1) > ceil(\"unit price\") - length(lower(code))",
    "id / qty > 10.5",
    '"unit price" % 2 < 1',
    'abs(round("unit price" * 1.1, 1) - floor("unit price")) < 1',
    "day >= '2024-03-05' AND day < DATE '2024-03-09'",
    "CASE WHEN qty = 0 THEN NULL ELSE coalesce(code, 'x') IS DISTINCT FROM 'x' END",
    "qty + NULL > 0",
    "count(*) > 1000",
    "avg(qty) BETWEEN 1.1 AND 1.9",
    "count(DISTINCT code) = 5",
    "count(*) FILTER (WHERE qty = 0) / count(*) > 0.1 AND count_if(qty > 5) = 0",
    "(min(code) < max(code) AND bool_or(code = 'AB')) OR count(code) < 5",
    "bool_and(qty > 0)",
    "max(qty) FILTER (WHERE qty < 3) = 2 AND count(DISTINCT code) FILTER (WHERE code LIKE 'a%') = 2",
]
CONTRACT = "\n".join(
    [
        *(f"ASSERT {line}" for line in LINES),
        'IF code = ab AND qty > 0 THEN "unit price" < 5',
        "IF qty = 1 THEN code IN {ab, cd} AT LEAST 10%",
        "IF qty = 2 THEN code IS PRESENT",
        "UNIQUE (id, code) AT LEAST 10%",
        "UNIQUE (*)",
        "ASSERT qty > 99 AS WARNING",
    ]
)


@pytest.fixture(scope="module", params=databases.ENGINES)
def database(request):
    with databases.ENGINES[request.param]() as opened:
        yield opened


def orders():
    draw = random.Random(2)
    codes = ["ab", "AB", "cd", "Öl", "it's", "a\\b", None]
    prices = [None, *(quarter / 4 + 0.01 for quarter in range(40))]
    return [
        (
            draw.randrange(60),
            draw.choice(codes),
            draw.choice(prices),
            draw.randrange(4),
            f"2024-03-0{draw.randint(1, 9)}",
        )
        for _ in range(120)
    ]


def loaded(database, rows, columns=COLUMNS):
    database.load(columns, rows)
    return write_rows("t.csv", [{"row_": at} | dict(zip(columns, row, strict=True)) for at, row in enumerate(rows)])


def found(database, rules, table="t"):
    """The rule and the row of each result."""
    query = run("export", write("c.rules", rules), "--dialect", database.dialect, "--table", table).stdout
    if table != "t":
        query = jinja2.Template(query).render(ref=lambda name: name)
    # This is how dbt runs a test.
    database.cursor.execute(f"SELECT rulemine_rule, row_ FROM ({query}) AS failures")
    return set(map(tuple, database.cursor.fetchall()))


def test_the_query_gives_the_violations_of_the_rules_that_fail(database):
    rules = CONTRACT
    if database.dialect != "sqlite":
        rules += "\nASSERT regexp_full_match(code, '[a-z]\\w|x')\nASSERT regexp_matches(code, 'b')"
        rules += "\nASSERT stddev_samp(qty) > 1"
    if database.dialect in ("duckdb", "postgres"):
        rules += (
            "\nASSERT day + INTERVAL 2 DAY > DATE '2024-03-04'\nASSERT greatest(qty, \"unit price\") > least(id, 2)"
        )
        rules += "\nASSERT median(id) > 20 AND stddev(id) > 1"
    data = loaded(database, orders())
    report = as_json("check", write("c.rules", rules), data, "--violations", "v.csv", status=1)
    failed = {each["rule"] for each in report["failures"]}
    expected = {(int(row["rule"]), int(row["line"]) - 2) for row in read_rows("v.csv") if int(row["rule"]) in failed}
    expected |= {(rule, None) for rule in failed - {rule for rule, _ in expected}}
    assert 10 < len(failed) < len(report["rules"]) - 5
    assert found(database, rules) == expected


def test_repeats_and_an_empty_table(database):
    loaded(database, [("a",), ("A ",), ("b",), (None,), (None,)], {"code": "VARCHAR(20)"})
    assert found(database, "UNIQUE (code)") in ({(1, 0)}, {(1, 1)})
    assert not found(database, "COLUMN code (case = keep)\nUNIQUE (code)\nUNIQUE (*)")
    database.cursor.execute("INSERT INTO t VALUES (2, 'b')")
    assert found(database, "UNIQUE (*)") == {(1, None)}
    assert not found(database, "UNIQUE (*) AT LEAST 80%")
    database.cursor.execute("DELETE FROM t")
    assert found(database, "IF TRUE THEN code = a") == {(0, None)}


def test_tolerances_and_declared_gaps(database):
    loaded(database, [(1,)] * 93 + [(0,)] * 7 + [(-999,)], {"v": "INTEGER"})
    assert not found(database, "COLUMN v (missing = {-999})\nASSERT v > 0 AT LEAST 93%")
    assert len(found(database, "COLUMN v (missing = {-999})\nASSERT v > 0 AT LEAST 93.1%")) == 7


def test_under_false_alarms_it_allows_at_most_one_more_row_than_check(database):
    data = loaded(database, [(v,) for v in range(200)], {"v": "INTEGER"})
    rules = "FALSE ALARMS 5%\n" + "".join(f"ASSERT v >= {bad} AT LEAST 95%\n" for bad in [*range(1, 30), 200])
    by_check = {each["rule"] for each in as_json("check", write("c.rules", rules), data, status=1)["failures"]}
    assert 11 < min(by_check) < 29
    assert {rule for rule, _ in found(database, rules)} in (by_check, by_check - {min(by_check)})


def test_dbt_runs_no_label_as_a_template(database):
    labels = ["{{ 1 / 0 }}", "{% x", "{#{{{", "*/"]
    loaded(database, [(each,) for each in [*labels, "other"]], {"code": "VARCHAR(20)"})
    assert found(database, f"ASSERT code IN {tuple(labels)}", "{{ ref('t') }}") == {(1, 4)}


@pytest.mark.parametrize(
    ("rules", "flags", "reason"),
    [
        (
            "ASSERT regexp_matches(a, 'x')",
            ["--dialect", "sqlite"],
            "line 1: the export to sqlite cannot express REGEXP",
        ),
        ("ASSERT a - b < INTERVAL 1 DAY", ["--dialect", "mysql"], "cannot express INTERVAL"),
        ("COLUMN a (kind = date)\nASSERT a - b < 5", ["--dialect", "sqlite"], "dates or times of 'a'"),
        ("ASSERT greatest(a, b) > 0", ["--dialect", "mysql"], "cannot express GREATEST"),
        ("COLUMN a (order = {s, m})\nASSERT a > 's'", [], "declared order"),
        ("ASSERT a IN (SELECT 1)", [], "subquery"),
        ("ASSERT a > 0 AS WARNING", [], "test nothing"),
        ("ASSERT a > 0", ["--probability", "x"], "contract"),
        ("IF a > 0 THEN b = x\nELSE b = y", ["--table", "t"], "for a contract"),
    ],
)
def test_refusals(rules, flags, reason):
    assert reason in refusal("export", write("c.rules", rules), "--to", "sql", *flags)
