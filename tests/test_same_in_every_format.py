"""One table, written in each format, gives the same models, predictions and verdicts."""

import json
import random
import shutil
from datetime import date, datetime, timedelta
from itertools import groupby
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet
from hypothesis import given, settings
from hypothesis import strategies as st
from support import write, write_rows

import rulemine

COLUMNS = {
    "count": lambda draw: draw.randrange(-5, 40),
    "price": lambda draw: round(draw.uniform(0, 90), draw.choice([0, 2, 3])),
    "town": lambda draw: draw.choice(["Ely", "St. Ives, Cambs", 'the "Fens"', "北京", "NA", "two\nlines"]),
    "code": lambda draw: draw.choice(["007", "010", "300"]),
    "paid": lambda draw: draw.random() < 0.5,
    "day": lambda draw: date(2024, 1, 1) + timedelta(draw.randrange(90)),
    "seen": lambda draw: datetime(2024, 1, 1) + timedelta(hours=6 * draw.randrange(90)),
}


@st.composite
def tables(choose):
    """The rows are in the order of `month`, as those of a folder are. The class follows the second column."""
    names = choose(st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=5, unique=True))
    draw, gaps = random.Random(choose(st.integers(0, 999))), choose(st.sampled_from([0, 0.1, 0.5]))
    rows = []
    for month in sorted(draw.choices([1, 2, 10], k=choose(st.integers(60, 120)))):
        cells = {name: COLUMNS[name](draw) for name in names}
        is_high = cells[names[0]] > COLUMNS[names[0]](random.Random(month))
        label = "yes" if is_high != (draw.random() < 0.1) else "no"
        rows.append(
            {"month": month} | {k: None if draw.random() < gaps else x for k, x in cells.items()} | {"y": label}
        )
    return rows


def as_csv(rows, path):
    spelled = [{name: str(x).lower() if isinstance(x, bool) else x for name, x in row.items()} for row in rows]
    return write_rows(path, spelled)


def as_workbook(rows):
    book = openpyxl.Workbook()
    for row in [["An invented table"], [], list(rows[0]), *(list(row.values()) for row in rows)]:
        book.active.append(row)
    book.save("t.xlsx")
    return "t.xlsx"


def as_folder(rows, suffix):
    shutil.rmtree(suffix, ignore_errors=True)
    for month, group in groupby(rows, lambda row: row["month"]):
        part = [{name: cell for name, cell in row.items() if name != "month"} for row in group]
        path = Path(suffix, f"month={month}", f"part-0.{suffix}")
        path.parent.mkdir(parents=True)
        if suffix == "csv":
            as_csv(part, path)
        else:
            pa.parquet.write_table(pa.Table.from_pylist(part), path)
    return suffix


def other_forms(rows):
    json_lines = write("t.jsonl", "".join(json.dumps(row, default=str) + "\n" for row in rows))
    return as_workbook(rows), json_lines, as_folder(rows, "csv"), as_folder(rows, "parquet")


@settings(max_examples=25)
@given(tables(), st.sampled_from([{}, {"risk": True}, {"additive": True}]))
def test_models_and_predictions(rows, options):
    plain = as_csv(rows, "t.csv")
    model = rulemine.learn(plain, **options)
    for form in other_forms(rows):
        learned = rulemine.learn(form, **options)
        assert (learned.with_default, learned.columns) == (model.with_default, model.columns), form
        assert rulemine.predict(model, form) == rulemine.predict(model, plain), form


@settings(max_examples=8)
@given(tables())
def test_verdicts(rows):
    contract = rulemine.mine(as_csv(rows[:40], "good.csv"), all_targets=True)

    def verdicts(data):
        report = rulemine.check(contract, data, where="month > 1")
        return report.totals.by_rule.tolist(), [(each.gate, each.place) for each in report.failures]

    expected = verdicts(as_csv(rows, "t.csv"))
    for form in other_forms(rows):
        assert verdicts(form) == expected, form
