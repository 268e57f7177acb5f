"""What CSV, ARFF and JSON Lines share: blocks of lines, which are split into cells side by side."""

import csv
import io
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.csv

from rulemine.data.sheet import Batch, Lines, Sheet, T
from rulemine.data.text import Block, row_too_long
from rulemine.errors import InputError
from rulemine.limits import MAX_ROW_BYTES
from rulemine.parallel import in_threads

COLUMN_BYTES = 16_384
"""Each column of a batch costs a few calls, so a wide file is taken in larger blocks."""


class TextSheet(Sheet):
    """pyarrow splits the blocks that hold only plain rows; the format tidies the others."""

    body: Iterator[Block]

    @abstractmethod
    def parse(self, block: Block, wanted: Sequence[str]) -> Batch: ...

    def _map(self, work: Callable[[Batch], T], wanted: Sequence[str], jobs: int | None) -> Iterator[T]:
        def process(block: Block) -> tuple[T, Block | None]:
            batch = self.parse(block, wanted)
            return work(batch), batch.unfinished

        def attempt(block: Block) -> tuple[Block, tuple[T, Block | None] | InputError]:
            try:
                return block, process(block)
            except InputError as error:
                return block, error

        # Each block is parsed as if it began a row. Where that proves wrong, it is parsed again.
        unfinished = None
        for block, outcome in in_threads(
            attempt, _at_least(self.body, max(len(wanted) * COLUMN_BYTES, self.batch_bytes)), jobs, first_alone=True
        ):
            if unfinished:
                outcome = process(Block(unfinished.text + block.text, unfinished.line))
            if isinstance(outcome, InputError):
                raise outcome
            result, unfinished = outcome
            if unfinished and len(unfinished.text) > MAX_ROW_BYTES:
                raise row_too_long(self.place(unfinished.line))
            yield result
        if unfinished:
            fix = 'Close it. Inside a quoted cell, a quote is written twice: "5"" pipe".'
            raise InputError("a quote opens in this row and is never closed.", self.place(unfinished.line), fix)

    def split_plain(self, block: Block, wanted: Sequence[str], quote: str) -> Batch | None:
        """The block's rows, or None unless pyarrow finds just those that `row_lines` does."""
        # An extra row is appended. A quote that is left open swallows it, and the count of rows then comes out wrong.
        sentinel = (self.separator * (len(self.names) - 1) or "?") + "\n"
        # If the cells do not fit the expected types, they are read again as text.
        attempts = [self.expected, {}] if self.expected else [{}]
        for types in attempts:
            with suppress(pa.ArrowInvalid):
                table = self._split(block.text + sentinel.encode(), wanted, (self.separator, quote), types)
                break
        else:
            return None
        if (lines := self.row_lines(block, table.num_rows - 1)) is None:
            return None
        return Batch({name: table[name].chunk(0).slice(0, len(lines)) for name in wanted}, lines)

    def row_lines(self, block: Block, rows: int) -> Lines | None:
        """The lines that are not empty, if there is one for each of these rows."""
        ends = np.frombuffer(block.text, np.uint8) == ord("\n")
        if np.count_nonzero(ends) == rows:
            return range(block.line, block.line + rows)
        lines = block.line + np.flatnonzero(np.diff(np.flatnonzero(ends), prepend=-1) > 1)
        return lines if len(lines) == rows else None

    def gather(self, rows: Iterable[Sequence[str | None]], wanted: Sequence[str]) -> dict[str, pa.Array]:
        """Columns from rows. Going through CSV is quicker than building the arrays cell by cell."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\r\n")
        writer.writerow(self.names)
        writer.writerows(rows)
        table = self._split(text.getvalue().encode(), wanted, (",", '"'), {})
        return {name: table[name].chunk(0)[1:] for name in wanted}

    def _split(
        self, text: bytes, wanted: Sequence[str], marks: tuple[str, str], types: dict[str, pa.DataType]
    ) -> pa.Table:
        separator, quote = marks
        # Neighbouring cells share their place in the processor's cache, so columns are converted in the file's order.
        chosen = set(wanted)
        return pyarrow.csv.read_csv(
            pa.py_buffer(text),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=self.names),
            pyarrow.csv.ParseOptions(delimiter=separator, quote_char=quote, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(self.names, pa.string()) | types,
                include_columns=[name for name in self.names if name in chosen] or self.names[:1],
                null_values=["", "?"] if types else [""],
                strings_can_be_null=True,
            ),
        )


def _at_least(blocks: Iterator[Block], size: int) -> Iterator[Block]:
    for first in blocks:
        texts = [first.text]
        while sum(map(len, texts)) < min(size, MAX_ROW_BYTES * 4) and (block := next(blocks, None)):
            texts.append(block.text)
        yield Block(b"".join(texts), first.line)
