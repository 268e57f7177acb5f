"""ARFF, to Weka's specification. liac-arff decodes the rows, once they are cleaned of what it refuses."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.data.java_dates import JavaDateFormat
from rulemine.data.places import Places
from rulemine.data.schema import ColumnSpec, Kind, ReadOptions
from rulemine.data.sheet import Batch, Fault, line_numbers
from rulemine.data.spelling import GAP_WORDS, label_key
from rulemine.data.text import Block
from rulemine.data.text_sheet import TextSheet
from rulemine.errors import InputError

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_CODE = re.compile(rf"(?:(?<![^\s,{{])(?:{_QUOTED})|[^%])*+")
"""A line up to its comment."""
_FIELD = re.compile(rf"\s*+({_QUOTED}|[^,]*+)\s*+(?:,|\Z)")
_WORD = re.compile(rf"{_QUOTED}|\S++")
_SPARSE_ENTRY = re.compile(rf"""[\s,]*+(?:([0-9]{{1,9}})\s++({_QUOTED}|[^,'"]++)|(.+))""")
_ATTRIBUTE = re.compile(rf"@attribute\s++({_QUOTED}|[^\s{{]++)\s*+(.+)", re.IGNORECASE)
_WEIGHT = re.compile(r"\{\s*+([0-9.eE+-]++)\s*+\}\Z")
_ISO_PATTERN = re.compile(r"yyyy-MM-dd(( |'T')HH:mm(:ss)?)?")


class Attribute(NamedTuple):
    name: str
    spec: ColumnSpec
    labels: frozenset[str] | None = None
    """The keys of the declared labels."""
    omitted: str = "0"
    """What a sparse row means by leaving it out."""
    date_format: JavaDateFormat | None = None


class ArffSheet(TextSheet):
    def __init__(self, source: str, blocks: Iterator[Block], options: ReadOptions) -> None:
        self.source, self.places = source, Places((source,), self.counts_in)
        self.attributes: list[Attribute] = []
        self.body = chain([self._read_header(blocks)], blocks)
        names = [attribute.name for attribute in self.attributes]
        super().__init__(source, names, {each.name: each.spec for each in self.attributes}, options)

    def _read_header(self, blocks: Iterator[Block]) -> Block:
        for block in blocks:
            start, line = 0, block.line
            while end := block.text.find(b"\n", start) + 1:
                code = _code(block.text[start:end].decode())
                if code.lower() == "@data" and self.attributes:
                    return Block(block.text[end:], line + 1)
                if code and not code.lower().startswith("@relation"):
                    self.attributes.append(self._attribute(code, self.place(line)))
                start, line = end, line + 1
        raise InputError("there is no @data line.", self.source, "Put @data between the attributes and the rows.")

    def _attribute(self, code: str, place: str) -> Attribute:
        fix = "Write @attribute NAME, then numeric, string, date or {label, …}; then @data before the rows."
        if not (match := _ATTRIBUTE.fullmatch(code)):
            raise InputError(f"expected an attribute, and found {code[:60]!r}.", place, fix)
        name, kind = _values([match[1]], place)[0] or "?", match[2]
        if kind.startswith("{") and kind.endswith("}"):
            fields = [field for field in _fields(kind[1:-1]) if field] or ["?"]
            fields = _WORD.findall(fields[0]) if len(fields) == 1 else fields
            labels = [label.strip() for label in _values(fields, place) if label]
            distinct = len(set(map(label_key, labels))) == len(set(labels))
            like_gaps = tuple(label for label in labels if label.lower() in GAP_WORDS)
            spec = ColumnSpec(Kind.NOMINAL, case=None if distinct else "keep", labels=like_gaps)
            return Attribute(name, spec, frozenset(map(spec.key, labels)), fields[0])
        word, *rest = kind.replace("[", " [", 1).split(maxsplit=1)
        match word.lower():
            case "numeric" | "real" | "integer":
                return Attribute(name, ColumnSpec(Kind.NUMERIC))
            case "string":
                return Attribute(name, ColumnSpec(Kind.NOMINAL))
            case "date":
                pattern = _values(rest, place)[0] if rest else None
                return Attribute(name, ColumnSpec(Kind.DATE), omitted="?", date_format=_date_format(pattern, place))
            case "relational":
                cause = f"{name!r} is a relational attribute, and rules need one value in a cell."
                raise InputError(cause, place, "Flatten the data to one row for each example.")
        raise InputError(f"{name!r} has the unknown type {kind[:60]!r}.", place, fix)

    def parse(self, block: Block, wanted: Sequence[str]) -> Batch:
        if b"%" in block.text:
            block = Block(re.sub(rb"(?m)^%.*", b"", block.text), block.line)
        # pyarrow knows one kind of quote at a time, and only right around a value that is no gap.
        quote, other = ('"', "'") if b'"' in block.text else ("'", '"')
        odd_quotes = (f" {quote}", f"\t{quote}", quote * 2, f"{quote}?{quote}") if quote.encode() in block.text else ()
        needs_tidying = any(mark.encode() in block.text for mark in ("%", "{", "\\", other, *odd_quotes))
        plain = not needs_tidying and not any(each.date_format for each in self.attributes)
        batch = self.split_plain(block, wanted, quote) if plain else None
        return batch or self._tidy(block, wanted)

    def _bad_cells(self, batch: Batch) -> Iterator[Fault]:
        """Labels that were not declared."""
        for name, spec, declared, *_ in self.attributes:
            if declared is None or name not in batch.cells:
                continue
            cells = batch.cells[name]
            labels = [
                label for label in pc.unique(cells).drop_null().to_pylist() if label.strip() not in batch.gap_marks
            ]
            if others := [label for label in labels if spec.key(label.strip()) not in declared]:
                rows = pc.is_in(cells.cast(pa.string()), pa.array(others)).to_numpy(zero_copy_only=False)
                lines = line_numbers(batch.lines)[rows]
                cause = f"{others[0].strip()!r} is not a declared label of {name!r}."
                fix = "Correct it, or add it to the attribute's list."
                yield self.fault(InputError(cause, self.place(lines[0]), fix), lines, name)

    def _tidy(self, block: Block, wanted: Sequence[str]) -> Batch:
        rows, lines, weights, faults = [], [], [], []
        for line, text in enumerate(block.text.decode().split("\n"), block.line):
            if not (code := _code(text)):
                continue
            braced = _WEIGHT.search(code, 1)
            try:
                row = self._row(code[: braced.start()].rstrip(", \t") if braced else code, line)
                weights.append(self._weight(braced[1], line) if braced else 1.0)
            except InputError as error:
                faults.append(self.fault(error, [line]))
                continue
            rows.append(row)
            lines.append(line)
        values = list(_decode(rows, len(self.names), [self.place(line) for line in lines]))
        faults += self._convert_dates(values, lines, wanted)
        return Batch(
            self.gather(values, wanted),
            np.array(lines, np.int64),
            np.array(weights) if set(weights) - {1.0} else None,
            gap_marks=(),
            faults=tuple(faults),
        )

    def _row(self, code: str, line: int) -> list[str]:
        if code.startswith("{") and code.endswith("}"):
            fields = [attribute.omitted for attribute in self.attributes]
            for index, value, junk in _SPARSE_ENTRY.findall(code[1:-1].rstrip()):
                if junk or int(index) >= len(fields):
                    cause = f"{(junk or index)[:60]!r} is not an attribute's index followed by a value."
                    raise InputError(cause, self.place(line), "A sparse row looks like {0 1.5, 2 red}.")
                fields[int(index)] = value.strip()
            return fields
        fields = _fields(code)
        if len(fields) == 1 and len(self.names) > 1:
            fields = _WORD.findall(code)
        if len(fields) < len(self.names) or any(fields[len(self.names) :]):
            cause = f"this row has {len(fields)} values where {len(self.names)} attributes are declared."
            raise InputError(cause, self.place(line), "Write ? for a gap, and quote values that hold a comma.")
        return fields[: len(self.names)]

    def _weight(self, text: str, line: int) -> float:
        try:
            if 0 <= float(text) < np.inf:
                return float(text)
        except ValueError:
            pass
        raise InputError(f"{text!r} is not a weight.", self.place(line), "Give a number, 0 or more.")

    def _convert_dates(self, rows: list[list[str | None]], lines: list[int], wanted: Sequence[str]) -> list[Fault]:
        """Write the dates of these rows as ISO dates."""
        faults = []
        for j, (name, *_, date_format) in enumerate(self.attributes):
            if not date_format or name not in wanted:
                continue
            for row, line in zip(rows, lines, strict=True):
                if cell := row[j]:
                    try:
                        row[j] = date_format.read(cell).isoformat()
                    except (ValueError, OverflowError):
                        cause = f"{cell!r} in column {name!r} is not a date of the pattern {date_format.pattern!r}."
                        error = InputError(cause, self.place(line), "Correct the date or the pattern.")
                        faults.append(Fault(error, np.array([line]), name))
                        row[j] = None
        return faults


def _code(line: str) -> str:
    return (_CODE.findall(line)[0] if "%" in line else line).strip()


def _fields(code: str) -> list[str]:
    if "'" not in code and '"' not in code:
        return [field.strip() for field in code.split(",")]
    fields = [field.strip() for field in _FIELD.findall(code)]
    return fields if code.endswith(",") else fields[:-1]


def _values(fields: list[str], place: str) -> list[str | None]:
    return next(_decode([fields], len(fields), [place]))


def _decode(rows: list[list[str]], width: int, places: list[str]) -> Iterator[list[str | None]]:
    """Unquote and unescape. Every attribute is given as a string, so that liac-arff converts none."""
    import arff

    header = ["@relation rows", *(f"@attribute a{j} string" for j in range(width)), "@data"]
    lines = (",".join(map(_cleaned, row)) or "?" for row in rows)
    decoded = arff.load(chain(header, lines), return_type=arff.DENSE_GEN)["data"]
    for place in places:
        try:
            values: list[str | None] = next(decoded)
            # An escape can name a lone surrogate. Encoding raises a ValueError for that, so it is refused here.
            "".join(filter(None, values)).encode()
            yield values
        except (arff.ArffException, ValueError, OverflowError):
            fix = "Close each quote, and write a quote or a backslash inside one as \\' or \\\\."
            raise InputError("a quoted value is broken.", place, fix) from None


_NEEDS_QUOTES = re.compile(r"""[^'"].*[\s'"{}]|[{}]""")


def _cleaned(field: str) -> str:
    if not _NEEDS_QUOTES.match(field):
        return field
    return "'" + field.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _date_format(pattern: str | None, place: str) -> JavaDateFormat | None:
    """None for ISO dates, which need no converting."""
    try:
        return JavaDateFormat(pattern) if pattern and not _ISO_PATTERN.fullmatch(pattern) else None
    except ValueError as error:
        fix = "Write the dates with years, months, days and times alone."
        raise InputError(f"in the date pattern {pattern!r}, {error}.", place, fix) from None
