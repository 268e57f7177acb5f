"""Quotes in CSV: those that enclose a cell of several lines, and those that enclose none, as in `5" pipe`."""

import re
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.data.table import Indices
from rulemine.data.text import Block
from rulemine.errors import InputError
from rulemine.limits import MAX_ROW_BYTES

_FIX = 'Put the whole cell in quotes, and write each quote inside it twice: "5"" pipe".'


class Quotes:
    def __init__(self, separator: str, place: Callable[[int], str]) -> None:
        self.separator, self.place = separator, place
        mark, spaces = rf"\x{ord(separator):02x}", "" if separator == " " else " *"
        field = rf'{spaces}(?:"(?:[^"]|"")*"{spaces}|[^" {mark}\n][^{mark}\n]*|)'
        self._well_formed = rf"\A(?:{field}[{mark}\n])*\z"
        self._strict = rf'\A(?:(?:"(?:[^"]|"")*"|[^"{mark}\n]*)[{mark}\n])*\z'
        self._padded, self._blank = rf'(?m)(?:^|{mark}) +"', rf'^[\s"{mark}]*$'
        self._quoted = re.compile(rf'(?<![^{mark}\n]){spaces}("(?:[^"]++|"")*+)(?:"([^{mark}\n]*+)|\Z)')

    def are_well_formed(self, block: Block) -> bool:
        return b'"' not in block.text or _matches(block, self._well_formed)

    def are_strict(self, block: Block) -> bool:
        """Whether there are quotes only right around cells and, doubled, inside those."""
        return b'"' not in block.text or _matches(block, self._strict)

    def are_padded(self, block: Block) -> bool:
        """Whether spaces may stand before an opening quote, which pyarrow would then take for text."""
        return _matches(block, self._padded)

    def first_lines(self, block: Block, width: int) -> Indices | None:
        """The line on which each record starts, or None if one of several lines may be empty or have to be refused."""
        if not self.are_strict(block):
            return None
        lines = block.lines
        quotes, separators = (pc.count_substring(lines, each).to_numpy() for each in ('"', self.separator))
        starts = np.flatnonzero((np.cumsum(quotes) - quotes) % 2 == 0)
        sizes = np.add.reduceat(pc.binary_length(lines).to_numpy(), starts)
        has_several_lines = np.diff(starts, append=len(lines)) > 1
        looks_like_rows = np.logical_and.reduceat(separators == width - 1, starts)
        may_be_empty = pc.match_substring_regex(lines.take(starts), self._blank).to_numpy(zero_copy_only=False)
        if (has_several_lines & (looks_like_rows | may_be_empty | (sizes > MAX_ROW_BYTES))).any():
            return None
        return block.line + starts[sizes > 1]

    def mended(self, block: Block) -> str:
        """Text after a closing quote shows a stray quote. Within one cell it is kept as typed."""
        text = block.text.decode()

        def requoted(match: re.Match[str]) -> str:
            inside, after = match.groups("")
            if not after.strip():
                return match[0]
            if "\n" in inside or self.separator in inside:
                cause = f"a quote opens in this row, and the one that closes it is followed by {after.strip()[:30]!r}."
                raise InputError(cause, self.place(block.line + text.count("\n", 0, match.start())), _FIX)
            return '"' + match[0].replace('"', '""') + '"'

        return self._quoted.sub(requoted, text)

    def check_record(self, lines: list[str], width: int, line: int) -> None:
        """Refuse a record of several lines if each looks like a whole row of the same table."""
        rows = [each.split(self.separator) for each in lines]
        is_prose = (
            any(f"{self.separator} " in each for each in lines) and f"{self.separator} " not in lines[0].split('"')[0]
        )
        if width == 1 or is_prose or any(len(row) != width for row in rows):
            return
        columns = [cells for cells in zip(*rows, strict=True) if '"' not in "".join(cells)]
        shapes = [{_shape(cell) for cell in cells if cell.strip()} for cells in columns]
        if all(len(each) <= 1 for each in shapes) and any("9" in shape for each in shapes for shape in each):
            cause = f"a quote opens in this row and swallows the next {len(lines) - 1} of the rows."
            raise InputError(cause, self.place(line), _FIX)


def cut_between_records(blocks: Iterator[Block]) -> Iterator[Block]:
    """Pass the lines of an open quote on to the next block, which spares both from being parsed in Python.

    A stray quote misleads this. That does no harm, since a block may end with any line.
    """
    rest = None
    for block in blocks:
        text, line = Block(rest.text + block.text, rest.line) if rest else block
        end, rest = len(text), None
        is_open = b'"' in text and text.count(b'"') % 2 == 1
        while is_open:
            start = text.rfind(b"\n", 0, text.rfind(b'"', 0, end)) + 1
            is_open, end = text.count(b'"', start, end) % 2 == 0, start
        if 0 < end < len(text):
            text, rest = text[:end], Block(text[end:], line + text.count(b"\n", 0, end))
        yield Block(text, line)
    if rest:
        yield rest


def _matches(block: Block, pattern: str) -> bool:
    return bool(pc.match_substring_regex(pa.scalar(block.text), pattern).as_py())


def _shape(cell: str) -> str:
    """The cell with each number as `9` and each run of other text as `a`, so `A1` and `B27` are both `a9`."""
    return re.sub("[^9]+", "a", re.sub("[-+.0-9]*[0-9]", "9", cell.strip()))
