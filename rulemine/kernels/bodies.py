"""The kernel that improves the body of one rule, by scanning for the best condition in one slot after another."""

from typing import Any

import numpy as np

from rulemine.data.table import Floats
from rulemine.kernels.bitsets import parts, truth
from rulemine.kernels.codes import HASH_FACTOR, ONE, Bits, Codes
from rulemine.kernels.compiler import kernel, subroutine
from rulemine.kernels.histograms import TOLERANCE, Step, accumulate, best_feature, better_set, fill, score_of
from rulemine.kernels.records import (
    DAMPING,
    FIRST_KEPT,
    FITTED_POINTS,
    FIXED_ANSWER,
    KEPT_SHARE,
    CodedFeatures,
    Effort,
    RowStatistics,
    Terms,
    Trial,
    Workspace,
)

MAX_CHANGES = 64
"""Polishing ends after so many, since rounding at a limit could make it go round in circles."""


@subroutine
def _put(codes: Codes, trial: Trial, slot: int, feature: Any) -> None:
    key = feature.members
    for part in feature.axis, feature.low, feature.high, np.uint32(feature.negated):
        key = (key + part + ONE) * HASH_FACTOR
        key ^= key >> np.uint64(29)
    trial.body[slot] = feature
    if trial.keys[slot] != key:
        trial.keys[slot] = key
        column, described, cover = codes[feature.axis], parts(feature), trial.covers[slot]
        for word in range(len(cover)):
            cover[word] = truth(column, described, word)


@subroutine
def _intersect(covers: Bits, size: int, failed: int, out: Bits) -> None:
    """The rows that the first `size` slots are true of. One of them, if it is among those, has to be false instead."""
    for word in range(len(out)):
        out[word] = ~np.uint64(0)
    for slot in range(size):
        flip = ~np.uint64(0) if slot == failed else np.uint64(0)
        for word in range(len(out)):
            out[word] &= covers[slot, word] ^ flip


@subroutine
def _scan(
    statistics: RowStatistics, coded: CodedFeatures, space: Workspace, terms: Terms, effort: Effort,
    size: int, slot: int, damping: float,
) -> Any:  # fmt: skip
    """Leave one slot out of the trial body, and find the best condition for it. Gives a record of the type SCAN."""
    trial, histogram, offsets, cover = space.trial, space.histogram, coded.offsets, space.cover
    bits, length, key = 0.0, 0, ONE
    for each in range(size):
        if each != slot:
            bits, length, key = bits + trial.body[each].bits, length + trial.body[each].size, key + trial.keys[each]
    # Attempts often end at the same bodies. A scan for growth is not kept, since it depends on its damping.
    scan = space.scans[key % np.uint64(len(space.scans))]
    if scan.key == key and not damping:
        return scan
    scan.key = np.uint64(0) if damping else key

    # The body's own rows are the same for every slot, so only those that fail this one have to be added.
    body_key = scan.key + trial.keys[slot] if slot < size else scan.key
    sample_rows = effort.sample_rows if damping else 0
    if damping or space.covered_key[0] != body_key:
        space.covered_key[0] = body_key
        _intersect(trial.covers, size, size, cover)
        fill(space.covered, statistics, coded.row_codes, offsets, cover, terms.gain.positive, sample_rows)
    added = cover if slot < size else cover[:0]
    _intersect(trial.covers, size, slot, added)
    fill(histogram, statistics, coded.row_codes, offsets, added, terms.gain.positive, sample_rows)
    sums = accumulate(histogram, space.covered, offsets)

    benefit, spread, _, _ = sums
    purity, room = benefit / (spread if spread > TOLERANCE else TOLERANCE), terms.max_length - length
    step = Step(damping * spread, purity, effort.bits_in_growth * (1 - purity * purity), room)
    number, score = best_feature(histogram, offsets, coded.features, terms, step)
    scan.found = coded.features[number]
    score = better_set(histogram, offsets, coded.set_axes, coded.set_bits, space.ranked, terms, step, scan.found, score)
    price = terms.bit_price * bits + terms.condition_price * length + terms.rule_price
    without = score_of(sums, bits, length, terms, Step(0.0, 0.0, 0.0, terms.max_length), -np.inf)
    scan.without, scan.score = without - (terms.rule_price if length else 0.0), score if damping else score - price
    scan.bound = np.inf if terms.gain.form == FITTED_POINTS else (benefit + spread) / 2 - price
    return scan


@kernel
def improve_body(
    statistics: RowStatistics, coded: CodedFeatures, space: Workspace, terms: Terms, effort: Effort,
    size: int, attempts: Floats,
) -> tuple[int, float]:  # fmt: skip
    """Improve the first `size` conditions of `space.best`, and leave its rows in `space.cover`.

    Gives the new size, and the value: the gain less the price.
    """
    best, trial, codes, best_value = space.best, space.trial, coded.codes, -np.inf
    space.covered_key[0] = 0
    for scan in space.scans:
        scan.key = 0
    for attempt in attempts:
        # Growing by purity finds bodies whose first conditions gain nothing, which a fitted answer never has.
        damping = attempt[DAMPING] if terms.gain.form == FIXED_ANSWER else 0.0
        length, first = int(attempt[KEPT_SHARE] * size), int(attempt[FIRST_KEPT] * size)
        for slot in range(length):
            _put(codes, trial, slot, best[(first + slot) % size])

        # Grow while the cover gets purer, then cut back to the start that had the highest value.
        value, kept = -np.inf, length
        while damping:
            scan = _scan(statistics, coded, space, terms, effort, length, length, damping)
            if scan.without > value:
                value, kept = scan.without, length
            if not (scan.score > 0 and scan.bound > value):
                break
            _put(codes, trial, length, scan.found)
            length += 1
        if damping and value < effort.worth_polishing * best_value:
            continue

        # Drop, replace or add a condition, slot after slot, until a whole round has gained nothing.
        value, length, slot, unchanged, changes = -np.inf, kept, kept, 0, 0
        while unchanged <= length and changes < MAX_CHANGES + kept:
            scan = _scan(statistics, coded, space, terms, effort, length, slot, 0.0)
            without, changed = scan.without, scan.score
            if slot == length:
                value = without
            unchanged += 1
            if slot < length and without >= value - TOLERANCE and without >= changed and without > -np.inf:
                length -= 1
                _put(codes, trial, slot, trial.body[length])
                value, unchanged, changes = without, 0, changes + 1
            elif changed > value + TOLERANCE:
                _put(codes, trial, slot, scan.found)
                value, length, unchanged, changes = changed, length + (slot == length), 1, changes + 1
            elif slot < length and changed > value - TOLERANCE:
                # The condition found is as good, and may leave a wider margin.
                _put(codes, trial, slot, scan.found)
            slot = (slot + 1) % (length + 1)

        if value > best_value + TOLERANCE:
            best_value, size = value, length
            for slot in range(size):
                best[slot] = trial.body[slot]

    for slot in range(size):
        _put(codes, trial, slot, best[slot])
    _intersect(trial.covers, size, size, space.cover)
    return size, best_value
