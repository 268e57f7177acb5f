"""A look into a workbook's zip archive, before the library that would unpack any amount of it."""

import io
import logging
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from functools import reduce

import numpy as np

from rulemine.errors import InputError
from rulemine.limits import FREE_EXPANSION_BYTES, MAX_EXPANSION, MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS, MEGABYTE

log = logging.getLogger(__name__)

AS_CSV = "Save the table as CSV, which is read at any size."

_SHARED_TEXT = re.compile(rb't="s"[^>]*>\s*<(?:\w+:)?v>([0-9]{1,9})')
_COLUMN = re.compile(rb' r="([A-Z]{1,3})[0-9]')
_FILLED_CELL = re.compile(
    rb'<(?:\w+:)?c(?: \w+="\w*")*? r="([A-Z]{1,3})([0-9]{1,9})"(?: \w+="\w*")*+ ?>\s*<(?:\w+:)?[vfi]'
)
_NO_RESULT = re.compile(rb'<c r="(\w+)"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def too_large(source: str) -> InputError:
    cause = f"this workbook unpacks to more than the limit of {MAX_WORKBOOK_BYTES // MEGABYTE} MB."
    return InputError(cause, source, AS_CSV)


def too_many_cells(place: str) -> InputError:
    cause = f"a sheet spans more than the limit of {MAX_WORKBOOK_CELLS:,} cells."
    return InputError(cause, place, f"Look for a stray cell far from the table. {AS_CSV}")


def damaged(source: str, error: Exception) -> InputError:
    return InputError(f"the workbook is damaged: {error}.", source, "Save or fetch it again.")


def check_archive(content: bytes, source: str) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if not any(name.lower().endswith("workbook.xml") for name in archive.namelist()):
                cause = "this is a zip archive, or a workbook of another format than .xlsx."
                raise InputError(cause, source, "Unpack it, or save the table as .xlsx or CSV.")
            _check_size(sum(member.file_size for member in archive.infolist()), len(content), source)
            _check_members(_unpacked(archive), source)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeError) as error:
        raise damaged(source, error) from None


def _check_size(unpacked: int, packed: int, source: str) -> None:
    if unpacked > MAX_WORKBOOK_BYTES:
        raise too_large(source)
    if unpacked > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * packed):
        raise InputError(f"it unpacks to more than the limit of {MAX_EXPANSION} times its size.", source, AS_CSV)


def _unpacked(archive: zipfile.ZipFile) -> Iterator[tuple[str, bytes]]:
    """The archive may understate the size of a member, so the bytes are counted. The shared texts come first."""
    for member in sorted(archive.infolist(), key=lambda member: not _holds_texts(member.filename)):
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile(f"{member.filename} is packed in an unusual way")
        stated = member.file_size
        member.file_size += 1
        with archive.open(member) as file:
            content = file.read(stated + 1)
        if len(content) > stated:
            raise zipfile.BadZipFile(f"{member.filename} is larger than the archive says")
        yield member.filename, content


def _holds_texts(name: str) -> bool:
    return name.lower().endswith("sharedstrings.xml")


def _size_of_texts(sheet: bytes, lengths: np.ndarray) -> int:
    """Of the shared texts in its cells. Those of short texts are not looked up, but bounded by the sheet's own size."""
    if (most := sheet.count(b't="s"') * int(lengths.max())) <= len(sheet):
        return most
    return int(lengths.take(np.array(_SHARED_TEXT.findall(sheet), "S9").astype(np.int64), mode="clip").sum())


def _spans_too_many_cells(sheet: bytes) -> bool:
    """The library makes room for the rectangle around the filled cells, whatever size the sheet states."""
    if not (width := max(map(_column_number, set(_COLUMN.findall(sheet))), default=0)):
        return False
    # Going through the cells is slow, so it waits for a row whose first digit and length allow it to be too far down.
    rows = str(MAX_WORKBOOK_CELLS // width)
    far_row = rf' r="[A-Z]++(?:[{rows[0]}-9]|[0-9]{{2}})[0-9]{{{len(rows) - 1}}}'
    if not re.search(far_row.encode(), sheet):
        return False
    return _area(map(re.Match.groups, _FILLED_CELL.finditer(sheet))) > MAX_WORKBOOK_CELLS


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def _area(cells: Iterable[tuple[bytes, ...]]) -> int:
    """Of the rectangle around cells, each given by the letters of its column and the digits of its row."""
    letters, digits = set(), set()
    for column, row in cells:
        letters.add(column)
        digits.add(row)
    columns, rows = list(map(_column_number, letters)), list(map(int, digits))
    return (max(columns) - min(columns) + 1) * (max(rows) - min(rows) + 1) if rows else 0


def _check_members(members: Iterator[tuple[str, bytes]], source: str) -> None:
    """A text is stored once however many cells hold it, so the cells may take far more room than the file."""
    lengths, size = np.zeros(1, np.int64), 0
    for name, content in members:
        if _holds_texts(name):
            lengths = np.array([*map(len, re.split(rb"<(?:\w+:)?si\b", content)[1:]), 0])
            continue
        if _spans_too_many_cells(content):
            raise too_many_cells(source)
        size += _size_of_texts(content, lengths)
        if b"</f>" in content and (formula := _NO_RESULT.search(content)):
            log.warning(
                "%s has formulas with no stored result, as in cell %s, and they are read as gaps."
                " Open it in a spreadsheet program and save it.",
                *(source, formula[1].decode()),
            )
    if size > MAX_WORKBOOK_BYTES:
        raise too_large(source)
