"""What `lint` reports."""

from typing import NamedTuple

from rulemine.logic.theory import Row


class Finding(NamedTuple):
    place: int
    """Of the rule, from 0."""
    kind: str
    message: str
    example: Row | None = None
