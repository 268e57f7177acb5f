"""Tying the names in an expression to a file's columns, so that labels are compared as rules compare them."""

from collections.abc import Collection, Mapping
from copy import deepcopy
from dataclasses import replace

from rulemine.data.schema import find_name
from rulemine.data.sql.columns import SqlColumn, Type, View, number_key
from rulemine.data.sql.inputs import Inputs
from rulemine.errors import InputError, unknown
from rulemine.expressions import tree
from rulemine.expressions.functions import CLOCKS
from rulemine.expressions.syntax import NO_CLOCK, QUOTES, Expression
from rulemine.expressions.tree import Node

EXACT_DIGITS = 15
"""DuckDB may turn a longer decimal into another float than the reader does."""


class AbsentColumn(InputError):
    def __init__(self, name: str, source: str, place: str, fix: str) -> None:
        super().__init__(f"{source} has no column {name!r}.", place, fix)
        self.name, self.args = name, (name, source, place, fix)


def names_in_file(expression: Expression, names: Collection[str], source: str) -> dict[str, str]:
    """The file's name for each that the expression uses."""
    expression.refuse_quoted_names(names)
    found = {}
    for node in expression.references:
        name = str(tree.column_name(node))
        try:
            found[name] = find_name(name, names)
        except InputError as error:
            fix = NO_CLOCK if name.lower() in CLOCKS else f"{error.fix} {_advice_on_quotes(expression, node)}"
            raise AbsentColumn(name, source, expression.place_of(node), fix.strip()) from None
    return found


def _advice_on_quotes(expression: Expression, reference: Node) -> str:
    """A name after another column in a comparison was probably meant as text."""
    for node in tree.walk(expression.root):
        parts = tree.children(node)
        if (tree.is_equality(node) or tree.is_like(node)) and any(part is reference for part in parts[1:]):
            return f"If it is text, write it in single quotes: '{tree.column_name(reference)}'."
    return QUOTES if "-" in expression.text or '"' in expression.text else ""


class Binding:
    """A copy of an expression whose names are those of `inputs`. So DuckDB never resolves a name of the user's."""

    def __init__(self, expression: Expression, columns: Mapping[str, SqlColumn], inputs: Inputs) -> None:
        """`columns` go by the names that the expression uses."""
        self.expression, self.columns = replace(expression, root=deepcopy(expression.root)), columns
        self.inputs = inputs
        self._bind(self.expression.root, View.VALUE)

    def explain(self, part: Node) -> str:
        """What the columns in a part of the expression hold."""
        used = (self.inputs.by_name[name][0] for node in tree.walk(part) if (name := tree.column_name(node)))
        return " ".join(
            f"Column {column.name!r} holds {column.type.value}." for column in list(dict.fromkeys(used))[:3]
        )

    def _column(self, node: Node) -> SqlColumn | None:
        name = tree.column_name(node)
        return None if name is None else self.columns[name]

    def _bind(self, node: Node, view: View) -> None:
        if column := self._column(node):
            tree.rename_column(node, self.inputs.name_of(column, view))
            return
        digits = tree.digits_of(node) or ""
        if "." in digits and len(digits) > EXACT_DIGITS and "e" not in digits.lower():
            tree.set_digits(node, digits + "e0")
        parts = tree.children(node)
        if tree.is_null_test(node):
            view = View.PRESENCE if self._column(parts[0]) else View.VALUE
        elif tree.function_name(node) == "count" and all(map(self._column, tree.arguments(node))):
            for argument in tree.arguments(node):
                self._bind(argument, View.KEY if tree.is_distinct(node) else View.PRESENCE)
            parts = [part for part in parts if all(part is not each for each in tree.arguments(node))]
            view = View.VALUE
        elif tree.is_equality(node) or tree.is_ordering(node):
            view = self._compare_labels(node)
        elif tree.function_name(node) != "list_value":
            view = View.VALUE
        if tree.is_like(node) and (column := self._column(parts[0])) and column.spec.case != "keep":
            tree.ignore_case(node)
        for part in parts:
            self._bind(part, view)

    def _compare_labels(self, comparison: Node) -> View:
        """If only label columns and constants are compared, choose their view, and write the constants to match."""
        operands = tree.operands(comparison)
        columns = [column for node in operands if (column := self._column(node))]
        texts = [node for node in operands if tree.text_of(node) is not None]
        numbers = [node for node in operands if tree.digits_of(node)]
        is_plain = len(columns) + len(texts) + len(numbers) == len(operands)
        if not is_plain or not columns or any(column.type not in (Type.LABEL, Type.SET) for column in columns):
            return View.VALUE
        # On text, `contains` looks for a part of it, and is a function like any other.
        subject = self._column(tree.children(comparison)[0])
        if tree.function_name(comparison) == "contains" and subject and subject.type is Type.LABEL:
            return View.VALUE
        spec = columns[0].spec
        if tree.is_ordering(comparison) and numbers:
            return View.NUMBER
        if tree.is_ordering(comparison) and spec.order and all(each.spec.order == spec.order for each in columns):
            for node in texts:
                tree.set_digits(node, str(self._rank(node, columns[0])))
            return View.RANK
        key = number_key if numbers else spec.key
        for node in (*texts, *numbers):
            tree.set_text(node, key(tree.digits_of(node) or str(tree.text_of(node))))
        return View.NUMBER_KEY if numbers else View.KEY

    def _rank(self, constant: Node, column: SqlColumn) -> int:
        label = str(tree.text_of(constant))
        if (rank := column.ranks.get(column.spec.key(label))) is None:
            raise unknown(
                f"label of {column.name!r} called", label, column.spec.order, self.expression.place_of(constant)
            )
        return rank
