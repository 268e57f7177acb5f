"""Scores as users write them: `wracc`, `0.7*precision + 0.3*recall`, or `precision, recall, length`."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rulemine.data.table import Floats
from rulemine.errors import InputError
from rulemine.registry import CALL, Component
from rulemine.scores.catalog import SCORES, ScoreTraits
from rulemine.scores.coverage import Coverage

PLACES = 12
"""Scores are compared to this many places, so that rounding errors do not break ties."""
MAX_TERMS = 100

_NUMBER = r"(?:[0-9]{1,9}(?:\.[0-9]*+)?|\.[0-9]++)(?:e-[0-9]{1,2})?"
_TERM = re.compile(
    rf"\s*+(?P<comma>,?)\s*+(?P<signs>(?:[-+]\s*+){{0,2}})(?:(?P<before>{_NUMBER})\s*+\*?\s*+)?"
    rf"{CALL}\s*+(?:\*\s*+(?P<after>{_NUMBER}))?\s*+"
)


class Term(NamedTuple):
    weight: float
    part: Component[ScoreTraits]

    def bound(self, c: Coverage, fewest_negatives: Floats) -> Floats:
        traits = self.part.traits
        if self.weight < 0:
            return np.full_like(c.p, np.inf)
        if traits.bound:
            return self.weight * traits.bound(c, **self.part.arguments)
        best = replace(c, n=fewest_negatives if traits.monotone else np.zeros_like(c.n))
        return np.asarray(self.weight * self.part(best))

    def __str__(self) -> str:
        return str(self.part) if self.weight == 1 else f"{self.weight:g}*{self.part}"


@dataclass(frozen=True)
class Score:
    levels: tuple[tuple[Term, ...], ...]
    """Weighted sums. Each breaks the ties of the one before."""

    def __call__(self, c: Coverage) -> Floats:
        """Shape (levels, rules)."""
        return _rounded([sum(term.weight * term.part(c) for term in level) for level in self.levels])

    def bound(self, c: Coverage, fewest_negatives: Floats | None = None) -> Floats:
        """An upper bound on the score of any rule that covers a subset of these rows and is at least as long."""
        floor = np.zeros_like(c.n) if fewest_negatives is None else fewest_negatives
        return _rounded([sum(term.bound(c, floor) for term in level) for level in self.levels])

    @property
    def stepwise(self) -> bool:
        return any(term.part.traits.stepwise for level in self.levels for term in level)

    @property
    def may_reward_length(self) -> bool:
        return any(term.weight < 0 for level in self.levels for term in level)

    def __str__(self) -> str:
        return ", ".join(" + ".join(map(str, level)).replace("+ -", "- ") for level in self.levels)


def _rounded(levels: list[Floats | int]) -> Floats:
    return np.round(np.array(levels), PLACES) + 0.0  # Adding zero turns -0.0 into 0.0.


def _is_well_joined(term: re.Match[str], is_first: bool) -> bool:
    """The first term cannot follow a comma, and every other term must follow a comma or a sign."""
    if is_first:
        return not term["comma"]
    return bool(term["comma"] or term["signs"])


def _checked(part: Component[ScoreTraits], of_means: bool) -> Component[ScoreTraits]:
    if part.traits.of_means == of_means or part.name == "length":
        return part
    if not of_means:
        raise InputError(f"{part.name} scores the means of a number, and not classes.", "--score", "Choose another.")
    names = ", ".join(name for name, each in SCORES.items() if each.traits.of_means)
    raise InputError(f"{part.name} scores classes, and the target is a number.", "--score", f"Choose from {names}.")


def parse_score(text: str, of_means: bool = False) -> Score:
    text = text.lower().replace("−", "-").replace("×", "*").replace("·", "*")
    levels: list[list[Term]] = [[]]
    at = 0
    for _ in range(MAX_TERMS):
        term = _TERM.match(text, at)
        if not term or not _is_well_joined(term, is_first=at == 0):
            fix = "Write a score, a sum such as '0.7*precision + 0.3*recall', or a list such as 'precision, recall'."
            raise InputError(f"cannot read {text[at : at + 80]!r}.", "--score", fix)
        weight = float(term["before"] or 1) * float(term["after"] or 1)
        if term["signs"].count("-") % 2:
            weight = -weight
        if term["comma"]:
            levels.append([])
        levels[-1].append(Term(weight, _checked(SCORES.bind(term["name"], term["arguments"]), of_means)))
        if (at := term.end()) == len(text):
            return Score(tuple(map(tuple, levels)))
    raise InputError(f"it has more terms than the limit of {MAX_TERMS}.", "--score", "Shorten it.")
