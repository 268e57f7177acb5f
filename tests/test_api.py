import re
import runpy
import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest
from support import CORONARY, ROOT, SAMPLES, as_rows, run, write

import rulemine
from rulemine.applying.few_rows import predict_few_rows
from rulemine.cli.main import COMMANDS
from rulemine.data.frames import as_arrow

RULES = SAMPLES / "coronary.rules"


@pytest.mark.parametrize("read", [str, pd.read_csv, pl.read_csv, pyarrow.csv.read_csv])
def test_any_table_gives_the_command_lines_results(read):
    data = read(CORONARY)
    rules = rulemine.learn(data, target="chd", search="beam")
    assert rulemine.to_text(rules) == run("learn", CORONARY, "--search", "beam").stdout
    rulemine.save(rules, "m.json")
    expected = [
        (row["prediction"], row["rule"], float(row["confidence"])) for row in as_rows("predict", "m.json", CORONARY)
    ]
    assert [tuple(row.values()) for row in rulemine.predict(rules, data).to_pylist()] == expected
    assert rulemine.check(rules, data, min_accuracy=0.9).passed
    assert not rulemine.check("m.json", data)


@pytest.mark.parametrize("name", ["m.json", "m.rules"])
def test_save_and_load(name):
    rules = rulemine.mine(CORONARY, positive="yes", top=3, columns={"age": {"unit": "years"}})
    rulemine.save(rules, name)
    assert rulemine.to_text(rulemine.load(name)) == rulemine.to_text(rules)
    assert "years" in rulemine.to_text(rules)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: rulemine.learn(CORONARY, max_lenght=2), "max_length"),
        (lambda: rulemine.learn(CORONARY, top=2), "top"),
        (lambda: rulemine.mine(CORONARY, balance=True), "balance"),
        (lambda: rulemine.learn(CORONARY, max_rules=0), "max_rules"),
        (lambda: rulemine.learn(CORONARY, score=["lift"]), "text"),
        (lambda: rulemine.check(SAMPLES / "coronary.rules", CORONARY, min_accuracy=90), "share"),
        (lambda: rulemine.learn(42), "table"),
        (lambda: rulemine.check(SAMPLES / "coronary.rules"), "no data"),
        (lambda: rulemine.prove(3), "text"),
        (lambda: rulemine.list_scores(length=2), "without --counts"),
        (lambda: rulemine.list_scores((1, 2, 3)), "counts"),
        (lambda: rulemine.plot(score="lift", totals=(0, 5)), "totals"),
        (lambda: rulemine.plot(score="lift", rule=1), "does not apply"),
        (lambda: rulemine.plot(score="lift", format="pdf"), "format"),
        (lambda: rulemine.plot(score="lift").save("lift.png"), "SVG"),
    ],
)
def test_errors(call, cause):
    with pytest.raises(rulemine.InputError, match=cause):
        call()


def test_every_command_has_a_function():
    # The packages `rulemine.scores` and `rulemine.features` have the plain names.
    assert all(callable(getattr(rulemine, f"list_{name}", None) or getattr(rulemine, name)) for name in COMMANDS)


def test_the_manuals_examples_run(capsys):
    Path("sample_data").symlink_to(SAMPLES)
    for example in re.findall("```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text("utf-8"), re.DOTALL)[1:]:
        exec(example, {})
    assert "START price" in capsys.readouterr().out


def test_the_stubs_are_current():
    for path, content in runpy.run_path(ROOT / "tools" / "stubs.py")["STUBS"].items():
        assert path.read_text("utf-8") == content(), "run `python tools/stubs.py`"


def test_a_type_checker_sees_the_options():
    lines = [
        "import rulemine",
        "from rulemine.sklearn import RuleClassifier, RuleRegressor",
        "rules: rulemine.RuleSet = rulemine.learn('a.csv', risk=True, max_rules=3, ignore=['id'])",
        "rules = RuleClassifier(additive=True).fit([[1]], [1]).rules_",
        "rulemine.learn('a.csv', max_rulez=3)",
        "rulemine.check(rules, 'a.csv', min_accuracy='high')",
        "RuleRegressor(risk=True)",
    ]
    script = Path(write("use.py", "\n".join(lines))).resolve()
    report = subprocess.run([sys.executable, "-m", "mypy", script], cwd=ROOT, capture_output=True, text=True).stdout
    assert [number for number in range(1, 8) if f"use.py:{number}: error" in report] == [5, 6, 7]


@pytest.mark.parametrize(
    ("call", "command", "status"),
    [
        (lambda: rulemine.learn(CORONARY, additive=True), ["learn", CORONARY, "--additive"], 0),
        (lambda: rulemine.mine(CORONARY, all_targets=True), ["mine", CORONARY, "--all-targets"], 0),
        (lambda: rulemine.evaluate(CORONARY, folds=2), ["evaluate", CORONARY, "--folds", 2], 0),
        (lambda: rulemine.check("a.rules", CORONARY), ["check", "a.rules", CORONARY], 1),
        (lambda: rulemine.lint("a.rules"), ["lint", "a.rules"], 1),
        (lambda: rulemine.diff("a.rules", "b.rules"), ["diff", "a.rules", "b.rules"], 1),
        (lambda: rulemine.diff("a.rules", "b.rules", CORONARY), ["diff", "a.rules", "b.rules", "--data", CORONARY], 1),
        (lambda: rulemine.prove("q", given="p -> q"), ["prove", "q", "--given", "p -> q"], 1),
        (lambda: rulemine.list_scores(), ["scores"], 0),
        (lambda: rulemine.list_scores((30, 5, 100, 200)), ["scores", "--counts", "30,5,100,200"], 0),
    ],
)
def test_results_print_as_their_commands_do(call, command, status):
    write("a.rules", "IF age > 50 AND age > 40 THEN chd = yes\nELSE chd = no")
    write("b.rules", "IF age > 60 THEN chd = yes\nELSE chd = no")
    result = call()
    assert f"{result}\n" == run(*command, status=status).stdout
    assert len(repr(result).replace(str(CORONARY), "")) < 100
    assert len(result.to_arrow())
    assert "html" not in Tags(result._repr_html_()).seen


class Tags(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.seen, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, _):
        self.seen.add(tag)

    def handle_data(self, data):
        self.text += data


def test_a_notebook_shows_markup_as_text():
    data = {"<b>": ["<i>", "plain"] * 20, "<s>": ["<u>", "no"] * 20}
    rules, other = rulemine.learn(data), rulemine.parse_rules('IF "<b>" = "<i>" AND "<b>" != x THEN "<s>" = "<q>"')
    results = [rules, rulemine.check(other, data), rulemine.evaluate(data, folds=2), rulemine.list_features(data)]
    for result in (*results, rulemine.lint(other), rulemine.diff(rules, other, data)):
        page = Tags(result._repr_html_())
        assert "table" in page.seen
        assert not page.seen & set("bisuq")
        assert "<" in page.text
    assert Tags(rulemine.learn_report(data)._repr_html_()).seen == {"iframe"}


def test_arrow_tables_hold_the_figures():
    rules = rulemine.parse_rules("IF x > 1 THEN y = b\nELSE y = a")
    assert rules.to_arrow()["p"].to_pylist() == [None, None]
    report = rulemine.check(rules, {"x": [1, 2, 3, 4], "y": [*"abba"]}).to_arrow()
    expected = {"id": ["1", "default"], "p": [2, 1], "n": [1, 0], "precision": [2 / 3, 1], "passed": [False, True]}
    assert report.select(list(expected)).to_pydict() == expected
    assert rulemine.list_scores((3, 1, 6, 6), score="precision").to_arrow().to_pylist() == [
        {"score": "precision", "value": 0.75}
    ]
    assert rulemine.prove("p", given=["p or q"]).to_arrow().to_pydict()["value"] == [False, True]
    assert rulemine.prove("p or not p")
    assert not rulemine.prove("p")
    assert len(rulemine.parse_rules("").to_arrow()) == len(rulemine.lint(rules).to_arrow()) == 0


def test_printing_and_predicting_need_no_compiler():
    script = """if True:
        import sys, rulemine
        rules = rulemine.parse_rules("IF x > 1 THEN y = b")
        print(rules, rules._repr_html_(), rulemine.lint(rules), rulemine.predict(rules, {"x": [1]}))
        assert not {"numba", "sklearn"} & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("call", "command"),
    [
        (lambda: rulemine.learn_report(CORONARY, max_rules=2), ["learn", CORONARY, "--max-rules", 2]),
        (lambda: rulemine.mine_report(CORONARY, top=2), ["mine", CORONARY, "--top", 2]),
        (lambda: rulemine.evaluate_report(CORONARY, folds=2), ["evaluate", CORONARY, "--folds", 2]),
        (lambda: rulemine.check_report(RULES, CORONARY), ["check", RULES, CORONARY]),
        (lambda: rulemine.plot(RULES, CORONARY, rule=1), ["plot", RULES, CORONARY, "--rule", 1]),
    ],
)
def test_pages_and_pictures_are_those_of_the_commands(call, command):
    suffix = "svg" if command[0] == "plot" else "html"
    call().save(f"api.{suffix}")
    run(*command, "--output", f"command.{suffix}")
    assert Path(f"api.{suffix}").read_bytes() == Path(f"command.{suffix}").read_bytes()


def test_an_evaluation_is_drawn_like_its_file():
    run("evaluate", CORONARY, "--folds", 2, "--risk", "--output", "e.json")
    evaluation = rulemine.evaluate(CORONARY, folds=2, risk=True)
    assert rulemine.plot(evaluation=evaluation) == rulemine.plot(evaluation="e.json")


def test_init_gives_options_for_learn():
    options = rulemine.init(CORONARY, nominal=["age"])
    assert options["columns"]["age"] == {"kind": "nominal"}
    assert rulemine.learn(CORONARY, **options).rules == rulemine.learn(CORONARY, nominal=["age"]).rules


TESTS = ["x > 0.7", "x = 0.7", "x = a", 'x = "7"', "x != true", "x = NA", "x IS MISSING", "x >= 2024-03-01", "x = z"]
MODELS = [
    *(f"IF {test} THEN y = hit" for test in TESTS),
    "COLUMN x (order = {a, b})\nIF x > a THEN y = hit\nELSE y = miss",
    "COLUMN x (missing = {7})\nIF x > 1 THEN y = hit\nELSE y = miss",
    "COLUMN y (type = integer)\nFILL x = a\nIF x = a THEN y = 1 WITH 80%\nELSE y = 0 WITH 60%",
    "START y = 1\nIF x > 0.7 THEN +2\nIF x < 0.7 THEN +4",
    "COLUMN y (type = integer)\nCLASSES y IN {0, 1}\nSTART y = 1 WITH 40%\nIF x = b THEN +10",
]
CELLS = [None, np.nan, 0.7, 7, 7.0, np.inf, 2**60, True, "a", " A", "b", "7", "NA", "?", "", Decimal("0.7"), ["a"]]
CELLS += [date(2024, 3, 1), datetime(2024, 3, 1), datetime(2024, 2, 29, 23), "2024-03-01"]


@pytest.mark.parametrize("text", MODELS)
def test_a_few_rows_get_the_answers_that_the_reader_gives(text):
    def answers(data, **options):
        try:
            table = rulemine.predict(rules, data, **options)
        except rulemine.InputError as error:
            return error.cause
        return table.schema, table.to_pylist()

    rules, frames = rulemine.parse_rules(text), [pd.DataFrame({"x": [cell]}) for cell in CELLS]
    frames += [pd.DataFrame({"x": cells}) for cells in ([0.7, None, 7], ["b", None, "a", "b"], ["a", "A"], [7, 1])]
    dtypes = ("float32", "Float32", "category", "Sparse[float]")
    frames += [pd.DataFrame({"x": [0.7, None]}, dtype=dtype) for dtype in dtypes]
    frames += [frames[-4].astype("category"), pd.DataFrame({"x": [None, 7]}, dtype="Int64")]
    mixed = [pd.DataFrame({"x": [cell, other]}, dtype=object) for cell in CELLS for other in (None, 1, "a")]
    for frame in (*frames, *mixed):
        frame["z"] = 0
        for table in (frame, frame.assign(t=0, u=0, v=0, w=np.float32(0)), as_arrow(frame)):
            # Any option sends the rows through the reader.
            assert answers(table) == answers(table, jobs=1), frame


def test_plain_rows_skip_the_reader():
    rules = rulemine.parse_rules("IF x > 1 AND c = a THEN y = hit\nELSE y = miss")
    for convert in (dict, pd.DataFrame, pl.DataFrame, pa.table):
        answers = predict_few_rows(rules, convert({"x": [2, 2, None], "c": ["A", "b", "A"]}))
        assert answers["prediction"].to_pylist() == ["hit", "miss", "miss"]
