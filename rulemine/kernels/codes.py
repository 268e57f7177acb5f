"""The form in which kernels see a table: small integer codes, and features that are sets of codes.

Each column becomes one or more axes. Rows are padded with gaps to a whole number of 64-bit words.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

GAP = 0
"""The code of a missing cell, of which only `IS MISSING` is true."""
WILD = 1
"""The code of a missing cell of which every feature is true."""
FIRST = 2
"""The lowest code of a value."""
MAX_VALUES = 2**16 - FIRST - 1
SET_CODES = 64
"""Only codes below this can be in a value set, which is why labels are coded by falling frequency."""


GRAIN = 2.0**-16
"""Weights and costs are multiples of this. Their sums are then exact, so rounding never looks like a gain."""

FEATURE = np.dtype(
    [
        ("members", np.uint64),
        ("axis", np.uint32),
        ("low", np.uint32),
        ("high", np.uint32),
        ("negated", np.bool_),
        ("size", np.uint16),
        ("bits", np.float64),
    ],
    align=True,
)
"""True of the codes from `low` up to `high` and those whose bit is set in `members`; if `negated`, of
the other values instead. It counts as `size` conditions and takes `bits` to name."""

Features = NDArray[Any]
Codes = NDArray[np.uint16]
Bits = NDArray[np.uint64]
Integers = NDArray[np.int64]

ONE = np.uint64(1)
HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
NONE = -1
"""Among the numbers of features, the one that is true of every row. It pads bodies."""


class Coded(NamedTuple):
    codes: Codes
    """Shape (axes, padded rows)."""
    offsets: NDArray[np.uint32]
    """Where each axis starts in a histogram, in which it has one slot more than it has codes."""

    def take(self, rows: NDArray[Any]) -> "Coded":
        codes = np.zeros((len(self.codes), padded(len(rows))), np.uint16)
        for axis, column in zip(codes, self.codes, strict=True):
            axis[: len(rows)] = column.take(rows)
        return Coded(codes, self.offsets)


def make_features(low: ArrayLike = 0, high: ArrayLike = 0, negated: ArrayLike = False, size: int = 1) -> Features:
    features = np.zeros(np.broadcast(low, high, negated).size, FEATURE)
    features["low"], features["high"], features["negated"], features["size"] = low, high, negated, size
    return features


def join_features(parts: list[Features]) -> Features:
    # NumPy joins plain bytes far faster than it joins records.
    return np.frombuffer(bytearray().join(np.ascontiguousarray(part).view(np.uint8).data for part in parts), FEATURE)


def padded(rows: int) -> int:
    return max(64, -(-rows // 64) * 64)


def pad(values: NDArray[Any], filler: float = 0) -> NDArray[Any]:
    *others, rows = values.shape
    result = np.full((*others, padded(rows)), filler, values.dtype)
    result[..., :rows] = values
    return result


def exact(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.ceil(values / GRAIN - 1e-6) * GRAIN


def to_bits(mask: NDArray[np.bool_]) -> Bits:
    """Of a padded mask."""
    return np.packbits(mask, bitorder="little").view(np.uint64)


def to_mask(bits: Bits) -> NDArray[np.bool_]:
    return np.unpackbits(bits.view(np.uint8), axis=-1, bitorder="little").view(np.bool_)
