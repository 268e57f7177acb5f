"""Kernels that keep track of which rule of a decision list decides each row, and what that costs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulemine.data.table import Floats
from rulemine.kernels.codes import ONE, Bits, Integers
from rulemine.kernels.compiler import kernel, subroutine
from rulemine.kernels.instructions import lowest_bit, within

MAX_RULES = 2**16 - 2


class ListArrays(NamedTuple):
    """A list and its rows. A rule keeps one slot of the arrays while its place in the list changes."""

    slots: Integers
    """Of the rule at each place, and after them of the default."""
    covers: Bits
    """Shape (slots, words)."""
    heads: Integers
    answers: Floats
    """Shape (slots, classes): the loss of a row of each class, at weight 1, if this rule decides it."""
    labels: NDArray[np.int32]
    weights: Floats
    places: NDArray[np.uint16]
    """For each row, the place of the rule that decides it."""
    row_heads: NDArray[np.uint16]
    losses: Floats


@subroutine
def _give(arrays: ListArrays, rows: Bits, words: Integers, count: int, place: int) -> int:
    """Of some rows, give the rule at `place` those that it covers. `words` lists the first `count` words that have any.

    Gives the number of words that still have rows.
    """
    slots, covers, heads, answers, labels, weights, places, row_heads, losses = arrays
    slot, left = slots[place], 0
    for at in range(count):
        word = words[at]
        taken = rows[word] & covers[slot, word]
        rows[word] &= ~taken
        words[left] = word
        left += rows[word] != 0
        while taken:
            row = np.uint64(word * 64 + lowest_bit(taken))
            places[row], row_heads[row], losses[row] = place, heads[slot], weights[row] * answers[slot, labels[row]]
            taken &= taken - ONE
    return left


@kernel
def decide_anew(arrays: ListArrays, place: int, change: int) -> None:
    """A rule has been put in at `place`, taken out from there or given another answer: `change` is 1, -1 or 0."""
    places = arrays.places
    rows, words, count = np.empty(len(places) // 64, np.uint64), np.empty(len(places) // 64, np.int64), 0
    cover = arrays.covers[arrays.slots[place]]
    for word in range(len(rows)):
        if change > 0:
            rows[word] = within(places, word, place, MAX_RULES + 1) & cover[word]
        else:
            rows[word] = within(places, word, place, place + 1)
        words[count] = word
        count += rows[word] != 0
    first, step = np.uint16(place), np.uint16(change)
    for row in range(len(places)):
        places[row] += step if places[row] >= first else np.uint16(0)
    while count:
        count = _give(arrays, rows, words, count, place)
        place += 1


@kernel
def group_rows(arrays: ListArrays, place: int, head: int, skipped_head: int, groups: Bits) -> None:
    """Divide the rows that reach a place: those of the head's class, the others, and those now given `skipped_head`."""
    for word in range(groups.shape[1]):
        reaching = within(arrays.places, word, place, MAX_RULES + 1)
        skipped = within(arrays.row_heads, word, skipped_head, skipped_head + 1)
        of_class = within(arrays.labels, word, head, head + 1)
        groups[0, word] = reaching & ~skipped & of_class
        groups[1, word] = reaching & ~skipped & ~of_class
        groups[2, word] = reaching & skipped


@kernel
def best_place(arrays: ListArrays, cover: Bits, answer: Floats, size: int, place: int) -> int:
    """Where among `size` rules one with this cover and answer would gain most. Ties go to `place`."""
    by_place = np.zeros(size + 1)
    labels, weights, places, losses = arrays.labels, arrays.weights, arrays.places, arrays.losses
    for word in range(len(cover)):
        bits = cover[word]
        while bits:
            row = np.uint64(word * 64 + lowest_bit(bits))
            by_place[places[row]] += losses[row] - weights[row] * answer[labels[row]]
            bits &= bits - ONE
    best, most, gain = place, -np.inf, 0.0
    for each in range(size, -1, -1):
        gain += by_place[each]
        if gain > most + 1e-9 or (gain >= most - 1e-9 and each == place):
            best, most = each, gain
    return best


@kernel
def add_up_rows(arrays: ListArrays, groups: Bits, cover: Bits, answer: Floats) -> tuple[float, float]:
    """What the rows of a cover would gain and lose by this answer. Only the first two groups count."""
    labels, weights, losses = arrays.labels, arrays.weights, arrays.losses
    gained = lost = 0.0
    for word in range(len(cover)):
        bits = cover[word] & (groups[0, word] | groups[1, word])
        while bits:
            row = np.uint64(word * 64 + lowest_bit(bits))
            benefit = losses[row] - weights[row] * answer[labels[row]]
            gained, lost = gained + max(benefit, 0.0), lost - min(benefit, 0.0)
            bits &= bits - ONE
    return gained, lost
