"""Each kernel against a naive version of it."""

import itertools
import math
import os
import subprocess
import sys
from collections import Counter as Tally
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulemine.kernels.bitsets import bin_values
from rulemine.kernels.codes import FEATURE, NONE, SET_CODES, Coded, pad, padded, to_bits, to_mask
from rulemine.kernels.counter import Counter
from rulemine.kernels.lists import add_up_rows, best_place, group_rows
from rulemine.kernels.records import FITTED_POINTS, FITTED_SHARE, FIXED_ANSWER, Gain, RowStatistics, Terms
from rulemine.kernels.trees import apply_tree, count_votes, grow_tree
from rulemine.learners.body_search import NO_BODY, ONLY_POLISH, BodySearch, draw_attempts
from rulemine.learners.decision_list.rule_list import Placed, RuleList
from rulemine.learners.problem import Entry, Listing, Problem
from rulemine.objectives.losses import Mistakes

SEEDS = st.integers(0, 10**6)


def random_data(random, rows, axes=11):
    sizes = random.choice([3, 5, 70], axes)
    codes = np.zeros((axes, padded(rows)), np.uint16)
    codes[:, :rows] = random.integers(sizes[:, None], size=(axes, rows))
    features = np.zeros(12, FEATURE)
    for feature in features:
        feature["axis"], feature["negated"] = random.integers(axes), random.random() < 0.5
        size = sizes[feature["axis"]]
        if random.random() < 0.5:
            feature["low"], feature["high"] = sorted(random.integers(2, size + 1, 2))
        else:
            feature["members"] = sum(1 << code for code in range(2, min(size, 64)) if random.random() < 0.5)
    features[0] = (0, 0, 0, 1, False, 1, 0)
    return Coded(codes, np.cumsum([0, *sizes + 1], dtype=np.uint32)), features


def is_true(feature, data, row):
    code = int(data.codes[feature["axis"], row])
    inside = feature["low"] <= code < feature["high"] or int(feature["members"]) >> code & 1
    return code == 1 or (code >= 2 and not inside if feature["negated"] else bool(inside))


@given(SEEDS, st.sampled_from([1, 63, 64, 65, 200]), st.booleans())
def test_counts_equal_a_row_by_row_count(seed, rows, weighted):
    random = np.random.default_rng(seed)
    data, features = random_data(random, rows)
    signed = random.choice([-2.5, -1, 0, 0.25, 3] if weighted else [-1.0, 0, 1], rows)
    truth = np.array([[is_true(each, data, row) for row in range(rows)] for each in features] + [[True] * rows])
    stems = random.integers(NONE, len(features), (15, 2))
    stem, added = np.repeat(np.arange(15), 4), random.integers(NONE, len(features), 60)
    covered = truth[stems].all(axis=1)[stem] & truth[added]
    expected = [covered @ np.maximum(signed, 0), covered @ np.maximum(-signed, 0)]
    counter = Counter(data, features, pad(signed))
    # The counter starts with histograms, and changes to bitsets once it has seen enough stems.
    assert np.array_equal(counter.count(stems[:2], stem[:8], added[:8]), np.array(expected)[:, :8])
    assert np.array_equal(counter.count(stems, stem, added), expected)
    assert weighted or counter._bitsets is not None


def test_long_tables_and_threads():
    random = np.random.default_rng(0)
    data, features = random_data(random, 300_000, axes=3)
    signed = pad(random.choice([-1.0, 1], 300_000))
    stems = random.integers(len(features), size=(200, 1))
    stem, added = np.repeat(np.arange(200), 12), np.tile(np.arange(12), 200)
    by_bitset = Counter(data, features, signed, jobs=2).count(stems, stem, added)
    assert np.array_equal(2 * by_bitset, Counter(data, features, 2 * signed).count(stems, stem, added))


@given(st.lists(st.floats(), max_size=30), st.sets(st.floats(allow_nan=False), max_size=9))
def test_binning(values, starts):
    codes = np.empty(len(values), np.uint16)
    bin_values(np.array(values, float), np.array(sorted(starts), float), codes)
    assert codes.tolist() == [0 if value != value else 2 + sum(start <= value for start in starts) for value in values]


def random_problem(random, rows=70, classes=3, set_axes=()):
    data, features = random_data(random, rows, axes=4)
    features["size"], features["bits"] = 1, random.integers(1, 5, len(features))
    space = SimpleNamespace(
        features=features[np.argsort(features["axis"], kind="stable")], set_axes=set_axes, column_bits=1
    )
    labels, weights = random.integers(classes, size=rows, dtype=np.int32), random.choice([0.5, 1, 2], rows)
    return Problem(space, data, pad(labels), pad(weights), classes)


def truth(problem, body):
    return np.array([all(is_true(each, problem.data, row) for each in body) for row in range(problem.rows)])


def naive_losses(problem, costs, entries, default):
    """The place and the loss of each row."""
    covers = [*(truth(problem, entry.body) for entry in entries), np.ones(problem.rows, bool)]
    places = np.argmax(covers, axis=0)
    heads = np.array([*(entry.head for entry in entries), default])[places]
    return places, problem.weights[: problem.rows] * costs[heads, problem.labels[: problem.rows]]


def random_list(random, size):
    problem = random_problem(random)
    costs = random.integers(1, 4, (3, 3)) * (1 - np.eye(3))
    entries = [Entry(random.choice(problem.space.features, 2), int(random.integers(3))) for _ in range(size + 1)]
    return RuleList(problem, Mistakes(costs, problem.totals), Listing(entries[1:], 0)), costs, entries[0]


@given(SEEDS)
def test_a_changing_list_knows_who_decides_and_at_what_loss(seed):
    random = np.random.default_rng(seed)
    rules, costs, _ = random_list(random, 2)
    problem, entries = rules.problem, list(rules.entries)
    for _ in range(90):
        place = int(random.integers(len(entries) + 1))
        if place < len(entries) and random.random() < 0.3:
            rules.remove(place)
            del entries[place]
        else:
            entries.insert(place, entry := Entry(random.choice(problem.space.features, 3), int(random.integers(3))))
            rules.insert(place, Placed(entry, problem.cover(entry.body), costs[entry.head]))
    places, losses = naive_losses(problem, costs, entries, rules.listing().default)
    assert np.array_equal(rules.arrays.places[:70], places)
    assert np.array_equal(rules.arrays.losses[:70], losses)


@given(SEEDS)
def test_the_gain_of_a_rule_at_each_place_and_the_best_place(seed):
    rules, costs, entry = random_list(np.random.default_rng(seed), 5)
    problem, entries, default = rules.problem, rules.entries, rules.listing().default
    cover, groups, gains = problem.cover(entry.body), np.zeros((3, 2), np.uint64), []
    for place in range(6):
        _, losses = naive_losses(problem, costs, [*entries[:place], entry, *entries[place:]], default)
        gains.append(rules.total_loss - losses.sum())
        group_rows(rules.arrays, place, entry.head, entry.head, groups)
        gained, lost = add_up_rows(rules.arrays, groups, cover, costs[entry.head])
        assert gained - lost == gains[-1]
    best = best_place(rules.arrays, cover, costs[entry.head], 5, 2)
    assert gains[best] == max(gains)
    assert best == 2 or gains[2] < gains[best]


def naive_gain(gain, statistics, cover):
    """By refitting the rule's answer to its rows, and adding up their losses anew."""
    losses, weights, labels = (each[: len(cover)][cover] for each in statistics[:3])
    if gain.form == FIXED_ANSWER:
        return losses.sum() - weights @ statistics.new_losses[labels]
    if gain.form == FITTED_SHARE:
        share = (weights @ (labels == 0) + gain.smoothing * gain.prior) / (weights.sum() + gain.smoothing)
        return losses.sum() + weights @ np.log(np.where(labels == 0, share, 1 - share))
    # One Newton step for the rule's points and the starting score together.
    curvature = np.array([[weights.sum() + gain.smoothing, weights.sum()], [weights.sum(), gain.assumed]])
    gradient = np.array([losses.sum(), 0])
    return np.sign(gradient[0]) * gradient @ np.linalg.solve(curvature, gradient) / 2


def statistics_for(form, problem, random):
    groups = np.array([to_bits(problem.labels == 0), to_bits(problem.labels != 0), to_bits(problem.weights < 0)])
    losses = problem.weights * random.random(len(problem.weights))
    gain, new_losses = {
        FIXED_ANSWER: (Gain(FIXED_ANSWER, 0), np.array([0, 1.0])),
        FITTED_SHARE: (Gain(FITTED_SHARE, 0, 0.7, 0.4, 2.0), -np.log([0.7, 0.3])),
        FITTED_POINTS: (Gain(FITTED_POINTS, 0, problem.weight, 0.0, 2.0), np.zeros(2)),
    }[form]
    if form == FITTED_POINTS:
        losses = losses - problem.weights * losses.sum() / problem.weight
    return RowStatistics(losses, problem.weights, problem.labels, new_losses, groups), gain


@given(
    SEEDS, st.sampled_from([FIXED_ANSWER, FITTED_SHARE, FITTED_POINTS]), st.integers(1, 3), st.sampled_from([0, 0.6])
)
def test_an_improved_body_has_its_value_and_no_better_neighbour(seed, form, max_length, min_precision):
    random = np.random.default_rng(seed)
    problem = random_problem(random, classes=2)
    # The listed features of a space are ranges of codes.
    features = problem.space.features = problem.space.features[problem.space.features["members"] == 0]
    statistics, gain = statistics_for(form, problem, random)

    def value(body):
        cover = truth(problem, body)
        weights, labels = problem.weights[:70][cover], problem.labels[:70][cover]
        if weights @ (labels == 0) < max(2, min_precision * weights.sum() - 1e-9) or len(body) > max_length:
            return -math.inf
        price = sum(0.02 * each["bits"] + 0.03 for each in body) + (0.05 if len(body) else 0)
        return naive_gain(gain, statistics, cover) - price

    terms = Terms(gain, 0.02, 0.03, 0.05, max_length, 2.0, float(min_precision), False)
    found = BodySearch(problem, 3).improve(statistics, terms, NO_BODY, draw_attempts(random, tries=2, grows=True))
    body = list(found.body)
    assert np.array_equal(to_mask(found.cover)[:70], truth(problem, body))
    assert found.value == pytest.approx(value(body))
    stems = [body, *(body[:slot] + body[slot + 1 :] for slot in range(len(body)))]
    assert (
        max(value(stem + added) for stem in stems for added in [[], *([each] for each in features)])
        <= found.value + 1e-6
    )


@given(SEEDS)
def test_the_value_set_is_the_best_of_all_subsets(seed):
    random, rows = np.random.default_rng(seed), 120
    codes, labels = random.integers(2, 8, rows).astype(np.uint16), random.integers(2, size=rows, dtype=np.int32)
    features = np.array([(0, 0, code, code + 1, False, 1, 0) for code in range(2, 8)], FEATURE)
    space = SimpleNamespace(features=features, set_axes=[(0, None, np.zeros((2, SET_CODES)))], column_bits=1)
    problem = Problem(space, Coded(pad(codes)[None], np.array([0, 9], np.uint32)), pad(labels), pad(np.ones(rows)), 2)
    statistics, gain = statistics_for(FIXED_ANSWER, problem, random)
    subsets = (subset for size in range(1, 7) for subset in itertools.combinations(range(2, 8), size))
    best = max(naive_gain(gain, statistics, np.isin(codes, subset)) for subset in subsets)
    terms = Terms(gain, 0.0, 0.0, 0.0, 1, 1e-9, 0.0, False)
    assert BodySearch(problem, 1).improve(statistics, terms, NO_BODY, ONLY_POLISH).value == pytest.approx(best)


@given(SEEDS)
def test_a_tree_gives_each_leaf_its_heaviest_class(seed):
    random = np.random.default_rng(seed)
    problem = random_problem(random)
    codes, order, given = problem.data.codes, np.arange(70, dtype=np.int32), np.empty(70, np.int32)
    tree = grow_tree(
        codes, random.random(4) < 0.5, problem.labels, problem.weights, 3, order, 3, 6.0, random.random(99)
    )

    def leaf_of(row, node=0):
        axis, low, high, child = tree[node, :4]
        return node if axis < 0 else leaf_of(row, child if low <= codes[axis, row] <= high else child + 1)

    leaves = np.array([leaf_of(row) for row in range(70)])
    apply_tree(tree, problem.row_codes, np.empty_like(given), given)
    assert len(set(leaves)) > 1
    for row, leaf in enumerate(leaves):
        weights = np.bincount(problem.labels[:70], problem.weights[:70] * (leaves == leaf))
        assert weights[given[row]] == weights.max()


@given(st.lists(st.integers(0, 4), min_size=1, max_size=12))
def test_votes(votes):
    winners, margins = np.empty((2, 2), np.int32)
    count_votes(np.array([votes, votes], np.int32).T.copy(), np.zeros(5, np.int32), winners, margins)
    counts = Tally(vote for vote in votes if vote < 4)
    most, second, *_ = [*sorted(counts.values(), reverse=True), 0, 0]
    assert (counts[winners[1]], margins[1]) == (most, most - second)


KERNEL = """
from rulemine.kernels.compiler import kernel

@kernel
def double(x):
    return 2 * x

print(double(21))
"""


@pytest.mark.parametrize("damage", ["emptied", "cut short", "overwritten", "no folder"])
def test_a_bad_cache_only_means_compiling_again(damage):
    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": "cache", "HOME": "home", "XDG_CACHE_HOME": "home"}
        command = [sys.executable, "-B", "-c", "import doubling"]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout

    Path("doubling.py").write_text(KERNEL)
    if damage == "no folder":
        for name in ("cache", "home", "__pycache__"):
            Path(name).touch()
    else:
        run()
        damaged = list(Path("cache").rglob("*.nbc" if damage == "cut short" else "*.nb[ic]"))
        assert damaged
        for path in damaged:
            path.write_bytes(
                {"emptied": b"", "cut short": path.read_bytes()[:200], "overwritten": b"\x80x" * 50}[damage]
            )
    assert run() == "42\n"
