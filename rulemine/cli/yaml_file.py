"""YAML as text, lists and mappings that know their lines. Nothing is converted, so `no` and `010` stay as typed."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from rulemine.data.text import read_document
from rulemine.errors import InputError
from rulemine.limits import MAX_CONFIG_BYTES, MAX_CONFIG_VALUES, MAX_NESTING

Mend = Callable[[str], str]

_QUOTED = r"""(?<![^\s\[{,:])(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\n]|'')*+')"""
# Each pair is a common slip in YAML that was typed by hand, and its repair.
_TYPED_BY_HAND: list[tuple[str, Mend]] = [
    (r"^[ \t\u00a0\u3000]+", lambda indent: indent.replace("\u3000", "  ").replace("\u00a0", " ")),
    (r"^ *[\w-]+(?: *：|:(?=[^\s/]))", lambda key: key.rstrip(" :：") + ": "),
    (r"(?<=[:,-])[\t\u00a0]+|[\t\u00a0]+(?=#|$)", lambda _: " "),
    (r"(?<![^\s\[{,])[“„][^“”\n]*+[”“]", lambda quoted: f'"{quoted[1:-1]}"'),
    (r"(?<![^\s\[{,])‘[^‘’\n]*+’", lambda quoted: f"'{quoted[1:-1]}'"),
    (r"\[[^\[\]\"'\n]*+\]", lambda items: items.replace("，", ",")),
]


class Section(dict[str, Any]):
    def __init__(self, path: str) -> None:
        self.path = path
        self.lines: dict[str, int] = {}

    def place(self, key: str) -> str:
        return f"{self.path}, line {self.lines[key]}"


def read_yaml(path: str) -> Section:
    text = read_document(path, MAX_CONFIG_BYTES)
    try:
        root = _composed(text)
        document = _Converter(path).value(root, 0) if root else None
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"this is not valid YAML: {getattr(error, 'problem', None) or getattr(error, 'reason', error)}."
        fix = "Write key: value, indent alike, and quote a value that starts with a sign."
        raise InputError(cause, f"{path}, line {mark.line + 1}" if mark else path, fix) from None
    except RecursionError:
        raise _too_deep(path) from None
    if not isinstance(document, Section | None):
        raise InputError("this is not a list of options.", path, "Write one key: value on each line.")
    return document or Section(path)


def _composed(text: str) -> Node | None:
    """Valid YAML is read as it stands. Only other text has the usual slips of typing mended."""
    with suppress(YAMLError):
        root = YAML(typ="base", pure=True).compose(text)
        # To YAML a wide space is a letter, so indenting with one would move a key out of its section.
        if isinstance(root, MappingNode) and not any(_has_wide_indent(key) for key, _ in root.value):
            return root
    return YAML(typ="base", pure=True).compose(_mended(text))


def _has_wide_indent(key: Node) -> bool:
    return isinstance(key, ScalarNode) and not key.style and key.value[:1].isspace()


def _mended(text: str) -> str:
    indent = min(map(len, re.findall(r"(?m)^ +(?=\w)", text)), default=4)
    text = re.sub(r"(?m)^[ \t]+", lambda match: match[0].expandtabs(indent), text)
    for pattern, mend in _TYPED_BY_HAND:
        text = re.sub(f"(?P<quoted>{_QUOTED})|{pattern}", partial(_unless_quoted, mend), text, flags=re.MULTILINE)
    return text


def _unless_quoted(mend: Mend, match: re.Match[str]) -> str:
    return match["quoted"] or mend(match[0])


class _Converter:
    def __init__(self, path: str) -> None:
        self.path, self.values = path, 0

    def value(self, node: Node, depth: int) -> Any:
        self.values += 1
        if self.values > MAX_CONFIG_VALUES:
            cause = f"its aliases expand to more than the limit of {MAX_CONFIG_VALUES:,} values."
            raise InputError(cause, self.path, "Write the values out.")
        if depth > MAX_NESTING:
            raise _too_deep(self.path)
        if isinstance(node, ScalarNode):
            if not node.style and node.value in ("", "~", "null"):
                return None
            # An escape can name a lone surrogate, which could not be written as UTF-8 later.
            return node.value.encode(errors="replace").decode()
        if not isinstance(node, MappingNode):
            return [self.value(each, depth + 1) for each in node.value]
        section, inherited = Section(self.path), []
        for key, value in node.value:
            place = f"{self.path}, line {key.start_mark.line + 1}"
            if not isinstance(key, ScalarNode) or key.value in section:
                raise InputError("this key is repeated, or is not a name.", place, "Keep one value for each key.")
            converted = self.value(value, depth + 1)
            sources = converted if isinstance(converted, list) else [converted]
            if key.value == "<<" and not key.style and all(isinstance(each, Section) for each in sources):
                inherited += sources
            else:
                section[key.value], section.lines[key.value] = converted, key.start_mark.line + 1
        for other in inherited:
            section.lines = other.lines | section.lines
            section.update(other | section)
        return section


def _too_deep(path: str) -> InputError:
    return InputError(
        f"it nests deeper than the limit of {MAX_NESTING}.", path, "Flatten it, and look for an alias inside itself."
    )
