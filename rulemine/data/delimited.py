"""CSV and TSV, as spreadsheets save them and people type them."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.data.arrays import has_blank
from rulemine.data.header import Header, warn_of_totals
from rulemine.data.quotes import Quotes, cut_between_records
from rulemine.data.schema import EmptyRecords, ReadOptions
from rulemine.data.sheet import Batch, Fault, Lines, line_numbers
from rulemine.data.text import Block, row_too_long
from rulemine.data.text_sheet import TextSheet
from rulemine.errors import InputError
from rulemine.limits import MAX_ROW_BYTES

_END = "\ue000end"
"""A line put after a block. It ends up inside the last row only if a quote was left open."""


class DelimitedSheet(TextSheet):
    def __init__(self, source: str, header: Header, first: Block, rest: Iterator[Block], options: ReadOptions) -> None:
        super().__init__(source, header.column_names, {}, options)
        self.nameless, self.roles = header.nameless, header.role_of
        self._first_named = next((name for name in header.names if name), self.names[0])
        self.separator, self.header, self.doubt = header.separator, header.names, header.doubt
        self.quotes = Quotes(self.separator, self.places.text)
        mark = rf"\x{ord(self.separator):02x}"
        spaces = "[" + " \t".replace(self.separator, "") + "]*"
        field = rf'{spaces}(?:"{spaces}"{spaces})?'
        self._filler = rf"(?:{field}(?:{mark}{field})+|{spaces})\n"
        """A line that is an empty record, or blank."""
        body = first.text.split(b"\n", header.body_line - 1)[-1]
        self.body = chain([Block(body, header.body_line)], rest)
        if options.empty_records is not EmptyRecords.KEEP:
            self.body = self._without_padding(self.body)
        self.body = cut_between_records(self.body)

    def _without_padding(self, blocks: Iterator[Block]) -> Iterator[Block]:
        """Hold back the filler at the end of each block, until more data shows that it is not the file's end."""
        held: list[Block] = []
        last = None
        filler = re.compile(self._filler.encode())
        for text, line in blocks:
            end = len(text)
            while end and filler.fullmatch(text, start := text.rfind(b"\n", 0, end - 1) + 1, end):
                end = start
            if end:
                yield from held
                yield (last := Block(text[:end], line))
                held = []
            if end < len(text):
                held.append(Block(text[end:], line + text.count(b"\n", 0, end)))
        self.padding = sum(self.separator.encode() in each for block in held for each in block.text.split(b"\n"))
        if last:
            self._warn_of_totals(last)

    def _warn_of_totals(self, last: Block) -> None:
        line = last.text[last.text.rfind(b"\n", 0, -1) + 1 :].decode()
        warn_of_totals(line.split(self.separator), self.place(last.line + last.text.count(b"\n") - 1))

    def parse(self, block: Block, wanted: Sequence[str]) -> Batch:
        if not self.quotes.are_strict(block):
            if not self.quotes.are_well_formed(block):
                return self._tidy(block, self.quotes.mended(block), wanted)
            if self.quotes.are_padded(block):
                return self._tidy(block, block.text.decode(), wanted)
        batch = self.split_plain(block, list({self._first_named, *wanted}), '"')
        if batch is None or self._may_repeat_header(batch):
            return self._tidy(block, block.text.decode(), wanted)
        if not all(map(has_blank, batch.cells.values())):
            return batch
        are_filler = pc.match_substring_regex(block.lines, f"^{self._filler}").to_numpy(zero_copy_only=False)
        if not (empty := are_filler[line_numbers(batch.lines) - block.line]).any():
            return batch
        # In a table of one column, such a line is blank, and no record.
        return replace(batch, empty=empty) if len(self.names) > 1 else batch.without(empty)

    def row_lines(self, block: Block, rows: int) -> Lines | None:
        """A quoted cell may run over several lines."""
        if (lines := super().row_lines(block, rows)) is None:
            lines = self.quotes.first_lines(block, len(self.names))
        return lines if lines is not None and len(lines) == rows else None

    def _may_repeat_header(self, batch: Batch) -> bool:
        key, cells = self._first_named, batch.cells[self._first_named]
        return not pa.types.is_floating(cells.type) and bool(pc.any(pc.equal(cells, key)).as_py())

    def _tidy(self, block: Block, text: str, wanted: Sequence[str]) -> Batch:
        physical = (text + _END).split("\n")
        reader = csv.reader((each + "\n" for each in physical), delimiter=self.separator, skipinitialspace=True)
        rows: list[list[str]] = []
        lines, empty, faults = [], [], []
        unfinished, start = None, 0
        for cells in reader:
            line, record = block.line + start, physical[start : reader.line_num]
            start = reader.line_num
            if start == len(physical):
                if len(record) > 1:
                    unfinished = Block(block.text.split(b"\n", line - block.line)[-1], line)
                break
            if len(record) > 1:
                self._check_long_record(record, line)
            is_filled = bool("".join(cells).strip())
            # A lone pair of quotes is how a table of one column writes a gap.
            is_row = is_filled or len(cells) > 1 or (len(self.names) == 1 and '"' in record[0])
            if not is_row or cells == self.header:
                continue
            if len(cells) != len(self.names):
                if is_filled and (fault := self._width_fault(cells, line)):
                    faults.append(fault)
                    continue
                cells = (cells + [""] * len(self.names))[: len(self.names)]
            rows.append(cells)
            lines.append(line)
            empty.append(not is_filled and len(cells) > 1)
        return Batch(
            self.gather(rows, wanted),
            np.array(lines, np.int64),
            empty=np.array(empty, bool),
            faults=tuple(faults),
            unfinished=unfinished,
        )

    def _check_long_record(self, record: list[str], line: int) -> None:
        if sum(len(each.encode()) + 1 for each in record) > MAX_ROW_BYTES:
            raise row_too_long(self.place(line))
        self.quotes.check_record(record, len(self.names), line)

    def _width_fault(self, cells: list[str], line: int) -> Fault | None:
        """The fault of a row of the wrong width. It has none if it differs only by separators at the end of a line."""
        width = len(self.names)
        if not "".join(cells[width:]).strip() and not any(self.header[len(cells) :]):
            return None
        noun = "fields" if len(cells) > 1 else "field"
        cause = f"this row has {len(cells)} {noun} where the header has {width}: "
        cause += repr(self.separator.join(cells)[:50])
        fix = f"Give every row one field for each column, and quote any cell that holds {self.separator!r}."
        return self.fault(InputError(cause, self.place(line), fix), [line])
