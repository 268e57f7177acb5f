"""The Python and PMML exports. SQL has a file of its own."""

import json
import math
from datetime import date, time, timedelta

import evaluators
import generators
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from support import CORONARY, FAULTS, SAMPLES, read_rows, refusal, run, write, write_rows

import rulemine


def by_python(rules, rows):
    module = {}
    exec(run("export", rules, "--to", "python").stdout, module)
    return [module["predict"](row) for row in rows]


def by_predict(rules, rows):
    return rulemine.predict(rules, write_rows("t.csv", rows), header=True)["prediction"].to_pylist()


@settings(max_examples=120)
@given(generators.models(), generators.rows())
def test_python_agrees_with_predict(model, rows):
    rules = write("m.json", json.dumps(model))
    assert by_predict(rules, rows) == by_python(rules, rows) == by_python(rules, read_rows("t.csv"))


@pytest.mark.parametrize(
    ("rules", "true", "false"),
    [
        ("COLUMN x (order = {s, m, l}) IF s < x <= l", ["M", "l"], ["s", "NA"]),
        ("COLUMN x (parents = {paris UNDER fr, fr UNDER eu}) IF x UNDER eu/fr", ["Paris", "fr / lyon"], ["eu"]),
        ('COLUMN x (missing = {"-999"}) IF x < 0', [-1, "-2"], [-999, -999.0, math.nan, "NA", pd.NA]),
        ("IF x >= 0.7", [np.float32(0.7), np.int64(1)], [0.69]),
        ("COLUMN x (decimal = comma) IF x > 2", ["1.250", "2,5", 2.125], ["1,250", 1.25]),
        ("IF x >= 2024-03-01", [date(2024, 3, 1), "2024-02-29T23:30-01:00", pd.Period("2024-03")], [pd.NaT]),
        ("IF 09:00 <= x < 17:00", [time(9), "4:59 PM"], ["17:00", None]),
        ("COLUMN x (kind = duration) IF x >= 90 min", [timedelta(days=1), pd.Timedelta("2h"), "1h 30m"], ["89 min"]),
        ("IF x >= 90 min", [90, "91 min", timedelta(hours=2)], ["01:29:59"]),
        ("IF x LACKS a", [[], ["a;b"], "b", np.array(["b"])], [["A", None], "b; a", "['a', 'b']", None]),
        ("IF x = true", [True, np.True_, 1, "TRUE"], [False, 0]),
    ],
)
def test_python_reads_values_and_their_text(rules, true, false):
    path, rows = write("m.rules", f"{rules} THEN c = yes ELSE c = no"), [{"x": cell} for cell in true + false]
    assert by_python(path, rows) == ["yes"] * len(true) + ["no"] * len(false)


def test_python_does_not_guess_what_one_row_cannot_show():
    with pytest.raises(ValueError, match="declare COLUMN x"):
        by_python(write("m.rules", "IF x IS MISSING THEN c = yes"), [{"x": "NA"}])


@pytest.fixture(scope="module", params=evaluators.ENGINES)
def by_pmml(request):
    with evaluators.pmml(request.param) as evaluate:
        yield lambda rules, rows: [next(iter(result.values()), None) for result in evaluate(rules, rows)]


@pytest.mark.parametrize("missing", ["special", "true", "mean"])
def test_pmml_engines_agree_on_learned_rules(by_pmml, missing):
    for data in (CORONARY, SAMPLES / "watermelon.csv", FAULTS / "padded-labels.csv", FAULTS / "time-of-day.csv"):
        run("learn", data, "--missing", missing, "--simplicity", 0.3, "-o", "m.rules")
        rows = read_rows(data)[:100]
        assert by_pmml("m.rules", rows) == by_predict("m.rules", rows)


def test_pmml_without_a_default(by_pmml):
    rules = """IF NOT 40 <= age < 60 AND smoker NOT IN {never, 'a"b'} THEN chd = yes
        ELSE IF NOT {sex, smoker} IN {male, never} AND BMI IS MISSING THEN chd = no"""
    rows = read_rows(CORONARY)[:300]
    found = by_pmml(write("m.rules", rules), rows)
    assert (found, set(found)) == (by_predict("m.rules", rows), {"yes", "no", None})


@pytest.mark.parametrize(
    ("rules", "true", "false"),
    [
        ('IF x = "Crème ß$"', ["CRÈME  SS$ ", "ｃre\u0300me\tß$"], ["creme ss$", "", None]),
        ("IF x != gold", ["basic", "NA"], [" GOLD", "?", " ", None]),
        ("FILL x = Gold IF x = gold", ["", None], ["basic"]),
        ("COLUMN x (case = keep) IF x = Aa", ["Aa "], ["aa"]),
        ("IF x = true", ["True", "1"], ["0"]),
        ("IF NOT x < 5", [5.0, "6"], [math.nan, "NA", None]),
        ("COLUMN x (kind = duration) IF x >= 90 min", ["1:30", "1 days 00:00:00"], ["01:29:59.5", "-02:00:00", "NA"]),
    ],
)
def test_pmml_reads_cells_as_predict_does(by_pmml, rules, true, false):
    path = write("m.rules", f"{rules.replace(' IF', chr(10) + 'IF')} THEN c = yes ELSE c = no")
    rows = [{"x": cell, "y": "1"} for cell in true + false]
    assert by_pmml(path, rows) == by_predict(path, rows) == ["yes"] * len(true) + ["no"] * len(false)


@pytest.mark.parametrize(
    ("rules", "cell"), [("IF x >= 12:00", "9:30 PM"), ("COLUMN x (order = {s, l}) IF x >= l", "xl")]
)
def test_pmml_names_a_cell_that_it_cannot_read(by_pmml, rules, cell):
    assert by_pmml(write("m.rules", f"{rules} THEN c = yes ELSE c = no"), [{"x": cell}]) == ["(bad cell in x)"]


@pytest.mark.parametrize(
    ("rules", "what"),
    [
        ("IF t CONTAINS a THEN c = d", "CONTAINS"),
        ("FILL x BY IF y = a THEN x = 1 ELSE x = 2\nIF x < 2 THEN c = d", "fills 'x'"),
    ],
)
def test_what_pmml_cannot_express_is_named(rules, what):
    assert what in refusal("export", write("m.rules", rules), "--to", "pmml")
