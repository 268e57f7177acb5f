"""Whether two files in which the first true rule decides give every possible row the same answer."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from rulemine.logic import bitsets
from rulemine.logic.gates import Point
from rulemine.logic.index import Index
from rulemine.logic.solver import TRUE
from rulemine.logic.theory import Theory


def list_difference(
    theory: Theory, old: list[int], new: list[int], are_alike: Callable[[int, int], bool], columns: list[str]
) -> Point | None:
    """Each file is given by its covers. `are_alike` takes a place in each, where the one after the last is no rule."""
    old, new = [*old, TRUE], [*new, TRUE]
    covers = Index(theory, [*old, *new])
    copies: dict[int, int] = defaultdict(int)
    for place, cover in enumerate(new, len(old)):
        copies[cover] |= 1 << place

    def is_alike(place: int, rival: int) -> bool:
        return are_alike(place, rival - len(old))

    # Each of these finds a row that one old rule decides, and that the new file answers otherwise.
    searches: list[Callable[..., Point | None]] = []
    rivals = bitsets.below(len(new)) << len(old)
    for place, cover in enumerate(old):
        if not rivals:
            break
        first = bitsets.lowest(rivals)
        if not (covers.literals[first] == cover and is_alike(place, first)):
            search = partial(covers.answered_otherwise, bitsets.below(place), rivals, partial(is_alike, place), cover)
            if search():
                searches.append(search)
        # No row that gets past this rule is covered by a copy of it.
        rivals &= ~copies[cover]

    def find(*literals: int) -> Point | None:
        return next(filter(None, (search(*literals) for search in searches)), None)

    return theory.example(find, columns)
