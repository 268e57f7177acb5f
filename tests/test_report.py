"""What a report says when a test on held-out rows is hard, and the order and words of its parts."""

import re
import time
from dataclasses import replace

import pytest
from report_reader import Report
from support import CORONARY, planted, run, write, write_rows

from rulemine import api
from rulemine.errors import InputError
from rulemine.evaluation import held_out, influence
from rulemine.learners import learn as learning
from rulemine.reports.pages import rules_page
from rulemine.reports.phrases import percent
from rulemine.rules.model import Model

NEW, SAME = "How well do the rules do on new rows?", "How well do the rules fit these rows?"


def sections(*args):
    return Report(run(*args, "--format", "html").stdout).sections


@pytest.fixture
def data():
    return write_rows("t.csv", planted(200, noise=0.1))


@pytest.mark.parametrize(
    "command",
    [
        ["learn"],
        ["learn", "--additive", "--class", "yes", "--max-coverage", 0.2],
        ["learn", "--target", "systolic"],
        ["learn", "--head", "systolic >= 140", "--risk"],
        ["mine"],
        ["evaluate", "--folds", 2],
        ["evaluate", "--folds", 2, "--risk", "--additive"],
    ],
)
def test_terms_of_art_come_last_and_are_explained(command):
    page = run(*command, CORONARY, "--format", "html").stdout
    plain, _, detail = re.sub('src="[^"]*"', "", page).partition("<h2>For specialists")
    terms = "AUC|log loss|Brier|RMSE|MAE|R²|precision|recall|lift|p-value|F1"
    assert not re.search(rf"\b({terms}|P̂|N̂|fold|cross-validation)\b", plain)
    assert "<h2>" not in detail
    assert set(re.findall(terms, detail)) == set(re.findall(f"<dt>({terms})", detail))


def test_a_report_opens_with_its_question(data):
    page = sections("learn", data, "--where", "x > 5")
    assert page[""].startswith("Which rows have class = yes?")
    assert "Only the rows where x > 5" in page[""]
    assert list(page)[1:4] == [NEW, "Which columns matter most?", "The rules"]


def test_a_tiny_table_is_not_tested():
    assert "none could be held out" in sections("learn", write_rows("t.csv", planted(14, noise=0.2)))[SAME]


def test_rules_that_tell_nothing_are_called_so():
    page = sections("learn", write_rows("t.csv", planted(200, noise=0.3, rule=lambda _: False)))
    assert "No rule was found" in page[""]
    assert "On these rows the rules do no better than always answering “no”." in page[NEW]


def test_a_ranking_does_not_lead_with_an_accuracy_that_the_baseline_equals():
    rules = write("m.rules", "IF age >= 53 THEN chd = yes WITH 45%\nELSE chd = yes WITH 10%")
    text = sections("evaluate", CORONARY, "--rules", rules)["The result"]
    assert "Use these rules to pick out the likeliest rows." in text
    assert "the right answer" not in text


def test_a_mean_of_only_the_covered_rows_says_so():
    data, rules = write("t.csv", "x,y\n1,10\n2,20\n3,90\n"), write("m.rules", "IF x < 3 THEN y AVERAGES 14")
    page = sections("evaluate", data, "--rules", rules)
    assert "Over the 2 rows with a known y that a rule covers, its mean is 15.00." in page[""]
    assert "This leaves out 1 row that no rule covers." in page["The result"]


def test_a_warning_of_learning_reaches_the_reader():
    rows = [{"refund": row["class"], **row} for row in planted(200)]
    assert "'refund' alone gives the class away" in sections("learn", write_rows("t.csv", rows), "--quiet")[""]


def test_findings_that_may_be_chance_are_marked():
    page = sections("mine", write_rows("t.csv", planted(14, noise=0.2)))
    count = int(re.search(r"(\d+) groups?, found", page[""])[1])
    assert page["The groups"].count("(may be chance)") == count
    assert f"{count} of the {count} may be chance" in page["The groups"]


@pytest.mark.parametrize(("failing", "title", "words"), [(2, NEW, "In 2 of 5 tests"), (5, SAME, "no rules could meet")])
def test_folds_that_cannot_meet_a_policy(data, monkeypatch, failing, title, words):
    learn, calls = learning.learn, []

    def fail_in_some_folds(table, settings):
        calls.append(table)
        if 1 < len(calls) <= 1 + failing:
            raise InputError("no rows can be flagged.")
        return learn(table, settings)

    monkeypatch.setattr(learning, "learn", fail_in_some_folds)
    text = sections("learn", data, "--class", "yes", "--min-precision", 0.6, "--jobs", 1)[title]
    assert words in text
    assert ("of the 120 held-out rows" if failing == 2 else "of the 200 training rows") in text


def test_the_folds_share_what_is_left_of_the_time_limit(data, monkeypatch):
    rules, table, settings = api.learning(data, jobs=1)
    spent = replace(settings, began=time.monotonic() - 900, time_limit=1000)
    assert "The time limit left no time" in rules_page(rules, table, spent)
    limits, learn = [], learning.learn
    monkeypatch.setattr(learning, "learn", lambda rows, each: limits.append(each.time_limit) or learn(rows, each))
    held_out.held_out(rules, table, replace(spent, time_limit=5900))
    assert limits == pytest.approx([1000] * 5, rel=0.1)


def test_a_large_table_runs_fewer_folds(data, monkeypatch):
    monkeypatch.setattr(held_out, "ENOUGH_TEST_ROWS", 70)
    text = sections("learn", data)[NEW]
    assert "of the 80 held-out rows" in text
    assert "For 2 of them" in text


def test_the_folds_learn_the_kind_of_model_that_is_shown(data):
    _, table, settings = api.learning(data)
    test = held_out.held_out(api.learn(data, risk=True), table, settings)
    assert {trial.model.model for trial in test.result.trials} == {Model.TIERS}


def test_swaps_are_sampled_by_weight_on_a_large_table():
    data = write("t.csv", "x,w,class\n" + "a,3,yes\nb,1,no\n" * 500)
    rules, table, _ = api.learning(data, weights="w")
    # The answer changes when the row has a and the other has b, or the reverse: 2 · 3/4 · 1/4.
    assert influence.influences(rules, table, 0) == {"x": pytest.approx(0.375, abs=0.01)}


def test_only_none_and_all_read_as_such():
    assert [*map(percent, (0, 0.0004, 0.001, 0.9996, 1))] == ["0.0%", "<0.1%", "0.1%", ">99.9%", "100.0%"]
