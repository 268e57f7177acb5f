"""Telling many failures as a few causes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rulemine.checking.totals import Totals
from rulemine.rules.model import RuleSet


class Cause(NamedTuple):
    column: str | None
    """It takes part in all of these lines. A line that fails alone has none."""
    places: list[int]
    """The one that tells most comes first."""


def causes_of(rules: RuleSet, columns: Sequence[list[str]], failed: Iterable[int], totals: Totals) -> list[Cause]:
    """`columns` has those of each place. Rules that are all about one target would all blame it, and are not folded."""
    is_failed = set(failed)
    left = [place for place in rules.places if place in is_failed]
    if rules.ordered or (rules.target and not rules.assertions):
        return [Cause(None, [place]) for place in left]
    return list(_folded(columns, left, totals))


def _folded(columns: Sequence[list[str]], left: list[int], totals: Totals) -> Iterator[Cause]:
    uses = Counter(name for names in columns for name in names)
    while failures := Counter(name for place in left for name in columns[place]):
        # A column is the likelier cause if a line about it alone fails, and if few of its lines still hold.
        alone = {columns[place][0] for place in left if len(columns[place]) == 1}
        suspects = [name for name, count in failures.items() if count > 1]
        if not suspects:
            break
        column = max(suspects, key=lambda name: (name in alone, failures[name] ** 2 / uses[name]))
        explained = [place for place in left if column in columns[place]]
        left = [place for place in left if column not in columns[place]]
        yield Cause(column, sorted(explained, key=lambda place: (len(columns[place]), -totals.counts(place).n)))
    yield from (Cause(None, [place]) for place in left)
