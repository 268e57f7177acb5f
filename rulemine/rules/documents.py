"""Versioned JSON documents, such as rule files and reports, and checked access to their fields."""

import json
import re
from typing import Any

from rulemine.errors import InputError
from rulemine.rules.model import Counts

Json = dict[str, Any]


def dumps(document: Any) -> str:
    return json_text(document, indent=2) + "\n"


def json_text(value: Any, indent: int | None = None) -> str:
    """Letters stay readable, and characters that could act on a terminal are escaped."""
    text = json.dumps(value, ensure_ascii=False, indent=indent, allow_nan=False)
    return re.sub(r"[^\n -~\w]", lambda match: match[0] if match[0].isprintable() else json.dumps(match[0])[1:-1], text)


def loads(text: str, source: str, expected: str, version: int) -> Json:
    """A document of the expected format, up to this version. So far each version has only added fields."""
    try:
        document = json.loads(text)
        # Half of a surrogate pair can be escaped in JSON, but cannot be written out again.
        json.dumps(document, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        place = f"{source}, line {error.lineno}"
        raise InputError(f"this is not valid JSON: {error.msg}.", place, "Correct it, or write it anew.") from None
    except (RecursionError, ValueError):
        cause = "this JSON nests too deeply, or holds a broken number or character."
        raise InputError(cause, source, "Is it the right file?") from None
    if not isinstance(document, dict) or document.get("format") != expected:
        raise InputError(f'this JSON has no "format": "{expected}".', source, "Is it the right file?")
    if document.get("version") not in range(1, version + 1):
        cause = f"its version is {document.get('version')!r}, and this release reads up to version {version}."
        raise InputError(cause, source, "Upgrade rulemine.")
    return document


class Fields:
    """An object of a JSON document, whose fields are checked as they are read."""

    def __init__(self, document: Any, place: str) -> None:
        if not isinstance(document, dict):
            raise InputError("expected an object in braces.", place, "Compare it with a file that rulemine wrote.")
        self.document, self.place = document, place

    def get(self, key: str, kind: Any, default: Any = ...) -> Any:
        value = self.document.get(key)
        if value is None and default is not ...:
            return default
        if not isinstance(value, kind):
            raise self.error(key)
        return value

    def number(self, key: str, low: float = 0, high: float = 1e300) -> float | None:
        value = self.get(key, int | float, None)
        if value is not None and not low <= value <= high:
            raise self.error(key)
        return None if value is None else float(value)

    def required_number(self, key: str, low: float = 0, high: float = 1e300) -> float:
        if (value := self.number(key, low, high)) is None:
            raise self.error(key)
        return value

    def counts(self) -> Counts | None:
        p, n, positives, negatives = map(self.number, Counts._fields)
        return None if p is None or n is None else Counts(p, n, positives or 0, negatives or 0)

    def error(self, key: str) -> InputError:
        return InputError(f'"{key}" is absent or wrong.', self.place, "Compare it with a file that rulemine wrote.")
