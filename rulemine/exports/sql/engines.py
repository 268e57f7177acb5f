"""What differs between SQL engines: a few templates, in which `_x` and its like stand for other SQL.

sqlglot translates the templates of `Engine` from DuckDB's dialect. Those that a subclass sets are its engine's own.
In all of them `_x` is a column, `_t` its text, and `_s` any string.
"""

import json
import re
from functools import cache
from itertools import groupby
from typing import ClassVar, Literal

import sqlglot
from sqlglot import exp

from rulemine.errors import InputError, unknown
from rulemine.rules.writing import plain_text

_EXACT_DIGITS = 15
_CLOCK = "[0-9]+:[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?"
_CLOCK_SECONDS = """ROUND(CASE WHEN SUBSTR(_t, 1, 1) = '-' THEN -1 ELSE 1 END * (
    ABS(CAST(SUBSTR(_t, 1, INSTR(_t, ':') - 1) AS DOUBLE)) * 3600
    + CAST(SUBSTR(_t, INSTR(_t, ':') + 1, 2) AS DOUBLE) * 60
    + CAST(COALESCE(NULLIF(SUBSTR(_t, INSTR(_t, ':') + 4), ''), '0') AS DOUBLE)), 6)"""
_INTERVAL_SECONDS = "ROUND(EXTRACT(EPOCH FROM CAST(_t AS INTERVAL)), 6)"
_INTERVAL = f"'^(-?[0-9]+ days?|(-?[0-9]+ days? )?[-+]?{_CLOCK})$'"
_ISO = "^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[1-3][0-9])([T ][0-9]{2}:[0-9:.]+)?"
_DAY_GLOB = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"

Stages = dict[str, dict[str, list[str]]]
"""Tables of one row, with the lines of each column's expression. The first reads the user's row, and each other
the columns of those before it."""


class Engine:
    """Any dialect that sqlglot writes."""

    is_tested: ClassVar = False
    advice: ClassVar = ""
    """Added to the message with which a query stops."""
    max_nesting: ClassVar[int | None] = None
    """How many calls of REPLACE its parser can take inside one another."""
    truth_values: ClassVar[dict[str, str]] = {}
    """Further ways in which it writes 0 and 1 as text."""
    has_greatest: ClassVar = True
    """Whether it has GREATEST and LEAST."""
    stage_ending: ClassVar = ""
    """It keeps the planner from copying a stage's expressions into every place where the next stage names them."""

    templates: ClassVar[dict[str, str]] = {
        "text": "CAST(_x AS TEXT)",
        "trim": "TRIM(_s, _characters)",
        "trim_start": "LTRIM(_s, _characters)",
        "trim_spaces": "TRIM(_s)",
        "lower": "LOWER(_s)",
        "replace": "REPLACE(_s, _old, _new)",
        "join": "_s || _other",
        "find": "STRPOS(_s, _part)",
        "has_any": "REGEXP_MATCHES(_s, '[' || _characters || ']')",
        "is_bracketed": "(SUBSTR(_t, 1, 1) IN ('[', '{') OR SUBSTR(_t, 1, 2) IN ('()', '('''))",
        # A float of single precision goes through text, as it does in `predict`, so that 0.7 stays 0.7.
        "number": "CASE WHEN REGEXP_MATCHES(_t, '[0-9]|[Ii]nf') THEN CAST(_t AS DOUBLE) END",
        "date": f"""CASE WHEN REGEXP_MATCHES(_t, '{_ISO}$') THEN CAST(_t AS TIMESTAMP)
            WHEN REGEXP_MATCHES(_t, '{_ISO} ?(Z|UTC|[-+][0-9:]+)$') THEN
                CAST(_t AS TIMESTAMPTZ) AT TIME ZONE 'UTC' END""",
        "date_literal": "CAST(_s AS TIMESTAMP)",
        # For the parts of a date, `_s` is what "date" gives. Monday and January are 1.
        "hour": "EXTRACT(HOUR FROM _s)",
        "weekday": "ISODOW(_s)",
        "month": "EXTRACT(MONTH FROM _s)",
        "seconds": f"CASE WHEN REGEXP_MATCHES(_t, '^-?{_CLOCK}$') THEN {_CLOCK_SECONDS} END",
        "fail": "CAST(CAST(_s AS BIGINT) AS TEXT)",
        "double": "CAST(_s AS DOUBLE)",
    }
    own: ClassVar[dict[str, str | None]] = {}
    """None takes a template away."""

    def __init__(self, dialect: str) -> None:
        self.dialect = dialect

    def has(self, template: str) -> bool:
        return self.own.get(template, self.templates.get(template)) is not None

    def __call__(self, template: str, **parts: str) -> str:
        text = self.own.get(template) or _translated(self.templates[template], self.dialect)
        return re.sub(r"\b_([a-z]+)\b", lambda match: parts[match[1]], " ".join(text.split()))

    def column(self, name: str) -> str:
        return exp.to_identifier(name, quoted=True).sql(self.dialect)

    def number(self, value: float) -> str:
        text = plain_text(value)
        # Some engines read a long decimal as fixed-point, and round it differently.
        return f"{text}e0" if len(text) > _EXACT_DIGITS and "e" not in text else text

    def double(self, value: float) -> str:
        return self("double", s=self.number(value))

    def extreme(self, function: Literal["GREATEST", "LEAST"], names: list[str]) -> str:
        *others, last = names
        if not others:
            return last
        if self.has_greatest:
            return f"{function}({', '.join(names)})"
        sign = ">=" if function == "GREATEST" else "<="
        branches = (
            f"WHEN {' AND '.join(f'{name} {sign} {later}' for later in names[place + 1 :])} THEN {name}"
            for place, name in enumerate(others)
        )
        return f"CASE {' '.join(branches)} ELSE {last} END"

    def staged(self, stages: Stages, result: str) -> list[str]:
        """The lines of a subquery that works out each value once, and the result from those values."""
        lines, source = [], ""
        for name, columns in stages.items():
            selected = _with_commas([[*value[:-1], f"{value[-1]} AS {column}"] for column, value in columns.items()])
            ending = f"{source} {self.stage_ending}".strip()
            opening = f", {name} AS (SELECT *," if source else f"(WITH {name} AS (SELECT"
            lines += [opening, *selected, f"{ending})"]
            source = f"FROM {name}"
        return [*lines, f"SELECT {result} {source})"]

    def string(self, text: str) -> str:
        """Characters that cannot be seen are never written as they are."""
        if text.isprintable():
            return exp.Literal.string(text).sql(self.dialect)
        return self._escaped(text)

    def _escaped(self, text: str) -> str:
        pieces: list[exp.Expr] = []
        for is_printable, run in groupby(text, str.isprintable):
            characters = "".join(run)
            codes = [exp.Chr(expressions=[exp.Literal.number(ord(each))]) for each in characters]
            pieces += [exp.Literal.string(characters)] if is_printable else codes
        joined = exp.Concat(expressions=pieces) if len(pieces) > 1 else pieces[0]
        return joined.sql(self.dialect)


def _with_commas(expressions: list[list[str]]) -> list[str]:
    """The lines of these expressions as an indented list."""
    lines: list[str] = []
    for expression in expressions:
        if lines:
            lines[-1] += ","
        lines += [f"  {line}" for line in expression]
    return lines


@cache
def _translated(template: str, dialect: str) -> str:
    try:
        return sqlglot.transpile(template, "duckdb", dialect, unsupported_level=sqlglot.ErrorLevel.RAISE)[0]
    except sqlglot.UnsupportedError as error:
        fix = "Choose another dialect, or export to Python."
        raise InputError(f"it cannot express these rules: {error}", f"--dialect {dialect}", fix) from None


class DuckDB(Engine):
    is_tested = True
    own: ClassVar = {
        "text": 'CAST(_x AS TEXT) COLLATE "binary"',
        "number": "NULLIF(TRY_CAST(CAST(_x AS TEXT) AS DOUBLE), 'NaN')",
        "seconds": f"CASE WHEN REGEXP_MATCHES(_t, {_INTERVAL}) THEN {_INTERVAL_SECONDS} END",
        "replace_pattern": "REGEXP_REPLACE(_s, _pattern, _new, 'g')",
        "is_text": "TYPEOF(_x) = 'VARCHAR'",
        "is_list": "SUFFIX(TYPEOF(_x), ']')",
        "members": "ARRAY_TO_STRING(CAST(_x AS TEXT[]), _mark)",
        "fail": "ERROR(_s)",
    }

    def _escaped(self, text: str) -> str:
        return f"({self.string(json.dumps(text))} ->> '$')"


class Postgres(Engine):
    is_tested = True
    stage_ending = "OFFSET 0"
    own: ClassVar = {
        "text": 'CAST(_x AS TEXT) COLLATE "C"',
        "replace_pattern": "REGEXP_REPLACE(_s, _pattern, _new, 'g')",
        "normalize": "NORMALIZE(_s, NFKC)",
        "has_any": "_s ~ ('[' || _characters || ']')",
        "seconds": f"CASE WHEN _t ~ {_INTERVAL} THEN {_INTERVAL_SECONDS} END",
        "is_text": "CAST(PG_TYPEOF(_x) AS TEXT) ~ 'text|character'",
        "is_list": "RIGHT(CAST(PG_TYPEOF(_x) AS TEXT), 1) = ']'",
        "members": "ARRAY_TO_STRING(CAST(CAST(_x AS TEXT) AS TEXT[]), _mark)",
    }

    def string(self, text: str) -> str:
        """A backslash in a plain string depends on a setting."""
        return self._escaped(text) if "\\" in text else super().string(text)

    def _escaped(self, text: str) -> str:
        return (
            "E'"
            + "".join(each if each.isprintable() and each not in "\\'" else _unicode_escape(each) for each in text)
            + "'"
        )


def _unicode_escape(character: str) -> str:
    return f"\\u{ord(character):04x}" if ord(character) < 2**16 else f"\\U{ord(character):08x}"


_TIMESTAMP_COLUMNS = "FROM information_schema.columns WHERE table_schema = DATABASE() AND column_name = _name"


class MySQL(Engine):
    """It shows a TIMESTAMP in the connection's zone and a DATETIME as it is. Only its catalogue tells which."""

    is_tested = True
    truth_values: ClassVar = {"0": "\0", "1": "\1"}
    own: ClassVar = {
        "text": "CONVERT(_x USING utf8mb4) COLLATE utf8mb4_bin",
        "trim": "REGEXP_REPLACE(_s, CONCAT('^[', _characters, ']+|[', _characters, ']+$'), '')",
        # Only a pattern can trim more than one character. Between \Q and \E, none of them has a meaning of its own.
        "trim_start": """REGEXP_REPLACE(_s,
            CONCAT('^[', _utf8mb4 X'5c51', _characters, _utf8mb4 X'5c45', ']+'), '')""",
        "replace_pattern": "REGEXP_REPLACE(_s, _pattern, _new)",
        "has_any": "_s REGEXP CONCAT('[', _characters, ']')",
        "number": """CASE WHEN _t REGEXP '^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$'
            THEN IF(CHARSET(_x) = 'binary', CAST(_x AS DOUBLE), CAST(_t AS DOUBLE)) END""",
        "is_single": "CHARSET(_x) = 'binary' AND CAST(_t AS DOUBLE) <> _x",
        "date": f"""CASE WHEN CHARSET(_x) = 'binary' AND (SELECT MIN(data_type = 'timestamp') {_TIMESTAMP_COLUMNS})
                THEN TIMESTAMP '1970-01-01 00:00:00' + INTERVAL UNIX_TIMESTAMP(_x) * 1000000 MICROSECOND
            WHEN _t REGEXP '{_ISO}Z?$' THEN CAST(REPLACE(_t, 'Z', '') AS DATETIME(6))
            WHEN _t REGEXP '{_ISO}[-+][0-9]{{2}}:[0-9]{{2}}$'
                THEN CONVERT_TZ(CAST(LEFT(_t, LENGTH(_t) - 6) AS DATETIME(6)), RIGHT(_t, 6), '+00:00') END""",
        "date_literal": "CAST(_s AS DATETIME(6))",
        "weekday": "(WEEKDAY(_s) + 1)",
        "zone_is_unknown": f"""CHARSET(_x) = 'binary' AND LENGTH(_t) > 10
            AND FLOOR(UNIX_TIMESTAMP(_x)) <> TIMESTAMPDIFF(SECOND, '1970-01-01', _x)
            AND (SELECT COUNT(DISTINCT data_type = 'timestamp') {_TIMESTAMP_COLUMNS}) <> 1""",
        "seconds": f"CASE WHEN _t REGEXP '^-?{_CLOCK}$' THEN {_CLOCK_SECONDS} END",
        "is_text": "CHARSET(_x) <> 'binary'",
        "fail": "EXP(1000 + LENGTH(_s))",
    }

    def string(self, text: str) -> str:
        """A backslash in a plain string depends on a setting, and letters beyond ASCII on the connection."""
        if "\\" in text or not text.isprintable() or any(ord(each) >= 2**16 for each in text):
            return f"_utf8mb4 X'{text.encode().hex()}'"
        return ("" if text.isascii() else "_utf8mb4") + super().string(text)

    def staged(self, stages: Stages, result: str) -> list[str]:
        """In MariaDB, JSON_TABLE is the only kind of table in a subquery that can read the outer row.

        Each stage is a subquery inside that of the stage before it, so the last one is written first.
        """
        lines = ["(SELECT " * len(stages) + result]
        for name, columns in reversed(stages.items()):
            declared = ", ".join(f"{column} DOUBLE PATH '$[{place}]'" for place, column in enumerate(columns))
            lines += ["FROM JSON_TABLE(JSON_ARRAY(", *_with_commas(list(columns.values()))]
            # Without RAND, MariaDB reuses a result for rows that their collation calls equal, such as gold and göld.
            lines.append(f"), '$' COLUMNS ({declared})) AS {name} WHERE RAND() >= 0)")
        return lines


_SQLITE_SECONDS = f"""CASE WHEN _t GLOB '*[0-9]:[0-5][0-9]*' AND LTRIM(_t, '-0123456789:.') = ''
    AND SUBSTR(_t, INSTR(_t, ':') + 3, 1) IN ('', ':') THEN {_CLOCK_SECONDS} END"""
_ZONE = "LTRIM(SUBSTR(_t, 20), '.0123456789')"


class SQLite(Engine):
    """It has no patterns, and no type for dates: they are compared as ISO text."""

    is_tested = True
    max_nesting = 16
    has_greatest = False
    stage_ending = "LIMIT 1 OFFSET 0"
    own: ClassVar = {
        "has_any": "_s GLOB '*[' || _characters || ']*'",
        "number": "CASE WHEN CAST(_x AS NUMERIC) = _x THEN CAST(_x AS REAL) END",
        # DATETIME would round the fraction of a second, so that is put back as it was written.
        "date": f"""CASE WHEN _t GLOB '{_DAY_GLOB}*' THEN DATETIME(SUBSTR(_t, 1, 19) || {_ZONE})
            || RTRIM(SUBSTR(_t, 20, LENGTH(SUBSTR(_t, 20)) - LENGTH({_ZONE})), '.0') END""",
        "is_date": "DATE(SUBSTR(_t, 1, 10), '+0 days') IS SUBSTR(_t, 1, 10)",
        "date_literal": "_s",
        "hour": "CAST(SUBSTR(_s, 12, 2) AS INTEGER)",
        "weekday": "((CAST(STRFTIME('%w', SUBSTR(_s, 1, 10)) AS INTEGER) + 6) % 7 + 1)",
        "month": "CAST(SUBSTR(_s, 6, 2) AS INTEGER)",
        "seconds": _SQLITE_SECONDS,
        "is_text": "TYPEOF(_x) = 'text'",
        "is_list": "(JSON_VALID(_x) AND SUBSTR(_t, 1, 1) = '[')",
        "members": "(SELECT GROUP_CONCAT(value, _mark) FROM (SELECT _x AS list), JSON_EACH(list))",
        "fail": "JSON_EXTRACT('{}', _s)",
    }

    def column(self, name: str) -> str:
        """In double quotes, the name of an absent column would be read as a string."""
        return exp.to_identifier(name, quoted=True).sql("mysql")

    def _escaped(self, text: str) -> str:
        return f"JSON_EXTRACT({self.string(json.dumps(text))}, '$')"


_IN_UTC = "REPLACE(REPLACE(REPLACE(REPLACE(_t, 'T', ' '), 'Z', ''), '+00:00', ''), '+00', '')"


class Portable(DuckDB):
    """What DuckDB and SQLite read alike. PostgreSQL and MySQL refuse the collation that all of its cells name."""

    advice = "; an export with --dialect reads more"
    max_nesting = SQLite.max_nesting
    has_greatest = SQLite.has_greatest
    stage_ending = SQLite.stage_ending
    own: ClassVar = {
        "text": 'CAST(_x AS TEXT) COLLATE "binary"',
        "trim": "TRIM(_s, _characters)",
        "trim_start": "LTRIM(_s, _characters)",
        "find": "INSTR(_s, _part)",
        "has_any": None,
        # SQLite would lose digits of a float on the way through text.
        "number": """CASE WHEN TYPEOF(_x) = 'real' THEN CAST(_x AS DOUBLE)
            WHEN CAST(_x AS TEXT) GLOB '*[0-9f]*' THEN CAST(CAST(_x AS TEXT) AS DOUBLE) END""",
        # With a digit before it, any number is valid JSON.
        "is_number": """TYPEOF(_x) <> 'text'
            OR (LTRIM(_t, '-+.0123456789eE') = '' AND JSON_VALID('1' || LTRIM(_t, '-+')))""",
        # Without their closing zeros, a date and its midnight are the same text.
        "date": f"CASE WHEN _t GLOB '{_DAY_GLOB}*' THEN RTRIM({_IN_UTC}, '0:. ') END",
        "is_date": f"""LTRIM(SUBSTR({_IN_UTC}, 11), ' 0123456789:.') = '' AND SUBSTR(_t, 14, 1) IN ('', ':')
            AND SUBSTR(_t, 6, 2) BETWEEN '01' AND '12' AND SUBSTR(_t, 9, 2) BETWEEN '01' AND '31'""",
        "date_literal": "RTRIM(_s, '0:. ')",
        # The closing zeros are put back first, or the 10th would be read as the 1st.
        "hour": "CAST(SUBSTR(_s || '0000', 12, 2) AS INTEGER)",
        "weekday": "((CAST(STRFTIME('%w', DATE(SUBSTR(_s || '0', 1, 10))) AS INTEGER) + 6) % 7 + 1)",
        "month": "CAST(SUBSTR(_s, 6, 2) AS INTEGER)",
        "seconds": _SQLITE_SECONDS,
        "is_text": "TYPEOF(_x) IN ('text', 'VARCHAR')",
        "may_be_absent": "_t = _name",
        # DuckDB stops at the cast, and SQLite at the lowest integer, which has no opposite.
        "fail": "CAST(ABS(CAST(_s AS BIGINT) - 9223372036854775807 - 1) AS TEXT)",
    }


TESTED: dict[str, type[Engine]] = {"duckdb": DuckDB, "sqlite": SQLite, "postgres": Postgres, "mysql": MySQL}
_OTHER_NAMES = {"postgresql": "postgres", "mariadb": "mysql"}
_NOT_SQL = ("", "dax", "prql", "solr", "tableau")


def engine_for(dialect: str | None) -> Engine:
    if dialect is None:
        return Portable("duckdb")
    name = _OTHER_NAMES.get(dialect.lower(), dialect.lower())
    known = dict.fromkeys([*TESTED, *(each.value for each in sqlglot.Dialects if each.value not in _NOT_SQL)])
    if name not in known:
        raise unknown("dialect", dialect, known, "--dialect")
    return TESTED.get(name, Engine)(name)
