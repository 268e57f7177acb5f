"""Opening one file as the format that its content shows, whatever its name."""

import io
import logging
import re
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import chain
from typing import Any, BinaryIO

from rulemine.data.arrow import parquet_sheet
from rulemine.data.delimited import DelimitedSheet
from rulemine.data.files import File, name_of_file, opened, read_on
from rulemine.data.header import Header, find_header
from rulemine.data.schema import ReadOptions
from rulemine.data.sheet import Sheet, T
from rulemine.data.text import Block, blocks, unpacked
from rulemine.errors import InputError
from rulemine.limits import MAX_WORKBOOK_BYTES

log = logging.getLogger(__name__)

_ARFF = re.compile(rb"(?:\s*+%[^\n]*+)*+\s*+@(?:relation|attribute)\s", re.IGNORECASE)
_JSON_LINES = re.compile(rb'(\s|\{ *\}|(#|//)[^\n]*\n)*\{[ \t]*"(?:[^"\\\n]|\\.)*"[ \t]*:')
"""A comment is a bad line, but one at the top must not make the file pass for CSV."""
_CONVERT = "Convert it to CSV or Parquet."
_OTHER_BINARY = {
    rb"\xd0\xcf\x11\xe0": ("an .xls workbook, or one with a password", "Save it as .xlsx or CSV, with no password."),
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
    rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:': (
        "JSON, but not JSON Lines with one object on each line",
        "Convert it, as with jq -c '.[]' for a list of objects.",
    ),
    rb"(?i)\s*<(!doctype|html|table|\?xml)": ("HTML or XML", _CONVERT),
    rb'([^"\n]*\n){0,9}? *```': ("inside a Markdown fence", "Delete the lines that start with ```."),
    rb'([^"\n]*\n){1,9}? *\|? *:?---+:? *\|[-:| ]*\n': ("a Markdown table", "Save it as CSV."),
}


class Memory:
    """What took long to find out about some data, kept for the next time that the same run opens it."""

    def __init__(self) -> None:
        self._found: dict[Hashable, Any] = {}

    def recall(self, options: ReadOptions, find: Callable[[], T], about: Hashable = None) -> T:
        key = about, options.sheet, options.header, options.header_line, options.separator, options.encoding
        if key not in self._found:
            self._found[key] = find()
        return self._found[key]


@contextmanager
def file_sheet(file: File, options: ReadOptions, memory: Memory) -> Iterator[Sheet]:
    name = name_of_file(file)
    with opened(file) as stream:
        chunks = unpacked(stream, name)
        start = next(chunks, b"")
        chunks = chain([start], chunks)
        if start.startswith(b"PK\x03\x04"):
            yield _workbook_sheet(chunks, name, options, memory)
            return
        object_to_sheet(name, options)
        if start.startswith(b"PAR1"):
            yield parquet_sheet(_seekable(stream, chunks), name, options)
            return
        _refuse_other_formats(start, _OTHER_BINARY, name)
        text = blocks(chunks, name, options.encoding)
        if (first := next(text, None)) is None:
            raise InputError("the file is empty.", name, "It needs column names and rows.")
        if _JSON_LINES.match(first.text[:4096]):
            yield _json_lines_sheet(file, chain([first], text), options, memory)
            return
        read_on(file)
        if _ARFF.match(first.text):
            from rulemine.data.arff import ArffSheet

            yield ArffSheet(name, chain([first], text), options)
        else:
            _refuse_other_formats(first.text, _OTHER_TEXT, name)
            sheet = DelimitedSheet(name, _header(first.text, name, options, memory), first, text, options)
            yield sheet
            # The unread text refers back to its sheet, so that of a folder's parts would pile up until a collection.
            del sheet.body


def object_to_sheet(name: str, options: ReadOptions) -> None:
    """For data that is no workbook. It is only a warning if another file of the same run may be one."""
    if options.sheet is None:
        return
    if options.is_only_input:
        raise InputError("this is not a workbook, so it has no sheets.", name, "Leave out --sheet.")
    log.warning("%s is not a workbook, so --sheet does not apply to it.", name)


def _header(text: bytes, name: str, options: ReadOptions, memory: Memory) -> Header:
    """The parts of a folder begin alike, so a header that is just the first line is worked out only once."""
    find = cache(lambda: find_header(text, name, options))
    known = memory.recall(options, find, about=text[: text.find(b"\n")])
    return known if (known.line, known.body_line, known.doubt) == (1, 2, None) else find()


def _workbook_sheet(chunks: Iterator[bytes], name: str, options: ReadOptions, memory: Memory) -> Sheet:
    from rulemine.data.workbook import WorkbookSheet, read_worksheet
    from rulemine.data.workbook_archive import too_large

    def content() -> bytes:
        held = io.BytesIO()
        for chunk in chunks:
            if held.tell() + held.write(chunk) > MAX_WORKBOOK_BYTES:
                raise too_large(name)
        return held.getvalue()

    return WorkbookSheet(name, memory.recall(options, lambda: read_worksheet(content(), name, options)), options)


def _json_lines_sheet(file: File, text: Iterator[Block], options: ReadOptions, memory: Memory) -> Sheet:
    """Finding the keys uses the text up, so the rows come from opening the file again."""
    from rulemine.data.json_keys import find_keys
    from rulemine.data.json_lines import JsonLinesSheet

    name = name_of_file(file)

    def again() -> Iterator[Block]:
        read_on(file)
        with opened(file) as stream:
            yield from blocks(unpacked(stream, name), name, options.encoding)

    keys = memory.recall(options, lambda: find_keys(text, name, options.jobs))
    return JsonLinesSheet(name, keys, again(), options)


def _refuse_other_formats(start: bytes, formats: dict[bytes, tuple[str, str]], name: str) -> None:
    for pattern, (what, fix) in formats.items():
        if re.match(pattern, start[:4096], re.DOTALL):
            raise InputError(f"this is {what}.", name, fix)


def _seekable(file: BinaryIO, content: Iterator[bytes]) -> BinaryIO:
    """Parquet is read from its end, so piped or gzipped Parquet has to be held whole."""
    if file.seekable():
        position = file.tell()
        file.seek(0)
        if file.read(4) == b"PAR1":
            return file
        file.seek(position)
    return io.BytesIO(b"".join(content))
