"""Nothing is found in noise, and what is there is found."""

import itertools
import math

import numpy as np
import pyarrow as pa
import pytest
from support import run, write, write_rows

import rulemine
from rulemine.learners.presets import BEST_RULES
from rulemine.learners.task import prepare
from rulemine.learners.training import read_training
from rulemine.objectives.chance import effective_share, p_value
from rulemine.rules.model import Counts

WEATHER = """outlook,humidity,windy,play
sunny,high,no,no\nsunny,high,yes,no\novercast,high,no,yes\nrainy,high,no,yes\nrainy,normal,no,yes
rainy,normal,yes,no\novercast,normal,yes,yes\nsunny,high,no,no\nsunny,normal,no,yes\nrainy,normal,no,yes
sunny,normal,yes,yes\novercast,high,yes,yes\novercast,normal,no,yes\nrainy,high,yes,no
"""


def noise(seed, rows, shares=(0.5, 0.5)):
    random = np.random.default_rng(seed)
    columns = {f"x{number}": random.normal(size=rows).round(2) for number in range(4)}
    columns |= {f"of{count}": random.choice([f"v{each}" for each in range(count)], rows) for count in (2, 6, 20)}
    columns["w"] = random.lognormal(0, 1.3, rows)
    return columns | {"class": random.choice(list("abcde")[: len(shares)], rows, p=shares)}


@pytest.mark.parametrize(
    ("rows", "shares", "options"),
    [
        (50, (0.5, 0.5), {}),
        (100, (0.2,) * 5, {}),
        (300, (0.9, 0.1), {"balance": True}),
        (300, (0.5, 0.5), {"weights": "w"}),
        (100, (0.5, 0.5), {"unordered": True}),
        (2000, (0.5, 0.5), {"optimize": False}),
    ],
)
def test_noise_rarely_gives_a_rule(rows, shares, options):
    assert sum(bool(rulemine.learn(pa.table(noise(seed, rows, shares)), **options).rules) for seed in range(30)) <= 3


@pytest.mark.parametrize("options", [{"max_length": 1}, {"max_length": 2}, {"max_length": 2, "weights": "w"}])
def test_p_values_hold_on_noise(options):
    mined = [rulemine.mine(pa.table(noise(seed, 300)), positive="a", top=1, **options) for seed in range(30)]
    assert sum(rule.p_value < 0.05 for each in mined for rule in each.rules) <= 2


def test_the_shares_of_the_error_rate_add_up_to_no_more_than_all_of_it():
    table, settings = read_training(pa.table(noise(0, 200)), {"use": ("x0", "of2", "of6"), "max_thresholds": 3})
    space = prepare(table, settings.following(BEST_RULES)).problem.space
    ((_, _, set_bits),) = space.set_axes
    sets = np.zeros(2 * (15 + 20 + 15), space.features.dtype)
    sets["bits"] = [
        set_bits[negated, size] for negated in (0, 1) for size in (2, 3, 4) for _ in range(math.comb(6, size))
    ]
    features = np.concatenate([space.features, sets])
    bodies = (list(body) for length in (1, 2) for body in itertools.combinations(range(len(features)), length))
    # Bodies of one condition get half, and those of two a sixth.
    assert 0.6 < sum(2 ** -space.tries_bits(features[body]) for body in bodies) <= 1 / 2 + 1 / 6


def test_values_on_paper():
    assert p_value(Counts(10, 0, 10, 10), 5) == pytest.approx(32 / math.comb(20, 10))
    assert effective_share(np.array([0.5, 0.5, 2])) * 3 == pytest.approx(9 / 4.5)
    assert effective_share(np.array([1.0, 5])) == 1


def test_a_signal_too_weak_for_the_bound_is_found_by_shuffling(monkeypatch):
    def found():
        count = 0
        for seed in range(20):
            columns = noise(seed, 70)
            is_flipped = np.random.default_rng(seed + 99).random(70) < 0.25
            columns["class"] = np.where((columns["x0"] > 0) != is_flipped, "a", "b")
            count += bool(rulemine.learn(pa.table(columns)).rules)
        return count

    with_shuffles = found()
    monkeypatch.setattr("rulemine.learners.signal.beats_shuffles", lambda *_: False)
    assert with_shuffles >= max(12, found() + 3)


@pytest.mark.parametrize("options", [{"unordered": True}, {"optimize": False}])
def test_weak_rules_do_not_take_a_strong_one_with_them(options):
    columns = noise(0, 1500, (0.85, 0.15))
    columns["class"][(columns["x0"] > 1.2) & (columns["of2"] == "v0") & (columns["x1"] > -0.8)] = "b"
    assert "x0" in rulemine.learn(pa.table(columns), **options).columns


def test_a_textbooks_table_is_fitted_with_a_warning():
    result = run("learn", write("weather.csv", WEATHER))
    assert "may be chance" in result.stderr
    assert "Accuracy on the training rows: 100.0%" in result.stderr


def test_a_small_table_with_a_clear_pattern_gets_no_warning():
    rows = [{"x": number, "class": number >= 15} for number in range(2, 32)]
    assert "chance" not in run("learn", write_rows("t.csv", rows)).stderr


def test_significance_holds_on_the_printed_counts_of_unordered_rules():
    columns = noise(0, 600)
    columns["class"] = np.where(columns["x0"] + columns["x1"] + columns["x2"] > 0, "a", "b")
    rules = rulemine.learn(pa.table(columns), unordered=True, significance=1e-9, use=["x0", "x1", "x2"]).rules
    assert rules
    for p, n, positives, negatives in (rule.counts for rule in rules):
        scale = (positives + negatives) / (p + n)
        statistic = 2 * sum(
            count * math.log(count * scale / whole) for count, whole in ((p, positives), (n, negatives)) if count
        )
        assert math.erfc(math.sqrt(statistic / 2)) <= 1e-9
