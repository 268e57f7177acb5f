"""`scores`: what each score is, or what it gives for the counts of one rule."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rulemine.display import Displayed
from rulemine.errors import InputError
from rulemine.scores.catalog import SCORES
from rulemine.scores.combination import parse_score
from rulemine.scores.coverage import Coverage


@dataclass(frozen=True, repr=False)
class Scores(Displayed):
    VIEW = "of_scores"

    values: dict[str, str | float]
    """By name: the definitions, or the values for some counts."""
    are_definitions: bool


def definitions() -> Scores:
    return Scores({str(part): part.description for part in SCORES.values()}, are_definitions=True)


def evaluated(counts: str | Sequence[float], names: Sequence[str], length: int = 1, features: int = 100) -> Scores:
    """Without names, for every score of counts."""
    p, n, positives, negatives = _parsed(counts)
    coverage = Coverage(np.array([p]), np.array([n]), positives, negatives, length, features)
    names = names or [name for name, part in SCORES.items() if not part.traits.of_means]
    return Scores({name: float(parse_score(name)(coverage)[0, 0]) for name in names}, are_definitions=False)


def _parsed(counts: str | Sequence[float]) -> tuple[float, float, float, float]:
    try:
        p, n, positives, negatives = map(float, counts.split(",") if isinstance(counts, str) else counts)
        if 0 <= p <= positives < 1e15 and 0 <= n <= negatives < 1e15:
            return p, n, positives, negatives
    except (TypeError, ValueError):
        pass
    raise InputError(f"{counts!r} cannot be a rule's counts.", "--counts", "Give p,n,P,N with 0 ≤ p ≤ P and 0 ≤ n ≤ N.")
