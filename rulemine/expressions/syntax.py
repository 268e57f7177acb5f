"""Parsing one SQL expression, and refusing any that could see more than the table."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, cached_property, lru_cache
from itertools import accumulate

import pyarrow as pa

from rulemine.errors import InputError, RuleError
from rulemine.expressions import sandbox, tree
from rulemine.expressions.functions import AGGREGATES, CLOCKS, FUNCTIONS
from rulemine.expressions.tree import Node
from rulemine.limits import MAX_DOCUMENT_BYTES, MAX_EXPRESSION_CHARACTERS, MAX_EXPRESSION_DEPTH

QUOTES = """Text goes in single quotes, as 'New York', and a name such as "unit price" or "group" in double quotes."""
NO_CLOCK = "The result would differ from run to run. Write the date itself, as '2024-03-25'."
_OF_ASSERTIONS = FUNCTIONS | AGGREGATES
_SELECT = "SELECT "
_SHOWN = 60
_SHORT_TEXT, _SMALL_TREE = 2_000, 200_000
_QUOTED = re.compile(r"""'[^']*'|"[^"]*" """, re.VERBOSE)
_PARTS = (
    "BETWEEN",
    "CASE",
    "CAST",
    "COLUMN_REF",
    "COMPARISON",
    "CONJUNCTION",
    "CONSTANT",
    "FUNCTION",
    "OPERATOR",
    "TYPE",
)
_REFUSED_PARTS = {"SUBQUERY": "a subquery", "WINDOW": "a window function", "STAR": "* or COLUMNS", "LAMBDA": "a lambda"}


@dataclass(frozen=True)
class Expression:
    text: str
    place: str
    """Where it was written, such as an option's name."""
    root: Node

    def place_of(self, node: Node) -> str:
        span = tree.span(node)
        return _place(self.text, self.place, *span) if span else self.place

    @property
    def references(self) -> list[Node]:
        """The nodes that name a column."""
        return [node for node in tree.walk(self.root) if tree.column_name(node) is not None]

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(str(tree.column_name(node)) for node in self.references))

    @cached_property
    def is_aggregate(self) -> bool:
        """It has one value for all the rows."""
        return _has_aggregate(self.root)

    @property
    def measures(self) -> dict[str, Node]:
        """The figures of all the rows that it compares, by their text."""
        return {self._text_of(node): node for node in _measures(self.root) if node is not self.root}

    def _text_of(self, node: Node) -> str:
        text = (_SELECT + self.text).encode()[slice(*tree.span(node) or (0, 0))].decode(errors="ignore")
        # The brackets around a part are in no node, so those at its ends are put back.
        depths = [0, *accumulate({"(": 1, ")": -1}.get(each, 0) for each in _QUOTED.sub("", text))]
        return "(" * -min(depths) + text + ")" * (depths[-1] - min(depths))

    def refuse_quoted_names(self, names: Collection[str]) -> None:
        """SQL takes `'origin' = 'JFK'` as a comparison of two texts, which nobody means."""
        for node in tree.walk(self.root):
            is_test = tree.is_equality(node) or tree.is_ordering(node) or tree.is_null_test(node) or tree.is_like(node)
            if not is_test or any(map(tree.column_name, tree.walk(node))):
                continue
            by_case = {name.casefold(): name for name in names}
            for constant in tree.walk(node):
                if name := by_case.get((tree.text_of(constant) or "").casefold()):
                    fix = f'Write the column in double quotes: "{name}".'
                    raise InputError("in single quotes this is text, not a column.", self.place_of(constant), fix)


def _is_aggregate(node: Node) -> bool:
    return tree.function_name(node) in AGGREGATES


def _has_aggregate(node: Node) -> bool:
    return any(map(_is_aggregate, tree.walk(node)))


def _measures(node: Node) -> Iterator[Node]:
    if tree.is_test(node):
        yield from (measure for child in tree.children(node) for measure in _measures(child))
    elif _has_aggregate(node):
        yield node


def _outside_aggregates(node: Node) -> Iterator[Node]:
    if not _is_aggregate(node):
        yield node
        yield from (each for child in tree.children(node) for each in _outside_aggregates(child))


@lru_cache(maxsize=4)
def parse_assertions(written: tuple[tuple[str, str], ...]) -> list[Expression]:
    """Each is given as its text and its place. Every step of a check asks for them, so they are remembered."""
    short = [_SELECT + text for text, _ in written if len(text) <= _SHORT_TEXT and text.isprintable()]
    known: dict[str, str] = {}
    # One query for all the ordinary ones is much quicker than one for each.
    with suppress(sandbox.LimitReached):
        trees = zip(short, _serialized(short, _SMALL_TREE), strict=True)
        known = {query: document for query, document in trees if len(document) < _SMALL_TREE}
    return [_parse(text, place, True, known.get(_SELECT + text)) for text, place in written]


def parse(text: str, place: str) -> Expression:
    """A condition on one row. A fault here is one of the expression, whatever the data."""
    return _parse(text, place, allows_aggregates=False)


def _parse(text: str, place: str, allows_aggregates: bool, document: str | None = None) -> Expression:
    if len(text) > MAX_EXPRESSION_CHARACTERS:
        cause = f"the expression has {len(text):,} characters, and the limit is {MAX_EXPRESSION_CHARACTERS:,}."
        raise RuleError(cause, place, "Shorten it.")
    if not text.strip():
        raise RuleError("the expression is empty.", place, "Write a condition, such as month = 7.")
    if "\0" in text or text != text.encode(errors="replace").decode():
        raise RuleError("the expression holds a byte that is not text.", place, "Type it again, in UTF-8.")
    expression = Expression(text, place, _root(text, place, document))
    for node in tree.walk(expression.root):
        if refusal := _refusal(node, allows_aggregates):
            cause, fix = refusal
            raise RuleError(cause, expression.place_of(node), fix)
    for node in _outside_aggregates(expression.root) if expression.is_aggregate else ():
        if tree.column_name(node):
            fix = "An assertion is of each row or of the whole file. Put the column in min(), max() or their like."
            raise RuleError("a cell of one row is mixed with an aggregate of all.", expression.place_of(node), fix)
    return expression


def to_sql(nodes: Sequence[Node]) -> list[str]:
    """Only what was checked is ever run, since queries are written from the tree and not from the user's text."""
    statements = [
        {"statements": [{"node": _bare_select() | {"select_list": [node]}}], "error": False} for node in nodes
    ]
    documents = pa.table({"x": pa.array(map(json.dumps, statements), pa.string())})
    result = sandbox.run("SELECT json_deserialize_sql(x::JSON) FROM cells", documents)
    return [sql.removeprefix(_SELECT) for sql in result[0].to_pylist()]


def _root(text: str, place: str, document: str | None) -> Node:
    too_deep = RuleError(
        f"the expression is nested more than {MAX_EXPRESSION_DEPTH} levels deep.", place, "Flatten it."
    )
    try:
        parsed = json.loads(document) if document else _parsed(_SELECT + text)
        # Depending on where its memory runs out, DuckDB either fails or reports that as the result.
        if parsed.get("error_type") == "out of memory":
            raise sandbox.out_of_memory()
        if parsed["error"]:
            raise too_deep if "expression depth" in parsed["error_message"] else _syntax_error(parsed, text, place)
        select, *others = (statement["node"] for statement in parsed["statements"])
        root, *more = select.get("select_list") or [{}]
        if others or more or root.get("alias") or _clauses(select) != _clauses(_bare_select()):
            raise _not_one_expression(place)
        if tree.depth(root) > MAX_EXPRESSION_DEPTH:
            raise too_deep
    except RecursionError:
        raise too_deep from None
    except sandbox.LimitReached as limit:
        raise RuleError(f"parsing the expression {limit}.", place, "Simplify it.") from None
    return root


def _serialized(queries: list[str], most_characters: int) -> list[str]:
    # The parser copies the subject of a CASE for each WHEN, so a short text can have a huge tree.
    serialize = f"SELECT left(json_serialize_sql(x)::VARCHAR, {most_characters}) FROM cells"
    return sandbox.run(serialize, pa.table({"x": pa.array(queries, pa.string())}))[0].to_pylist()


def _parsed(query: str) -> Node:
    (document,) = _serialized([query], MAX_DOCUMENT_BYTES)
    if len(document) == MAX_DOCUMENT_BYTES:
        raise sandbox.LimitReached("gives too large a tree")
    return json.loads(document)


@cache
def _bare_select() -> Node:
    return _parsed(_SELECT + "1")["statements"][0]["node"]


def _clauses(select: Node) -> Node:
    return {name: clause for name, clause in select.items() if name != "select_list"}


def _not_one_expression(place: str) -> RuleError:
    fix = f"Give one condition, and join its parts with AND or OR. {QUOTES}"
    return RuleError("this is not exactly one SQL expression.", place, fix)


def _syntax_error(parsed: Node, text: str, place: str) -> RuleError:
    if parsed["error_type"] != "parser":
        return _not_one_expression(place)
    if "position" in parsed:
        place = _place(text, place, int(parsed["position"]))
    return RuleError(f"{parsed['error_message'][:200].rstrip('.')}.", place, f"Write a condition in SQL. {QUOTES}")


def _place(text: str, place: str, start: int, end: int | None = None) -> str:
    """`start` and `end` count the bytes of the query."""
    query = (_SELECT + text).encode()
    before, part = query[len(_SELECT) : start].decode(errors="ignore"), query[start:end].decode(errors="ignore")
    part = " ".join(part.split())
    shown = part if len(part) <= _SHOWN else part[:_SHOWN] + "…"
    return f"{place}, character {len(before) + 1} ({shown})" if part else f"{place}, at its end"


def _refusal(node: Node, allows_aggregates: bool) -> tuple[str, str] | None:
    """The cause and the fix, if a node is not allowed."""
    only_the_row = "An expression can use only the cells of its own row."
    if allows_aggregates:
        only_the_row = "An assertion can use only the cells of its own row, or aggregates of the file such as avg(x)."
    allowed = _OF_ASSERTIONS if allows_aggregates else FUNCTIONS
    if node["class"] not in _PARTS:
        return f"{_REFUSED_PARTS.get(node['class'], 'this part of SQL')} is not allowed.", only_the_row
    name = tree.function_name(node)
    if name is None or name in allowed:
        return None
    if name in AGGREGATES:
        return "a function of many rows is not allowed.", only_the_row
    cause = f"the function {name!r} is not among those allowed."
    if name in CLOCKS:
        return cause, NO_CLOCK
    if nearest := get_close_matches(name, sorted(allowed), n=1, cutoff=0.75):
        return cause, f"Did you mean {nearest[0]!r}?"
    return cause, "Use functions of numbers, text and dates whose result depends only on the row."
