"""The files of a folder that make up one table, and the `key=value` folders that they lie in."""

import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from rulemine.data.text import open_file
from rulemine.errors import InputError

log = logging.getLogger(__name__)

HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"

_PART = re.compile(r"(.*\.(csv|tsv|parquet|parq|pq)|part-[^.]*|[0-9]+_[0-9]+)(\.gz)?", re.IGNORECASE)
_BOOKKEEPING = re.compile(r"[.~].*|_[^=]*|.*(\.crc|\$folder\$)|Thumbs\.db|desktop\.ini")
_LOGS = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "metadata/*.metadata.json": "an Iceberg"}
"""Such a table keeps its deleted and outdated rows in files that only its log tells from the others."""


class Entry(NamedTuple):
    steps: tuple[str, ...]
    """From the folder down to the file."""
    partition: dict[str, str | None]


def is_part_name(name: str) -> bool:
    return _PART.fullmatch(name) is not None and not _BOOKKEEPING.fullmatch(name)


def entries_of(folder: Path, name: str) -> list[Entry]:
    """In the order of their paths, with numbers by their value: `month=2` comes before `month=10`."""
    for pattern, kind in _LOGS.items():
        if any(folder.glob(pattern)):
            cause = f"this is {kind} table, whose files may hold rows that were deleted."
            raise InputError(cause, name, "Export it as plain Parquet.")
    try:
        files = [path for path in _files(folder, ()) if path.stat().st_size]
    except OSError as error:
        cause = f"cannot read {error.filename}: {(error.strerror or 'error').lower()}."
        raise InputError(cause, name, "Check its permissions, or where the link leads.") from None
    is_part = {path.relative_to(folder): _is_part(path) for path in files}
    parts = [path.parts for path in is_part if is_part[path]]
    if not parts:
        raise InputError("this folder holds no Parquet or CSV files.", name, "Name a file in that folder.")
    if others := [str(path) for path in is_part if not is_part[path]]:
        log.warning("%s: left out what is not Parquet or CSV: %s.", name, listed(others))
    return [Entry(steps, _partition(steps, name)) for steps in parts]


def listed(names: list[str]) -> str:
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return ", ".join(map(repr, names[:3])) + more


def _files(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:
        raise InputError("this link leads back to a folder above it.", str(folder), "Remove it.")
    for path in sorted(folder.iterdir(), key=lambda path: (_natural(path.name), path.name)):
        if _BOOKKEEPING.fullmatch(path.name):
            continue
        yield from _files(path, (*above, real)) if path.is_dir() else [path]


def _natural(name: str) -> list[str | int]:
    pieces = re.split(r"([0-9]+)", unquote(name))
    return [int(piece) if position % 2 else piece for position, piece in enumerate(pieces)]


def _is_part(path: Path) -> bool:
    if is_part_name(path.name):
        return True
    # Athena and Trino give their Parquet files no extension.
    if path.suffix:
        return False
    with open_file(path) as file:
        return file.read(4) == b"PAR1"


def _partition(steps: tuple[str, ...], name: str) -> dict[str, str | None]:
    values: dict[str, str | None] = {}
    for key, is_pair, value in (step.partition("=") for step in steps[:-1]):
        if not (key and is_pair):
            continue
        key = _unescaped(key)
        if key in values:
            raise InputError(f"its path gives {key!r} twice.", str(Path(name, *steps)), "Rename one of the folders.")
        values[key] = None if value in ("", HIVE_NULL) else _unescaped(value)
    return values


def _unescaped(text: str) -> str:
    return unquote(os.fsencode(text).decode(errors="replace"))
