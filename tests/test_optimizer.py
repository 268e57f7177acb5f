"""Each mechanism of the optimiser, on a table where the list is worse without it."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

import rulemine
from rulemine import tuning
from rulemine.learners.decision_list.optimizer import Optimizer
from rulemine.learners.decision_list.passes import improve
from rulemine.learners.presets import LEARN
from rulemine.learners.problem import Entry, Listing
from rulemine.learners.task import prepare
from rulemine.learners.training import read_training
from rulemine.objectives.chance import NO_TEST
from rulemine.rules.writing import body_text

NO, YES = 0, 1


def table_of(concept, rows, seed=0, noise=0.0, columns="abcdef", values=2):
    """Its cells are whole numbers below `values`."""
    random = np.random.default_rng(seed)
    cells = {name: random.integers(values, size=rows) for name in columns}
    is_yes = concept(**cells).astype(bool) != (random.random(rows) < noise)
    return pa.table(cells | {"class": np.where(is_yes, "yes", "no")})


def accuracy(rules, table):
    return np.mean(rulemine.predict(rules, table)["prediction"].to_numpy() == table["class"].to_numpy())


def optimizer_for(table, *rules, default=NO):
    """Each rule is its head and the texts of its conditions."""
    table, settings = read_training(table, {})
    task = prepare(table, settings.following(LEARN))
    space = task.problem.space
    numbers = {body_text(space.conditions(space.features[[at]]), {}): at for at in range(len(space.features))}
    entries = [Entry(space.features[[numbers[text] for text in texts]], head) for head, *texts in rules]
    return Optimizer(task.problem, task.objective, Listing(entries, default), np.random.default_rng(0))


def bodies(optimizer):
    conditions = (optimizer.problem.space.conditions(entry.body) for entry in optimizer.rules.entries)
    return [sorted(body_text((each,), {}) for each in body) for body in conditions]


AB = table_of(lambda a, b, **_: a & b, 400)


@pytest.mark.parametrize("start", [["a = 1"], ["a = 1", "b = 1", "c = 1"], ["a = 1", "c = 1"]])
def test_a_sweep_adds_drops_and_replaces_conditions(start):
    optimizer = optimizer_for(AB, (YES, *start))
    optimizer.sweep(0)
    assert bodies(optimizer) == [["a = 1", "b = 1"]]


def test_a_sweep_deletes_a_rule_that_does_not_pay():
    optimizer = optimizer_for(AB, (YES, "a = 1", "b = 1"), (YES, "c = 1", "d = 1"))
    optimizer.sweep(0)
    assert bodies(optimizer) == [["a = 1", "b = 1"]]


def test_a_sweep_moves_an_exception_above_its_rule():
    table = table_of(lambda a, b, c, d, **_: a & ~(b & c & d), 800)
    optimizer = optimizer_for(table, (YES, "a = 1"), (NO, "b = 1", "c = 1", "d = 1"))
    optimizer.sweep(0)
    assert (bodies(optimizer), optimizer.rules.total_loss) == ([["b = 1", "c = 1", "d = 1"], ["a = 1"]], 0)


def test_regrowing_leaves_a_body_that_no_single_change_improves():
    table = table_of(lambda a, b, c, d, e, f: (a & b) | (c & d & e & f), 2000)
    losses = []
    for tries in (0, 12):
        optimizer = optimizer_for(table, (YES, "c = 1", "d = 1", "e = 1", "f = 1"))
        optimizer.sweep(tries)
        losses.append(optimizer.rules.total_loss)
    assert losses[1] < losses[0] / 2


def test_new_rules_are_proposed_for_the_mistakes():
    optimizer = optimizer_for(table_of(lambda a, b, c, d, **_: (a & b) | (c & d), 400), (YES, "a = 1", "b = 1"))
    optimizer.propose()
    assert optimizer.rules.total_loss == 0


def test_pruning_drops_only_what_changes_nothing():
    table = table_of(lambda a, b, **_: a & b, 400)
    optimizer = optimizer_for(table, (NO, "a = 0"), (YES, "a = 1", "b = 1"), (NO, "c = 1"))
    optimizer.prune()
    assert (bodies(optimizer), optimizer.rules.total_loss) == ([["a = 0"], ["b = 1"]], 0)


def test_evidence_keeps_out_rules_that_beat_their_price_by_chance():
    table, sizes = table_of(lambda a, **_: a < 50, 3000, noise=0.35, values=100), []
    for is_tested in (True, False):
        optimizer = optimizer_for(table)
        chance = optimizer.objective.chance if is_tested else NO_TEST
        optimizer.objective = replace(optimizer.objective, chance=chance, simplicity=0.5)
        improve(optimizer, 4, jobs=1)
        sizes.append(optimizer.rules.listing().size)
    assert 3 * sizes[0] < sizes[1]


def test_the_second_start_finds_a_concept_of_the_larger_class(monkeypatch):
    def concept(a, b, c, d, e, f, g, h):
        return (a & b) | (c & d) | (e & f) | (g & h)

    table = table_of(concept, 600, noise=0.02, columns="abcdefgh")
    assert rulemine.learn(table).size == 8
    monkeypatch.setattr(tuning, "LARGE_CLASS", 1)
    assert rulemine.learn(table).size > 12


def test_the_teacher_makes_lists_more_accurate(monkeypatch):
    def concept(**cells):
        return sum(cells.values()) > 300

    def mean_accuracy():
        lists = [rulemine.learn(table_of(concept, 300, seed, noise=0.05, values=100)) for seed in range(8)]
        return np.mean([accuracy(each, table_of(concept, 3000, 99, values=100)) for each in lists])

    taught = mean_accuracy()
    monkeypatch.setattr("rulemine.learners.decision_list.steps.teach", lambda *_: None)
    assert taught > mean_accuracy() + 0.01


def test_a_forest_that_is_worse_than_the_list_is_not_followed(monkeypatch):
    def stripes(rows, seed, noise):
        return table_of(lambda a, b, **_: (a // 15 % 2 == 0) & (b < 70), rows, seed, noise, "abcdefghijkl", 100)

    def mean_accuracy():
        return np.mean([accuracy(rulemine.learn(stripes(800, seed, 0.03)), stripes(5000, 99, 0)) for seed in range(6)])

    doubting = mean_accuracy()
    monkeypatch.setattr(tuning, "USELESS_TEACHER", 1e9)
    assert doubting > mean_accuracy() + 0.002


def test_the_halves_of_a_long_list_give_the_same_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(tuning, "LONG_LIST", 4)
    table = table_of(lambda a, b, c, **_: a + b + c > 150, 1500, values=100)
    rules = rulemine.learn(table, jobs=1)
    assert rules == rulemine.learn(table, jobs=2)
    assert len(rules.rules) > 8
    assert accuracy(rules, table) > 0.95


def test_a_long_conjunction_is_learned_whole():
    random = np.random.default_rng(0)
    flags = (random.random((4000, 20)) < 0.93).astype(int)
    table = pa.table({f"f{at}": flags[:, at] for at in range(20)} | {"class": np.where(flags.all(axis=1), "yes", "no")})
    rules = rulemine.learn(table, positive="yes")
    assert (len(rules.rules), rules.size, accuracy(rules, table)) == (1, 20, 1)


SLOPE = table_of(lambda a, b, **_: a + b > 100, 700, noise=0.1, values=100)


@pytest.mark.parametrize(
    "options",
    [
        {"min_positives": 1},
        {"min_precision": 0.01},
        {"significance": 0.999},
        {"max_rules": 500},
        {"max_conditions": 500},
        {"max_length": 25},
        {"costs": [("yes", "no", 1)]},
        {"weights": "one"},
    ],
    ids=lambda options: next(iter(options)),
)
def test_an_option_that_does_not_bind_changes_nothing(options):
    table = SLOPE.append_column("one", pa.array([1] * 700))
    assert rulemine.learn(table, ignore="one", **options).rules == rulemine.learn(SLOPE).rules


def test_the_case_of_the_names_changes_nothing():
    names = {"a": "a", "b": "B", "c": "c", "d": "D", "e": "e", "f": "F", "class": "class"}
    assert rulemine.learn(SLOPE.rename_columns(names)).rules == rulemine.learn(SLOPE).renamed(names).rules


@pytest.mark.parametrize("options", [{"balance": True}, {"costs": [("yes", "no", 15)]}])
def test_uneven_costs_do_not_buy_rules_for_a_few_rows(options):
    def concept(a, b, **_):
        return b < np.where(a > 700, 120, 30)

    tables = [table_of(concept, 5000, seed, values=1000).drop_columns("b") for seed in range(5)]
    assert np.median([rulemine.learn(each, **options).size for each in tables]) <= 2
