import numpy as np

from rulemine.data.table import Floats, Indices, Mask
from rulemine.kernels.codes import Integers
from rulemine.search.candidates import Candidates
from rulemine.search.frame import Frame
from rulemine.search.refinement import earlier_siblings, extend, first_level, sibling_pairs
from rulemine.search.strategies import search
from rulemine.search.strategies.beam import beam

INITIAL_BEAM_WIDTH = 4


@search(exact=True)
def opus(frame: Frame) -> None:
    """Webb's OPUS: meets each set of features once, and drops those that cannot help from a whole branch"""
    # Good rules found early let the bounds prune from the start.
    if not frame.goal.score.may_reward_length:
        beam(frame, width=INITIAL_BEAM_WIDTH)
    _branch(frame, first_level(frame), frame.empty_rule())


def _branch(frame: Frame, siblings: Candidates, parents: Candidates) -> None:
    # The least promising sibling gets the most partners, so the largest branches are the likeliest to be pruned.
    siblings = siblings[np.lexsort([-frame.bound(siblings)[0], siblings.stem])]
    excluded, sizes = parents.n[siblings.stem] - siblings.n, frame.sizes[siblings.added]
    # Most siblings cannot lead even with the best partner that they could have, which spares trying each.
    fewest = siblings.n - excluded[_largest_before(excluded, siblings.stem)]
    is_paired = _could_lead(frame, siblings.counts, fewest, siblings.length + 1)
    frame.spend(earlier_siblings(siblings)[~is_paired].sum() * frame.counter.cost_of_skipping)
    for batch, stem, partner in sibling_pairs(siblings, is_paired):
        first = batch.start + stem
        counts = np.minimum(siblings.counts.take(first, 1), siblings.counts.take(partner, 1))
        fewest, length = siblings.n[first] - excluded[partner], siblings.length[first] + sizes[partner]
        worth = np.flatnonzero(_could_lead(frame, counts, fewest, length))
        frame.spend((len(stem) - len(worth)) * frame.counter.cost_of_skipping)
        if len(worth):
            rules = siblings[batch]
            _branch(frame, extend(frame, rules, stem[worth], siblings.added[partner[worth]]), rules)


def _largest_before(values: Floats, groups: Integers) -> Indices:
    """For each but the first of its group, the place of the largest earlier value there. The groups are sorted."""
    order, ranks = np.argsort(values), np.empty(len(values), np.int64)
    ranks[order] = np.arange(len(values))
    return np.roll(order[np.maximum.accumulate(ranks + groups * len(values)) - groups * len(values)], 1)


def _could_lead(frame: Frame, counts: Floats, fewest_negatives: Floats, length: Integers) -> Mask:
    """Whether the union of two siblings, or a rule below it, could be among the best. `counts` are its most.

    Two features exclude no more negatives together than apart, which gives `fewest_negatives`. That holds only for a
    rule of full length, since a further feature could exclude all the rest.
    """
    fewest = np.where(length >= frame.goal.max_length, np.maximum(fewest_negatives, 0), 0.0)
    bound = frame.goal.score.bound(frame.coverage(counts, length), fewest)
    return frame.leaders.within_reach(bound, counts[0], length) & (length <= frame.goal.max_length)
