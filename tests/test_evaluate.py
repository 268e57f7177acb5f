import random

import numpy as np
import pytest
from support import CORONARY, SAMPLES, accuracy, as_json, as_rows, planted, read_rows, refusal, run, write, write_rows

from rulemine.data.schema import ColumnSpec, Kind
from rulemine.data.table import Column
from rulemine.evaluation import folds


def result(*args):
    return as_json("evaluate", *args)["results"][0]


def test_figures_worked_out_on_paper():
    rules = write("m.rules", "IF x = 1 THEN class = a ELSE IF x = 2 THEN class = b")
    data = write("t.csv", "x,class\n" + "1,a\n" * 4 + "2,a\n2,b\n1,b\n3,c\n1,\n")
    found = result(data, "--rules", rules)
    assert found["confusion"] == {
        "labels": ["a", "b", "c", "(none)"],
        "matrix": [[4, 1, 0, 0], [1, 1, 0, 0], [0, 0, 0, 1], [0, 0, 0, 0]],
    }
    assert (found["accuracy"], found["baseline"], found["balanced_accuracy"]) == pytest.approx((5 / 8, 5 / 8, 1.3 / 3))
    assert found["classes"][1] == {"label": "b", "rows": 2, "precision": 0.5, "recall": 0.5, "f1": 0.5}
    assert [(row["p"], row["n"], row["P"], row["N"]) for row in as_rows("evaluate", data, "--rules", rules)] == [
        ("4", "1", "5", "3"),
        ("1", "1", "1", "2"),
    ]


def test_a_test_file():
    new = SAMPLES / "coronary-new.csv"
    assert result(CORONARY, "--test", new)["accuracy"] == accuracy(
        as_json("learn", CORONARY), [row | {"class": row["chd"]} for row in read_rows(new)]
    )


def test_nothing_leaks_from_the_test_folds():
    found = result(
        write_rows("t.csv", planted(300, noise=0.5, gaps=0.1)), "--preset", "aq", "--missing", "mean", "--folds", 3
    )
    assert found["accuracy"] < 0.6
    assert np.sum(found["confusion"]["matrix"]) == 300


def test_repeated_patients_flatter_unless_grouped():
    patients = [row | {"patient": f"p{at}"} for at, row in enumerate(planted(60, noise=0.5))]
    options = write_rows("t.csv", patients * 6), "--folds", 3, "--preset", "aq"
    assert result(*options)["accuracy"] > 0.95
    assert result(*options, "--group", "patient")["accuracy"] < 0.7


def test_folds():
    values = np.array(random.Random(0).choices(range(25), k=400))
    column, random_ = Column("v", ColumnSpec(Kind.NUMERIC), values.astype(float)), np.random.default_rng(0)
    for fold in range(4):
        _, unseen = folds.stratified(values % 2, 4, random_).split(fold)
        assert abs((values[unseen] % 2).sum() - (values % 2).sum() / 4) < 1
        seen, unseen = folds.grouped(column, 4, random_).split(fold)
        assert not set(values[seen]) & set(values[unseen])
        seen, unseen = folds.in_time_order(column, 4).split(fold)
        assert values[seen].max() < values[unseen].min()


def test_time_order_tests_only_later_rows():
    rows = [row | {"day": at // 10} for at, row in enumerate(planted(400))]
    assert np.sum(result(write_rows("t.csv", rows), "--time-order", "day", "--folds", 3)["confusion"]["matrix"]) == 300


def test_combinations_share_folds_whatever_the_threads():
    options = CORONARY, "--folds", 3, "--no-optimize"
    compared = as_json(
        "evaluate",
        *options,
        "--score",
        "laplace",
        "--score",
        "wracc",
        "--search",
        "beam",
        "--search",
        "hill-climbing",
        "-j",
        2,
    )["results"]
    assert len(compared) == 4
    assert compared[3] == result(*options, "--search", "hill-climbing", "--score", "wracc", "-j", 1)


def test_the_frontier():
    sizes = [each["conditions"] for each in as_json("evaluate", CORONARY, "--frontier", "--folds", 2)["results"]]
    assert sizes[0] > sizes[-1]


def test_one_class_against_the_rest():
    assert result(CORONARY, "--head", "smoker = current", "--folds", 2)["confusion"]["labels"] == [
        "current",
        "smoker != current",
    ]


def test_text_has_the_figures_and_time_goes_beside_it():
    output = run("evaluate", CORONARY, "--folds", 2)
    assert all(word in output.stdout for word in ("baseline", "balanced", "F1", "Confusion matrix"))
    assert " s a model" in output.stderr


@pytest.mark.parametrize(
    "options",
    [
        ["--test", CORONARY, "--folds", 3],
        ["--rules", SAMPLES / "coronary.rules", "--search", "beam"],
        ["--frontier", "--simplicity", 2],
    ],
)
def test_options_that_do_not_apply_are_refused(options):
    assert "does not apply" in refusal("evaluate", CORONARY, *options)
