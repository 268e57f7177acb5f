"""A SAT solver behind named gates (Tseitin's encoding). A literal is a number, and its negative is its opposite."""

from collections.abc import Iterable, Sequence
from itertools import count

from pysat.solvers import Solver

from rulemine.logic.formulas import Formula

TRUE = 1
CONFLICTS_PER_CALL = 5_000


class Circuit:
    def __init__(self) -> None:
        self._solver = Solver(name="glucose4", bootstrap_with=[[TRUE]])
        self._numbers = count(TRUE + 1)
        self._gates: dict[frozenset[int], int] = {frozenset(): TRUE}
        self._named: dict[object, int] = {}
        self._model: list[int] | None = None

    def variable(self, name: object = None) -> int:
        """The variable of this name, or a new variable if no name is given."""
        if name is None:
            return next(self._numbers)
        return self._named.setdefault(name, next(self._numbers))

    def require_any(self, literals: Iterable[int]) -> None:
        self._solver.add_clause(list(literals))

    def all_of(self, literals: Iterable[int]) -> int:
        inputs = frozenset(literals) - {TRUE}
        if -TRUE in inputs:
            return -TRUE
        if len(inputs) == 1:
            return min(inputs)
        if inputs not in self._gates:
            gate = self._gates[inputs] = self.variable()
            self.require_any([gate, *(-each for each in inputs)])
            for each in inputs:
                self.require_any([-gate, each])
        return self._gates[inputs]

    def any_of(self, literals: Iterable[int]) -> int:
        return -self.all_of(-each for each in literals)

    def choice(self, test: int, then: int, otherwise: int) -> int:
        return self.any_of([self.all_of([test, then]), self.all_of([-test, otherwise])])

    def encode(self, formula: Formula) -> int:
        parts = [self.encode(part) for part in formula.parts]
        match formula.sign:
            case "∧" | "⊤":
                return self.all_of(parts)
            case "∨" | "⊥":
                return self.any_of(parts)
            case "↑" | "¬":
                return -self.all_of(parts)
            case "↓":
                return -self.any_of(parts)
            case "→":
                return self.any_of([-parts[0], parts[1]])
            case "≡":
                return self.choice(parts[0], parts[1], -parts[1])
        return self.variable(formula.sign)

    def possible(self, *literals: int) -> bool:
        """Whether they can all be true. If so, `is_true` tells how."""
        self._model = None
        # Python can answer a signal only between calls, so the solver is asked for a little work at a time.
        while True:
            self._solver.conf_budget(CONFLICTS_PER_CALL)
            if (answer := self._solver.solve_limited(literals, expect_interrupt=True)) is not None:
                return bool(answer)

    def is_true(self, literal: int) -> bool:
        self._model = self._model or self._solver.get_model()
        # The solver leaves out variables that no clause has mentioned. They count as false.
        if abs(literal) > len(self._model):
            return literal < 0
        return self._model[abs(literal) - 1] == literal


def counterexample(claim: Formula, given: Sequence[Formula]) -> dict[str, bool] | None:
    """Truth values under which all that is given holds and the claim does not."""
    circuit = Circuit()
    if not circuit.possible(*map(circuit.encode, given), -circuit.encode(claim)):
        return None
    names = sorted({name for formula in (*given, claim) for name in formula.names()})
    return {name: circuit.is_true(circuit.variable(name)) for name in names}
