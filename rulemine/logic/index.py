"""Questions about one literal and thousands of others, such as the bodies of a file's rules.

Their boxes rule out most of the others at once, and so does each point that is found. The solver hears only of those
that are left. Sets of places in the list are bitsets.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, reduce
from itertools import islice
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
        box = self.gates.box(literal)
        is_met = cache(lambda other: find(self.gates, literal, other) is not None)
        return self._confirmed(self._near(literal), self._inexact if box and box.is_exact else -1, is_met)

    def true_of(self, point: Point, among: int) -> int:
        return self._confirmed(self._boxes.around_point(point.chosen) & among, self._inexact, point.is_true)

    def can_avoid(self, among: int, *literals: int) -> bool:
        """Whether the literals can be true while all of these are false."""
        if not among:
            return find(self.gates, *literals) is not None
        box = self.gates.box(*literals)
        if box is None or self._boxes.around(box.sides) & among & ~self._inexact:
            return False
        finder, at_once = PointFinder(self.gates), 1
        # The solver is told of a place only once it has proposed a point of which that one is true.
        while point := finder.find(*literals):
            near = (self.literals[place] for place in bitsets.members(self._boxes.around_point(point.chosen) & among))
            if not (true := list(islice(filter(point.is_true, near), at_once))):
                return True
            for literal in true:
                finder.require_any([-literal])
            at_once += 1
        return False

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
        box = self.gates.box(literal)
        among &= self._boxes.around(box.sides) if box and box.is_exact else -1
        while among:
            if (point := refute(self.literals[place := bitsets.lowest(among)])) is None:
                return place
            true = self.true_of(point, among)
            among &= true if point.is_true(literal) else ~true
        return None

    def _confirmed(self, places: int, doubtful: int, test: Callable[[int], bool]) -> int:
        failing = (place for place in bitsets.members(places & doubtful) if not test(self.literals[place]))
        return places ^ bitsets.from_members(failing)

    def _near(self, literal: int) -> int:
        box = self.gates.box(literal)
        return self._boxes.meeting(box.sides) if box else 0
