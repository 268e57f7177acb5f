"""A list in the making, which knows at all times which rule decides each row and what that costs."""

from copy import copy
from typing import NamedTuple

import numpy as np

from rulemine.data.table import Floats, Indices
from rulemine.kernels.codes import Bits
from rulemine.kernels.lists import ListArrays, decide_anew
from rulemine.learners.problem import Entry, Listing, Problem
from rulemine.objectives.losses import ListLoss

SPARE_SLOTS = 32
DEFAULT_SLOT = 0


class Placed(NamedTuple):
    """A rule with its rows and its answer."""

    entry: Entry
    cover: Bits
    answer: Floats


class RuleList:
    def __init__(self, problem: Problem, loss: ListLoss, listing: Listing) -> None:
        self.problem, self.loss = problem, loss
        rows, slots = len(problem.labels), len(listing.entries) + SPARE_SLOTS
        self.arrays = ListArrays(
            slots=np.zeros(slots, np.int64),
            covers=np.full((slots, rows // 64), ~np.uint64(0)),
            heads=np.full(slots, listing.default),
            answers=np.zeros((slots, problem.classes)),
            labels=problem.labels,
            weights=problem.weights,
            places=np.zeros(rows, np.uint16),
            row_heads=np.zeros(rows, np.uint16),
            losses=np.zeros(rows),
        )
        self.entries = list(listing.entries)
        self._free_slots = list(range(slots - 1, len(self), -1))
        for place, entry in enumerate(self.entries):
            slot = self.arrays.slots[place] = place + 1
            self.arrays.covers[slot], self.arrays.heads[slot] = problem.cover(entry.body), entry.head
        decide_anew(self.arrays, 0, 0)
        self.refit()

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def total_loss(self) -> float:
        return float(self.arrays.losses.sum())

    def copy(self) -> "RuleList":
        other = copy(self)
        other.arrays = ListArrays._make(each.copy() for each in self.arrays)
        other.entries, other._free_slots = list(self.entries), list(self._free_slots)
        return other

    def listing(self) -> Listing:
        return Listing(tuple(self.entries), int(self.arrays.heads[DEFAULT_SLOT]))

    def answer_at(self, place: int) -> Floats:
        return np.asarray(self.arrays.answers[self.arrays.slots[place]])

    def by_rule(self, values: Floats) -> Floats:
        """Shape (rules + 1, classes): the sums of some values of the rows, by the rule that decides them."""
        return self._by_cell(self._cells(), values)

    def _cells(self) -> Indices:
        """For each row, one number for its class and the place of the rule that decides it."""
        return self.arrays.places * np.intp(self.problem.classes) + self.arrays.labels

    def _by_cell(self, cells: Indices, values: Floats) -> Floats:
        classes = self.problem.classes
        return np.asarray(np.bincount(cells, values, (len(self) + 1) * classes), np.float64).reshape(-1, classes)

    def insert(self, place: int, rule: Placed) -> None:
        if not self._free_slots:
            self._double_slots()
        slot, arrays, size = self._free_slots.pop(), self.arrays, len(self)
        arrays.slots[place + 1 : size + 2] = arrays.slots[place : size + 1]
        arrays.slots[place] = slot
        arrays.covers[slot], arrays.heads[slot], arrays.answers[slot] = rule.cover, rule.entry.head, rule.answer
        self.entries.insert(place, rule.entry)
        decide_anew(arrays, place, 1)

    def remove(self, place: int) -> Placed:
        """Its cover and its answer stay valid until another rule is inserted."""
        arrays, size = self.arrays, len(self)
        slot = int(arrays.slots[place])
        arrays.slots[place:size] = arrays.slots[place + 1 : size + 1]
        self._free_slots.append(slot)
        decide_anew(arrays, place, -1)
        return Placed(self.entries.pop(place), arrays.covers[slot], arrays.answers[slot])

    def refit(self) -> None:
        """Give the default, and each rule, the best answer for the rows that it now decides."""
        arrays, cells = self.arrays, self._cells()
        class_weights = self._by_cell(cells, arrays.weights)
        if class_weights[-1].any():
            arrays.heads[DEFAULT_SLOT] = self.loss.head_for(class_weights[-1])
        slots = arrays.slots[: len(self) + 1]
        arrays.answers[slots] = self.loss.answers(arrays.heads[slots], class_weights)
        arrays.row_heads[:] = arrays.heads[slots].astype(np.uint16).repeat(self.problem.classes).take(cells)
        np.multiply(arrays.weights, arrays.answers[slots].take(cells), out=arrays.losses)

    def _double_slots(self) -> None:
        count = len(self.arrays.slots)
        self._free_slots = list(range(count, 2 * count))
        by_slot = {name: getattr(self.arrays, name) for name in ("slots", "covers", "heads", "answers")}
        self.arrays = self.arrays._replace(**{name: np.concatenate([each, each]) for name, each in by_slot.items()})
