"""`lint` and `diff` of tiers, sums and means."""

import json
from itertools import product

import generators
import pytest
from hypothesis import given
from hypothesis import strategies as st
from random_models import KINDS, evaluated, models
from support import as_json, covers, refusal, run, write, write_rows

import rulemine

CONDITIONS = generators.conditions(labels=["u", "v"], numbers=[1, 2], names=("x", "a", "b"), structured=False)
ROWS = [
    dict(zip("xab", cells, strict=True)) for cells in product([None, 0, 1, 1.5, 2, 3], *[[None, "u", "v", "w"]] * 2)
]
SUM, NUMBER = "CLASSES c IN {a, b}\nSTART c = a WITH 20%\n", "START c = 100\n"


def small(kinds):
    return st.sampled_from(kinds).flatmap(lambda kind: models(kind, ["p", "q", "r"], ["c"], CONDITIONS))


def parsed(model):
    return rulemine.parse_rules(json.dumps(model))


def answer(model, row):
    prediction, probabilities, _ = evaluated(model, row)
    rounded = {name: round(share, 11) for name, share in probabilities.items()}
    return (round(prediction, 8) if isinstance(prediction, float) else prediction), rounded


def diff(old, new, *options, status=1):
    return as_json("diff", write("a.rules", old), write("b.rules", new), *options, status=status)


@given(st.data(), st.sampled_from([KINDS[:2], KINDS[2:]]), st.integers(0, 4))
def test_diff_agrees_with_enumeration(data, kinds, change):
    old = data.draw(small(kinds))
    rules = old["rules"]
    edits = [rules[:-1] or rules, rules[::-1], rules * 2, rules[1:] + rules[:1]]
    new = data.draw(small(kinds)) if change == 4 else old | {"rules": edits[change]}
    comparison = rulemine.diff(parsed(old), parsed(new), write_rows("t.csv", [row | {"id": 1} for row in ROWS]))
    answers = [(answer(old, row), answer(new, row)) for row in ROWS]
    assert (comparison.difference is None) == comparison.same == all(before == after for before, after in answers)
    assert comparison.changes.changed == sum(before[0] != after[0] for before, after in answers)
    if comparison.difference:
        row = ROWS[0] | comparison.difference.row
        assert answer(old, row) != answer(new, row)


@given(small(KINDS))
def test_what_lint_says_is_true_of_every_row(model):
    def covered(place):
        return [covers(model, model["rules"][place], row) for row in ROWS]

    findings = rulemine.lint(parsed(model)).faults
    idle = {each.place for each in findings if each.kind in ("contradictory", "unreachable", "redundant")}
    shorter = model | {"rules": [rule for place, rule in enumerate(model["rules"]) if place not in idle]}
    if len(model["rules"]) not in idle:
        assert [answer(shorter, row) for row in ROWS] == [answer(model, row) for row in ROWS]
    assert all(any(covered(place)) or place in idle for place in range(len(model["rules"])))
    for place, kind, *_ in findings:
        if kind == "repeated":
            assert covered(place) in [*map(covered, range(place)), [True] * len(ROWS)]
        if kind == "unflagged":
            assert model["flag"]["class"] not in {answer(model, row)[0] for row in ROWS}


@pytest.mark.parametrize(
    ("rules", "found"),
    [
        (SUM + "IF x > 1 THEN +5\nIF x > 2 THEN -5\nIF x <= 1 THEN +1\nIF x IS MISSING THEN +1", []),
        (SUM + "IF x > 1 AND y = u THEN +5\nIF y IN {u} AND NOT x <= 1 THEN +3 FOR b", [(2, "repeated")]),
        ("CLASSES c IN {a, b, d}\nSTART c = a WITH 20%\nIF x > 1 THEN +5\nIF x > 1 THEN +3 FOR b", []),
        (NUMBER + "IF x > 1 THEN +0\nIF x > 2 AND x < 1 THEN +5", [(1, "redundant"), (2, "contradictory")]),
        (NUMBER + "IF TRUE THEN +5\nIF c > 1 THEN +5", [(1, "repeated"), (2, "circular")]),
        ("FLAG a FROM 51%\n" + SUM + "IF x > 1 THEN +20\nIF y = u THEN -9", [("start", "unflagged")]),
        ("FLAG a FROM 50%\n" + SUM + "IF x > 1 THEN +10\nIF y = u THEN -10 FOR b", []),
        ("IF x > 1 THEN c = a WITH 9% ELSE IF x > 2 THEN c = a WITH 30% ELSE c = a WITH 1%", [(2, "unreachable")]),
        ("IF x > 2 THEN c = a WITH 9% ELSE IF x > 1 THEN c = a WITH 1% ELSE c = a WITH 1%", [(2, "redundant")]),
        ("IF x > 2 THEN c = a WITH 1% ELSE IF x > 1 THEN c = a WITH 9% ELSE c = a WITH 1%", []),
        ("IF x > 1 THEN c AVERAGES 5\nIF x > 2 THEN c AVERAGES 9", []),
    ],
)
def test_lint(rules, found):
    findings = as_json("lint", write("m.rules", rules), status=int(bool(found)))["findings"]
    assert [(each["rule"], each["kind"]) for each in findings] == found


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (NUMBER + "IF x > 1 THEN +0.3", NUMBER + "IF x > 1 THEN +0.1\nIF x > 2 THEN +0.2\nIF 1 < x <= 2 THEN +0.2"),
        (NUMBER + "IF x > 1 THEN +5", "IF x > 1 THEN c AVERAGES 105 ELSE c AVERAGES 100"),
        (SUM + "IF x > 1 THEN +20", "ODDS DOUBLE EVERY 5 POINTS\n" + SUM + "IF x > 1 THEN -10 FOR b"),
        (SUM + "IF x > 1 THEN +20", "CLASSES c IN {a, b}\nIF x > 1 THEN c = a WITH 50% ELSE c = b WITH 80%"),
    ],
)
def test_models_that_are_written_differently_are_proved_alike(old, new):
    assert diff(old, new, status=0)["same"]


def test_the_same_classes_do_not_make_models_alike():
    old = "CLASSES c IN {a, b}\nIF x > 1 THEN c = a WITH 70% ELSE c = a WITH 2%"
    report = diff(old, old.replace("70%", "70.001%"))
    assert (report["same"], report["old"]["head"], report["new"]["probabilities"]["a"]) == (False, "a", 0.70001)
    assert diff(old, "IF x > 1 THEN c = a ELSE c = b")["same"] is False
    assert "only a.rules gives probabilities" in run("diff", "a.rules", "b.rules", status=1).stdout
    assert diff(old, "IF x > 2 THEN c = a ELSE c = b")["new"] == {"rule": "default", "head": "b"}
    assert diff(old, "FLAG a FROM 80%\n" + old)["new"]["head"] == "b"


def test_long_sums():
    terms = [f"IF x{each} = 1 THEN +{each + 1}\n" for each in range(40)]
    old = SUM + "".join(terms)
    assert diff(old, SUM + "".join(reversed(terms)), status=0)["same"]
    assert diff(old, old + "IF x3 = 1 AND y = 7 THEN +1")["row"]["y"] == 7
    # No row has a probability between these two, and only arithmetic could show that.
    files = write("a.rules", "FLAG a FROM 1%\n" + old), write("b.rules", "FLAG a FROM 2%\n" + old)
    assert "--data" in refusal("diff", *files)
    data = write_rows("t.csv", [{f"x{each}": 1 for each in range(40)}])
    assert as_json("diff", *files, "--data", data, status=1)["same"] is None


def test_how_far_the_rows_move():
    data = "--data", write("t.csv", "x,y\n0,u\n2,u\n3,u\n3,u\n")
    # The odds of 1:4 become 1:2 at x = 2, and 2:1 at x = 3.
    assert diff(SUM, SUM + "IF x > 1 THEN +10\nIF x > 2 THEN +20", *data)["data"] == {
        "rows": 4,
        "changed": 2,
        "changes": [{"old": "b", "new": "a", "rows": 2}],
        "movement": pytest.approx(
            {"moved": 3, "mean": (2 + 7 + 7) / 15 / 4, "largest": 7 / 15, "file": None, "line": 4}
        ),
    }
    assert diff(NUMBER, "IF x > 2 THEN c AVERAGES 94\nIF x > 1 THEN c AVERAGES 100", *data)["data"] == {
        "rows": 4,
        "changed": 3,
        "changes": [],
        "movement": {"moved": 2, "mean": 4, "largest": 6, "file": None, "line": 4},
    }


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (SUM, NUMBER, "cannot be compared"),
        (NUMBER, "START d = 100", "cannot be compared"),
        (SUM, "IF x > 1 THEN c = a\nIF x > 2 THEN d = a", "cannot be compared"),
        ("START c = 1 kg", "START c = 1 g", "never converted"),
    ],
)
def test_models_of_different_things_are_refused(old, new, words):
    assert words in refusal("diff", write("a.rules", old), write("b.rules", new))
