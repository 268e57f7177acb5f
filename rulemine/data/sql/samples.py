"""What a whole column holds, gathered in bounded memory and whatever the boundaries of the batches."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa

from rulemine.data.cells import Cells, encode
from rulemine.data.schema import ReadOptions
from rulemine.data.sheet import Batch, Sheet, T, line_numbers
from rulemine.data.sources import Data, open_sheet
from rulemine.data.spelling import GAP_WORDS
from rulemine.data.table import Indices
from rulemine.errors import InputError

DISTINCT_CELLS = 10_000
"""So many different cells show what kind a column is."""
ROWS = 200_000
"""Counts are scaled down to about this many rows."""


class Sample:
    """A column's first distinct cells, with their counts and the line on which each first stands."""

    def __init__(self, name: str) -> None:
        self.name, self.were_text = name, True
        self.distinct = pa.array([], pa.string())
        self.counts: Indices = np.zeros(0, np.int64)
        self.lines: Indices = np.zeros(0, np.int64)
        self.is_complete = True
        """Whether it has every distinct cell that it was shown."""

    def add(self, cells: Cells, lines: Indices, most: float) -> None:
        """It stops counting at the row that would take it past `most` distinct cells."""
        known, rows = len(self.distinct), np.flatnonzero(cells.codes >= 0)
        merged = pa.concat_arrays([self.distinct, cells.distinct]).dictionary_encode()
        codes = merged.indices.to_numpy()[known:][cells.codes[rows]]
        if (is_beyond := codes >= most).any():
            self.is_complete, codes = False, codes[: is_beyond.argmax()]
        size = int(min(len(merged.dictionary), most))
        is_new = codes >= known
        _, firsts = np.unique(codes[is_new], return_index=True)
        self.lines = np.append(self.lines, lines[rows[: len(codes)][is_new][firsts]])
        self.counts = np.pad(self.counts, (0, size - known)) + np.bincount(codes, minlength=size)
        self.distinct, self.were_text = merged.dictionary[:size], cells.were_text

    @property
    def values(self) -> int:
        """The cells so far, apart from words such as `NA`."""
        is_word = Cells(self.name, self.distinct, self.counts[:0], str).among(GAP_WORDS)
        return int(self.counts[~is_word].sum())

    def cells(self, place: Callable[[int], str]) -> Cells:
        scale = max(1, self.counts.sum() / ROWS)
        codes = np.repeat(np.arange(len(self.counts), dtype=np.int16), np.ceil(self.counts / scale).astype(int))
        return Cells(self.name, self.distinct, codes, lambda row: place(self.lines[codes[row]]), self.were_text)


def samples_of(data: Data, options: ReadOptions, names: Sequence[str], enough: float = np.inf) -> dict[str, Sample]:
    """A column's sample ends with the batch in which it has had `enough` cells that are not gaps."""
    samples = {name: Sample(name) for name in names}

    def distinct_cells(_: Sheet, batch: Batch) -> tuple[dict[str, Cells], Indices]:
        wanted = [name for name in names if samples[name].is_complete]
        return {name: encode(name, batch.cells[name], batch.gap_marks, str) for name in wanted}, line_numbers(
            batch.lines
        )

    for columns, lines in scan(data, options, names, distinct_cells) if names else ():
        for name, cells in columns.items():
            if samples[name].is_complete:
                samples[name].add(cells, lines, min(enough, DISTINCT_CELLS))
                samples[name].is_complete &= samples[name].values < enough
        if not any(sample.is_complete for sample in samples.values()):
            break
    return samples


def scan(data: Data, options: ReadOptions, names: Sequence[str], work: Callable[[Sheet, Batch], T]) -> Iterator[T]:
    # The run itself will meet the same fault in the file, after reporting on the rows above it.
    with open_sheet(data, options.for_a_look) as sheet, suppress(InputError):
        yield from sheet.map(lambda batch: work(sheet, batch), names, options.jobs)
