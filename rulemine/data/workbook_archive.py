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
_STATED_CORNERS = re.compile(rb'<dimension ref="([A-Z]{1,3})([0-9]{1,9}):([A-Z]{1,3})([0-9]{1,9})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})([0-9]{1,9})"[^>/]*><[vfi]')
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
    """The archive may understate the size of a member, so the bytes are counted."""
    for member in archive.infolist():
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile(f"{member.filename} is packed in an unusual way")
        stated = member.file_size
        member.file_size += 1
        with archive.open(member) as file:
            content = file.read(stated + 1)
        if len(content) > stated:
            raise zipfile.BadZipFile(f"{member.filename} is larger than the archive says")
        yield member.filename, content


def _spans_too_many_cells(sheet: bytes) -> bool:
    """The library makes room for the whole rectangle. The stated one also takes in cells that only have a format."""
    stated = _STATED_CORNERS.search(sheet, 0, 4096)
    if not stated or _area([stated.group(1, 2), stated.group(3, 4)]) <= MAX_WORKBOOK_CELLS:
        return False
    return _area(map(re.Match.groups, _FILLED_CELL.finditer(sheet))) > MAX_WORKBOOK_CELLS


def _area(cells: Iterable[tuple[bytes, ...]]) -> int:
    """Of the rectangle around cells, each given by the letters of its column and the digits of its row."""
    letters, digits = set(), set()
    for column, row in cells:
        letters.add(column)
        digits.add(row)
    columns = [reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, each, 0) for each in letters]
    rows = list(map(int, digits))
    return (max(columns) - min(columns) + 1) * (max(rows) - min(rows) + 1) if rows else 0


def _check_members(members: Iterator[tuple[str, bytes]], source: str) -> None:
    """A text is stored once however many cells hold it, so the cells may take far more room than the file."""
    lengths, uses = np.zeros(1, np.int64), [np.zeros(0, np.int64)]
    for name, content in members:
        if name.lower().endswith("sharedstrings.xml"):
            lengths = np.array([*map(len, re.split(rb"<(?:\w+:)?si\b", content)[1:]), 0])
            continue
        if _spans_too_many_cells(content):
            raise too_many_cells(source)
        uses.append(np.array(_SHARED_TEXT.findall(content), "S9").astype(np.int64))
        if b"</f>" in content and (formula := _NO_RESULT.search(content)):
            log.warning(
                "%s has formulas with no stored result, as in cell %s, and they are read as gaps."
                " Open it in a spreadsheet program and save it.",
                *(source, formula[1].decode()),
            )
    if lengths.take(np.concatenate(uses), mode="clip").sum() > MAX_WORKBOOK_BYTES:
        raise too_large(source)
