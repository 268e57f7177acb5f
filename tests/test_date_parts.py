"""The hour, weekday and month of a date, against Python's own calendar."""

import json
import random
import runpy
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import databases
import pytest
from support import as_json, as_rows, conditions, printed_counts, refusal, run, write, write_rows

import rulemine

MEANINGS = {
    "hour(t) >= 17": lambda t: t.hour >= 17,
    "HOUR ( t ) = 00": lambda t: t.hour == 0,
    "hour(t) IN {10, 20}": lambda t: t.hour in (10, 20),
    "NOT 6 <= hour(t) < 22": lambda t: not 6 <= t.hour < 22,
    "9 > hour(t)": lambda t: t.hour < 9,
    "Weekday(t) in {saturday, SUN}": lambda t: t.strftime("%a") in ("Sat", "Sun"),
    'weekday("t") != "Tues"': lambda t: t.strftime("%a") != "Tue",
    "Thu <= weekday(t)": lambda t: t.strftime("%a") in ("Thu", "Fri", "Sat", "Sun"),
    "month(t) = December": lambda t: t.month == 12,
    "month(t) NOT IN {1, feb, Oct}": lambda t: t.month not in (1, 2, 10),
    "Jun < month(t) <= Sept": lambda t: t.month in (7, 8, 9),
    "month(t) <= Mar AND t >= 2000-01-01": lambda t: t.month <= 3 and t.year >= 2000,
}


def moments(count, days, seed=0, start=datetime(2021, 1, 1)):
    draw = random.Random(seed)
    return [start + timedelta(seconds=draw.randrange(int(days * 86400))) for _ in range(count)]


EDGES = ["2024-10-10", "2024-10-20 10:00", "2024-11-30 20:00", "2024-02-29 16:59:59.999999", "2024-03-01 17:00"]
EDGES += ["1969-12-31 23:59:59.5", "1970-01-01", "2023-12-31 23:59:59.999999", "9999-12-31 23:59:59.999999"]
CELLS = [*map(datetime.fromisoformat, EDGES), None, *moments(80, 40_000, start=datetime(1940, 1, 1))]


def rules_for(condition, declarations=""):
    return write("m.rules", f"{declarations}\nIF {condition} THEN c = yes ELSE c = no")


def predicted(rules, cells):
    data = write_rows("t.csv", [{"row": place, "t": cell} for place, cell in enumerate(cells)])
    return rulemine.predict(rules, data)["prediction"].to_pylist()


def expected(condition, cells):
    return ["yes" if cell and MEANINGS[condition](cell) else "no" for cell in cells]


@pytest.mark.parametrize("condition", MEANINGS)
def test_text_json_and_python_agree_with_the_calendar(condition):
    wanted, rules = expected(condition, CELLS), rulemine.load(rules_for(condition))
    assert set(wanted) == {"yes", "no"}
    for name in ("again.rules", "again.json"):
        rulemine.save(rules, name)
        assert predicted(name, CELLS) == wanted
    run("export", "m.rules", "-o", "m.py")
    predict = runpy.run_path("m.py")["predict"]
    assert [predict({"t": cell}) for cell in CELLS] == wanted


@pytest.fixture(scope="module", params=databases.ENGINES)
def database(request):
    with databases.ENGINES[request.param]() as opened:
        yield opened


def sql_answers(database, rules):
    dialects = [["--dialect", database.dialect], *([[]] if database.dialect in ("duckdb", "sqlite") else [])]
    return [database.values(run("export", rules, "--to", "sql", *dialect).stdout) for dialect in dialects]


@pytest.mark.parametrize("as_text", [True, False])
def test_sql_agrees_with_the_calendar(database, as_text):
    own_type = {"mysql": "DATETIME(6)", "sqlite": "TEXT"}.get(database.dialect, "TIMESTAMP")
    texts = [cell and cell.isoformat("T" if as_text else " ").removesuffix("T00:00:00") for cell in CELLS]
    database.load({"t": "TEXT" if as_text else own_type}, [[text] for text in texts])
    for condition in MEANINGS:
        for found in sql_answers(database, rules_for(condition)):
            assert found == expected(condition, CELLS), condition


def test_a_time_with_a_zone_has_its_parts_in_utc(database):
    cells = [moment.replace(tzinfo=timezone(timedelta(hours=-9))) for moment in moments(60, 40)]
    texts = [cell.isoformat() for cell in cells]
    database.load({"t": "TEXT"}, [[text] for text in texts])
    for condition in ("hour(t) >= 17", "Thu <= weekday(t)"):
        wanted = expected(condition, [cell.astimezone(UTC) for cell in cells])
        assert predicted(rules_for(condition), texts) == wanted
        assert database.values(run("export", "m.rules", "--to", "sql", "--dialect", database.dialect).stdout) == wanted


@pytest.mark.parametrize(
    ("declarations", "wanted"),
    [
        ("COLUMN t (missing = {1900-01-06})", ["no", "no", "yes", "no"]),
        ("MISSING IS TRUE", ["yes", "yes", "yes", "no"]),
        ("FILL t = 2024-03-09", ["yes", "yes", "yes", "no"]),
        ("FILL t = 2024-03-08", ["no", "yes", "yes", "no"]),
    ],
)
def test_gaps_and_fills(database, declarations, wanted):
    cells, rules = [None, "1900-01-06", "2024-03-09", "2024-03-10"], rules_for("weekday(t) = Sat", declarations)
    database.load({"t": "TEXT"}, [[cell] for cell in cells])
    run("export", rules, "-o", "m.py")
    in_python = [runpy.run_path("m.py")["predict"]({"t": cell}) for cell in cells]
    for found in (predicted(rules, cells), in_python, *sql_answers(database, rules)):
        assert found == wanted


def test_a_quoted_name_is_a_column():
    data = write("d.csv", "x,hour(x)\n2024-01-01 20:00,3\n2024-01-01 02:00,19\n")
    rule = {
        "conditions": [{"column": "hour(x)", "op": ">=", "value": 17}],
        "head": {"column": "c", "op": "=", "value": "a"},
    }
    old = {"format": "rulemine-rules", "version": 1, "target": "c", "ordered": True, "rules": [rule], "default": "b"}
    rulemine.save(rulemine.load(write("old.json", json.dumps(old))), "old.rules")
    for name in ("old.json", "old.rules"):
        assert [row["prediction"] for row in as_rows("predict", name, data)] == ["b", "a"]
    both = rules_for('hour(x) >= 17 AND "hour(x)" < 17')
    assert [row["prediction"] for row in as_rows("predict", both, data)] == ["yes", "no"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("IF hour(t) = 24 THEN c = a", "from 0 to 23"),
        ("IF hour(t) >= 17:30 THEN c = a", "from 0 to 23"),
        ("IF hour(t) >= 5 pm THEN c = a", "from 0 to 23"),
        ("IF weekday(t) = 6 THEN c = a", "name of a day"),
        ("IF month(t) = Ju THEN c = a", "name of a month"),
        ("IF month(t) UNDER Dec THEN c = a", "cannot test the month"),
        ("IF 22 <= hour(t) < 6 THEN c = a", "Write NOT 6 <= hour(t) < 22."),
        ("IF Nov <= month(t) <= Feb THEN c = a", "Write NOT Feb < month(t) < Nov."),
        ("IF year(t) = 2024 THEN c = a", "hour(), weekday() or month()"),
        ("IF hour(t) < hour(u) THEN c = a", "cannot be compared with a column"),
        ("COLUMN t (kind = time)\nIF hour(t) = 3 THEN c = a", "hour() takes dates"),
        ("IF x = 1 THEN hour(t) < 3 WITH 5% ELSE hour(t) < 3 WITH 9%", "cannot be given a probability"),
        ("FILL t BY ELSE hour(t) = 3\nIF t IS MISSING THEN c = a", "must each give it a value"),
    ],
)
def test_what_has_no_meaning_is_refused(text, message):
    assert message in refusal("lint", write("m.rules", text))


def test_pmml_refuses_parts():
    assert "the dates of column 't'" in refusal("export", rules_for("hour(t) >= 17"), "--to", "pmml")


def test_check_shows_the_real_cell():
    data = write("d.csv", "id,paid\n1,2024-03-08\n2,2024-03-09\n3,\n")
    rulemine.save(rulemine.load(write("m.rules", "IF TRUE THEN weekday(paid) = Fri")), "m.json")
    (violation,) = as_json("check", "m.json", data, status=1)["rules"][0]["examples"]
    assert violation["line"] == 3
    assert violation["cells"] == {"paid": "2024-03-09"}


@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        ("hour(t) > 22 AND hour(t) != 23", ["contradictory"]),
        ("2024-03-04 <= t < 2024-03-09 AND weekday(t) = Sat", ["contradictory"]),
        ("2024-03-04 <= t <= 2024-03-09 AND weekday(t) = Sat", []),
        ("2024-03-04T10:20 < t < 2024-03-04T11:00 AND hour(t) = 10", ["needless"]),
        ("weekday(t) = Sat AND weekday(t) > Fri", ["needless"]),
        ("hour(t) = 3 AND weekday(t) = Wed AND month(t) = Mar AND t < 1800-01-01", []),
        ("hour(t) = 3 AND t IS MISSING", ["contradictory"]),
    ],
)
def test_lint_knows_the_calendar(body, kinds):
    findings = as_json("lint", rules_for(body), status=int(bool(kinds)))["findings"]
    assert [finding["kind"] for finding in findings] == kinds


def test_diff_agrees_with_trying_every_half_hour():
    draw, start = random.Random(0), datetime(2024, 2, 26)
    pool = ["hour(t) >= 17", "hour(t) > 16", "hour(t) = 2", "month(t) = 2", "t < 2024-03-01", "t < 2024-03-02T17:30"]
    pool += ["weekday(t) >= Fri", "month(t) = Mar", "weekday(t) = Tue", "t >= 2024-03-03", "weekday(t) = Sun"]
    cells, verdicts = [start + timedelta(minutes=30 * step) for step in range(7 * 48)], set()
    for _ in range(60):
        shared = ["2024-02-26 <= t < 2024-03-04", draw.choice(pool)]
        old, new = (
            write(name, f"IF {' AND '.join([*shared, draw.choice(pool)])} THEN c = yes ELSE c = no")
            for name in ("old.rules", "new.rules")
        )
        same = predicted(old, cells) == predicted(new, cells)
        report = as_json("diff", old, new, status=int(not same))
        verdicts.add(same)
        if not same:
            assert predicted(old, [report["row"]["t"]]) != predicted(new, [report["row"]["t"]])
    assert verdicts == {True, False}


def test_diff_refuses_a_date_against_a_number():
    other = write("other.rules", "IF t >= 17 THEN c = yes ELSE c = no")
    assert "different kinds" in refusal("diff", rules_for("hour(t) >= 17"), other)


def is_busy(moment):
    return (moment.hour >= 17 and moment.weekday() >= 5) or moment.month == 12


def table_of(cells, target=lambda cell: "yes" if cell and is_busy(cell) else "no", name="d.csv"):
    draw = random.Random(1)
    return write_rows(name, [{"t": cell, "x": draw.randrange(9), "c": target(cell)} for cell in cells])


def test_learn_finds_planted_parts():
    run("learn", table_of(moments(2000, 1000)), "-o", "m.json")
    tested = conditions(json.loads(Path("m.json").read_bytes()))
    assert {each["part"] for each in tested} == {"hour", "weekday", "month"}
    assert len(tested) <= 5
    later = moments(300, 700, start=datetime(2030, 1, 1))
    assert rulemine.predict("m.json", table_of(later))["prediction"].to_pylist() == [
        "yes" if is_busy(cell) else "no" for cell in later
    ]


@pytest.mark.parametrize("command", ["learn", "mine"])
def test_a_number_that_depends_on_the_hour(command):
    draw = random.Random(2)
    data = table_of(moments(1500, 100), lambda cell: round(20 * (cell.hour >= 17) + draw.gauss(50, 3), 1))
    bodies = [rule["conditions"] for rule in as_json(command, data)["rules"]]
    assert any([{"column": "t", "part": "hour", "op": op, "value": 17}] in bodies for op in (">=", "<"))


def offered(cells, *options):
    labels = iter(random.Random(3).choices("ab", k=len(cells)))
    rows = as_rows("features", table_of(cells, lambda _: next(labels)), *options)
    return {part for part in ("hour", "weekday", "month") if any(f"{part}(t)" in row["feature"] for row in rows)}


DAYS = [moment.date() for moment in moments(200, 800)]


@pytest.mark.parametrize(
    ("cells", "options", "parts"),
    [
        (moments(200, 1), [], set()),
        (moments(200, 10), [], {"hour"}),
        (moments(200, 365), [], {"hour", "weekday"}),
        (moments(200, 800), [], {"hour", "weekday", "month"}),
        (DAYS, [], {"weekday", "month"}),
        ([f"{day}T00:00{'-04:00' if 3 < day.month < 11 else '-05:00'}" for day in DAYS], [], {"weekday", "month"}),
        ([day.replace(day=1) for day in DAYS], [], {"month"}),
        ([*DAYS, *[None] * 20], ["--missing", "sample"], {"weekday", "month"}),
        ([*DAYS, None], ["--missing", "drop-columns"], set()),
        (DAYS, ["--ignore", "t"], set()),
        (DAYS, ["--use", "x"], set()),
        (moments(200, 800), ["--operators", "<,>="], {"hour"}),
    ],
)
def test_which_parts_are_offered(cells, options, parts):
    assert offered(cells, *options) == parts


@pytest.mark.parametrize("missing", ["special", "true", "pessimistic", "mean", "predict", "sample"])
def test_learned_counts_hold_with_gaps(missing):
    cells = [None if place % 15 == 0 else cell for place, cell in enumerate(moments(900, 1000))]
    model = as_json("learn", table_of(cells), "--missing", missing)
    assert any("part" in condition for condition in conditions(model))
    assert printed_counts(as_json("check", write("m.json", json.dumps(model)), "d.csv", "--min-accuracy", 0.9))[
        : len(model["rules"])
    ] == printed_counts(model)


def test_contracts_have_no_parts_and_a_part_is_no_class():
    data = table_of(moments(900, 1000))
    assert not any("part" in condition for condition in conditions(as_json("mine", data, "--all-targets")))
    assert "cannot be learned for the hour" in refusal("learn", data, "--head", "hour(t) >= 17")


@pytest.mark.parametrize(
    "start", ["IF month(t) > Nov THEN c = yes", "START c = yes WITH 9%\nIF month(t) > Nov THEN +50"]
)
def test_rules_to_start_from_may_test_parts(start):
    model = as_json("learn", table_of(moments(600, 1000)), "--start", write("s.rules", start))
    assert {"column": "t", "part": "month", "op": ">", "value": "Nov"} in conditions(model)
