"""Evaluating many conditions in one query. If that fails, each is run alone, so that the fault has one line."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import pyarrow as pa

from rulemine.errors import InputError, RuleError
from rulemine.expressions import sandbox, tree
from rulemine.expressions.evaluation import Condition
from rulemine.expressions.spool import Spool
from rulemine.expressions.syntax import to_sql

SHOWN_CHARACTERS = 200
CONDITIONS_OF_A_QUERY = 64
"""DuckDB makes a join of each IN list, and the time to plan a query grows with the square of its joins."""


class Verdict(NamedTuple):
    """Of a condition with aggregates."""

    holds: bool | None
    measures: dict[str, str | None]
    """The figures that it compares, by their text."""


class Conditions:
    """Each has a number, and its result goes by that number. A result may be the error that the condition met."""

    def __init__(self, conditions: Mapping[int, Condition]) -> None:
        self.conditions = dict(conditions)
        roots = [each.expression.root for each in conditions.values()]
        self.sql = dict(zip(conditions, to_sql(roots) if roots else (), strict=True))

    def drop(self, number: int) -> None:
        # Other threads may be going through the old dictionary.
        self.conditions = {other: each for other, each in self.conditions.items() if other != number}

    def _groups(self, cells: pa.Table) -> Iterator[tuple[dict[int, Condition], pa.Table]]:
        """The conditions of each query, and the columns that they use."""
        numbered, available = list(self.conditions.items()), cells.column_names
        for start in range(0, len(numbered), CONDITIONS_OF_A_QUERY):
            group = dict(numbered[start : start + CONDITIONS_OF_A_QUERY])
            yield group, cells.select(_inputs(group.values(), available))

    def _together(self, numbers: list[int], cells: pa.Table) -> dict[int, pa.Array] | None:
        with suppress(sandbox.QueryError, sandbox.LimitReached):
            selected = ", ".join(f"{self.sql[number]} AS result{number}" for number in numbers)
            result = sandbox.run(f"SELECT {selected} FROM cells", cells)
            return {number: column.combine_chunks() for number, column in zip(numbers, result.columns, strict=True)}
        return None

    def type_errors(self, no_rows: pa.Table) -> dict[int, InputError]:
        outcomes: dict[int, InputError | None] = {}
        for group, used in self._groups(no_rows):
            results = self._together(list(group), used)
            if results is None or not all(pa.types.is_boolean(each.type) for each in results.values()):
                outcomes |= {number: _caught(each.check_type, used) for number, each in group.items()}
        return {number: error for number, error in outcomes.items() if error}

    def on_rows(self, cells: pa.Table, place_of_row: Callable[[int], str]) -> Mapping[int, pa.Array | InputError]:
        """True, false or null for each row."""
        results: dict[int, pa.Array | InputError] = {}
        for group, used in self._groups(cells):
            results |= self._together(list(group), used) or {
                number: _caught(each.on, used, place_of_row) for number, each in group.items()
            }
        return results

    def on_file(self, spool: Spool) -> Mapping[int, Verdict | InputError]:
        # With one DISTINCT in a query, DuckDB holds all of that query's columns in memory. So those go alone.
        streaming = [
            number
            for number, each in self.conditions.items()
            if not any(map(tree.is_distinct, tree.walk(each.expression.root)))
        ]
        known: dict[int, Verdict] = {}
        with suppress(sandbox.QueryError, sandbox.LimitReached):
            known = self._verdicts(streaming, spool) if streaming else {}
        return {number: known.get(number) or self._verdict_alone(number, spool) for number in self.conditions}

    def _verdict_alone(self, number: int, spool: Spool) -> Verdict | InputError:
        condition = self.conditions[number]
        try:
            return self._verdicts([number], spool)[number]
        except sandbox.QueryError as error:
            return condition.error_in(condition.expression.root, error, " on the whole file")
        except sandbox.LimitReached as limit:
            cause = f"the expression was stopped, since it {limit} for {spool.rows:,} rows."
            raise RuleError(cause, condition.expression.place, "Simplify it.") from None

    def _verdicts(self, numbers: list[int], spool: Spool) -> dict[int, Verdict]:
        measures = {number: self.conditions[number].expression.measures for number in numbers}
        figures = to_sql([node for each in measures.values() for node in each.values()])
        selected = [self.sql[number] for number in numbers]
        # A figure comes back as short text, whatever its type and its size.
        selected += [f"left(CAST({sql} AS VARCHAR), {SHOWN_CHARACTERS})" for sql in figures]
        query = f"SELECT {', '.join(f'{sql} AS result{at}' for at, sql in enumerate(selected))} FROM cells"
        names = _inputs([self.conditions[number] for number in numbers], next(iter(spool)).column_names)
        values = [column[0].as_py() for column in sandbox.run_on_spool(query, spool, names).columns]
        seen = iter(values[len(numbers) :])
        return {
            number: Verdict(holds, {text: next(seen) for text in measures[number]})
            for number, holds in zip(numbers, values, strict=False)
        }


def _inputs(conditions: Collection[Condition], available: list[str]) -> list[str]:
    """A query that names no column still needs one, for its rows."""
    names = {name for each in conditions for name in each.expression.columns}
    return [name for name in available if name in names] or available[:1]


def _caught(work: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return work(*arguments)
    except RuleError:
        raise
    except InputError as error:
        return error
