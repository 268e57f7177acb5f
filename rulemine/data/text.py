"""From a file's bytes to UTF-8 text, in blocks of whole lines."""

import codecs
import gzip
import io
import json
import logging
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from rulemine.errors import InputError
from rulemine.limits import FREE_EXPANSION_BYTES, MAX_EXPANSION, MAX_ROW_BYTES, MEGABYTE

log = logging.getLogger(__name__)

BLOCK_BYTES = 2 * MEGABYTE


class Block(NamedTuple):
    """Whole lines of UTF-8, each ended by a line feed."""

    text: bytes
    line: int
    """The number of the first."""

    @property
    def lines(self) -> pa.Array:
        """Each with its line feed. The text is not copied."""
        ends = np.flatnonzero(np.frombuffer(self.text, np.uint8) == ord("\n")) + 1
        offsets = pa.py_buffer(np.append(0, ends).astype(np.int32))
        return pa.StringArray.from_buffers(len(ends), offsets, pa.py_buffer(self.text))


def open_file(path: str | Path) -> BinaryIO:
    try:
        return Path(path).open("rb")
    except OSError as error:
        cause = f"cannot read this file: {(error.strerror or 'error').lower()}."
        fixes = {
            FileNotFoundError: "Check the path.",
            IsADirectoryError: "Name a file in that folder.",
            PermissionError: "Check its permissions.",
        }
        raise InputError(cause, str(path), fixes.get(type(error), "Check the path.")) from None


def read_document(path: str | Path, limit: int) -> str:
    """A whole rule file, config or report, in any Unicode encoding."""
    with open_file(path) as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        raise InputError(
            f"the file is larger than the limit of {limit // MEGABYTE} MB.", str(path), "Is it the right one?"
        )
    try:
        return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content)).read()
    except UnicodeError as error:
        raise InputError(f"this is not Unicode text: {error}.", str(path), "Save it as UTF-8.") from None


def blocks(chunks: Iterator[bytes], name: str, encoding: str | None) -> Iterator[Block]:
    line, rest = 1, b""
    for chunk in _as_utf8(chunks, name, encoding):
        end = chunk.rfind(b"\n") + 1
        # Only the first line can be longer than a chunk.
        if len(rest) + (chunk.find(b"\n") if end else len(chunk)) > MAX_ROW_BYTES:
            raise row_too_long(f"{name}, line {line}")
        if end:
            yield Block(rest + memoryview(chunk)[:end], line)
            line += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
        rest = chunk[end:] if end else rest + chunk
    if rest:
        yield Block(rest + b"\n", line)


def row_too_long(place: str) -> InputError:
    cause = f"this row is longer than the limit of {MAX_ROW_BYTES // MEGABYTE} MB."
    return InputError(cause, place, "Look for a quote that is never closed, or shorten the cell.")


class _Counted:
    """A file whose first bytes were already taken, and that knows how much of it has been read."""

    def __init__(self, start: bytes, file: BinaryIO) -> None:
        self.start, self.file, self.size = start, file, 0

    def read(self, size: int = -1) -> bytes:
        chunk = self.start[:size] or self.file.read(size)
        self.start = self.start[size:]
        self.size += len(chunk)
        return chunk

    def seek(self, offset: int) -> None:
        raise OSError("not seekable")


def unpacked(file: BinaryIO, name: str) -> Iterator[bytes]:
    start = file.read(BLOCK_BYTES)
    raw = _Counted(start, file)
    stream = gzip.GzipFile(fileobj=raw, mode="rb") if start.startswith(b"\x1f\x8b") else raw
    size = 0
    try:
        while chunk := stream.read(BLOCK_BYTES):
            size += len(chunk)
            if size > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * raw.size):
                cause = f"it unpacks to more than the limit of {MAX_EXPANSION} times its size."
                raise InputError(cause, name, "If you trust the file, unpack it first.")
            yield chunk
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"the gzip data is damaged: {error}.", name, "Pack or fetch it again.") from None


def _as_utf8(chunks: Iterator[bytes], name: str, encoding: str | None) -> Iterator[bytes]:
    """Recode the chunks, with a line feed for each kind of line end."""
    decoder, after_return, is_first = None, False, True
    for chunk in chunks:
        # ASCII reads the same in every guess, so the guess waits for bytes that can inform it.
        if decoder is None and (encoding or not chunk.isascii() or b"\0" in chunk):
            encoding = encoding or _guess_encoding(chunk, name)
            decoder = codecs.getincrementaldecoder(encoding)()
        if decoder:
            try:
                chunk = decoder.decode(chunk).encode()
            except UnicodeError as error:
                cause = f"this is not {encoding} text: {error}."
                raise InputError(cause, name, "Save it as UTF-8, or name its --encoding.") from None
        if is_first:
            chunk, is_first = chunk.removeprefix(codecs.BOM_UTF8), False
        if after_return:
            chunk = chunk.removeprefix(b"\n")
        after_return = chunk.endswith(b"\r")
        yield chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in chunk else chunk
    if decoder and decoder.getstate()[0]:
        raise InputError(f"the file ends in the middle of a {encoding} character.", name, "It was cut: fetch it again.")


def _guess_encoding(chunk: bytes, name: str) -> str:
    import chardet

    # DOS and mainframe code pages are excluded, because chardet picks them for tables that are mostly digits.
    in_use = chardet.EncodingEra.MODERN_WEB
    encoding = chardet.detect(chunk, encoding_era=in_use, max_bytes=len(chunk), prefer_superset=True)["encoding"]
    if encoding is None:
        raise InputError("this is not a text file.", name, "Save it as UTF-8, or name its --encoding.")
    if not encoding.lower().startswith("utf"):
        log.info("%s: assuming the encoding %s; --encoding names another.", name, encoding)
    return encoding
