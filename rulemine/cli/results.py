"""Where a command's result goes, and in which format."""

import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from rulemine.errors import InputError

if TYPE_CHECKING:
    from rulemine.reports.terminal import Block

_INPUTS = ("data", "rules", "old", "new", "test", "baseline", "start", "frontier_report", "evaluation_report")
_NEVER_WRITTEN = ("pdf", "xlsx", "xls", "docx", "jpg", "jpeg", "tsv", "gz")
_EXTENSIONS = {name: name for name in _NEVER_WRITTEN} | {
    "json": "json",
    "csv": "csv",
    "parquet": "parquet",
    "html": "html",
    "htm": "html",
    "svg": "svg",
    "png": "png",
}


class Destination:
    """Standard output, or a file that is replaced only if the command ends without an error.

    The file is opened at once, so that a wrong path shows before a long run and not after it.
    """

    def __init__(self, path: str | None, format: str | None = None) -> None:
        from rulemine.output import replacing

        ctx = click.get_current_context()
        self.is_file = path is not None and path != "-"
        self.format = format or _format_for(path or "", ctx)
        self._open = ctx.with_resource(ExitStack())
        self.stream: BinaryIO
        if path and self.is_file:
            _claim(Path(path), ctx)
            self.stream = self._open.enter_context(replacing(Path(path)))
        elif sys.stdout is None:
            raise InputError("it is closed.", "standard output", "Give --output, or redirect it to /dev/null.")
        elif self.format == "parquet" and sys.stdout.isatty():
            raise InputError("Parquet cannot be shown on a terminal.", "--format", "Give --output, or redirect it.")
        else:
            self.stream = sys.stdout.buffer

    def commit(self) -> None:
        """Put the file in place now, however the command ends."""
        self._open.close()

    def write(self, content: str | bytes) -> None:
        from rulemine.cli.messages import clear_progress

        clear_progress()
        left = memoryview(content.encode(errors="replace") if isinstance(content, str) else content)
        # Unbuffered, standard output may take only a part at a time.
        while left:
            left = left[self.stream.write(left) :]
        self.stream.flush()

    def write_data(self, content: str | bytes) -> None:
        """CSV has no escapes, so it keeps users' control characters, except on their way to a terminal."""
        if self.stream.isatty():
            from rulemine.rules.tokens import printable

            text = content if isinstance(content, str) else content.decode()
            content = "\n".join(map(printable, text.split("\n")))
        self.write(content)

    def write_json(self, document: Any) -> None:
        from rulemine.rules.documents import dumps

        self.write_data(dumps(document))

    def show(self, blocks: Iterable["Block"]) -> None:
        from rulemine.reports.terminal import render

        self.write(render(blocks, None if self.is_file else sys.stdout))


def tell(blocks: Iterable["Block"]) -> None:
    """Show tables on standard error, unless the command is to be quiet."""
    from rulemine.cli.messages import is_quiet, say

    if not is_quiet():
        from rulemine.reports.terminal import render

        say("\n" + render(blocks, sys.stderr))


def _format_for(path: str, ctx: click.Context) -> str:
    types = [each.type for each in ctx.command.params if each.name == "format"]
    formats = [str(name) for each in types if isinstance(each, click.Choice) for name in each.choices] or ["text"]
    implied = _EXTENSIONS.get(Path(path).suffix.lower().lstrip("."), formats[0])
    if implied not in formats:
        raise InputError(f"{ctx.command.name} cannot write {implied}.", path, f"Its formats are {', '.join(formats)}.")
    return implied


def _claim(path: Path, ctx: click.Context) -> None:
    """Refuse to write over anything that this run reads or writes."""
    from rulemine.data.folder import is_part_name

    used = ctx.meta.setdefault("files", [])
    for name in _INPUTS:
        value = ctx.params.get(name)
        used += value if isinstance(value, tuple) else [value] if value else []
    for other in map(Path, (each if each != "-" else "/dev/stdin" for each in used)):
        same = path.samefile(other) if path.exists() and other.exists() else path.resolve() == other.resolve()
        if same and not path.is_char_device():
            raise InputError("this run also reads or writes this file.", str(path), "Give the output another name.")
        if other.is_dir() and other.resolve() in path.resolve().parents and is_part_name(path.name):
            cause = f"it would become a part of the folder {other}, which this run reads."
            raise InputError(cause, str(path), "Write it outside that folder.")
    used.append(str(path))
