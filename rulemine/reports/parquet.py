"""Predictions as a Parquet file, written a group of rows at a time."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet

from rulemine.applying.prediction import Decisions, as_table
from rulemine.errors import InputError
from rulemine.limits import MEGABYTE
from rulemine.reports.predictions import other_columns, unused_name
from rulemine.rules.model import RuleSet

GROUP_BYTES = 16 * MEGABYTE
"""A reader is slow on many small groups of rows, so batches are held until they come to this."""


class Piece(NamedTuple):
    source: str
    table: pa.Table


@dataclass(frozen=True)
class ParquetWriter:
    rules: RuleSet
    with_source: bool

    def __call__(self, decisions: Decisions) -> Piece:
        table = as_table(self.rules, [decisions])
        if self.with_source:
            table = table.append_column("file", pa.repeat(decisions.source, len(table)))
        for name, cells in decisions.kept.items():
            typed = cells.cast(pa.bool_()) if name in decisions.booleans else cells
            table = table.append_column(unused_name(name, table.column_names), typed)
        return Piece(decisions.source, table)

    def document(self, pieces: Iterable[Piece]) -> Iterator[bytes]:
        pieces, sink = iter(pieces), _Sink()
        first = next(pieces)
        schema = first.table.schema
        with pyarrow.parquet.ParquetWriter(sink, schema) as writer:
            for group in _groups(_as(schema, piece) for piece in chain([first], pieces)):
                writer.write_table(group)
                yield sink.taken()
        yield sink.taken()


def _as(schema: pa.Schema, piece: Piece) -> pa.Table:
    """A later file's cells take the types of the first file's, if nothing is lost by it."""
    source, table = piece
    if table.column_names != schema.names:
        raise other_columns(source)
    for position, field in enumerate(schema):
        cells = table.column(position)
        try:
            if pa.types.is_string(cells.type) and cells.type != field.type and cells.null_count < len(cells):
                raise pa.ArrowInvalid("The text 007 would become the number 7.")
            table = table.set_column(position, field, cells.cast(field.type))
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            cause = f"column {field.name!r} has the type {cells.type} here, and {field.type} in the first file."
            raise InputError(cause, source, "Predict for one file at a time, or write CSV.") from None
    return table


def _groups(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    held, size = [], 0
    for table in tables:
        held.append(table)
        size += table.nbytes
        if size >= GROUP_BYTES:
            yield pa.concat_tables(held)
            held, size = [], 0
    if held:
        yield pa.concat_tables(held)


class _Sink(io.RawIOBase):
    """It holds what was written until that is taken."""

    def __init__(self) -> None:
        self.written: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, content: bytes) -> int:  # type: ignore[override]
        self.written.append(bytes(content))
        return len(content)

    def taken(self) -> bytes:
        content, self.written = b"".join(self.written), []
        return content
