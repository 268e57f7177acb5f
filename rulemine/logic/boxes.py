"""Comparing one box with thousands at once. A box is given by its sides, and the answers are bitsets of places."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache

import numpy as np

from rulemine.data.table import Indices, Mask
from rulemine.logic import bitsets

CACHED_ANSWERS = 2**15

Sides = Mapping[int, int]
"""A bitset of options for each axis that a box restricts."""


class Boxes:
    def __init__(self, every_option: Sequence[int], boxes: Mapping[int, Sides]) -> None:
        self._every_option, self._size = every_option, max(boxes, default=0) + 1
        self._every_place = bitsets.from_members(boxes)
        by_axis: dict[int, dict[int, int]] = defaultdict(dict)
        for place, sides in boxes.items():
            for axis, options in sides.items():
                by_axis[axis][place] = options
        self._axes = {axis: _Axis(sides, every_option[axis]) for axis, sides in by_axis.items()}
        # For each box, the number of axes that it restricts, and of those on which it lacks the first option.
        self._restricted, self._shut = np.zeros((2, self._size), np.int32)
        for each in self._axes.values():
            self._restricted[each.places] += 1
            self._shut[each.shut] += 1
        cached = lru_cache(CACHED_ANSWERS)
        self._missing, self._lacking = cached(self._find_missing), cached(self._find_lacking)
        self._free_beyond, self._open_beyond = cached(self._find_free_beyond), cached(self._find_open_beyond)

    def meeting(self, sides: Sides) -> int:
        places = self._every_place
        for axis, options in sides.items():
            places &= ~self._missing(axis, options)
        return places

    def inside(self, sides: Sides) -> int:
        places = self._every_place
        for axis, options in sides.items():
            if others := self._every_option[axis] ^ options:
                places &= self._missing(axis, others)
        return places

    def around(self, sides: Sides) -> int:
        places = self._free_beyond(frozenset(sides))
        for axis, options in sides.items():
            places &= ~self._lacking(axis, options)
        return places

    def around_point(self, chosen: Mapping[int, int]) -> int:
        """The point takes the first option of all other axes."""
        places = self._open_beyond(frozenset(chosen))
        for axis, option in chosen.items():
            places &= ~self._missing(axis, 1 << option)
        return places

    def _find_missing(self, axis: int, options: int) -> int:
        """Those that have none of the options."""
        mask = np.zeros(self._size, bool)
        if each := self._axes.get(axis):
            mask[each.places] = True
            mask[each.inner.meeting(options)] = False
        return bitsets.from_mask(mask)

    def _find_lacking(self, axis: int, options: int) -> int:
        """Those that lack one of the options."""
        mask = np.zeros(self._size, bool)
        if each := self._axes.get(axis):
            mask[each.outer.meeting(options)] = True
        return bitsets.from_mask(mask)

    def _find_free_beyond(self, axes: frozenset[int]) -> int:
        """Those that restrict no other axis."""
        return self._none_left(self._restricted, [self._axes[axis].places for axis in axes if axis in self._axes])

    def _find_open_beyond(self, axes: frozenset[int]) -> int:
        """Those that have the first option of every other axis."""
        return self._none_left(self._shut, [self._axes[axis].shut for axis in axes if axis in self._axes])

    def _none_left(self, counts: Indices, discounted: list[Indices]) -> int:
        found = np.bincount(np.concatenate([np.zeros(0, int), *discounted]), minlength=self._size)
        return bitsets.from_mask(found == counts) & self._every_place


class _Axis:
    """The sides that some boxes have on one axis, by their places."""

    def __init__(self, sides: dict[int, int], every_option: int) -> None:
        self.places = np.array([*sides], int)
        self.shut = np.array([place for place, options in sides.items() if not options & 1], int)
        self.inner = _Runs(sides)
        self.outer = _Runs({place: every_option ^ options for place, options in sides.items()})


class _Runs:
    """Sets of options, each kept as its runs of consecutive ones unless those are many."""

    def __init__(self, sets: dict[int, int]) -> None:
        self._scattered = {place: options for place, options in sets.items() if bitsets.is_scattered(options)}
        runs_of = cache(bitsets.runs)
        runs = [(place, *run) for place in sets.keys() - self._scattered.keys() for run in runs_of(sets[place])]
        self._places, self._firsts, self._ends = np.array(runs, int).reshape(-1, 3).T.copy()

    def meeting(self, options: int) -> Indices:
        """The places of those that have one of the options, some of them more than once."""
        if bitsets.is_scattered(options):
            members = bitsets.to_array(options)
            meets: Mask = np.asarray(members.searchsorted(self._firsts) < members.searchsorted(self._ends))
        else:
            meets = np.zeros(len(self._places), bool)
            for first, end in bitsets.runs(options):
                meets |= (self._firsts < end) & (self._ends > first)
        scattered = [place for place, each in self._scattered.items() if each & options]
        return np.concatenate([self._places[meets], np.array(scattered, int)])
