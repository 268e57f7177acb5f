"""Predictions as text, CSV or JSON, a batch at a time. Only distinct, unusual cells pass through the interpreter."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.applying.prediction import Decisions
from rulemine.checking.totals import Totals
from rulemine.data.arrays import as_text
from rulemine.errors import InputError
from rulemine.reports.grid import csv_cell, csv_line, shown
from rulemine.rules.documents import json_text
from rulemine.rules.model import Model, RuleSet
from rulemine.rules.tokens import printable, width
from rulemine.rules.writing import prediction_text

Encoder = Callable[[Any], str]

NUMBER_WIDTH = 12
_PLAIN = r"^(-[0-9][0-9.]*|[A-Za-z0-9][A-Za-z0-9 _.:/@+-]*)$"
"""Such a cell needs no escape in any format, and no spreadsheet takes it for a formula."""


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
    def _widths(self) -> dict[str, int]:
        """Of the cells of the answers, in the text format."""
        rules = self.rules
        ids = len(str(rules.id_of(len(rules.with_default) - 1)))
        if rules.is_numeric:
            return {"prediction": NUMBER_WIDTH, "rule": ids}
        heads = rules.classes or [rule.head for rule in rules.with_default]
        return {"prediction": max(width(printable(prediction_text(head))) for head in heads), "rule": ids}

    def _width_of(self, name: str) -> int:
        return max(width(printable(name)), self._widths.get(name, len("0.000") if name.startswith("p_") else 0))

    def _encoder(self, name: str) -> Encoder:
        if self.format == "json":
            return lambda cell: f"{json_text(name)}: {json_text(cell)}"
        if self.format == "csv":
            return csv_cell
        return lambda cell: (text := printable(shown(cell))) + " " * (self._width_of(name) - width(text))

    def _encoded(self, name: str, cells: pa.Array) -> pa.Array:
        def of_plain(texts: pa.Array) -> pa.Array:
            if self.format == "json":
                return pc.binary_join_element_wise(f'{json_text(name)}: "', texts, '"', "")
            return texts if self.format == "csv" else pc.utf8_rpad(texts, self._width_of(name))

        return encoded(cells, self._encoder(name), of_plain)

    @property
    def _separator(self) -> str:
        return {"json": ", ", "csv": ",", "text": "  "}[self.format]

    def _answer_cells(self, name: str, cells: pa.Array) -> pa.Array:
        """Labels are few, and go through the encoder. Numbers and the ids of rules need no escapes."""
        if name == "prediction" and not self.rules.is_numeric:
            return self._encoded(name, cells)
        if self.format == "text":
            is_share = name not in ("prediction", "rule")
            cells = pc.round(cells, 3).cast(pa.decimal128(4, 3)) if is_share else cells
            return pc.utf8_rpad(cells.cast(pa.string()).fill_null(shown(None)), self._width_of(name))
        texts = cells.cast(pa.string())
        if self.format == "csv":
            return texts.fill_null("")
        if name == "rule" and self.rules.model is Model.SUM:
            texts = pc.binary_join_element_wise("[", pc.replace_substring(texts, " ", ", "), "]", "")
        elif name == "rule":
            texts = pc.replace_substring(texts, "default", '"default"')
        return pc.binary_join_element_wise(json_text(name), texts.fill_null("null"), ": ")

    def __call__(self, decisions: Decisions) -> Chunk:
        answers, names = decisions.answers, decisions.answers.column_names
        texts = [self._answer_cells(name, answers[name].combine_chunks()) for name in names]
        columns = [pc.binary_join_element_wise(*texts, self._separator).take(decisions.deciders)]
        if self.with_source:
            names.append("file")
            columns.append(self._encoder("file")(decisions.source))
        for name, cells in decisions.kept.items():
            names.append(unused_name(name, names))
            columns.append(self._encoded(names[-1], cells))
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
                raise other_columns(chunk.source)
        if self.format == "json":
            yield b"\n]\n"

    def _opening(self, names: list[str]) -> str:
        return (
            "["
            if self.format == "json"
            else self._separator.join(self._encoder(name)(name) for name in names).rstrip() + "\n"
        )


def unused_name(name: str, names: list[str]) -> str:
    while name in names:
        name = f"input_{name}"
    return name


def other_columns(source: str) -> InputError:
    return InputError("its columns differ from the first file's.", source, "Name the cells with --keep.")


def violations_header(columns: list[str]) -> bytes:
    return csv_line(["file", "line", "rule", *columns]).encode()


def violation_rows(rules: RuleSet, columns: list[str], batch: Totals) -> bytes:
    """In the order of the lines, with the cells that each rule looks at. A bad cell or row has its gate as the rule."""
    groups = [(str(rules.id_of(each.place)), each.lines, each.cells) for each in batch.examples]
    groups += [(each.gate, each.lines, {str(each.column): each.cells}) for each in batch.faults if len(each.lines)]
    if not groups:
        return b""
    places = batch.examples[0].places if batch.examples else next(x.places for x in batch.faults if len(x.lines))
    rows = []
    for rule, lines, known in groups:
        cells = ["" if known.get(name) is None else encoded(known[name], csv_cell) for name in columns]
        parts, numbers = places.locate_all(lines)
        used, positions = np.unique(parts, return_inverse=True)
        files = pa.array([csv_cell(places.files[part]) for part in used]).take(positions)
        rows.append(pc.binary_join_element_wise(files, pa.array(numbers).cast(pa.string()), rule, *cells, ","))
    order = np.argsort(np.concatenate([lines for _, lines, _ in groups]), kind="stable")
    return _content(pa.concat_arrays(rows).take(order), "\n")


def encoded(cells: pa.Array, encoder: Encoder, of_plain: Callable[[pa.Array], pa.Array] = as_text) -> pa.Array:
    """`of_plain` gives for many plain cells at once what the encoder would give for each."""
    distinct = cells.dictionary_encode(null_encoding="encode")
    texts = as_text(distinct.dictionary)
    needs_care = pc.invert(pc.match_substring_regex(texts, _PLAIN)).fill_null(True)
    careful = pa.array([encoder(text) for text in texts.filter(needs_care).to_pylist()], pa.string())
    return pc.replace_with_mask(of_plain(texts), needs_care, careful).take(distinct.indices)


def _content(*pieces: pa.Array | str) -> bytes:
    joined = pc.binary_join_element_wise(*pieces, "")
    _, offsets, data = joined.buffers()
    return bytes(data[: np.frombuffer(offsets, np.int32)[len(joined)]])
