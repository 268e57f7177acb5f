import inspect
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import CORONARY, write

import rulemine
from rulemine.sklearn import RuleClassifier, RuleRegressor

KINDS = [{"risk": False}, {"risk": True}, {"additive": True}]


def examples(rows=600, seed=0):
    """Labels, numbers and gaps. Where `size` is large and `colour` red, the class is 1 nine times in ten."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"size": random.normal(size=rows).round(2), "colour": random.choice(["red", "blue"], rows)})
    X.loc[::17, "size"] = X.loc[::19, "colour"] = None
    return X, (((X["size"] > 0) & (X["colour"] == "red")) ^ (random.random(rows) < 0.1)).to_numpy(int)


@parametrize_with_checks([RuleClassifier(), RuleClassifier(risk=True), RuleClassifier(additive=True), RuleRegressor()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("options", [*KINDS, {"preset": "cn2"}, {"positive": "yes", "max_coverage": 0.1}], ids=str)
def test_a_classifier_is_what_learn_gives(options):
    frame = pd.read_csv(CORONARY)
    X, y, rules = frame.drop(columns="chd"), frame["chd"], rulemine.learn(CORONARY, target="chd", **options)
    model = pickle.loads(pickle.dumps(clone(RuleClassifier(**options)).fit(X, y)))
    assert str(model.rules_) == str(rules)
    assert model.feature_names_in_.tolist() == X.columns.tolist()
    assert model.predict(X).tolist() == rulemine.predict(rules, CORONARY)["prediction"].to_pylist()
    figures = rulemine.evaluate(CORONARY, rules=rules).results[0].performance.figures
    assert log_loss(y, model.predict_proba(X)) == pytest.approx(figures["log_loss"].value)


def test_the_probabilities_of_decisions_by_hand():
    X, y = pd.DataFrame({"x": [*"p" * 60, *"q" * 30, *"r" * 10]}), [*"c" * 60, *"a" * 30, *"b" * 10]
    model = RuleClassifier(risk=False).fit(X, y)
    # The rule for a is right on 30 of 30 rows, so a gets 31/32. Then b and c divide the rest as 10 to 60.
    assert model.predict_proba(X[60:61])[0] == pytest.approx([31 / 32, 1 / 32 / 7, 6 / 32 / 7])


@pytest.mark.parametrize("options", KINDS, ids=str)
@pytest.mark.parametrize(
    "classes",
    [[10, 9], [False, True], [-1.0, 1.0], ["a", "A"], [" low", "NA"], ["1", "1.0"], np.array([2, 1], np.uint8)],
    ids=str,
)
def test_classes_keep_their_type(classes, options):
    X, places = examples()
    y = np.array(classes)[places]
    model = RuleClassifier(missing_values=[-1], **options).fit(X, y)
    assert model.predict(X).dtype == model.classes_.dtype == y.dtype
    assert model.score(X, y) > 0.85
    assert (model.classes_[model.predict_proba(X).argmax(axis=1)] == model.predict(X)).all()


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        pa.table,
        lambda X: X.to_numpy(),
        lambda X: X.to_numpy().tolist(),
        lambda X: X.set_axis([0, 1], axis=1),
        lambda X: X.astype({"colour": "category"}),
        lambda X: X.set_axis(["y", "weight"], axis=1),
    ],
)
def test_any_container_gives_the_same_answers(convert):
    X, y = examples()
    weights = 1 + np.arange(len(y)) % 2
    expected = RuleClassifier(risk=True).fit(X, y, weights).predict_proba(X)
    model = RuleClassifier(risk=True).fit(convert(X), y, weights)
    assert (model.predict_proba(convert(X)) == expected).all()
    assert (model.predict_proba(convert(X[:1])) == expected[:1]).all()


def test_an_index_is_no_feature():
    X, y = examples()
    assert "answer" not in str(RuleClassifier().fit(X.set_index(pd.Index(y, name="answer")), y).rules_)


@pytest.mark.parametrize("options", KINDS, ids=str)
def test_a_class_without_weight_gets_no_chance(options):
    X, y = examples()
    y[:200] = -1
    model = RuleClassifier(**options).fit(X, y, sample_weight=y >= 0)
    assert model.classes_.tolist() == [-1, 0, 1]
    assert model.predict_proba(X)[:, 0].max() < 0.02
    assert model.score(X[200:], y[200:]) > 0.85


def test_a_regressor_finds_a_step_even_among_few_values():
    X, _ = examples()
    y = pd.Series(np.where(X["colour"] == "red", 30, 10), name="price")
    model = RuleRegressor(max_rules=2).fit(X, y)
    assert model.predict(X) == pytest.approx(y, abs=0.5)
    assert "START price" in str(model.rules_)


def test_a_pipeline_is_ranked_by_its_probabilities():
    keep = make_column_transformer(("passthrough", ["size", "colour"])).set_output(transform="pandas")
    assert cross_val_score(make_pipeline(keep, RuleClassifier()), *examples(), scoring="roc_auc", cv=3).min() > 0.75


def test_a_parallel_grid_search_prints_nothing_and_keeps_its_warnings():
    script = """if __name__ == "__main__":
        import numpy as np
        from sklearn.model_selection import GridSearchCV
        from rulemine.sklearn import RuleClassifier

        X = np.random.default_rng(0).normal(size=(300, 3))
        y = np.where(X[:, 0] * X[:, 1] > 0.3, "NA", "EU")
        search = GridSearchCV(RuleClassifier(), {"max_rules": [1, 4]}, cv=2, n_jobs=2).fit(X, y)
        assert search.best_params_ == {"max_rules": 4}
        assert "NA is read as a class" in search.best_estimator_.warnings_[0]
    """
    done = subprocess.run([sys.executable, write("search.py", script)], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_the_parameters_are_the_options_that_apply():
    of_learn = inspect.signature(rulemine.learn).parameters.keys()
    assert RuleClassifier().get_params().keys() - of_learn == {"rule_score"}
    assert {"max_rules", "simplicity"} < RuleRegressor().get_params().keys() < of_learn - {"risk", "preset"}
    X, y = examples()
    expected = rulemine.learn(X.assign(y=y), score="precision", optimize=False)
    assert RuleClassifier(rule_score="precision", optimize=False).fit(X, y).rules_.rules == expected.rules


@pytest.mark.parametrize(
    ("options", "classes", "cause"),
    [
        ({"max_rules": 0}, "ab", "max_rules"),
        ({"positive": "a"}, "abc", "two classes"),
        ({}, "a?", "gap"),
        ({}, ["a", "a "], "spelling"),
    ],
)
def test_refusals(options, classes, cause):
    X, _ = examples()
    with pytest.raises(rulemine.InputError, match=cause):
        RuleClassifier(**options).fit(X, np.resize(list(classes), len(X)))
