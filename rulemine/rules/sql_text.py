"""Finding where the SQL of an ASSERT line ends. What the SQL means is left to DuckDB."""

import re

_PIECE = re.compile(
    r"""(?P<quoted>\b[eE]'(?:[^'\\]|\\.)*+' | '[^']*+' | "[^"]*+" | \$\$.*?\$\$ | /\*.*?\*/)
    | (?P<end>\# | -- | \b(?:AT\s+LEAST\b | NAMED\s+["'“„«] | AS\s+WARNING\s*+(?=$|\#|NAMED\b)))""",
    re.VERBOSE | re.IGNORECASE,
)
_STATEMENT = re.compile(r"\s*(?:(?:ASSERT|UNIQUE|FALSE\s+ALARMS)\b|IF\s+(?!\())", re.IGNORECASE)


def sql_end(line: str, start: int = 0) -> int:
    """The position of a comment, a tolerance, a name or AS WARNING, or else the end of the line."""
    return next((piece.start() for piece in _PIECE.finditer(line, start) if piece.lastgroup == "end"), len(line))


def continues(line: str, indent: int) -> bool:
    """Whether a line goes on with the SQL of an ASSERT that has this indent."""
    text = line.lstrip()
    return (len(line) - len(text) > indent or text.startswith(")")) and not _STATEMENT.match(line)
