"""Statements about a point that takes one option on each of some axes.

A literal is a number, and its negative is its opposite. It stands for some options of one axis, or for the
conjunction of other literals. Each has a box around it, which settles most questions without a solver.
"""

from collections.abc import Container, Iterable
from typing import NamedTuple

from rulemine.logic.solver import TRUE


class Test(NamedTuple):
    axis: int
    options: int
    """A bitset of those that pass."""


class Box(NamedTuple):
    """It holds every point of which a literal is true."""

    sides: dict[int, int]
    """A bitset of options for each axis that it restricts."""
    is_exact: bool
    """It holds no other point."""


class Gates:
    def __init__(self) -> None:
        self.every_option: list[int] = []
        """A bitset for each axis."""
        self.tests: dict[int, Test] = {}
        """By literal, of either sign."""
        self.inputs: dict[int, frozenset[int]] = {TRUE: frozenset()}
        """Of each conjunction. Its number is above those of its inputs."""
        self._literals: dict[Test | frozenset[int], int] = {frozenset(): TRUE}
        self._boxes: dict[int, Box | None] = {TRUE: Box({}, is_exact=True), -TRUE: None}

    def axis(self, options: int) -> int:
        self.every_option.append((1 << options) - 1)
        return len(self.every_option) - 1

    def among(self, axis: int, options: int) -> int:
        others = self.every_option[axis] ^ options
        # A test and its opposite share one number: that of the one which the first option fails.
        if options & 1:
            return -self.among(axis, others)
        if not options:
            return -TRUE
        literal = self._literals.setdefault(Test(axis, options), len(self._literals) + 1)
        if literal not in self.tests:
            for signed, passing in ((literal, options), (-literal, others)):
                self.tests[signed], self._boxes[signed] = Test(axis, passing), Box({axis: passing}, is_exact=True)
        return literal

    def all_of(self, literals: Iterable[int]) -> int:
        inputs = frozenset(literals) - {TRUE}
        if len(inputs) == 1:
            return min(inputs)
        if inputs in self._literals:
            return self._literals[inputs]
        if (box := self.box(*inputs)) is None or any(-each in inputs for each in inputs):
            return -TRUE
        if box.is_exact and len(box.sides) == 1:
            return self.among(*min(box.sides.items()))
        gate = self._literals[inputs] = len(self._literals) + 1
        self.inputs[gate] = inputs
        self._boxes[gate], self._boxes[-gate] = box, self._box_of_any(-each for each in inputs)
        return gate

    def any_of(self, literals: Iterable[int]) -> int:
        return -self.all_of(-each for each in literals)

    def choice(self, test: int, then: int, otherwise: int) -> int:
        return self.any_of([self.all_of([test, then]), self.all_of([-test, otherwise])])

    def box(self, *literals: int) -> Box | None:
        """Around the points of which they are all true. None if it is empty."""
        if len(literals) == 1:
            return self._boxes[literals[0]]
        sides: dict[int, int] = {}
        is_exact = True
        for literal in literals:
            if (box := self._boxes[literal]) is None:
                return None
            is_exact &= box.is_exact
            for axis, options in box.sides.items():
                sides[axis] = sides[axis] & options if axis in sides else options
        return Box(sides, is_exact) if all(sides.values()) else None

    def _box_of_any(self, literals: Iterable[int]) -> Box:
        first, *others = (box.sides for literal in literals if (box := self._boxes[literal]))
        for sides in others:
            first = {axis: options | sides[axis] for axis, options in first.items() if axis in sides}
        return Box(first, is_exact=False)

    def below(self, literal: int, known: Container[int]) -> list[int]:
        """The literal and those that it rests on, short of the known ones: without signs, and inputs first."""
        found, waiting = set(), [literal]
        while waiting:
            if (each := abs(waiting.pop())) not in known and each not in found:
                found.add(each)
                waiting += self.inputs.get(each, ())
        return sorted(found)


class Point:
    """It takes the first option of every axis for which none is chosen."""

    def __init__(self, gates: Gates, chosen: dict[int, int]) -> None:
        self.gates, self.chosen = gates, chosen
        self._truth: dict[int, bool] = {}

    def is_true(self, literal: int) -> bool:
        truth = self._truth
        for each in self.gates.below(literal, truth):
            if test := self.gates.tests.get(each):
                truth[each] = bool(test.options >> self.chosen.get(test.axis, 0) & 1)
            else:
                truth[each] = all(truth[abs(part)] == (part > 0) for part in self.gates.inputs[each])
        return truth[abs(literal)] == (literal > 0)
