"""Quotes in CSV that were not meant to enclose a cell, as in `5" pipe`."""

import re
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from rulemine.data.text import Block
from rulemine.errors import InputError

_FIX = 'Put the whole cell in quotes, and write each quote inside it twice: "5"" pipe".'


class Quotes:
    def __init__(self, separator: str, place: Callable[[int], str]) -> None:
        self.separator, self.place = separator, place
        mark, spaces = rf"\x{ord(separator):02x}", "" if separator == " " else " *"
        field = rf'{spaces}(?:"(?:[^"]|"")*"{spaces}|[^" {mark}\n][^{mark}\n]*|)'
        self._well_formed = rf"\A(?:{field}[{mark}\n])*\z"
        self._quoted = re.compile(rf'(?<![^{mark}\n]){spaces}("(?:[^"]++|"")*+)(?:"([^{mark}\n]*+)|\Z)')

    def are_well_formed(self, block: Block) -> bool:
        if b'"' not in block.text:
            return True
        return bool(pc.match_substring_regex(pa.scalar(block.text), self._well_formed).as_py())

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


def _shape(cell: str) -> str:
    """The cell with each number as `9` and each run of other text as `a`, so `A1` and `B27` are both `a9`."""
    return re.sub("[^9]+", "a", re.sub("[-+.0-9]*[0-9]", "9", cell.strip()))
