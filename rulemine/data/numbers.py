"""Numbers as people write them."""

import re
import unicodedata
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.data.table import Floats

_EXACT_BELOW = 2.0**53
_PROBE = 16
_PLAIN = re.compile(r"[-+]?([0-9.]+(e[-+]?[0-9]+)?|inf(inity)?|nan(\(.*)?)", re.IGNORECASE)
"""It matches all that pyarrow casts to a float."""
_GAPS = ("", "?", "NA", "NULL")
_CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|kr\.?|zł|元"
_PARTS = (
    rf"^(?P<open>\(?)(?P<sign>[-+]?)(?P<before>{_CURRENCY}|) ?(?P<sign2>[-+]?)"
    r"(?P<digits>[0-9.,][0-9.,' ]*?)(?P<exponent>[eE][-+]?[0-9]+|)"
    rf" ?(?P<after>{_CURRENCY}|UNIT|%|)(?P<close>\)?)$"
)
_MARKS = {"point": (r"\.", ","), "comma": (",", r"\.")}


class Numbers(NamedTuple):
    readings: dict[str, Floats]
    """The values under each decimal mark, with NaN where a cell is no number under it."""
    signs: pa.Array
    """Each cell's currency or unit, or the empty string."""


def plain_numbers(cells: pa.Array, trust_points: bool) -> Floats | None:
    """The quick way for a column of ordinary numbers. None if its cells need a closer look."""
    if pa.types.is_dictionary(cells.type) or pa.types.is_temporal(cells.type):
        return None
    if not pa.types.is_string(cells.type):
        values = as_floats(cells.cast(pa.float64(), safe=False))
        return None if pa.types.is_integer(cells.type) and _may_be_codes(cells, values) else values
    if (parsed := _cast(cells)) is None:
        return None
    if not trust_points and _could_be_thousands(cells[:_PROBE]) and _could_be_thousands(cells):
        return None
    return None if _may_be_codes(cells, parsed) else parsed


def as_floats(numbers: pa.Array) -> Floats:
    return numbers.to_numpy(zero_copy_only=False)


def _cast(cells: pa.Array) -> Floats | None:
    """A cast is slow for each cell that fails, so the first few decide which casts are tried."""
    first = [cell for cell in cells[:_PROBE].to_pylist() if cell is not None]
    tidied = [cell for cell in map(str.strip, first) if cell not in _GAPS]
    if not all(map(_PLAIN.fullmatch, tidied)):
        return None
    if tidied == first:
        with suppress(pa.ArrowInvalid):
            return as_floats(cells.cast(pa.float64()))
    cells = pc.ascii_trim_whitespace(cells)
    with suppress(pa.ArrowInvalid):
        return as_floats(pc.if_else(pc.is_in(cells, pa.array(_GAPS)), None, cells).cast(pa.float64()))
    return None


def _could_be_thousands(cells: pa.Array) -> bool:
    grouped = pc.match_substring_regex(cells, r"^ *[-+]?([0-9]+|[1-9][0-9]{0,2}\.[0-9]{3}|\?) *$")
    return bool(pc.all(grouped, min_count=0).as_py() and pc.any(pc.match_substring(cells, "."), min_count=0).as_py())


def _may_be_codes(cells: pa.Array, values: Floats) -> bool:
    """Whole numbers with leading zeros, or too long for a float to tell apart."""
    if (np.floor(values[:_PROBE]) < values[:_PROBE]).any() or (np.floor(values) < values).any():
        return False
    return bool((np.abs(values) >= _EXACT_BELOW).any()) or (pa.types.is_string(cells.type) and _any_padded(cells))


def _any_padded(cells: pa.Array) -> bool:
    padded = pc.and_(pc.starts_with(cells, "0"), pc.greater(pc.binary_length(cells), 1))
    return bool(pc.any(pc.ascii_is_decimal(cells.filter(padded))).as_py())


def read_numbers(cells: pa.Array, unit: str | None) -> Numbers:
    cells = pc.utf8_normalize(cells, "NFKC")
    cells = pc.replace_substring(pc.replace_substring_regex(cells, "[−–]", "-"), "’", "'")
    unit_pattern = re.sub(r"([!-/:-@[-`{-~])", r"\\\1", unicodedata.normalize("NFKC", unit or "%"))
    parts = pc.extract_regex(cells, _PARTS.replace("UNIT", unit_pattern))
    opened, sign, before, sign2, digits, exponent, after, closed = parts.flatten()
    # Accountants write a negative amount in brackets.
    sign = pc.replace_substring(_joined(opened, sign, sign2, closed), "()", "-")
    readings = {}
    for name, (mark, other) in _MARKS.items():
        groups = "|".join(rf"[1-9][0-9]{{0,2}}(({each}[0-9]{{2}})*{each}[0-9]{{3}})+" for each in (other, "'", " "))
        pattern = rf"^[-+]?(({groups}|[0-9]+)({mark}[0-9]*)?|{mark}[0-9]+)$"
        signed = _joined(sign, digits)
        valid = pc.if_else(pc.match_substring_regex(signed, pattern), signed, None)
        bare = pc.replace_substring(pc.replace_substring_regex(valid, f"[{other}' ]", ""), ",", ".")
        infinite = pc.if_else(pc.match_substring_regex(cells, r"^[-+]?inf(inity)?$", ignore_case=True), cells, None)
        readings[name] = as_floats(pc.coalesce(_joined(bare, exponent), infinite).cast(pa.float64()))
    return Numbers(readings, _joined(before, after).fill_null(""))


def _joined(*pieces: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(*pieces, "")
