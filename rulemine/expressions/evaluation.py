"""Evaluating a condition on batches of rows, and finding the part and the row at which it fails."""

import re
from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property
from itertools import islice

import pyarrow as pa

from rulemine.errors import InputError, RuleError
from rulemine.expressions import sandbox, tree
from rulemine.expressions.syntax import Expression, to_sql
from rulemine.expressions.tree import Node

MAX_PROBES = 200
"""The parts of one node that are tried alone, in search of the one that fails."""


class Condition:
    def __init__(self, expression: Expression, explain: Callable[[Node], str]) -> None:
        """`explain` says what the columns in a part of the expression hold."""
        self.expression, self.explain = expression, explain

    @cached_property
    def sql(self) -> str:
        return to_sql([self.expression.root])[0]

    def check_type(self, no_rows: pa.Table) -> None:
        """`no_rows` has the columns' types."""
        if not pa.types.is_boolean(self.on(no_rows, str).type):
            fix = f"{self.explain(self.expression.root)} Compare it with a value, as in month = 7."
            raise InputError("the expression is not true or false.", self.expression.place, fix.strip())

    def on(self, cells: pa.Table, place_of_row: Callable[[int], str]) -> pa.Array:
        """True, false or null for each row."""
        try:
            try:
                return _values(self.sql, cells)
            except sandbox.QueryError as error:
                raise self._located(error, cells, place_of_row) from None
        except sandbox.LimitReached as limit:
            cause = f"the expression was stopped, since it {limit} for one batch of rows."
            raise RuleError(cause, self.expression.place, "Simplify it.") from None

    def _located(self, error: Exception, cells: pa.Table, place_of_row: Callable[[int], str]) -> InputError:
        row = bisect_left(range(len(cells) - 1), True, key=lambda last: _fails(self.sql, cells[: last + 1]))
        part = _failing_part(self.expression.root, cells[row : row + 1])
        return self.error_in(part, error, f", on {place_of_row(row)}" if len(cells) else "")

    def error_in(self, part: Node, error: Exception, where: str) -> InputError:
        """`where` names the rows, and is empty if the fault is in the types."""
        # DuckDB knows the columns by other names, and its advice is about queries.
        reason = re.split(r" when casting from source column|\. You might need| - an explicit", str(error))[0]
        cause = f"{reason[:200].rstrip('.')}{where}."
        fix = "Use values of the same type, or convert one with TRY_CAST(… AS type), which gives NULL where it fails."
        if "convert" not in reason.lower() and where:
            fix = "Inside TRY(…), a part that fails gives NULL."
        return InputError(cause, self.expression.place_of(part), f"{self.explain(part)} {fix}".strip())


def _values(sql: str, cells: pa.Table) -> pa.Array:
    result = sandbox.run(f"SELECT {sql} AS result FROM cells", cells)[0]
    return pa.concat_arrays(result.chunks or [pa.array([], result.type)])


def _fails(sql: str, cells: pa.Table) -> bool:
    try:
        # Only a flag comes back, since a part's own value could be huge.
        _values(f"hash({sql}) = 0", cells)
    except sandbox.QueryError:
        return True
    return False


def _failing_part(node: Node, cells: pa.Table) -> Node:
    """The innermost part that fails by itself."""
    parts = (child for child in tree.children(node) if tree.children(child) and child["class"] != "TYPE")
    failing = next((part for part in islice(parts, MAX_PROBES) if _fails(to_sql([part])[0], cells)), None)
    return node if failing is None else _failing_part(failing, cells)
