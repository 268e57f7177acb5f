"""What a user can ask of learn, mine, features and evaluate."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rulemine.errors import InputError, check_number, unknown
from rulemine.learning.presets import PRESETS, Recipe
from rulemine.rules.model import Counts, Op, RuleSet

_RANGES = {
    **dict.fromkeys(("max_length", "max_rules", "max_conditions", "top", "budget", "jobs"), (1, math.inf)),
    **dict.fromkeys(("max_thresholds", "min_positives", "time_limit", "seed"), (0, math.inf)),
    "min_precision": (0, 1),
    "significance": (1e-100, 1),
    "simplicity": (0.01, 1e6),
}
_COUNTS = ("max_length", "max_rules", "max_conditions", "top", "budget", "jobs", "max_thresholds", "seed")
LIST_ONLY = ("preset", "optimize", "unordered", "simplicity", "balance", "costs", "start")
NOT_FOR_CONTRACTS = ("target", "positive", "head", "missing", "diverse", "groups")
MINE_ONLY = ("top", "diverse")


@dataclass(frozen=True)
class Settings:
    """None leaves a choice to the preset, or else to the command."""

    target: str | None = None
    positive: object = None
    """Rules for this class against the rest."""
    head: str | None = None
    preset: str | None = None
    search: str | None = None
    score: str | None = None
    missing: str | None = None
    refine: str | None = None
    operators: str | None = None
    groups: Sequence[Sequence[str]] = ()
    max_thresholds: int | None = None
    max_length: int | None = None
    min_positives: float = 0
    """A count, or below 1 a share of the class's rows."""
    min_precision: float | None = None
    significance: float | None = None
    max_rules: int | None = None
    max_conditions: int | None = None
    optimize: bool | None = None
    unordered: bool = False
    simplicity: float = 1
    balance: bool = False
    costs: Sequence[tuple[str, str, float]] = ()
    """Of each kind of error: the true class, the predicted one and the cost."""
    start: RuleSet | None = None
    top: int | None = None
    diverse: bool = False
    budget: int | None = None
    time_limit: float | None = None
    seed: int = 0
    jobs: int | None = None
    trace: bool = False
    began: float = field(default_factory=time.monotonic, compare=False)

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            if (value := getattr(self, name)) is not None:
                check_number(name, value, low, high, whole=name in _COUNTS)
        for name in ("head", "preset", "search", "score", "missing", "refine", "operators"):
            if not isinstance(getattr(self, name), str | None):
                raise InputError("it has to be text.", name, "Write it as on the command line.")

    @property
    def deadline(self) -> float:
        return math.inf if self.time_limit is None else self.began + self.time_limit

    def recipe(self, default: Recipe) -> Recipe:
        """The preset or the default, with what the user chose in place of its parts."""
        if self.preset and self.preset.lower() not in PRESETS:
            raise unknown("preset", self.preset, PRESETS, "--preset")
        recipe = PRESETS[self.preset.lower()] if self.preset else default
        names = ("search", "score", "missing", "refine", "max_length", "max_thresholds", "significance", "optimize")
        recipe = replace(recipe, **{name: value for name in names if (value := getattr(self, name)) is not None})
        if self.score:
            recipe = replace(recipe, guide=None)
        if self.operators:
            recipe = replace(recipe, operators=_operators(self.operators))
        if self.unordered and self.optimize:
            raise InputError("only a decision list is optimised.", "--unordered", "Leave out --optimize.")
        recipe = replace(recipe, optimize=recipe.optimize and not self.unordered)
        if self.simplicity != 1 and not recipe.optimize:
            fix = "Use --max-rules or --significance, or turn on --optimize."
            raise InputError("it sets the optimiser's price, and the optimiser is off.", "--simplicity", fix)
        return recipe

    def positives_needed(self, total: float) -> float:
        # 0.28 * 25 is a hair above 7.
        return round(self.min_positives * total, 9) if self.min_positives < 1 else self.min_positives

    def admits(self, counts: Counts, class_total: float) -> bool:
        precise = counts.p >= (self.min_precision or 0) * (counts.p + counts.n) - 1e-9
        return precise and counts.p > 0 and counts.p >= self.positives_needed(class_total)

    def limits_in_force(self) -> str:
        names = ("max_length", "min_positives", "min_precision", "significance", "max_rules", "max_conditions")
        return ", ".join(f"--{name.replace('_', '-')} {value:g}" for name in names if (value := getattr(self, name)))


def _operators(text: str) -> frozenset[Op]:
    names = [" ".join(name.lower().replace("-", " ").replace("_", " ").split()) for name in text.split(",")]
    for name in names:
        if name not in list(Op):
            raise unknown("operator", name, Op, "--operators")
    return frozenset(map(Op, names))
