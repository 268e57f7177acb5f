"""Pictures and pages as the Python API returns them: they can be saved, and they show in a notebook."""

from base64 import b64encode
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Generic, TypeVar

from rulemine.errors import InputError
from rulemine.output import replacing

Result = TypeVar("Result")

PICTURE_TYPES = {"svg": "image/svg+xml", "png": "image/png"}


@dataclass(frozen=True, repr=False)
class Picture:
    content: bytes
    format: str

    def save(self, path: str | Path) -> None:
        if Path(path).suffix.lower() not in ("", f".{self.format}"):
            fix = f"End the name in .{self.format}, or give plot the format that you want: svg or png."
            raise InputError(f"this picture is {self.format.upper()}.", str(path), fix)
        _write(path, self.content)

    def __repr__(self) -> str:
        return f"<Picture: {self.format.upper()}, {len(self.content):,} bytes>"

    def _repr_html_(self) -> str:
        source = f"data:{PICTURE_TYPES[self.format]};base64,{b64encode(self.content).decode()}"
        return f'<img alt="A plot" style="max-width: 100%" src="{source}">'


@dataclass(frozen=True, repr=False)
class HtmlReport(Generic[Result]):
    html: str
    """One page that needs no other file."""
    result: Result
    """What the page is about."""

    def save(self, path: str | Path) -> None:
        _write(path, self.html.encode(errors="replace"))

    def __repr__(self) -> str:
        return f"<HtmlReport of {self.result!r}>"

    def __bool__(self) -> bool:
        """So that `assert check_report(…)` can fail."""
        return bool(self.result)

    def __str__(self) -> str:
        return str(self.result)

    def _repr_html_(self) -> str:
        """In a frame, so that the page's styles do not reach the notebook."""
        return f'<iframe sandbox style="width: 100%; height: 45rem; border: 0" srcdoc="{escape(self.html)}"></iframe>'


def _write(path: str | Path, content: bytes) -> None:
    with replacing(Path(path)) as file:
        file.write(content)
