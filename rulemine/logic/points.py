"""Finding a point of which some literals are true. The SAT solver is told only what those literals rest on."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, reduce
from operator import and_

from rulemine.logic import bitsets
from rulemine.logic.gates import Gates, Point
from rulemine.logic.solver import TRUE, Circuit


class PointFinder:
    """Every question takes time for all that it has been told, so unrelated ones are best put to a new finder."""

    def __init__(self, gates: Gates) -> None:
        self.gates = gates
        self._has_requirements = False
        self._variables: dict[int, int] = {TRUE: TRUE}
        self._cuts: dict[int, list[tuple[int, int]]] = {}
        """For each axis, some options in order, each with the variable which says that it or a later one is taken."""
        self._scattered: dict[int, list[int]] = defaultdict(list)
        """For each axis, the tests that would take too many cuts. They are checked after the solver has answered."""

    @cached_property
    def _circuit(self) -> Circuit:
        return Circuit()

    def require_any(self, literals: Iterable[int]) -> None:
        self._has_requirements = True
        self._circuit.require_any([*map(self._encoded, literals)])

    def find(self, *literals: int) -> Point | None:
        if (box := self.gates.box(*literals)) is None:
            return None
        if box.is_exact and not self._has_requirements:
            return self._corner(box.sides)
        assumed = [*map(self._encoded, literals)]
        while self._circuit.possible(*assumed):
            claims = {axis: self._claims(axis) for axis in self._cuts}
            sides = {axis: reduce(and_, each.values()) for axis, each in claims.items()}
            if all(sides.values()):
                return self._corner(sides)
            for axis in sides:
                if not sides[axis]:
                    self._circuit.require_any(-claim for claim in _clashing(claims[axis]))
        return None

    def _corner(self, sides: dict[int, int]) -> Point:
        return Point(self.gates, {axis: bitsets.lowest(options) for axis, options in sides.items()})

    def _claims(self, axis: int) -> dict[int, int]:
        """What the solver's answer says about an axis: its literals, each with the options that it allows."""
        cuts, is_true = self._cuts[axis], self._circuit.is_true
        place = bisect(cuts, False, key=lambda cut: not is_true(cut[1]))
        (first, from_first), (end, from_end) = cuts[place - 1 : place + 1]
        claims = {from_first: self.gates.every_option[axis] >> first << first}
        claims[-from_end] = claims.get(-from_end, -1) & bitsets.below(end)
        for test in self._scattered.get(axis, ()):
            sign = 1 if is_true(self._variables[test]) else -1
            claims[sign * self._variables[test]] = self.gates.tests[sign * test].options
        return claims

    def _encoded(self, literal: int) -> int:
        variables = self._variables
        for each in self.gates.below(literal, variables):
            if each in self.gates.tests:
                variables[each] = self._encoded_test(each)
            else:
                inputs = self.gates.inputs[each]
                variables[each] = self._circuit.all_of(variables[i] if i > 0 else -variables[-i] for i in inputs)
        return variables[literal] if literal > 0 else -variables[-literal]

    def _encoded_test(self, literal: int) -> int:
        axis, options = self.gates.tests[literal]
        self._cuts.setdefault(axis, [(0, TRUE), (self.gates.every_option[axis].bit_length(), -TRUE)])
        if bitsets.is_scattered(options):
            self._scattered[axis].append(literal)
            return self._circuit.variable()
        runs = [[self._at_least(axis, first), -self._at_least(axis, end)] for first, end in bitsets.runs(options)]
        return self._circuit.any_of(map(self._circuit.all_of, runs))

    def _at_least(self, axis: int, option: int) -> int:
        """This is the order encoding, with a variable only where some test needs one."""
        cuts = self._cuts[axis]
        place = bisect(cuts, (option,))
        if cuts[place][0] != option:
            variable = self._circuit.variable()
            self._circuit.require_any([cuts[place - 1][1], -variable])
            self._circuit.require_any([variable, -cuts[place][1]])
            cuts.insert(place, (option, variable))
        return cuts[place][1]


def _clashing(claims: dict[int, int]) -> list[int]:
    """Of claims that leave no option, a few that leave none by themselves."""
    needed, allowed = [], -1
    while allowed:
        left = allowed
        # The claim that takes the last option away cannot be done without.
        last = next(claim for claim in reversed(claims) if not (left := left & claims[claim]))
        needed.append(last)
        allowed &= claims[last]
    return needed


def find(gates: Gates, *literals: int) -> Point | None:
    return PointFinder(gates).find(*literals)
