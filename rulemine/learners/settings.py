"""The one record in which options reach the learners."""

import math
import time
from collections.abc import Mapping
from dataclasses import field, replace
from typing import Any

from rulemine.errors import InputError, unknown
from rulemine.learners.presets import LEARN, PRESETS, Recipe
from rulemine.options.commands import Learning, Mining
from rulemine.options.declaration import flag_of
from rulemine.options.groups import Limits
from rulemine.rules.model import Op, RuleSet


class Settings(Learning, Mining):
    start: RuleSet | None = None
    recipe: Recipe = LEARN
    given: Mapping[str, Any] = field(default_factory=dict)
    """The options that the user chose."""
    began: float = field(default_factory=time.monotonic)

    def with_options(self, **chosen: Any) -> "Settings":
        return replace(self, **chosen, given={**self.given, **chosen})

    def following(self, default: Recipe) -> "Settings":
        """With the choices of the preset, or else of this recipe, wherever the user has made none."""
        if self.preset and self.preset.lower() not in PRESETS:
            raise unknown("preset", self.preset, PRESETS, "--preset")
        recipe = PRESETS[self.preset.lower()] if self.preset else default
        if "score" in self.given:
            recipe = replace(recipe, guide=None)
        if self.unordered and self.given.get("optimize"):
            raise InputError("only a decision list is optimised.", "--unordered", "Leave out --optimize.")
        chosen = {name: value for name, value in recipe.options.items() if name not in self.given}
        if self.unordered:
            chosen["optimize"] = False
        settings = replace(self, recipe=recipe, **chosen)
        if settings.simplicity != 1 and not settings.optimize:
            fix = "Use --max-rules or --significance, or turn on --optimize."
            raise InputError("it sets the optimiser's price, and the optimiser is off.", "--simplicity", fix)
        return settings

    @property
    def searches_sample(self) -> bool:
        """Of a large table. Only a search for the true best rules goes through every row."""
        return self.diverse is not False

    @property
    def deadline(self) -> float:
        return math.inf if self.time_limit is None else self.began + self.time_limit

    @property
    def allowed_operators(self) -> frozenset[Op]:
        if not self.operators:
            return frozenset(Op)
        spaced = (name.lower().replace("-", " ").replace("_", " ") for name in self.operators.split(","))
        names = [" ".join(name.split()) for name in spaced]
        for name in names:
            if name not in list(Op):
                raise unknown("operator", name, Op, "--operators")
        return frozenset(map(Op, names))

    def limits_in_force(self) -> str:
        limits = {name: self.given.get(name) for name in Limits.declarations()}
        return ", ".join(f"{flag_of(name)} {value:g}" for name, value in limits.items() if value)
