"""The steps from rules to their neighbours."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rulemine.data.table import Indices, Mask
from rulemine.kernels.codes import NONE, Integers
from rulemine.search.candidates import Candidates, joined, tidy
from rulemine.search.frame import BATCH, Frame

REFINEMENTS = ("specialize", "generalize", "both")
MAX_START = 32
"""A most specific rule keeps at most this many features, since the cost of a step grows with their square."""
PATIENCE = 3
"""Steps that may pass with no better rule when refinement can go round in circles."""


def start(frame: Frame) -> Candidates:
    return most_specific(frame) if frame.goal.refine == "generalize" else frame.empty_rule()


def steps(frame: Frame) -> Iterator[None]:
    """Yield before each step. This ends only with `--refine both`, once the best rules have stopped changing."""
    idle = 0
    while idle < PATIENCE:
        before = list(frame.leaders.rules)
        yield
        if frame.goal.refine == "both" and frame.leaders.rules == before:
            idle += 1
        else:
            idle = 0


class Refined(NamedTuple):
    children: Candidates
    parent: Integers
    """For each child, its parent's place in the batch."""


def refine(frame: Frame, rules: Candidates) -> Refined:
    match frame.goal.refine:
        case "specialize":
            return specialize(frame, rules, frame.could_improve(rules))
        case "generalize":
            return generalize(frame, rules)
    narrower, wider = specialize(frame, rules, rules.length < frame.goal.max_length), generalize(frame, rules)
    return Refined(joined([narrower.children, wider.children]), np.append(narrower.parent, wider.parent))


def specialize(frame: Frame, rules: Candidates, chosen: Mask) -> Refined:
    """To each chosen rule, add any feature that excludes a negative."""
    parents = np.flatnonzero(chosen & (rules.n > 0))
    rules = rules[parents]
    if not len(rules):
        return Refined(rules, parents)
    features = np.arange(len(frame.features))
    stem, added = np.repeat(np.arange(len(rules)), len(features)), np.tile(features, len(rules))
    children = frame.evaluate(rules.bodies, stem, added)
    children = children[frame.supported(children) & (children.n < rules.n[stem])]
    return Refined(children, parents[children.stem])


def generalize(frame: Frame, rules: Candidates) -> Refined:
    """Drop a feature, or put a wider one in its place."""
    if not len(rules) or not rules.bodies.size:
        return Refined(rules[:0], rules.stem[:0])
    rule, slot = np.nonzero(rules.bodies != NONE)
    stems = rules.bodies[rule]
    stems[np.arange(len(stems)), slot] = NONE
    replacements = [np.append(NONE, _wider(frame, feature)) for feature in rules.bodies[rule, slot]]
    stem = np.repeat(np.arange(len(stems)), [len(each) for each in replacements])
    children = frame.evaluate(tidy(stems), stem, np.concatenate(replacements))
    # Widening that gains no positive only puts off the next step.
    children = children[(children.added == NONE) | (children.p > rules.p[rule][stem])]
    return Refined(children, rule[children.stem])


def _wider(frame: Frame, feature: int) -> Indices:
    """The other features of the same axis that are true wherever this one is."""
    narrow = frame.features[feature]
    first, last = np.searchsorted(frame.features["axis"], [narrow["axis"], narrow["axis"] + 1])
    others = frame.features[first:last]
    inner, outer = (others, narrow) if narrow["negated"] else (narrow, others)
    in_range = (outer["low"] <= inner["low"]) & (inner["high"] <= outer["high"])
    is_one_code = inner["high"] == inner["low"] + 1
    low_is_member = ((outer["members"] >> inner["low"].astype(np.uint64)) & 1) == 1
    has_all_members = (inner["members"] & ~outer["members"]) == 0
    contains = (in_range | (is_one_code & low_is_member)) & has_all_members
    wider = first + np.flatnonzero(contains & (others["negated"] == narrow["negated"]))
    return wider[wider != feature]


def most_specific(frame: Frame) -> Candidates:
    """The narrowest features that are true of one positive row."""
    true = frame.counter.seed_features(frame.random)
    singles = frame.evaluate(np.zeros((1, 0), np.int64), np.zeros(len(true), np.int64), true)
    narrowest: list[int] = []
    implied: set[int] = set()
    for feature in true[np.argsort(singles.counts.sum(axis=0), kind="stable")].tolist():
        if feature not in implied and len(narrowest) < MAX_START:
            narrowest.append(feature)
            implied.update(_wider(frame, feature).tolist())
    return frame.evaluate_bodies(np.array([narrowest], np.int64))


def extend(frame: Frame, rules: Candidates, stem: Integers, added: Integers) -> Candidates:
    """Add the given features, and return the children that are worth refining further.

    A child that covers the same rows as its parent is dropped, unless the score may reward length. Each of its
    refinements has a shorter equivalent, so no rule that could be best is lost.
    """
    children = frame.evaluate(rules.bodies, stem, added)
    keep = frame.supported(children) & (children.length < frame.goal.max_length)
    if not frame.goal.score.may_reward_length:
        keep &= children.counts.sum(axis=0) < rules.counts.sum(axis=0)[stem]
    return frame.improvable(children[keep])


def first_level(frame: Frame) -> Candidates:
    features = np.arange(len(frame.features))
    return extend(frame, frame.empty_rule(), np.zeros_like(features), features)


def partners(firsts: Integers, counts: Integers) -> tuple[Integers, Integers]:
    """Pair each i with the `counts[i]` numbers from `firsts[i]` on."""
    stem = np.repeat(np.arange(len(counts)), counts)
    first_pair = np.cumsum(counts) - counts
    return stem, np.arange(len(stem)) + (firsts - first_pair)[stem]


def earlier_siblings(siblings: Candidates) -> Integers:
    """For each rule, how many before it have the same stem."""
    sizes = np.bincount(siblings.stem)
    return np.arange(len(siblings)) - (sizes.cumsum() - sizes)[siblings.stem]


def sibling_pairs(siblings: Candidates, is_paired: Mask | bool = True) -> Iterator[tuple[slice, Integers, Integers]]:
    """Pair each rule with the earlier ones of the same stem, a batch at a time, so that each set is met once.

    Yields the batch, and for each pair the rule's place in the batch and its partner's place among all.
    """
    earlier = earlier_siblings(siblings)
    firsts, counts = np.arange(len(siblings)) - earlier, earlier * is_paired
    ends = np.cumsum(counts)
    first = 0
    while first < len(siblings):
        last = int(np.searchsorted(ends, ends[first] + BATCH))
        batch = slice(first, last)
        yield batch, *partners(firsts[batch], counts[batch])
        first = last
