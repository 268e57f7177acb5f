"""Opening whatever the user gave as data, by its content and not its name."""

import io
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, BinaryIO, NamedTuple

from rulemine.data.arff import ArffSheet, is_arff
from rulemine.data.arrow import memory_sheet, parquet_sheet
from rulemine.data.delimited import DelimitedSheet
from rulemine.data.frames import as_arrow
from rulemine.data.schema import ColumnSpec, ReadOptions
from rulemine.data.sheet import Selection, Sheet
from rulemine.data.text import BLOCK_BYTES, blocks, open_file, unpacked
from rulemine.errors import InputError

Data = Any
"""A path, `-` for standard input, or an Arrow-compatible table."""

_CONVERT = "Convert it to CSV or Parquet."
_OTHER_BINARY = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": ("a workbook or a zip archive", "Save the table as CSV."),
    rb"SQLite format 3\0|.{8}DUCK[\0-\x7f]\0": ("a database", "Export the table as CSV or Parquet."),
    rb"ARROW1\0|FEA1\0": ("an Arrow or Feather file", _CONVERT),
    rb"BZh[1-9]1AY|\xfd7zXZ\0|\x28\xb5\x2f\xfd": ("packed in another way than gzip", "Unpack it."),
    rb"%PDF-": ("a PDF document", "Save the table as CSV."),
}
_OTHER_TEXT = {
    rb'# A decision list\.|# Independent rules\.|\{\n  "format": "rulemine': (
        "a rule file or a report, and data is wanted here",
        "See --help for the order.",
    ),
    rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:': ("JSON or JSON Lines", _CONVERT),
    rb"(?i)\s*<(!doctype|html|table|\?xml)": ("HTML or XML", _CONVERT),
    rb'([^"\n]*\n){0,9}? *```': ("inside a Markdown fence", "Delete the lines that start with ```."),
    rb'([^"\n]*\n){1,9}? *\|? *:?---+:? *\|[-:| ]*\n': ("a Markdown table", "Save it as CSV."),
}


class Held(NamedTuple):
    """The content of a pipe, which could not be read twice."""

    name: str
    content: bytes


class SharedFile(NamedTuple):
    """A file that another machine is to open, and that has to be the very one which the user named."""

    name: str
    path: Path
    version: tuple[int, int] | None

    @staticmethod
    def of(name: str) -> "SharedFile":
        return SharedFile(name, Path(name).resolve(), _version(Path(name)))


class Recorded(io.RawIOBase):
    """A pipe whose start can be read again, up to where it was when the recording stopped."""

    def __init__(self, name: str, pipe: BinaryIO, recording: IO[bytes]) -> None:
        self.name, self.pipe, self.recording, self.is_recording = name, pipe, recording, True

    def read(self, size: int = -1) -> bytes:
        known = self.recording.read(size)
        new = self.pipe.read(size - len(known))
        if self.is_recording:
            self.recording.write(new)
        return known + new

    def rewind(self) -> None:
        self.recording.seek(0)


def name_of(data: Data) -> str:
    if isinstance(data, Held | SharedFile | Recorded):
        return data.name
    if not isinstance(data, str | os.PathLike):
        return "the table"
    return "standard input" if data == "-" else str(data)


def is_pipe(data: Data) -> bool:
    return isinstance(data, str | os.PathLike) and (data == "-" or Path(data).exists()) and not _is_stored(data)


def _is_stored(path: str | os.PathLike[str]) -> bool:
    return path != "-" and (Path(path).is_file() or Path(path).is_dir())


def _is_table(data: Data) -> bool:
    return not isinstance(data, str | os.PathLike | Held | SharedFile | Recorded)


def rereadable(data: Data) -> Data:
    if _is_table(data):
        return as_arrow(data)
    if not is_pipe(data):
        return data
    with _opened(data) as file:
        return Held(name_of(data), file.read())


@contextmanager
def previewable(data: Data) -> Iterator[Data]:
    """Data that can be opened for any number of looks before `last_use`. It does not hold a pipe in memory."""
    if not is_pipe(data):
        yield rereadable(data)
        return
    with _opened(data) as pipe, SpooledTemporaryFile(4 * BLOCK_BYTES) as recording:
        yield Recorded(name_of(data), pipe, recording)


def last_use(data: Data) -> Data:
    """No more of a pipe is recorded, since it will not be opened again."""
    if isinstance(data, Recorded):
        data.is_recording = False
    return data


def selection_of(data: Data, options: ReadOptions, stored: Mapping[str, ColumnSpec]) -> Selection | None:
    """The rows that the options keep. It reads the data, so that has to be rereadable or previewable."""
    if options.where is None:
        return None
    from rulemine.data.sql.where import Where

    return Where(data, options, stored)


@contextmanager
def open_sheet(data: Data, options: ReadOptions, selection: Selection | None = None) -> Iterator[Sheet]:
    with _sheet(data, options) as sheet:
        sheet.selection = selection
        yield sheet


@contextmanager
def _sheet(data: Data, options: ReadOptions) -> Iterator[Sheet]:
    if _is_table(data):
        yield memory_sheet(data, options)
        return
    name = name_of(data)
    with _opened(data) as file:
        chunks = unpacked(file, name)
        start = next(chunks, b"")
        if start.startswith(b"PAR1"):
            yield parquet_sheet(_seekable(file, chain([start], chunks)), name, options)
            return
        _refuse_other_formats(start, _OTHER_BINARY, name)
        text = blocks(chain([start], chunks), name, options.encoding)
        if (first := next(text, None)) is None:
            raise InputError("the file is empty.", name, "It needs column names and rows.")
        if is_arff(first.text):
            yield ArffSheet(name, chain([first], text), options)
        else:
            _refuse_other_formats(first.text, _OTHER_TEXT, name)
            yield DelimitedSheet(name, first, text, options)


def _refuse_other_formats(start: bytes, formats: dict[bytes, tuple[str, str]], name: str) -> None:
    for pattern, (what, fix) in formats.items():
        if re.match(pattern, start[:4096], re.DOTALL):
            raise InputError(f"this is {what}.", name, fix)


@contextmanager
def _opened(data: Data) -> Iterator[BinaryIO]:
    if isinstance(data, Held):
        yield io.BytesIO(data.content)
    elif isinstance(data, Recorded):
        try:
            yield data  # type: ignore[misc]
        finally:
            data.rewind()
    elif data == "-":
        if sys.stdin is None:
            raise InputError("it is closed.", "standard input", "Pipe the data in, or give a path.")
        yield sys.stdin.buffer
    else:
        with open_file(_same_file(data) if isinstance(data, SharedFile) else data) as file:
            yield file


def _version(path: Path) -> tuple[int, int] | None:
    """The size and the time of the last change."""
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.exists() else None


def _same_file(shared: SharedFile) -> Path:
    if _version(shared.path) != shared.version:
        cause = f"a worker does not find the same file at {shared.path}."
        raise InputError(cause, shared.name, "Put it on a disk that all the machines share, under one path.")
    return shared.path


def _seekable(file: BinaryIO, content: Iterator[bytes]) -> BinaryIO:
    """Parquet is read from its end, so piped or gzipped Parquet has to be held whole."""
    if file.seekable():
        position = file.tell()
        file.seek(0)
        if file.read(4) == b"PAR1":
            return file
        file.seek(position)
    return io.BytesIO(b"".join(content))
