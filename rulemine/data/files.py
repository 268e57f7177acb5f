"""Paths and pipes, as bytes that can be read more than once."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, BinaryIO, NamedTuple

from rulemine.data.folder import entries_of
from rulemine.data.text import open_file
from rulemine.errors import InputError

Version = tuple[int, ...] | None


class Held(NamedTuple):
    """The content of a pipe, which could not be read twice."""

    name: str
    content: bytes


class SharedFile(NamedTuple):
    """A file or folder that is opened later, perhaps on another machine, and has to be the very one that was named."""

    name: str
    path: Path
    version: Version

    @staticmethod
    def of(name: str, path: Path | None = None) -> "SharedFile":
        path = path or Path(name)
        return SharedFile(name, path.resolve(), _version(path, name))


class Recorded(io.RawIOBase):
    """A pipe whose start can be read again, up to where it was when the recording stopped."""

    def __init__(self, name: str, pipe: BinaryIO, recording: IO[bytes]) -> None:
        self.name, self.pipe, self.recording, self.is_recording = name, pipe, recording, True
        self.is_last_use = False

    def read(self, size: int = -1) -> bytes:
        known = self.recording.read(size)
        new = self.pipe.read(size - len(known))
        if self.is_recording:
            self.recording.write(new)
        return known + new

    def rewind(self) -> None:
        self.recording.seek(0)


File = str | os.PathLike[str] | Held | SharedFile | Recorded


def name_of_file(file: File) -> str:
    if isinstance(file, Held | SharedFile | Recorded):
        return file.name
    return "standard input" if file == "-" else str(file)


def folder_at(file: File) -> Path | None:
    """Its path, if it is a folder."""
    if isinstance(file, Held | Recorded) or file in ("-", ""):
        return None
    path = _same_file(file) if isinstance(file, SharedFile) else Path(file)
    return path if os.path.isdir(path) else None  # noqa: PTH112  (It does not raise for a path that cannot be opened.)


@contextmanager
def opened(file: File) -> Iterator[BinaryIO]:
    if isinstance(file, Held):
        yield io.BytesIO(file.content)
    elif isinstance(file, Recorded):
        file.rewind()
        yield file  # type: ignore[misc]
    elif file == "-":
        if sys.stdin is None:
            raise InputError("it is closed.", "standard input", "Pipe the data in, or give a path.")
        yield sys.stdin.buffer
    else:
        with open_file(_same_file(file) if isinstance(file, SharedFile) else os.fspath(file)) as stream:
            yield stream


def read_on(file: File) -> None:
    """This opening will not go back to the start. If it is also the last, no more of a pipe has to be recorded."""
    if isinstance(file, Recorded) and file.is_last_use:
        file.is_recording = False


def _version(path: Path, name: str) -> Version:
    """The size and the time of the last change, of a file or of each part of a folder."""
    if not path.exists():
        return None
    files = [path.joinpath(*entry.steps) for entry in entries_of(path, name)] if path.is_dir() else [path]
    return tuple(figure for status in map(Path.stat, files) for figure in (status.st_size, status.st_mtime_ns))


def _same_file(shared: SharedFile) -> Path:
    if _version(shared.path, shared.name) != shared.version:
        cause = f"it changed during the run, or a worker does not find the same file at {shared.path}."
        fix = "Run again. For --scheduler, put it on a disk that all the machines share, under one path."
        raise InputError(cause, shared.name, fix)
    return shared.path
