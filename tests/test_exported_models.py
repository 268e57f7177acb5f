"""Tiers, sums and means in every language that they are exported to."""

import json
import random
from pathlib import Path

import databases
import evaluators
import generators
import pytest
import sqlglot
from hypothesis import given, settings
from hypothesis import strategies as st
from support import CORONARY, read_rows, refusal, run, write, write_rows

import rulemine


class InPython:
    def answers(self, rules, rows, labels):
        module = {}
        exec(run("export", rules, "--to", "python").stdout, module)
        found = {"prediction": [module["predict"](row) for row in rows]}
        return found | {f"p_{label}": [module["probabilities"](row)[label] for row in rows] for label in labels}


class InSql:
    def __init__(self, database, dialect):
        self.database, self.dialect = database, dialect

    def answers(self, rules, rows, labels):
        kinds = {name: "DOUBLE PRECISION" if name == "n um" else "TEXT" for name in rows[0]}
        self.database.load(kinds, [[row[name] for name in kinds] for row in rows])
        asked = {"prediction": None} | {f"p_{label}": label for label in labels}
        return {
            name: self.database.values(rulemine.export(rules, "sql", dialect=self.dialect, probability=label))
            for name, label in asked.items()
        }


class InPmml:
    def __init__(self, evaluate):
        self.evaluate = evaluate

    def answers(self, rules, rows, labels):
        results = self.evaluate(rules, rows)
        # For a row that gets no answer, JPMML leaves out the outputs and PMML4S gives NaN.
        results = [{name: value for name, value in each.items() if value == value} for each in results]
        names = ["prediction", *(f"p_{each}" for each in labels)]
        return {name: [each.get(name) for each in results] for name in names}


@pytest.fixture(
    scope="module", params=["python", *databases.ENGINES, "duckdb-portable", "sqlite-portable", *evaluators.ENGINES]
)
def language(request):
    name, _, portable = request.param.partition("-")
    if name in databases.ENGINES:
        with databases.ENGINES[name]() as database:
            yield InSql(database, None if portable else name)
    elif name in evaluators.ENGINES:
        with evaluators.pmml(name) as evaluate:
            yield InPmml(evaluate)
    else:
        yield InPython()


def agreed(language, rules, rows):
    """The answers of the export, which have to be those of predict."""
    path = rules if rules.endswith(".json") else write("m.rules", rules)
    data = write_rows("t.csv", [row | {"filler": "text"} for row in rows])
    expected = rulemine.predict(path, data, header=True).to_pydict()
    found = language.answers(path, rows, [name[2:] for name in expected if name.startswith("p_")])
    for name, answers in found.items():
        assert answers == to_rounding(expected[name]), name
    return found


def to_rounding(answers):
    return [pytest.approx(each, abs=1e-8) if isinstance(each, float) else each for each in answers]


def rows_of(*cells):
    return [{"x": cell} for cell in cells]


@pytest.mark.parametrize("kind", ["tiers", "sum of two", "sum of many", "numeric sum", "means"])
@settings(max_examples=10)
@given(data=st.data(), rows=generators.rows())
def test_random_models(language, kind, data, rows):
    model = data.draw(scoring_models(kind, is_plain=isinstance(language, InPmml)))
    agreed(language, write("m.json", json.dumps(model)), rows)


@st.composite
def scoring_models(draw, kind, is_plain):
    """A plain one has only what PMML can express. The few values of points and costs make ties common."""
    missing = draw(generators.models())["missing"]
    if is_plain:
        missing["fills"] = {name: fill for name, fill in missing["fills"].items() if not isinstance(fill, dict)}
    bodies = draw(
        st.lists(st.lists(generators.conditions(structured=not is_plain), max_size=2), min_size=2, max_size=6)
    )
    model = {"format": "rulemine-rules", "version": 2, "target": "y", "ordered": kind == "tiers", "missing": missing}
    points = st.sampled_from([10, -10, 20, 0, 3.3, -0.1, 1e-7, 2e9])
    if kind in ("numeric sum", "means"):
        head, key = {"column": "y", "op": "present"}, "mean" if kind == "means" else "points"
        rules = [{"conditions": body, "head": head, key: draw(points.filter(lambda p: p < 1e9))} for body in bodies]
        start = {} if kind == "means" else {"start": {"head": head, "points": 12.5}}
        return model | {"model": kind.removeprefix("numeric "), "rules": rules} | start

    count = {"sum of two": 2, "sum of many": draw(st.integers(3, 4)), "tiers": draw(st.integers(2, 3))}[kind]
    labels = draw(st.permutations([*generators.AWKWARD, "*/ --", "%s _s"]))[:count]
    heads = [{"column": "y", "op": "=", "value": label} for label in labels]

    def shares():
        weights = [draw(st.sampled_from([1, 2, 7])) for _ in labels]
        return {"probabilities": {label: each / sum(weights) for label, each in zip(labels, weights, strict=True)}}

    model["classes"] = heads
    policy = draw(st.sampled_from(["costs", "flag", "likeliest"]))
    if policy == "flag":
        model["flag"] = {"class": draw(st.sampled_from(labels)), "from": draw(st.sampled_from([0.5, 0.2, 0.25, 0.8]))}
    elif policy == "costs":
        mistakes = [{"true": true, "predicted": other} for true in labels for other in labels if other != true]
        model["costs"] = [each | {"cost": draw(st.sampled_from([2, 1, 0.5, 7, 0]))} for each in mistakes]
    rules = [{"conditions": body, "head": draw(st.sampled_from(heads))} for body in bodies]
    if kind == "tiers":
        rules = [rule | shares() for rule in rules]
        return model | {"model": "tiers", "rules": rules, "default": heads[0], "default_figures": shares()}
    rules = [rule | {"points": draw(points)} for rule in rules]
    doubling = draw(st.sampled_from([10, 20, 2.5]))
    return model | {
        "model": "sum",
        "rules": rules,
        "start": {"head": heads[0]} | shares(),
        "points_to_double_odds": doubling,
    }


TWO = "CLASSES c IN {a, b}\n%s\nSTART c = b WITH 20%%\nIF x >= 1 THEN +10\nIF x >= 2 THEN +10\nIF x >= 3 THEN -10 FOR a"
THREE = """CLASSES c IN {a, b, z}\n%s\nSTART c = a WITH 50%%, b WITH 25%%
    IF x >= 1 THEN +10 FOR b IF x >= 2 THEN +10 FOR z IF x >= 3 THEN +10 FOR z"""
TIERS = """CLASSES c IN {a, b}\n%s
    IF x >= 3 THEN c = b WITH 100%% ELSE IF x >= 2 THEN c = b WITH 50%% ELSE IF x >= 1 THEN c = b WITH 20%%
    ELSE c = b WITH 0%%"""
SHARES_OF_B = {TWO: [1 / 5, 1 / 3, 1 / 2, 2 / 3], THREE: [1 / 4, 2 / 5, 1 / 3, 1 / 4], TIERS: [0, 1 / 5, 1 / 2, 1]}


@pytest.mark.parametrize(
    ("rules", "policy", "classes"),
    [
        (TWO, "", "aaab"),
        (TWO, "COST b = 2", "aabb"),
        (TWO, "COST b = 0", "aaaa"),
        (TWO, "COST a = 0", "bbbb"),
        (TWO, "FLAG b FROM 50%", "aabb"),
        (TWO, "FLAG a FROM 80%", "abbb"),
        (TWO, "FLAG b FROM 0%", "bbbb"),
        (TWO, "FLAG b FROM 100%", "aaaa"),
        (THREE, "", "aaaz"),
        (THREE, "COST b = 2", "abbb"),
        (THREE, "FLAG b FROM 40%", "abaz"),
        (THREE, "FLAG a FROM 50%", "abbz"),
        (TIERS, "", "aaab"),
        (TIERS, "COST b = 4", "aabb"),
        (TIERS, "FLAG b FROM 20%", "abbb"),
    ],
    ids=lambda value: {TWO: "two", THREE: "three", TIERS: "tiers"}.get(value),
)
def test_ties_costs_and_flags_worked_out_on_paper(language, rules, policy, classes):
    found = agreed(language, rules % policy, rows_of("0", "1", "2", "3"))
    assert found["prediction"] == list(classes)
    assert found["p_b"] == pytest.approx(SHARES_OF_B[rules], abs=1e-12)


@pytest.mark.parametrize("classes", ["a, b", "a, b, z"])
@pytest.mark.parametrize("points", ["20000", "2000000000", "1e100"])
def test_extreme_points(language, classes, points):
    rules = f"""CLASSES c IN {{{classes}}} START c = b WITH 20%
        IF x = 1 THEN -{points} IF x >= 2 THEN +{points} IF x >= 2 THEN +{points}
        IF x = 3 THEN +{points} FOR a IF x = 3 THEN +{points} FOR a"""
    found = agreed(language, rules, rows_of("0", "1", "2", "3"))
    assert found["prediction"] == ["a", "a", "b", "a"]
    assert found["p_b"][:3] == pytest.approx([0.2, 0, 1])


@pytest.mark.parametrize(
    ("rules", "answer"),
    [
        ("START c = 1.5", 1.5),
        ("CLASSES c IN {a, b} START c = b WITH 70%", "b"),
        ("CLASSES c IN {a, b, z} COST z = 9 START c = b WITH 70%", "z"),
        ("CLASSES c IN {a, b} ELSE c = b WITH 70%", "b"),
        ("ELSE c AVERAGES 2", 2),
        ("CLASSES c IN {a} START c = a WITH 100% IF x > 1 THEN +5", "a"),
        ("START c >= 5 WITH 40% IF x > 1 THEN +10", "c >= 5"),
    ],
)
def test_the_smallest_models(language, rules, answer):
    assert agreed(language, rules, rows_of("2"))["prediction"] == [answer]


@pytest.mark.parametrize("classes", [0, 2, 3, 30])
def test_sums_of_many_rules(language, classes):
    draw, labels = random.Random(classes), [f"k{place}" for place in range(classes)]
    lines = [f"CLASSES c IN {{{', '.join(labels)}}} START c = k0 WITH 10%" if labels else "START c = 100"]
    for _ in range(1100 if classes < 3 else 120):
        body = f"age >= {draw.randrange(30, 70)}" + draw.choice(["", "", "", " AND sex = male"])
        lines.append(
            f"IF {body} THEN {draw.uniform(-2, 2):+.1f}" + (f" FOR {draw.choice(labels[1:])}" if labels else "")
        )
    path, rows = (
        write("m.rules", "\n".join(lines)),
        [{"age": r["age"], "sex": r["sex"]} for r in read_rows(CORONARY)[:20]],
    )
    expected = rulemine.predict(path, write_rows("t.csv", rows)).to_pydict()
    for name, answers in language.answers(path, rows, labels[-1:]).items():
        assert answers == to_rounding(expected[name])


@pytest.mark.parametrize("classes", ["a, b", "a, b, z"])
def test_the_deepest_conditions_fit_the_parser_of_sqlite(classes):
    rules = f"""FILL x BY IF tags LACKS "Crème brûlée ß" THEN x = 2 ELSE x = 0
        CLASSES c IN {{{classes}}} START c = a WITH 50% IF x > 1 THEN +90 FOR b"""
    rows = [{"x": None, "tags": "CRÈME BRÛLÉE SS;red"}, {"x": None, "tags": "red"}]
    with databases.sqlite() as database:
        found = agreed(InSql(database, "sqlite"), rules + "\nIF x > 1 THEN +1" * 60, rows)
    assert found["prediction"] == ["a", "b"]


def test_a_row_that_no_mean_covers_has_no_number(language):
    found = agreed(language, "IF x > 2 THEN c AVERAGES 7.5 IF x > 1 THEN c AVERAGES -3", rows_of("3", "2", "1", None))
    assert found["prediction"] == [7.5, -3, None, None]


def test_columns_named_like_the_steps_of_a_sum(language):
    rules = """CLASSES c IN {a, b, z} START c = a WITH 50%
        IF Points_1 > 0 THEN +5 FOR a IF Points_1 > 1 AND total > 0 THEN +30 FOR b
        IF "(points of a)" > 0 THEN +30 FOR z"""
    rows = [dict(zip(["Points_1", "total", "(points of a)"], cells, strict=True)) for cells in ("110", "210", "001")]
    assert agreed(language, rules, rows)["prediction"] == ["a", "b", "z"]


def test_cells_that_a_collation_calls_equal_keep_their_own_answers(language):
    if not isinstance(language, InSql):
        pytest.skip("only SQL has collations")
    database = language.database
    kind = {"duckdb": "TEXT COLLATE NOCASE", "sqlite": "TEXT COLLATE NOCASE"}.get(database.dialect, "VARCHAR(9)")
    database.load({"x": kind}, [["Aa"], ["aa"], ["Aa"], ["AA"]])
    rules = "COLUMN x (case = keep) CLASSES c IN {a, b, z} START c = a WITH 50% IF x = Aa THEN +30 FOR b"
    assert database.values(rulemine.export(write("m.rules", rules), "sql", dialect=language.dialect)) == [*"baba"]


@pytest.mark.parametrize(
    "rules",
    [
        "START c = 1 IF x >= 12:00 THEN +1",
        "IF x >= 12:00 THEN c AVERAGES 1 ELSE c AVERAGES 2",
        "COLUMN x (order = {s, l}) START c = 1 IF x >= l THEN +1",
        "CLASSES c IN {a, b} START c = a WITH 50% IF x >= 12:00 THEN +1",
        "CLASSES c IN {a, b, z} START c = a WITH 50% IF x >= 12:00 THEN +1",
        "CLASSES c IN {a, b} IF x >= 12:00 THEN c = a WITH 10% ELSE c = a WITH 70%",
    ],
)
def test_a_cell_that_cannot_be_read_gets_no_answer(language, rules):
    agreed(language, rules, rows_of(*(["s", "L"] if "order" in rules else ["09:00", "13:00"]), None))
    labels, rows = ["a"] if "CLASSES" in rules else [], rows_of("noon")
    if isinstance(language, InPmml):
        found = language.answers("m.rules", rows, labels)
        assert all(answers == [None] for answers in found.values())
    elif isinstance(language, InSql):
        language.database.load({"x": "TEXT"}, [["noon"]])
        for label in [None, *labels]:
            with pytest.raises(databases.ERRORS):
                language.database.values(rulemine.export("m.rules", "sql", dialect=language.dialect, probability=label))
    elif "order" not in rules:
        with pytest.raises(ValueError, match="noon"):
            language.answers("m.rules", rows, labels)


@pytest.mark.parametrize(
    ("rules", "options", "words"),
    [
        (TWO % "", ["--probability", "bb"], "Did you mean 'b'?"),
        (TWO % "", ["--probability", "b", "--to", "python"], "does not apply"),
        ("IF x > 1 THEN c = b", ["--probability", "b"], "are decisions"),
        ("START c = 1", ["--probability", "b"], "predict a number"),
    ],
)
def test_refusals(rules, options, words):
    assert words in refusal("export", write("m.rules", rules), *options)


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake", "spark", "trino"])
def test_sums_in_untested_dialects_can_be_parsed(dialect):
    for rules in (TWO, THREE):
        for label in (None, "b"):
            text = rulemine.export(write("m.rules", rules % ""), "sql", dialect=dialect, probability=label)
            assert "x" in {each.name for each in sqlglot.parse_one(text, dialect=dialect).find_all(sqlglot.exp.Column)}


def test_the_command_line_takes_a_class_in_any_letter_case():
    run("export", write("m.rules", TWO % ""), "--probability", "B", "-o", "p.sql")
    with databases.sqlite() as database:
        database.load({"x": "INTEGER"}, [[0], [2]])
        assert database.values(Path("p.sql").read_text()) == pytest.approx([0.2, 0.5])
