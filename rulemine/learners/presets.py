"""Recipes: which shared parts a learner is made of. The classic learners are a few lines each."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

_CLASSIC = "=, <, >=, between, under, contains"
_MOST_ACCURATE = "precision, recall, length"
_TEXTBOOK = {"optimize": False, "max_length": 12}


@dataclass(frozen=True)
class Recipe:
    description: str
    options: Mapping[str, Any] = field(default_factory=dict)
    """In place of the usual defaults. Those that the user gives still win."""
    guide: str | None = None
    """The score that steers the search, where another picks the rule."""
    tests_for_chance: bool = False
    stop: str = "never"
    """When covering gives up on a class: a name in `stopping.STOPS`."""
    best_first: bool = False
    """Take the best rule of any class next, and not the classes from the rarest up."""
    seeded: bool = False
    """Use only the features that are true of one uncovered positive row."""
    holdout: float = 0
    """The share of the rows kept from the search, to prune its rule on."""
    revisions: int = 0


LEARN = Recipe("The default of learn", tests_for_chance=True)
_MINING = {"score": "wracc", "max_length": 3, "max_thresholds": 15, "optimize": False}
FINDINGS = Recipe("The default of mine", _MINING | {"search": "beam(width=10)", "diverse": True})
BEST_RULES = Recipe("mine with an exact search, or with --no-diverse", _MINING | {"search": "opus", "diverse": False})

PRESETS = {
    "aq": Recipe(
        "AQ15: a beam among the features of one seed row, to a consistent rule",
        _TEXTBOOK | {"search": "beam", "score": _MOST_ACCURATE},
        guide="coverage-difference, length",
        seeded=True,
    ),
    "cn2": Recipe(
        "CN2: beam, Laplace and a significance test, taking the best rule of any class",
        _TEXTBOOK | {"search": "beam", "score": "laplace", "operators": f"{_CLASSIC}, !=", "significance": 0.01},
        best_first=True,
    ),
    "foil": Recipe(
        "FOIL: hill climbing on FOIL gain, until a rule takes more bits than its rows",
        _TEXTBOOK | {"score": _MOST_ACCURATE, "operators": f"{_CLASSIC}, !="},
        guide="foil-gain",
        stop="encoding",
    ),
    "mfoil": Recipe(
        "mFOIL: beam, m-estimate and a significance test",
        _TEXTBOOK
        | {"search": "beam", "score": "m-estimate(m=2)", "operators": f"{_CLASSIC}, !=", "significance": 0.01},
    ),
    "bexa": Recipe(
        "BEXA: a beam that excludes one label or range at a time, by Laplace",
        _TEXTBOOK
        | {
            "search": "beam",
            "score": "laplace",
            "operators": "!=, not in, <, >=, between, under, lacks",
            "significance": 0.01,
        },
    ),
    "atris": Recipe(
        "ATRIS: look-ahead with steps that add and drop conditions",
        _TEXTBOOK | {"search": "lookahead", "score": "m-estimate(m=2)", "refine": "both", "max_thresholds": 15},
        tests_for_chance=True,
    ),
    "ripper": Recipe(
        "RIPPER: grow by FOIL gain, prune on a third, stop by description length, revise twice",
        _TEXTBOOK | {"score": _MOST_ACCURATE, "missing": "false", "operators": _CLASSIC},
        guide="foil-gain",
        stop="description",
        holdout=1 / 3,
        revisions=2,
    ),
}
