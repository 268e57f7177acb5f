"""The expression of an ASSERT in an engine's own SQL.

sqlglot translates far more than it keeps the meaning of. So other engines than DuckDB get only the parts listed here.
"""

import re
from dataclasses import replace

import sqlglot
from sqlglot import exp

from rulemine.data.schema import MEASURED, ColumnSpec, Kind
from rulemine.data.spelling import BLANKS, fold
from rulemine.errors import InputError
from rulemine.exports.sql.engines import Engine
from rulemine.exports.sql.labels import LabelCell
from rulemine.rules.model import Condition, Op, Rule, RuleSet
from rulemine.rules.tokens import bare_value, clock_value

_EVERYWHERE = (
    *(exp.Column, exp.Identifier, exp.Literal, exp.Boolean, exp.Null, exp.Paren, exp.Star, exp.DataType),
    *(exp.And, exp.Or, exp.Not, exp.Case, exp.If, exp.Coalesce, exp.Nullif),
    *(exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between, exp.In, exp.Is, exp.NullSafeEQ, exp.NullSafeNEQ),
    *(exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg, exp.Abs, exp.Floor, exp.Ceil, exp.Round),
    *(exp.Length, exp.Lower, exp.Upper, exp.Trim, exp.Like, exp.ILike, exp.DPipe),
    *(exp.Count, exp.CountIf, exp.Sum, exp.Avg, exp.Min, exp.Max, exp.Distinct, exp.Filter, exp.Where),
    *(exp.LogicalOr, exp.LogicalAnd),
)
_PATTERNS = (exp.RegexpFullMatch, exp.RegexpLike)
_FURTHER = {
    "postgres": (*_PATTERNS, exp.Interval, exp.Var, exp.Greatest, exp.Least, exp.Stddev, exp.StddevSamp, exp.Median),
    "mysql": (*_PATTERNS, exp.StddevSamp),
}
_MATCHES = {"postgres": "({text} ~ {pattern})", "mysql": "({text} REGEXP {pattern})"}
_PIECE = re.compile(r"\brulemine_piece_([0-9]+)\b")


def spec_of(name: str, rules: RuleSet) -> tuple[str, ColumnSpec]:
    """A column's name as the contract declares it, and how it is read."""
    declared = (each for each in (name, *rules.columns) if each in rules.columns and fold(each) == fold(name))
    name = next(declared, name)
    return name, rules.columns.get(name, ColumnSpec())


def cell_sql(name: str, rules: RuleSet, sql: Engine) -> str:
    """A cell as the table has it, or NULL if it is a declared mark of a gap."""
    name, spec = spec_of(name, rules)
    column = sql.column(name)
    if not spec.missing:
        return column
    marks = ", ".join(sql.string(text) for mark in spec.missing for text in (mark.lower(), f"{mark.lower()}.0"))
    return f"CASE WHEN {sql('lower', s=_trimmed(column, sql))} NOT IN ({marks}) THEN {column} END"


def key_sql(name: str, rules: RuleSet, sql: Engine) -> str:
    """Equal for cells that are the same value or label, whatever the column's type."""
    text = _trimmed(cell_sql(name, rules, sql), sql)
    return f"NULLIF({text if spec_of(name, rules)[1].case == 'keep' else sql('lower', s=text)}, '')"


def _trimmed(cell: str, sql: Engine) -> str:
    return sql("trim", s=sql("text", x=cell), characters=sql.string(BLANKS))


class Translator:
    def __init__(self, rules: RuleSet, engine: Engine, place: str) -> None:
        self.rules, self.sql, self.place = rules, engine, place
        self.pieces: list[str] = []
        """SQL that is already the engine's, and that stands in the tree as a name."""

    def __call__(self, text: str) -> str:
        try:
            root = sqlglot.parse_one(text, "duckdb")
            for node in root.walk():
                self._refuse_if_unknown(node)
            return self._written(self._rewritten(root))
        except (sqlglot.ParseError, sqlglot.TokenError, sqlglot.UnsupportedError, RecursionError):
            raise self._refusal("this expression") from None

    def _refuse_if_unknown(self, node: exp.Expr) -> None:
        if isinstance(node, exp.Column):
            name, spec = spec_of(_name_of(node), self.rules)
            if spec.kind is Kind.SET or (
                spec.order and isinstance(node.parent, exp.LT | exp.LTE | exp.GT | exp.GTE | exp.Between)
            ):
                raise self._refusal(
                    f"the {'members' if spec.kind is Kind.SET else 'declared order'} of {name!r} in ASSERT"
                )
            is_time = spec.kind in (Kind.DATE, Kind.TIME, Kind.DURATION)
            if is_time and isinstance(node.parent, exp.Add | exp.Sub) and self.sql.dialect in ("sqlite", "mysql"):
                raise self._refusal(f"arithmetic on the dates or times of {name!r}")
        is_constant = isinstance(node, exp.Cast) and isinstance(node.this, exp.Literal)
        known = _EVERYWHERE + _FURTHER.get(self.sql.dialect, ())
        if self.sql.dialect != "duckdb" and not is_constant and type(node) not in known:
            raise self._refusal(node.sql("duckdb", comments=False)[:60])

    def _refusal(self, what: str) -> InputError:
        fix = "Write it in another way, or mark it AS WARNING, which leaves it out of the query."
        if self.sql.dialect != "duckdb":
            fix += " --dialect duckdb takes every function."
        return InputError(f"the export to {self.sql.dialect} cannot express {what}.", self.place, fix)

    def _written(self, node: exp.Expr) -> str:
        text = node.sql(self.sql.dialect, comments=False, unsupported_level=sqlglot.ErrorLevel.RAISE)
        return _PIECE.sub(lambda match: self.pieces[int(match[1])], text)

    def _piece(self, sql: str) -> exp.Expr:
        self.pieces.append(sql)
        return exp.column(f"rulemine_piece_{len(self.pieces) - 1}")

    def _rewritten(self, node: exp.Expr) -> exp.Expr:
        """With the meaning that `check` gives it."""
        if isinstance(node, exp.Column):
            return self._piece(cell_sql(_name_of(node), self.rules, self.sql))
        if isinstance(node, exp.Literal) and node.is_string and not isinstance(node.parent, exp.Interval):
            # sqlglot would not escape a backslash under every setting, or a character that cannot be seen.
            return node if re.fullmatch(r"[ -\[\]^`-~]*", node.name) else self._piece(self.sql.string(node.name))
        if labels := self._label_test(node):
            return self._piece(labels)
        if isinstance(node, exp.Distinct) and all(isinstance(each, exp.Column) for each in node.expressions):
            keys = (key_sql(_name_of(each), self.rules, self.sql) for each in node.expressions)
            if isinstance(node.parent, exp.Count):
                return exp.Distinct(expressions=[*map(self._piece, keys)])
        if isinstance(node, _PATTERNS) and self.sql.dialect in _MATCHES:
            return self._piece(self._match(node))
        is_caseless = isinstance(node.this, exp.Column) and spec_of(_name_of(node.this), self.rules)[1].case != "keep"
        for child in list(node.iter_expressions()):
            child.replace(self._rewritten(child))
        if isinstance(node, exp.Like):
            return exp.ILike(**node.args) if is_caseless else self._exact_like(node)
        if isinstance(node, exp.CountIf | exp.Filter) and self.sql.dialect != "duckdb":
            return self._with_case(node)
        return self._arithmetic(node)

    def _with_case(self, node: exp.CountIf | exp.Filter) -> exp.Expr:
        """Every engine's aggregates pass over NULL, and not every engine has FILTER."""
        if isinstance(node, exp.CountIf):
            return exp.Count(this=exp.case().when(node.this, "1"))
        call, condition = node.this, node.expression.this
        value = call.this.expressions[0] if isinstance(call.this, exp.Distinct) else call.this
        if value is None:
            raise self._refusal("count() without an argument")
        value.replace(exp.case().when(condition, "1" if isinstance(value, exp.Star) else value.copy()))
        return call

    def _exact_like(self, node: exp.Like) -> exp.Expr:
        if self.sql.dialect in ("sqlite", "mysql"):
            raise self._refusal("a LIKE that tells capitals from small letters")
        return node

    def _arithmetic(self, node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.Div | exp.Mod | exp.IntDiv):
            node.set("expression", exp.Nullif(this=node.expression, expression=exp.Literal.number(0)))
        if isinstance(node, exp.Mod | exp.Round) and self.sql.dialect == "postgres":
            for side in ("this", "expression") if isinstance(node, exp.Mod) else ("this",):
                node.set(side, exp.cast(node.args[side], "numeric", dialect="postgres"))
        if isinstance(node, exp.Mod) and self.sql.dialect == "sqlite":
            # Its operator would cut both sides to whole numbers.
            return exp.Anonymous(this="MOD", expressions=[node.this, node.expression])
        return node

    def _match(self, node: exp.Expr) -> str:
        pattern = node.expression
        if not pattern.is_string or any(value for key, value in node.args.items() if key not in ("this", "expression")):
            raise self._refusal("a pattern that is not a constant, or that has options")
        whole = f"^(?:{pattern.name})$" if isinstance(node, exp.RegexpFullMatch) else pattern.name
        text = self.sql("text", x=self._written(self._rewritten(node.this)))
        return _MATCHES[self.sql.dialect].format(text=text, pattern=self.sql.string(whole))

    def _label_test(self, node: exp.Expr) -> str | None:
        """A column that is compared with words is folded, just as in an IF/THEN rule."""
        if not isinstance(node, exp.EQ | exp.NEQ | exp.In):
            return None
        column, *others = sorted(node.iter_expressions(), key=lambda each: not isinstance(each, exp.Column))
        if not isinstance(column, exp.Column) or not others or not all(each.is_string for each in others):
            return None
        if isinstance(node, exp.In) and column is not node.this:
            return None
        (name, spec), labels = spec_of(_name_of(column), self.rules), tuple(each.name for each in others)
        if spec.kind in MEASURED or (spec.kind is None and not any(map(_is_word, labels))):
            return None
        test = Condition((name,), Op.NOT_IN if isinstance(node, exp.NEQ) else Op.IN, labels)
        alone = RuleSet((Rule((test,), test),), columns={name: replace(spec, kind=Kind.NOMINAL, order=())})
        cell = LabelCell(name, replace(alone, source=self.place), self.sql)
        return f"(CASE WHEN NOT {cell.is_gap} THEN {cell.test(test)} END)"


def _name_of(column: exp.Column) -> str:
    return ".".join(part.name for part in column.parts)


def _is_word(label: str) -> bool:
    """Other constants may stand for numbers, dates or times, which the engine compares by value."""
    return bare_value(label) is label and clock_value(label) is None
