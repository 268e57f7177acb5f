"""Questions about one literal and thousands of others, such as the bodies of a file's rules.

Their boxes rule out most of the others at once, and so does each point that is found. The solver hears only of those
that are left. Sets of places in the list are bitsets.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, reduce
from itertools import filterfalse, islice
from operator import or_

from rulemine.logic import bitsets
from rulemine.logic.boxes import Boxes
from rulemine.logic.gates import Gates, Point
from rulemine.logic.points import PointFinder, find


class Index:
    def __init__(self, gates: Gates, literals: Sequence[int]) -> None:
        self.gates, self.literals = gates, literals
        boxes = {place: box for place, literal in enumerate(literals) if (box := gates.box(literal))}
        self._boxes = Boxes(gates.every_option, {place: box.sides for place, box in boxes.items()})
        self._inexact = bitsets.from_members(place for place, box in boxes.items() if not box.is_exact)

    def meeting(self, literal: int, among: int) -> Iterator[int]:
        """In order, the places of those that can be true together with the literal."""
        near = self._near(literal) & among
        return (place for place in bitsets.members(near) if find(self.gates, literal, self.literals[place]))

    def all_meeting(self, literal: int) -> int:
        """The same as a bitset."""
        if -literal in self.gates.inputs:
            return reduce(or_, (self.all_meeting(-each) for each in self.gates.inputs[-literal]), 0)
        box, near = self.gates.box(literal), self._near(literal)
        is_met = cache(lambda other: find(self.gates, literal, other) is not None)
        return self._confirmed(near, self._inexact if box and box.is_exact else near, is_met)

    def avoiding(self, among: int, *literals: int) -> Point | None:
        """A point of which the literals are true, and all of these are false."""
        if not among:
            return find(self.gates, *literals)
        box = self.gates.box(*literals)
        if box is None or self._boxes.around(box.sides) & among & ~self._inexact:
            return None
        finder, at_once = PointFinder(self.gates), 1
        # The solver is told of a place only once it has proposed a point of which that one is true.
        while point := finder.find(*literals):
            if not (true := list(islice(self._each_true_of(point, among), at_once))):
                return point
            for place in true:
                finder.require_any([-self.literals[place]])
            at_once += 1
        return None

    def answered_otherwise(
        self, avoided: int, rivals: int, is_alike: Callable[[int], bool], *literals: int
    ) -> Point | None:
        """A point as `avoiding` gives, of which the first true rival is not alike, or no rival is true."""
        while point := self.avoiding(avoided, *literals):
            first = next(self._each_true_of(point, rivals), None)
            if first is None or not is_alike(first):
                return point
            # Once no earlier rival can take one of its points and answer otherwise, they are all settled.
            both = self.gates.all_of([*literals, self.literals[first]])
            for other in filterfalse(is_alike, self.meeting(both, rivals & bitsets.below(first))):
                if point := self.avoiding(avoided | rivals & bitsets.below(other), *literals, self.literals[other]):
                    return point
            avoided |= 1 << first
        return None

    def first_implied(self, literal: int, among: int) -> int | None:
        """The first place that is true wherever the literal is."""
        return self._first_agreeing(literal, among, lambda other: find(self.gates, literal, -other))

    def first_equal(self, literal: int, among: int) -> int | None:
        """The first place that is true just where the literal is."""
        if box := self.gates.box(literal):
            among &= self._inexact | self._boxes.inside(box.sides)
        return self._first_agreeing(
            literal, among, lambda other: find(self.gates, literal, -other) or find(self.gates, -literal, other)
        )

    def _first_agreeing(self, literal: int, among: int, refute: Callable[[int], Point | None]) -> int | None:
        """Each point that tells one place from the literal is tried on all the others."""
        if (box := self.gates.box(literal)) and box.is_exact:
            among &= self._boxes.around(box.sides)
        while among:
            if (point := refute(self.literals[place := bitsets.lowest(among)])) is None:
                return place
            true = self._confirmed(self._boxes.around_point(point.chosen) & among, self._inexact, point.is_true)
            among &= true if point.is_true(literal) else ~true
        return None

    def _each_true_of(self, point: Point, among: int) -> Iterator[int]:
        near = bitsets.members(self._boxes.around_point(point.chosen) & among)
        return (place for place in near if point.is_true(self.literals[place]))

    def _confirmed(self, places: int, doubtful: int, test: Callable[[int], bool]) -> int:
        """The places, without the doubtful ones whose literals fail the test."""
        failing = (place for place in bitsets.members(places & doubtful) if not test(self.literals[place]))
        return places ^ bitsets.from_members(failing)

    def _near(self, literal: int) -> int:
        box = self.gates.box(literal)
        return self._boxes.meeting(box.sides) if box else 0
