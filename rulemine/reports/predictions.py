"""Predictions as text, CSV or JSON, a batch at a time. Only distinct cells pass through the interpreter."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.applying.prediction import Decisions, answers
from rulemine.checking.counts import Totals
from rulemine.data.arrays import as_text
from rulemine.errors import InputError
from rulemine.reports.grid import csv_cell, csv_line, shown
from rulemine.rules.documents import json_text
from rulemine.rules.model import RuleSet
from rulemine.rules.tokens import printable, width

Encoder = Callable[[Any], str]


class Chunk(NamedTuple):
    source: str
    names: list[str]
    content: bytes


@dataclass(frozen=True)
class PredictionWriter:
    rules: RuleSet
    format: str
    with_source: bool

    @cached_property
    def _answers(self) -> dict[str, list[Any]]:
        return answers(self.rules)

    @cached_property
    def _widths(self) -> dict[str, int]:
        return {
            name: max(width(printable(shown(each))) for each in [name, *cells]) for name, cells in self._answers.items()
        }

    def _encoder(self, name: str) -> Encoder:
        if self.format == "json":
            return lambda cell: f"{json_text(name)}: {json_text(cell)}"
        if self.format == "csv":
            return csv_cell
        return lambda cell: (text := printable(shown(cell))) + " " * (self._widths.get(name, width(name)) - width(text))

    @property
    def _separator(self) -> str:
        return {"json": ", ", "csv": ",", "text": "  "}[self.format]

    @cached_property
    def _answer_texts(self) -> pa.Array:
        columns = [map(self._encoder(name), cells) for name, cells in self._answers.items()]
        return pa.array([self._separator.join(cells) for cells in zip(*columns, strict=True)])

    def __call__(self, decisions: Decisions) -> Chunk:
        names, columns = list(self._answers), [self._answer_texts.take(decisions.deciders)]
        if self.with_source:
            names.append("file")
            columns.append(self._encoder("file")(decisions.source))
        for name, cells in decisions.kept.items():
            while name in names:
                name = f"input_{name}"
            names.append(name)
            columns.append(encoded(cells, self._encoder(name)))
        rows = pc.binary_join_element_wise(*columns, self._separator)
        rows = pc.ascii_rtrim(rows, " ") if self.format == "text" else rows
        return Chunk(
            decisions.source, names, _content(",\n  {", rows, "}") if self.format == "json" else _content(rows, "\n")
        )

    def document(self, chunks: Iterable[Chunk]) -> Iterator[bytes]:
        names = None
        for chunk in chunks:
            if names is None:
                names = chunk.names
                yield self._opening(names).encode() + chunk.content[self.format == "json" :]
            elif chunk.names == names:
                yield chunk.content
            else:
                raise InputError(
                    "its columns differ from the first file's.", chunk.source, "Name the cells with --keep."
                )
        if self.format == "json":
            yield b"\n]\n"

    def _opening(self, names: list[str]) -> str:
        return (
            "["
            if self.format == "json"
            else self._separator.join(self._encoder(name)(name) for name in names).rstrip() + "\n"
        )


def violations_header(rules: RuleSet) -> bytes:
    return csv_line(["file", "line", "rule", *rules.columns]).encode()


def violation_rows(rules: RuleSet, batch: Totals) -> bytes:
    """In the order of the lines, with the cells that each rule looks at. A bad cell or row has its gate as the rule."""
    groups = [(str(rules.id_of(each.place)), each.lines, each.cells) for each in batch.examples]
    groups += [(each.gate, each.lines, {str(each.column): each.cells}) for each in batch.faults if len(each.lines)]
    if not groups:
        return b""
    rows = []
    for rule, lines, known in groups:
        cells = ["" if known.get(name) is None else encoded(known[name], csv_cell) for name in rules.columns]
        numbers = pa.array(lines).cast(pa.string())
        rows.append(pc.binary_join_element_wise(csv_cell(batch.source), numbers, rule, *cells, ","))
    order = np.argsort(np.concatenate([lines for _, lines, _ in groups]), kind="stable")
    return _content(pa.concat_arrays(rows).take(order), "\n")


def encoded(cells: pa.Array, encoder: Encoder) -> pa.Array:
    distinct = cells.dictionary_encode(null_encoding="encode")
    texts = as_text(distinct.dictionary).to_pylist()
    return pa.array([encoder(text) for text in texts], pa.string()).take(distinct.indices)


def _content(*pieces: pa.Array | str) -> bytes:
    joined = pc.binary_join_element_wise(*pieces, "")
    _, offsets, data = joined.buffers()
    return bytes(data[: np.frombuffer(offsets, np.int32)[len(joined)]])
