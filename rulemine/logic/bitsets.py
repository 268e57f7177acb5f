"""Sets of small numbers as the bits of an int, so that thousands are intersected in one step."""

from collections.abc import Iterable, Iterator

import numpy as np

from rulemine.data.table import Indices, Mask

MANY_RUNS = 16
"""A set with more runs of consecutive members is scattered, as the dates of one weekday are among all dates."""


def from_mask(mask: Mask) -> int:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


def from_members(numbers: Iterable[int]) -> int:
    return sum(1 << number for number in numbers)


def below(number: int) -> int:
    return (1 << number) - 1


def lowest(bitset: int) -> int:
    return (bitset & -bitset).bit_length() - 1


def members(bitset: int) -> Iterator[int]:
    while bitset:
        yield lowest(bitset)
        bitset &= bitset - 1


def edges(bitset: int) -> int:
    """The first member of each run, and the number after its last."""
    return bitset ^ bitset << 1


def runs(bitset: int) -> list[tuple[int, int]]:
    ends = members(edges(bitset))
    return list(zip(ends, ends, strict=True))


def is_scattered(bitset: int) -> bool:
    return edges(bitset).bit_count() > 2 * MANY_RUNS


def to_array(bitset: int) -> Indices:
    packed = np.frombuffer(bitset.to_bytes(bitset.bit_length() // 8 + 1, "little"), np.uint8)
    return np.flatnonzero(np.unpackbits(packed, bitorder="little").view(bool))
