"""DuckDB's parse tree, as `json_serialize_sql` writes it. This is the one file that knows its layout."""

from collections.abc import Iterator
from typing import Any

Node = dict[str, Any]

_EQUALITIES = ("EQUAL", "NOTEQUAL", "IN", "NOT_IN", "DISTINCT_FROM", "NOT_DISTINCT_FROM")
_MEMBERSHIPS = ("contains", "list_contains", "list_has_any", "list_has_all")
_CASELESS = {"~~": "~~*", "!~~": "!~~*", "like_escape": "ilike_escape", "not_like_escape": "not_ilike_escape"}
_NOWHERE = 2**64 - 1


def children(node: Node) -> list[Node]:
    """The nearest expressions below a node, under whichever keys they stand."""
    return [child for value in node.values() if isinstance(value, dict | list) for child in _expressions_in(value)]


def _expressions_in(value: Any) -> list[Node]:
    if isinstance(value, dict):
        return [value] if "class" in value else children(value)
    return [child for item in value for child in _expressions_in(item)] if isinstance(value, list) else []


def walk(node: Node) -> Iterator[Node]:
    """Each node before those below it."""
    yield node
    for child in children(node):
        yield from walk(child)


def depth(node: Node) -> int:
    return 1 + max(map(depth, children(node)), default=0)


def span(node: Node) -> tuple[int, int] | None:
    """Where a node starts and ends in the query, in bytes. Those that the parser adds have no place."""
    placed = [each for each in walk(node) if each.get("query_location", _NOWHERE) != _NOWHERE]
    starts = [each["query_location"] for each in placed]
    ends = [each["query_location"] + each["query_location_length"] for each in placed]
    return (min(starts), max(ends)) if placed else None


def column_name(node: Node) -> str | None:
    """The reader calls a field of a struct `box.w`, so the steps of a name are joined."""
    return ".".join(node["column_names"]) if node["class"] == "COLUMN_REF" else None


def rename_column(node: Node, name: str) -> None:
    node["column_names"] = [name]


def function_name(node: Node) -> str | None:
    return ".".join(node["qualified_name"]["path"]).lower() if node["class"] == "FUNCTION" else None


def is_distinct(call: Node) -> bool:
    return bool(call.get("distinct"))


def arguments(call: Node) -> list[Node]:
    """Without the condition of a FILTER."""
    return _expressions_in(call["arguments"])


def is_test(node: Node) -> bool:
    """Whether it compares values, or joins such tests."""
    is_logical = node["class"] == "CONJUNCTION" or node["type"] == "OPERATOR_NOT"
    return is_logical or node["type"].startswith("COMPARE_") or is_null_test(node)


def text_of(node: Node) -> str | None:
    """Of a constant in quotes."""
    return _literal(node, "STRING")


def digits_of(node: Node) -> str | None:
    """Of a constant number."""
    return _literal(node, "INTEGER") or _literal(node, "NUMERIC")


def _literal(node: Node, kind: str) -> str | None:
    is_such = node["class"] == "CONSTANT" and node["literal"]["kind"] == kind
    return node["literal"].get("text", "") if is_such else None


def set_text(node: Node, text: str) -> None:
    node["literal"] = {"kind": "STRING", "text": text}


def set_digits(node: Node, digits: str) -> None:
    node["literal"] = {"kind": "NUMERIC", "text": digits}


def is_equality(node: Node) -> bool:
    return node["type"].removeprefix("COMPARE_") in _EQUALITIES or function_name(node) in _MEMBERSHIPS


def is_ordering(node: Node) -> bool:
    return node["type"].startswith("COMPARE_") and not is_equality(node)


def is_null_test(node: Node) -> bool:
    return node["type"] in ("OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL")


def is_like(node: Node) -> bool:
    return function_name(node) in _CASELESS


def ignore_case(like: Node) -> None:
    like["function_name"] = _CASELESS[str(function_name(like))]
    like["qualified_name"] = {"path": [like["function_name"]]}


def operands(comparison: Node) -> list[Node]:
    """What is compared, with the items of a list in its place, and without NULL."""
    items = (
        item
        for child in children(comparison)
        for item in (children(child) if function_name(child) == "list_value" else [child])
    )
    return [item for item in items if _literal(item, "NULL_LITERAL") is None]
