"""The questions that lint and diff ask about many rules, against a table of every point."""

import random
from itertools import product

import numpy as np
import pytest

from rulemine.logic import bitsets
from rulemine.logic.gates import Gates
from rulemine.logic.index import Index

SIZES = (3, 4, 90)
"""The last axis has room for sets of options that are scattered."""
POINTS = np.array([*product(*map(range, SIZES))])


def statements(seed):
    """Some literals, and for each its truth at every point."""
    draw, gates = random.Random(seed), Gates()
    for size in SIZES:
        gates.axis(size)

    def statement(depth):
        if depth == 0:
            axis = draw.randrange(len(SIZES))
            options = range(SIZES[axis])
            passing = draw.choice([options[draw.choice(options) :], draw.sample(options, len(options) // 2)])
            literal, truth = gates.among(axis, bitsets.from_members(passing)), np.isin(POINTS[:, axis], passing)
        else:
            literals, truths = zip(*(statement(draw.randrange(depth)) for _ in range(draw.randint(2, 3))), strict=True)
            literal, truth = gates.all_of(literals), np.all(truths, axis=0)
        return (-literal, ~truth) if draw.random() < 0.2 else (literal, truth)

    literals, truths = zip(*(statement(draw.randint(0, 2)) for _ in range(30)), strict=True)
    return Index(gates, literals), np.array(truths), draw


def row_of(point):
    return np.ravel_multi_index([point.chosen.get(axis, 0) for axis in range(len(SIZES))], SIZES)


@pytest.mark.parametrize("seed", range(25))
def test_the_index_agrees_with_enumeration(seed):
    index, truths, draw = statements(seed)
    for literal, truth in zip(index.literals, truths, strict=True):
        places = sorted(draw.sample(range(len(truths)), draw.randint(1, 12)))
        among = bitsets.from_members(places)
        assert [*index.meeting(literal, among)] == [each for each in places if (truths[each] & truth).any()]
        assert index.all_meeting(-literal) == bitsets.from_mask((truths & ~truth).any(axis=1))
        assert index.first_implied(literal, among) == next((e for e in places if truths[e][truth].all()), None)
        assert index.first_equal(literal, among) == next((e for e in places if (truths[e] == truth).all()), None)
        left, point = truth & ~truths[places].any(axis=0), index.avoiding(among, literal)
        assert left[row_of(point)] if point else not left.any()


@pytest.mark.parametrize("seed", range(25))
def test_a_point_with_another_answer_is_found_if_there_is_one(seed):
    index, truths, draw = statements(seed)
    for literal, truth in zip(index.literals, truths, strict=True):
        avoided, *rivals = draw.sample(range(len(truths)), 10)
        rivals, alike = sorted(rivals), draw.sample(rivals, 7)
        is_answered_alike = truths[rivals].any(axis=0) & np.isin(np.take(rivals, truths[rivals].argmax(axis=0)), alike)
        left = truth & ~truths[avoided] & ~is_answered_alike
        point = index.answered_otherwise(1 << avoided, bitsets.from_members(rivals), alike.__contains__, literal)
        assert left[row_of(point)] if point else not left.any()
