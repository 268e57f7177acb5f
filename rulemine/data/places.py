"""Where a row stands, when its number alone does not say so."""

from typing import NamedTuple

import numpy as np

from rulemine.data.table import Indices

LINES_OF_A_PART = 2**40
"""The rows of a folder's second part are numbered on from here, and so on. One number then orders and finds a row."""


class Places(NamedTuple):
    files: tuple[str, ...]
    """A file, a sheet of a workbook, or the parts of a folder."""
    counts_in: str = "line"

    def locate(self, line: int) -> tuple[str, int]:
        """The file, and the line or row in it."""
        part, line = divmod(int(line), LINES_OF_A_PART)
        return self.files[part], line

    def locate_all(self, lines: Indices) -> tuple[Indices, Indices]:
        """The same, with each file as its position in `files`."""
        return np.divmod(lines.astype(np.int64), LINES_OF_A_PART)

    def text(self, line: int, seen_from: int | None = None) -> str:
        """Such as `a.csv, line 7`. The file is left out if the row `seen_from` is in it too."""
        file, number = self.locate(line)
        is_known = seen_from is not None and self.locate(seen_from)[0] == file
        return f"{self.counts_in} {number}" if is_known else f"{file}, {self.counts_in} {number}"


NOWHERE = Places(("",))
