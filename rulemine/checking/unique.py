"""UNIQUE: finding the rows that repeat an earlier row's key, in a spool of any size."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from rulemine.checking.totals import Tally, Totals
from rulemine.data.arrays import as_text
from rulemine.data.sheet import Batch, Sheet, line_numbers
from rulemine.data.sql.columns import SqlColumn, Type, Values, View
from rulemine.data.sql.inputs import Inputs
from rulemine.data.sql.masks import to_array, to_mask
from rulemine.data.table import Indices, Table
from rulemine.errors import RuleError
from rulemine.expressions import sandbox
from rulemine.expressions.spool import Spool
from rulemine.rules.model import RuleSet

_REPEATS = """
    SELECT position, first_line FROM (
        SELECT position, min(position) OVER same AS first_position, min(line) OVER same AS first_line FROM cells
        WHERE {judged} AND hash({key}) IN (SELECT hash({key}) FROM cells_again GROUP BY ALL HAVING count(*) > 1)
        WINDOW same AS (PARTITION BY {key})
    ) WHERE position > first_position ORDER BY position
"""
"""The hashes only leave out most rows quickly. The keys themselves decide."""


class Key:
    def __init__(self, columns: list[SqlColumn], shown: Mapping[str, str], inputs: Inputs) -> None:
        """`shown` has the file's name for each column that the line names. It is empty for whole rows."""
        self.columns, self.shown = {inputs.name_of(column, View.KEY): column for column in columns}, shown

    def spooled(self, place: int, values: Mapping[str, Values], batch: Batch) -> dict[str, pa.Array]:
        """A cell that has no exact value, such as `A7` among numbers, is compared as it is written."""
        arrays, judged = {}, np.ones(len(batch.lines), bool)
        for name, column in self.columns.items():
            array, is_written = values[name]
            if self.shown:
                judged &= is_written | to_mask(array.is_valid())
            if pa.types.is_floating(array.type):
                is_written = is_written | (np.abs(array.to_numpy(zero_copy_only=False)) >= 2.0**53)
            arrays[name] = array
            if column.type is not Type.LABEL:
                arrays[f"{name}_text"] = _only(batch.cells[column.name], is_written)
        cells = {f"cells_{actual}": batch.cells[actual] for actual in self.shown.values()}
        return arrays | {name: as_text(each) for name, each in cells.items()} | {f"judged{place}": to_array(judged)}

    def repeats(self, place: int, spool: Spool) -> tuple[Indices, Indices]:
        """The positions of the rows that repeat a key, and the line of the first row with that key."""
        texts = {name for batch in spool for name in batch.column_names if not pa.types.is_null(batch[name].type)}
        names = [*self.columns, *(text for name in self.columns if (text := f"{name}_text") in texts)]
        query = _REPEATS.format(judged=f"judged{place}", key=", ".join(names))
        found = sandbox.run_on_spool(query, spool, ["position", "line", f"judged{place}", *names])
        return found["position"].to_numpy(), found["first_line"].to_numpy()


def _only(cells: pa.Array, rows: np.ndarray) -> pa.Array:
    """The text of these rows, with null for the others."""
    if not rows.any():
        return pa.nulls(len(rows))
    return as_text(cells).take(pa.array(np.arange(len(rows)), mask=~rows))


class Keys:
    """All the UNIQUE lines of a contract, by place."""

    def __init__(self, keys: Mapping[int, Key]) -> None:
        self.keys = keys

    def columns(self, values: Mapping[str, Values], tally: Tally) -> dict[str, pa.Array]:
        """What goes into the spool. With the rows that are judged or violating already, none is counted twice."""
        if not self.keys:
            return {}
        batch, weights = tally.batch, tally.table.weights
        columns = {
            "line": line_numbers(batch.lines),
            "judged": to_array(tally.judged),
            "violating": to_array(tally.violating),
        }
        columns |= {} if weights is None else {"weight": weights}
        for place, key in self.keys.items():
            columns |= key.spooled(place, values, batch)
        return columns

    def totals(self, rules: RuleSet, sheet: Sheet, spool: Spool, most: int | None) -> Iterator[Totals]:
        repeats = {place: self._repeats(rules, place, spool) for place in self.keys}
        start = 0
        for kept in spool if repeats else ():
            yield self._of_batch(rules, sheet, kept, start, repeats, most)
            start += len(kept)

    def _repeats(self, rules: RuleSet, place: int, spool: Spool) -> tuple[Indices, Indices]:
        try:
            return self.keys[place].repeats(place, spool)
        except (sandbox.LimitReached, sandbox.QueryError) as error:
            cause = f"UNIQUE was stopped on {spool.rows:,} rows: {error}."
            fix = "Name fewer columns, and see that the temporary folder (TMPDIR) has room."
            raise RuleError(cause, rules.place_of(rules.by_place[place]), fix) from None

    def _of_batch(
        self,
        rules: RuleSet,
        sheet: Sheet,
        kept: pa.Table,
        start: int,
        repeats: Mapping[int, tuple[Indices, Indices]],
        most: int | None,
    ) -> Totals:
        def column(name: str) -> np.ndarray:
            # A copy, since the spool's files will be gone.
            return np.array(kept[name].to_numpy())

        table = Table(sheet.source, len(kept), {}, weights=column("weight") if "weight" in kept.column_names else None)
        shown = {actual for key in self.keys.values() for actual in key.shown.values()}
        cells = {actual: kept[f"cells_{actual}"].combine_chunks() for actual in shown}
        batch = Batch(cells, column("line"), places=sheet.places)
        tally, examples = Tally(rules, table, batch, most), []
        for place, (positions, first_lines) in repeats.items():
            here = slice(*np.searchsorted(positions, [start, start + len(kept)]))
            violating = np.zeros(len(kept), bool)
            violating[positions[here] - start] = True
            tally.note_verdicts(place, column(f"judged{place}"), violating, self.keys[place].shown)
            if violating.any():
                examples.append(tally.examples[-1]._replace(repeated=first_lines[here][:most].copy()))
        return replace(
            Totals.zeros(rules, sheet.source),
            by_rule=tally.by_rule,
            judged=table.weight_of(tally.judged & ~column("judged")),
            violating=table.weight_of(tally.violating & ~column("violating")),
            examples=examples,
        )
