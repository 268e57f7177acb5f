"""Opening whatever the user gave as data: a file, a pipe, a folder or a table in memory."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple

from rulemine.data.arrow import memory_sheet
from rulemine.data.files import File, Held, Recorded, SharedFile, folder_at, name_of_file, opened
from rulemine.data.folder import entries_of
from rulemine.data.folder_sheet import FolderPart, FolderSheet
from rulemine.data.formats import Memory, file_sheet, object_to_sheet
from rulemine.data.frames import as_arrow
from rulemine.data.layout import Layout, joined, layout_of
from rulemine.data.schema import ColumnSpec, ReadOptions
from rulemine.data.sheet import Selection, Sheet
from rulemine.data.text import BLOCK_BYTES

Data = Any
"""The path of a file or a folder, `-` for standard input, a part of a folder, or an Arrow-compatible table."""


class Revisited(NamedTuple):
    """A file or folder that one run opens several times."""

    file: File
    memory: Memory


def name_of(data: Data) -> str:
    if isinstance(data, Revisited | FolderPart):
        return name_of_file(data.file)
    return "the table" if _is_table(data) else name_of_file(data)


def is_pipe(data: Data) -> bool:
    return isinstance(data, str | os.PathLike) and (data == "-" or Path(data).exists()) and not _is_stored(data)


def _is_stored(path: str | os.PathLike[str]) -> bool:
    return path != "-" and (Path(path).is_file() or Path(path).is_dir())


def _is_table(data: Data) -> bool:
    return not isinstance(data, str | os.PathLike | Held | SharedFile | Recorded | Revisited | FolderPart)


def rereadable(data: Data) -> Data:
    if _is_table(data):
        return as_arrow(data)
    if isinstance(data, Revisited | FolderPart):
        return data
    if not is_pipe(data):
        return Revisited(data, Memory())
    with opened(data) as file:
        return Revisited(Held(name_of(data), file.read()), Memory())


@contextmanager
def previewable(data: Data) -> Iterator[Data]:
    """Data that can be opened for any number of looks before `last_use`. It does not hold a pipe in memory."""
    if not is_pipe(data):
        yield rereadable(data)
        return
    with opened(data) as pipe, SpooledTemporaryFile(4 * BLOCK_BYTES) as recording:
        yield Revisited(Recorded(name_of(data), pipe, recording), Memory())


def last_use(data: Data) -> Data:
    """A pipe need not be recorded to its end, since it will not be opened again."""
    if isinstance(data, Revisited) and isinstance(data.file, Recorded):
        data.file.is_last_use = True
    return data


def for_workers(data: Data) -> Data:
    """A path in a form that another machine can open, whatever its working folder."""
    file = data.file if isinstance(data, Revisited) else data
    return SharedFile.of(os.fspath(file)) if isinstance(file, str | os.PathLike) else data


def parts_of(data: Data, options: ReadOptions) -> list[Data]:
    """Sources that can each be opened alone, and whose rows in turn are the data's. Only a folder has several."""
    if is_pipe(data) or _is_table(data) or isinstance(data, FolderPart):
        return [data]
    file, memory = rereadable(data)
    folder = folder_at(file)
    return memory.recall(options, lambda: _parts(folder, name_of(data), options, memory), folder) if folder else [data]


def selection_of(data: Data, options: ReadOptions, stored: Mapping[str, ColumnSpec]) -> Selection | None:
    """The rows that the options keep. It reads the data, so that has to be rereadable or previewable."""
    if options.where is None:
        return None
    from rulemine.data.sql.where import Where

    return Where(data, options, stored)


@contextmanager
def open_sheet(data: Data, options: ReadOptions, selection: Selection | None = None) -> Iterator[Sheet]:
    with previewable(data) as source, _sheet(last_use(source) if is_pipe(data) else source, options) as sheet:
        sheet.selection = selection
        yield sheet


@contextmanager
def _sheet(data: Data, options: ReadOptions) -> Iterator[Sheet]:
    parts = parts_of(data, options)
    if isinstance(parts[0], FolderPart):
        object_to_sheet(name_of(data), options)
        memory = data.memory if isinstance(data, Revisited) else Memory()
        yield FolderSheet(name_of(data), parts, partial(file_sheet, memory=memory), replace(options, sheet=None))
    elif isinstance(data, Revisited):
        with file_sheet(data.file, options, data.memory) as sheet:
            yield sheet
    else:
        object_to_sheet(name_of(data), options)
        yield memory_sheet(data, options)


def _parts(folder: Path, name: str, options: ReadOptions, memory: Memory) -> list[FolderPart]:
    """The start of every part is read first, so that one which disagrees is refused before any work is done."""
    entries = entries_of(folder, name)
    files = [SharedFile.of(str(Path(name, *each.steps)), folder.joinpath(*each.steps)) for each in entries]

    def layouts() -> Iterator[Layout]:
        for file, entry in zip(files, entries, strict=True):
            with file_sheet(file, replace(options, sheet=None), memory) as sheet:
                yield layout_of(sheet, entry.partition)

    layout = reduce(joined, layouts())
    return [FolderPart(file, entry.partition, layout) for file, entry in zip(files, entries, strict=True)]
