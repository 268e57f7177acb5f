"""Finding a CSV file's separator, and the row of names there or in a workbook."""

import csv
import io
import logging
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from rulemine.data.header_notes import is_line_of_types, is_line_of_units, is_number, is_text_above_numbers, roles_in
from rulemine.data.places import Places
from rulemine.data.schema import ReadOptions
from rulemine.errors import InputError
from rulemine.limits import MAX_ROW_BYTES

log = logging.getLogger(__name__)
csv.field_size_limit(2 * MAX_ROW_BYTES)

SEPARATORS = "\t;|,"
"""The comma comes last, since it is the likeliest to be part of a cell."""
SAMPLE_ROWS, SAMPLE_CELLS, FEWEST_ROWS = 100, 20_000, 20
MAX_NOTES = 3
"""Lines between the names and the data."""
_TOTALS = ("total", "totals", "grand total", "sum", "summe", "gesamt", "合计", "总计", "合計")


class Record(NamedTuple):
    line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


class Header(NamedTuple):
    separator: str
    names: list[str]
    """Empty where a column has no name."""
    line: int
    body_line: int
    roles: Sequence[str] = ()
    doubt: InputError | None = None
    """Why the first row of the body may be no data."""

    @property
    def column_names(self) -> list[str]:
        return [name or f"column{j + 1}" for j, name in enumerate(self.names)]

    @property
    def nameless(self) -> set[str]:
        return {name for name, typed in zip(self.column_names, self.names, strict=True) if not typed}

    @property
    def role_of(self) -> dict[str, str]:
        return {name: role for name, role in zip(self.column_names, self.roles, strict=False) if role}


def find_header(text: bytes, source: str, options: ReadOptions) -> Header:
    hint = re.match(r'"?sep=(.)"?[,;\t]*\n', text[: text.find(b"\n") + 1].decode(), re.IGNORECASE)
    first_line = options.header_line or (2 if hint else 1)
    candidates = options.separator or (hint[1] if hint else SEPARATORS)
    present = [each for each in candidates if each.encode() in text or each == candidates[-1]]
    samples = {each: _records(text, each, first_line) for each in present}
    separator = max(samples, key=lambda each: _agreement(samples[each]))
    return header_among(samples[separator], separator, first_line, Places((source,)), options)


def warn_of_totals(cells: Sequence[str], place: str) -> None:
    """Of a table's last row."""
    word, *others = [cell for each in cells if (cell := each.strip(' "\n:'))] or [""]
    if word.lower() in _TOTALS and others and all(cell[-1].isdecimal() for cell in others):
        log.warning("%s looks like a row of totals, and is read as data. Delete it if it is not.", place)


def header_among(
    records: list[Record], separator: str, first_line: int, places: Places, options: ReadOptions
) -> Header:
    source = places.files[0]
    records = records if options.header_line else _without_title(records)
    if not any(record.filled for record in records):
        raise InputError("there is no table in this file.", source, "It needs column names and rows.")
    head, *rows = records
    if options.header is False:
        return Header(separator, [f"column{j + 1}" for j in range(len(head.cells))], head.line, head.line)
    if options.header is None and not options.header_line and _looks_like_data(head, rows):
        fix = "Give --no-header if the file has no column names, or --header if these are the names."
        raise InputError("the first row looks like data, not names.", places.text(head.line), fix)
    if head.line > first_line:
        log.info("%s: the header is on %s %d; --header-line names another.", source, places.counts_in, head.line)
    return _below_notes(Header(separator, head.cells, head.line, head.last_line + 1), rows, places, options)


def _below_notes(header: Header, records: list[Record], places: Places, options: ReadOptions) -> Header:
    """The header with the lines of types, roles and units that follow it."""
    if options.header:
        return header
    records = [record for record in records if len(record.cells) == len(header.names)]
    previous = None
    for at, record in enumerate(records[:MAX_NOTES]):
        if record.line != header.body_line:
            break
        below = [each.cells for each in records[at + 1 :]]
        # The next lines may be notes too, so what the columns hold is judged from the lines after those.
        data = below[MAX_NOTES - 1 - at :] or below[-1:]
        if previous == "types" and (roles := roles_in(record.cells, below)) is not None:
            previous, header = "roles", header._replace(roles=roles)
        elif below and is_line_of_types(record.cells, below[0], data):
            previous = "types"
        elif is_line_of_units(record.cells, data):
            previous = "units"
        else:
            if is_text_above_numbers(record.cells, below):
                cause = "this row has text in every column of numbers."
                fix = "Delete it if it holds units or notes, or give --header if it is data."
                header = header._replace(doubt=InputError(cause, places.text(record.line), fix))
            break
        skipped = f"{places.counts_in} {record.line}"
        log.warning("%s: skipped %s, of %s. If it is data, give --header.", places.files[0], skipped, previous)
        header = header._replace(body_line=record.last_line + 1)
    return header


def _records(text: bytes, separator: str, first_line: int) -> list[Record]:
    lines = map(bytes.decode, islice(io.BytesIO(text), first_line - 1, None))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    records, line = [], first_line
    for cells in islice(reader, SAMPLE_ROWS):
        records.append(Record(line, first_line + reader.line_num - 1, list(map(str.strip, cells))))
        line = first_line + reader.line_num
        if len(records) >= FEWEST_ROWS and len(records) * len(cells) > SAMPLE_CELLS:
            break
    return records


def _usual_width(records: list[Record]) -> tuple[int, int]:
    """The most common number of cells, and how many rows have it."""
    widths = Counter(len(record.cells) for record in records if record.filled)
    return max(widths.items(), key=lambda item: (item[1], item[0]), default=(0, 0))


def _agreement(records: list[Record]) -> tuple[bool, int, int]:
    """How well a separator makes a table. Quotes left at the edges of cells speak against it."""
    width, rows = _usual_width(records)
    split_in_quotes = sum(any(cell.count('"') == 1 for cell in record.cells if '"' in cell) for record in records)
    return width > 1, 2 * rows - split_in_quotes, width


def _without_title(records: list[Record]) -> list[Record]:
    """Skip titles and notes: rows with much less in them than the table has."""
    width, _ = _usual_width(records)
    fullest = max((record.filled for record in records), default=0)

    def is_note(record: Record) -> bool:
        is_comment = bool(record.cells) and record.cells[0].startswith("#") and len(record.cells) != width
        is_short = 2 * record.filled <= min(width, fullest) and not (width == 2 and _is_index_header(record))
        return not record.filled or is_comment or is_short

    start = next((at for at, record in enumerate(records) if not is_note(record)), 0)
    # Notes such as "Exported, 2024-01-01" fill several cells, but an empty row sets them apart.
    for at in range(start + 1, min(start + 10, len(records) - 1)):
        above, below = records[start:at], records[at + 1]
        if not records[at].filled and below.filled > max(record.filled for record in above):
            return records[at + 1 :] if _is_all_words(below) else records[start:]
    return records[start:]


def _is_index_header(record: Record) -> bool:
    return len(record.cells) == 2 and not record.cells[0]


def _is_all_words(record: Record) -> bool:
    return not any(is_number(cell) for cell in record.cells)


def _looks_like_data(head: Record, rows: list[Record]) -> bool:
    rows = [row for row in rows if row.cells != head.cells and len(row.cells) == len(head.cells)]
    numbers, recurring = [], 0
    for j, name in enumerate(head.cells):
        below = [row.cells[j] for row in rows if row.cells[j] not in ("", "?")]
        if name in below:
            recurring += 1
        if is_number(name):
            numbers.append(name)
        elif name not in ("", "?", "NA") and below and all(map(is_number, below)):
            return False
    # Years, and the 0, 1, 2 of a data frame, are names.
    counts_up = len(numbers) > 1 and all(map(str.isdecimal, numbers)) and numbers == sorted(set(numbers), key=float)
    return (bool(numbers) and not counts_up) or 2 * recurring > len(head.cells)
