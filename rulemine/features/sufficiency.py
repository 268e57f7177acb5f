"""Pairs of a positive and a negative row that no feature tells apart, found without listing all pairs."""

from collections.abc import Iterator

import numpy as np

from rulemine.data.table import Floats, Mask
from rulemine.kernels.codes import GAP, Coded, Features, Integers, pad, to_mask
from rulemine.kernels.counter import bitsets_of

FEW_PAIRS = 100_000
"""So few are quicker to test one by one than to divide further."""
LARGE_AXIS = 4_096
SAMPLE_PAIRS = 2_048


class Likeness:
    """Which codes of a negative row no feature of one axis tells from a code of a positive row."""

    def __init__(self, data: Coded, axis: int, features: Features) -> None:
        self.codes = data.codes[axis]
        size = int(data.offsets[axis + 1] - data.offsets[axis]) - 1
        self.table = None
        # A larger axis has a feature for each of its codes, so only equal codes are alike.
        if size <= LARGE_AXIS:
            alone = features.copy()
            alone["axis"] = 0
            truth = truth_table(pad(np.arange(size, dtype=np.uint16))[None], alone)[:, :size].astype(np.float32)
            self.table = truth.T @ (1 - truth) == 0

    def of_pairs(self, positives: Integers, negatives: Integers) -> Mask:
        first, second = self.codes[positives], self.codes[negatives]
        return np.asarray((first == second) | (first == GAP) if self.table is None else self.table[first, second])

    def to_any(self, positives: Integers, negatives: Integers) -> Mask:
        first, second = np.flatnonzero(np.bincount(self.codes[positives])), self.codes[negatives]
        return np.asarray(
            np.isin(second, first) | (first[0] == GAP) if self.table is None else self.table[first].any(axis=0)[second]
        )


def truth_table(codes: np.ndarray, features: Features) -> Mask:
    """Shape (features, padded rows)."""
    return to_mask(bitsets_of(codes, features, codes.shape[1])[:-1])


def inseparable(data: Coded, features: Features, signed: Floats, wanted: int) -> Integers:
    """Up to `wanted` such pairs, with the shape (pairs, 2)."""
    found = np.zeros((0, 2), np.int64)
    for pairs in _search(data, features, signed):
        found = np.vstack([found, pairs])
        if len(found) >= wanted:
            break
    return found[:wanted]


def _search(data: Coded, features: Features, signed: Floats) -> Iterator[Integers]:
    """Divide the positives by their codes, axis by axis; each part keeps only the negatives that are like it."""
    by_axis = features.take(np.argsort(features["axis"], kind="stable"))
    numbers, starts = np.unique(by_axis["axis"], return_index=True)
    axes = [
        Likeness(data, axis, own) for axis, own in zip(numbers.tolist(), np.split(by_axis, starts[1:]), strict=False)
    ]
    waiting = [(np.flatnonzero(signed > 0), np.flatnonzero(signed < 0), 0)]
    while waiting:
        positives, negatives, done = waiting.pop()
        if len(positives) * len(negatives) <= FEW_PAIRS or done == len(axes):
            if done == len(axes):
                positives, negatives = (
                    positives[:SAMPLE_PAIRS],
                    negatives[: 1 + SAMPLE_PAIRS // max(1, len(positives))],
                )
            first, second = np.repeat(positives, len(negatives)), np.tile(negatives, len(positives))
            for axis in axes[done:]:
                if len(first):
                    alike = axis.of_pairs(first, second)
                    first, second = first[alike], second[alike]
            yield np.column_stack([first, second])
            continue
        codes = axes[done].codes[positives]
        is_low = codes <= (int(codes.min()) + int(codes.max())) // 2
        for part in filter(len, (positives[is_low], positives[~is_low])):
            waiting.append((part, negatives[axes[done].to_any(part, negatives)], done + bool(is_low.all())))


def small_sufficient_set(data: Coded, features: Features, signed: Floats) -> Integers:
    """Of a sufficient set, again and again the feature that separates most of the pairs still left."""
    chosen = np.zeros(0, np.int64)
    while len(pairs := inseparable(data, features.take(chosen), signed, SAMPLE_PAIRS)):
        positive, negative = (truth_table(data.take(rows).codes, features) for rows in pairs.T)
        chosen = np.append(chosen, np.count_nonzero(positive & ~negative, axis=1).argmax())
    return chosen
