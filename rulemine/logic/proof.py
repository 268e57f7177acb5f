"""`prove`: whether a formula follows from others."""

from collections.abc import Sequence
from dataclasses import dataclass

from rulemine.display import Displayed
from rulemine.errors import InputError
from rulemine.logic.formulas import Formula, normal_form_steps, parse_formula
from rulemine.logic.solver import counterexample


@dataclass(frozen=True, repr=False)
class Proof(Displayed):
    VIEW = "of_proof"

    claim: Formula
    premises: list[Formula]
    counterexample: dict[str, bool] | None
    steps: list[tuple[str, Formula]] | None
    """To negation normal form, if they were asked for."""

    @property
    def follows(self) -> bool:
        return self.counterexample is None

    def __bool__(self) -> bool:
        """So that `assert prove(…)` can fail."""
        return self.follows


def prove(formula: str, given: Sequence[str], steps: bool) -> Proof:
    if not all(isinstance(each, str) for each in (formula, *given)):
        raise InputError("a formula has to be text.", "prove", "Write it as on the command line.")
    claim = parse_formula(formula, "the formula")
    premises = [parse_formula(each, "--given") for each in given]
    return Proof(claim, premises, counterexample(claim, premises), normal_form_steps(claim) if steps else None)
