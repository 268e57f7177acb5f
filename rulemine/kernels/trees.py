"""Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006) on coded rows."""

import numpy as np
from numpy.typing import NDArray

from rulemine.data.table import Floats, Mask
from rulemine.kernels.codes import Codes
from rulemine.kernels.compiler import integer, kernel

Int32s = NDArray[np.int32]

AXIS, LOW, HIGH, CHILD, START, END = range(6)
"""The columns of a tree. Rows with a code from LOW to HIGH go to node CHILD, and the others to the node after it.
In a leaf, AXIS is -1 and CHILD is the class. START and END say where its rows are in the order."""


@kernel
def grow_tree(
    codes: Codes, is_ordered: Mask, labels: Int32s, weights: Floats, classes: int,
    order: Int32s, tries: int, leaf_weight: float, draws: Floats,
) -> Int32s:  # fmt: skip
    """Learn from the rows in `order`, which ends up sorted by leaf. Each split is the best of some random ones.

    `draws` are uniform numbers. They are used in pairs, and paired the other way each time that they run out.
    """
    tree = np.empty((2 * len(order), 6), np.int32)
    totals, inside, present = np.zeros(classes), np.zeros(classes), np.empty(classes, np.int64)
    tree[0, START], tree[0, END] = 0, len(order)
    node, nodes, drawn = 0, 1, 0
    while node < nodes:
        start, end = np.uint64(tree[node, START]), np.uint64(tree[node, END])
        count, total, largest = 0, 0.0, labels[order[start]]
        for at in range(start, end):
            row = np.uint32(order[at])
            label = np.uint32(labels[row])
            if totals[label] == 0:
                present[count] = label
                count += 1
            totals[label] += weights[row]
            total += weights[row]
        for each in range(count):
            if totals[present[each]] > totals[largest]:
                largest = present[each]

        best, best_axis, best_low, best_high = 0.0, -1, 0, 0
        left = tries if count > 1 and total > leaf_weight else 0
        for _ in range(4 * left):
            drawn = drawn + 2 if drawn + 4 < len(draws) else (drawn + 1) % 2
            axis = int(draws[drawn] * len(codes))
            high = integer(codes[axis, order[start + np.uint64(draws[drawn + 1] * (end - start))]])
            low, weight_inside, rows_inside = 0 if is_ordered[axis] else high, 0.0, 0
            for at in range(start, end):
                row = np.uint32(order[at])
                is_inside = (low <= codes[axis, row]) & (codes[axis, row] <= high)
                inside[np.uint32(labels[row])] += weights[row] * is_inside
                rows_inside += is_inside
            squares_inside = squares_outside = 0.0
            for each in range(count):
                label = present[each]
                weight_inside += inside[label]
                squares_inside += inside[label] ** 2
                squares_outside += (totals[label] - inside[label]) ** 2
                inside[label] = 0.0
            if rows_inside < end - start:
                purity = squares_inside / weight_inside + squares_outside / (total - weight_inside)
                if purity > best:
                    best, best_axis, best_low, best_high = purity, axis, low, high
                left -= 1
                if not left:
                    break
        for each in range(count):
            totals[present[each]] = 0.0

        tree[node, AXIS], tree[node, LOW], tree[node, HIGH], tree[node, CHILD] = best_axis, best_low, best_high, largest
        if best_axis >= 0:
            middle = start
            for at in range(start, end):
                row = order[at]
                order[at] = order[middle]
                order[middle] = row
                middle += np.uint64((best_low <= codes[best_axis, row]) & (codes[best_axis, row] <= best_high))
            tree[node, CHILD] = nodes
            tree[nodes, START], tree[nodes, END], tree[nodes + 1, START], tree[nodes + 1, END] = (
                start,
                middle,
                middle,
                end,
            )
            nodes += 2
        node += 1
    return tree[:nodes]


@kernel
def apply_tree(tree: Int32s, row_codes: Codes, moving: Int32s, out: Int32s) -> None:
    """The class that the tree gives each row. `moving` is room for the rows that have not reached a leaf.

    All rows go down a level at a time, so that the processor need not wait for one step before it takes another.
    """
    for each in range(len(out)):
        moving[each], out[each] = each, 0
    count = len(out) if tree[0, AXIS] >= 0 else 0
    while count:
        left = 0
        for at in range(np.uint64(count)):
            row = np.uint32(moving[at])
            node = np.uint32(out[row])
            code = row_codes[row, np.uint32(tree[node, AXIS])]
            node = np.uint32(tree[node, CHILD] + ((code < tree[node, LOW]) | (code > tree[node, HIGH])))
            out[row], moving[np.uint64(left)] = node, row
            left += tree[node, AXIS] >= 0
        count = left
    for each in range(len(out)):
        out[each] = tree[np.uint32(out[each]), CHILD]


@kernel
def count_votes(votes: Int32s, counts: Int32s, winners: Int32s, margins: Int32s) -> None:
    """For each row, the class with most votes and its lead over the next.

    `votes` has the shape (trees, rows), with the last class for no vote. `counts` is zero for each class.
    """
    for row in range(len(winners)):
        for tree in range(len(votes)):
            counts[votes[tree, row]] += 1
        counts[-1] = most = second = winners[row] = 0
        for tree in range(len(votes)):
            label = votes[tree, row]
            if counts[label] > most:
                winners[row], most, second = label, counts[label], most
            elif counts[label] > second:
                second = counts[label]
            counts[label] = 0
        margins[row] = most - second
