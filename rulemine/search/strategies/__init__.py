"""Every search. A file in this folder registers itself, and needs no mention anywhere else."""

import importlib
import math
import pkgutil
from collections.abc import Callable
from typing import NamedTuple

from rulemine.registry import Function, Registry


class SearchTraits(NamedTuple):
    exact: bool
    refines: bool
    budgets: float


SEARCHES = Registry[SearchTraits]("search")


def search(*, exact: bool = False, refines: bool = False, budgets: float = math.inf) -> Callable[[Function], Function]:
    """Register a strategy. An `exact` one finds what brute force does; one that `refines` heeds --refine.

    An exact search gets the default budget. A heuristic has none, unless it sets `budgets` to a multiple of that.
    """
    return SEARCHES.add(SearchTraits(exact, refines, 1 if exact else budgets))


for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
