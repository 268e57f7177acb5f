import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import accuracy, as_json, run, size, write_rows

from rulemine.data.schema import Kind
from rulemine.features.thresholds import threshold


def learn(rows, *options):
    return as_json("learn", write_rows("t.csv", rows), *options)


@pytest.mark.parametrize(
    ("below", "above", "roundest"),
    [
        (3, 4, 4),
        (0.1, 0.2, 0.2),
        (80, 85, 85),
        (81, 84, 82),
        (97.2, 103.5, 100),
        (1737.1, 1742, 1740),
        (1.2345671, 1.2399, 1.235),
        (-1e-9, 3e-9, 0),
        (-4, -3, -3),
        (2.9e18, 3.4e18, 3e18),
        (1.0, 1.0000000000000002, 1.0000000000000002),
    ],
)
def test_the_roundest_number_between_two_values(below, above, roundest):
    assert threshold(Kind.NUMERIC, float(below), float(above)) == roundest


@given(st.lists(st.floats(allow_nan=False), min_size=2, max_size=2, unique=True).map(sorted))
def test_a_threshold_separates_its_neighbours(pair):
    assert pair[0] < threshold(Kind.NUMERIC, *pair) <= pair[1]


@pytest.mark.parametrize(
    ("values", "is_yes", "text"),
    [
        (range(6), lambda v: v == 0, "v = 0"),
        (range(9), lambda v: v >= 4, "v >= 4"),
        (range(9), lambda v: v == 3, "v = 3"),
        (range(9), lambda v: v == 8, "v >= 8"),
        (range(-3, 6), lambda v: v <= 0, "v < 1"),
        ([0, 0.5, 1, 2], lambda v: v < 1, "v < 1"),
    ],
)
def test_whole_numbers_read_as_a_person_writes_them(values, is_yes, text):
    rows = [{"v": value, "class": "yes" if is_yes(value) else "no"} for value in list(values) * 20]
    assert f"IF {text}  THEN" in run("learn", write_rows("t.csv", rows), "--class", "yes").stdout


def test_thresholds_end_up_exact():
    draw = random.Random(0)
    pairs = [(draw.random(), draw.random()) for _ in range(6000)]
    rows = [{"x": x, "y": y, "class": "yes" if x > 0.37731 and y < 0.61374 else "no"} for x, y in pairs]
    model = learn(rows)
    assert (size(model), accuracy(model, rows)) == (2, 1)


def test_noise_buys_no_extra_digits():
    draw = random.Random(0)
    rows = [{"x": (x := draw.uniform(0, 1000)), "class": draw.random() < x / 1000} for _ in range(6000)]
    thresholds = re.findall(r"x [<>]=? (\S+)", run("learn", write_rows("t.csv", rows)).stdout)
    assert thresholds
    assert all(each.isdigit() for each in thresholds)


def test_a_rare_class_in_a_tail_is_found_among_noisy_large_ones():
    draw = random.Random(0)
    rows = [
        {"x": (x := draw.random()), "y": draw.random(), "class": "a" if draw.random() < x else "b"}
        for _ in range(20_000)
    ]
    rare = sorted(rows, key=lambda row: row["y"])[-20:]
    for row in rare:
        row["class"] = "rare"
    assert accuracy(learn(rows), rare) == 1


def test_more_classes_than_thresholds():
    draw = random.Random(0)
    rows = [{"x": number % 600 + draw.random() / 2, "class": f"k{number % 600}"} for number in range(4800)]
    assert accuracy(learn(rows), rows[:600]) > 0.99
