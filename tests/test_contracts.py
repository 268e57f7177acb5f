"""Mining a contract from a history of batches."""

import random
import runpy
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from support import SAMPLES, as_json, as_rows, refusal, run, write, write_rows

import rulemine
from rulemine.learners.contracts.history import tolerance
from rulemine.learners.contracts.ranges import roundest
from rulemine.rules.files import load
from rulemine.rules.text_form import to_text

ORDERS = sorted((SAMPLES / "orders").glob("*.csv"))
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
WARMTH = [2, 3, 7, 11, 16, 20, 22, 21, 17, 11, 5, -3]


def batch(month, count=400):
    """Orders of a month, counted from 0. Numbers, dates, versions and the weather move with time."""
    draw, rows = random.Random(month), []
    for line in range(count):
        started = date(2024 + month // 12, month % 12 + 1, 1 + 28 * line // count)
        net, tax = draw.randint(500, 9000), draw.randint(0, 900)
        channel = draw.choices(["web", "app", "store"], [5, 2, 3])[0]
        rows.append(
            {
                "order_id": 1000 * month + line,
                "started": started,
                "ended": started + timedelta(draw.randrange(5)),
                "year": started.year,
                "month": MONTHS[month % 12],
                "version": f"v{month + draw.randrange(2)}",
                "celsius": round(WARMTH[month % 12] + draw.uniform(-4, 4), 1),
                "channel": channel,
                "delivery": "pickup" if channel == "store" else draw.choice(["parcel", "express"]),
                "net": net / 100,
                "tax": tax / 100,
                "total": (net + tax) / 100,
                "weight": None if draw.random() < 0.05 else round(draw.gauss(30, 4), 1),
            }
        )
    return rows


def table(rows):
    return pa.Table.from_pylist(rows)


def mined(*batches, **options):
    return rulemine.mine([table(rows) for rows in batches], all_targets=True, **options)


def lines_of(contract):
    return [each.sql for each in contract.assertions if each.sql]


@pytest.fixture(scope="module", params=["files", "one file"])
def contract(request):
    """April to September, so no batch has seen frost."""
    batches = [batch(month) for month in range(3, 9)]
    return mined(*batches) if request.param == "files" else mined([row for rows in batches for row in rows])


def test_later_batches_pass_although_time_has_moved_on(contract):
    report = rulemine.check(contract, table(batch(9)), table(batch(11, 150)), table(batch(40, 900)))
    assert report.failures == []


def every(step, name, value):
    return lambda rows: [row if line % step else row | {name: value} for line, row in enumerate(rows)]


def changed(name, change):
    return lambda rows: [row | {name: change(row)} for row in rows]


def shuffled(name):
    return lambda rows: [row | {name: other[name]} for row, other in zip(rows, rows[::-1], strict=True)]


INCIDENTS = {
    "weight IS NOT NULL": every(3, "weight", None),
    "weight BETWEEN": every(20, "weight", -999.0),
    "celsius BETWEEN": changed("celsius", lambda row: 1000 * row["celsius"]),
    "channel IN": every(5, "channel", "unknown"),
    "month IN": every(5, "month", "unknown"),
    "min(weight) < max(weight)": every(1, "weight", 30.0),
    "bool_or(channel = 'web')": lambda rows: [row for row in rows if row["channel"] != "web"],
    "ended >= started": shuffled("ended"),
    "total - (net + tax)": shuffled("tax"),
    "IF ": shuffled("delivery"),
    "UNIQUE (order_id)": lambda rows: [*rows, rows[1] | {"order_id": rows[0]["order_id"]}],
    "UNIQUE (*)": lambda rows: rows * 2,
}


@pytest.mark.parametrize("line", INCIDENTS)
def test_each_incident_fails_the_line_that_is_meant_for_it(contract, line):
    report = rulemine.check(contract, table(INCIDENTS[line](batch(10))))
    assert not report.passed
    assert any(line in rule["rule"] for rule in report.to_json()["rules"] if not rule["passed"])


def test_the_row_count_is_guarded_only_where_files_show_it():
    few = table(batch(4, 8))
    assert not rulemine.check(mined(batch(1), batch(2)), few)
    single = mined(batch(1) + batch(2))
    assert rulemine.check(single, few).failures == []
    assert any("The row count" in line for line in single.closing)


def test_the_closing_comment_names_what_moves(contract):
    closing = " ".join(contract.closing)
    assert all(name in closing for name in ("order_id", "started", "year", "version"))
    assert "channel" not in closing


def test_the_text_is_stable_and_reads_back():
    text = run("mine", *ORDERS, "--all-targets").stdout
    assert text == run("mine", *ORDERS, "--all-targets", "--jobs", 1).stdout
    assert to_text(load(write("c.rules", text))) == text
    headings = [line for line in text.splitlines() if line.startswith("# ")]
    assert headings[1:5] == ["# The table", "# order_id", "# placed", "# shipped"]
    assert rulemine.check("c.rules", *ORDERS, SAMPLES / "orders-new.csv")
    assert not rulemine.check("c.rules", SAMPLES / "orders-broken.csv")


def test_the_sample_orders_are_those_of_their_generator():
    runpy.run_path(write("make.py", (SAMPLES / "make_orders.py").read_bytes()), run_name="__main__")
    for path in (*ORDERS, *SAMPLES.glob("orders-*.csv")):
        assert path.relative_to(SAMPLES).read_bytes() == path.read_bytes()


def test_every_format_has_every_line():
    document = as_json("mine", *ORDERS, "--all-targets")
    rows = as_rows("mine", *ORDERS, "--all-targets")
    assert [int(row["id"]) for row in rows] == list(range(1, len(document["rules"] + document["assertions"]) + 1))
    page = run("mine", *ORDERS, "--all-targets", "--format", "html").stdout
    assert all(text in page for text in ("UNIQUE (order_id)", "pickup", "Not guarded"))


def test_tolerances_follow_how_much_the_batches_differ():
    judged = np.full(4, 10_000.0)
    # With no allowance, 10% of 40,000 rows is known to 0.15 points, and the next round share is 85%.
    assert tolerance(np.full(4, 9_000.0), judged, 0) == 0.85
    # As angles these are 0.142, 0.247, 0.378 and 0.438. The worst plus three deviations is 0.83, whose cos² is 0.45.
    assert tolerance(np.array([9_800.0, 9_400, 8_640, 8_200]), judged, 0) == 0.4
    # The same shares of 50 rows each differ by little more than chance.
    assert tolerance(np.array([49.0, 47, 43, 41]), np.full(4, 50.0), 0) >= 0.5
    assert tolerance(np.array([10_000.0, 0, 10_000, 10_000]), judged, 0) == 0


@pytest.mark.parametrize(
    ("near", "far", "number"), [(730, 1900, 1000), (0.31, 0.38, 0.35), (-12, -31, -20), (4, -9, 0), (1013, 1019, 1015)]
)
def test_round_numbers(near, far, number):
    assert roundest(near, far) == number


def test_a_rule_has_to_hold_on_batches_that_it_was_not_mined_from():
    def pairs(seed, related):
        draw = random.Random(seed)
        return [{"a": (a := draw.choice("xy")), "b": a if related else draw.choice("xy")} for _ in range(300)]

    assert mined(*(pairs(seed, True) for seed in range(4))).rules
    for odd in range(4):
        assert not mined(*(pairs(seed, seed != odd) for seed in range(4))).rules


def test_sums_with_several_parts_and_keys_of_two_columns():
    def lines(seed):
        draw = random.Random(seed)
        parts = ([draw.randrange(1, top) for top in (900, 90, 40, 500)] for _ in range(600))
        return [
            {"basket": line // 4, "line": line % 4, "a": a, "b": b, "off": off, "noise": noise, "due": a + b - off}
            for line, (a, b, off, noise) in enumerate(parts)
        ]

    contract = mined(lines(0), lines(1))
    assert [sql for sql in lines_of(contract) if "+" in sql] == ["off + due = a + b"]
    assert [set(each.key) for each in contract.assertions if each.key] == [{"basket", "line"}]


def test_files_are_read_alike():
    files = [
        write("a.csv", "day,size,late,old\n" + "03/04/2024,1,,x\n04/04/2024,2,,y\n" * 50),
        write("b.csv", "Size,day,late\n" + "1,25/04/2024,5\nXL,26/04/2024,6\n" * 50),
        write("c.csv", "day,size,late\n" + "01/05/2024,2,5\n02/05/2024,1,7\n" * 150 + "13/05/2024,XL,5\n"),
    ]
    contract = rulemine.mine(files, all_targets=True)
    assert (contract.columns["day"].dates, contract.columns["size"].kind) == ("day-first", "nominal")
    assert any("old" in line and "not in every file" in line for line in contract.closing)
    assert rulemine.check(contract, *files).failures == []


def test_names_and_labels_stay_text():
    names = ["select", 'a"b', "x') OR (1=1", "at least", "#1", "two\nlines", "größe", "current_date", "null", "a.b"]
    labels = ["it's", "'); DROP TABLE t; --", "# AT LEAST 5%", 'say "hi"', "back\\", "$$"]
    draw = random.Random(0)
    rows = [{name: draw.choice(labels) for name in names} | {"bell\a": draw.choice("ab")} for _ in range(600)]
    run("mine", write_rows("t.csv", rows), "--all-targets", "-o", "c.rules")
    assert "\a" not in Path("c.rules").read_text()
    assert rulemine.check("c.rules", "t.csv").failures == []
    for name in names:
        assert not rulemine.check("c.rules", write_rows("new.csv", every(3, name, "other")(rows))), name


def test_options_shape_the_contract():
    contract = mined(batch(1), batch(2), ignore=["net"], max_rules=1, where="channel <> 'app'")
    assert len(contract.rules) == 1
    assert not any("net" in sql for sql in lines_of(contract))
    assert "channel IN ('store', 'web')" in lines_of(contract)
    assert list(mined(batch(1), batch(2), use=["net", "tax"]).columns) == ["net", "tax"]


@pytest.mark.parametrize("cells", ["1,a\n", "1,a\n2,\n", "1e308,a\n-1e308,b\n" * 99, "inf,a\n1,a\n" * 99, "0,\n" * 50])
@pytest.mark.parametrize("copies", [1, 2])
def test_odd_tables_keep_their_own_contract(cells, copies):
    files = [write("t.csv", "x,y\n" + cells)] * copies
    run("mine", *files, "--all-targets", "-o", "c.rules")
    run("check", "c.rules", "t.csv")


def test_bad_input():
    assert "--all-targets" in refusal("mine", *ORDERS)
    assert "no column in common" in refusal(
        "mine", write("a.csv", "a,b\n1,2\n"), write("b.csv", "c,d\n1,2\n"), "--all-targets"
    )
    assert "b.csv, line 3" in refusal("mine", "a.csv", write("b.csv", "a,b\n1,2\n1,2,3\n"), "--all-targets")
    with pytest.raises(rulemine.InputError, match="no data"):
        rulemine.mine([], all_targets=True)
