"""The search and the constraints that the settings call for."""

import math

import numpy as np

from rulemine.features.space import Space
from rulemine.learners.settings import Settings
from rulemine.objectives.constraints import Constraints
from rulemine.scores.combination import parse_score
from rulemine.search.frame import Goal
from rulemine.search.searcher import Searcher, choose_strategy


def constraints_of(settings: Settings) -> Constraints:
    is_share = settings.min_positives < 1
    return Constraints(
        max_length=min(settings.max_length, settings.max_conditions or settings.max_length),
        max_rules=settings.max_rules or math.inf,
        max_conditions=settings.max_conditions or math.inf,
        min_positives=0 if is_share else settings.min_positives,
        min_recall=settings.min_positives if is_share else 0,
        min_precision=settings.min_precision or 0,
        significance=settings.significance,
    )


def searcher_for(
    settings: Settings, space: Space, budget: float = math.inf, top: int = 1, of_means: bool = False
) -> Searcher:
    """`budget` is the default for an exact search. Others get a multiple of it, or need none."""
    strategy = choose_strategy(settings.search, settings.refine)
    goal = Goal(
        parse_score(settings.score, of_means),
        constraints_of(settings),
        top=top,
        refine=settings.refine,
        guide=parse_score(settings.recipe.guide) if settings.recipe.guide else None,
        budget=settings.budget or budget * strategy.traits.budgets,
        deadline=settings.deadline,
    )
    return Searcher(space, strategy, goal, np.random.default_rng(settings.seed), settings.trace)
