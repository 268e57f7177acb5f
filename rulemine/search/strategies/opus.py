import numpy as np

from rulemine.data.table import Mask
from rulemine.kernels.codes import Integers
from rulemine.search.candidates import Candidates
from rulemine.search.frame import Frame
from rulemine.search.refinement import extend, first_level, sibling_pairs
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
    for batch, stem, partner in sibling_pairs(siblings):
        worth = np.flatnonzero(_could_lead(frame, siblings, parents, batch.start + stem, partner))
        frame.spend((len(stem) - len(worth)) * frame.counter.cost_of_skipping)
        if len(worth):
            rules = siblings[batch]
            _branch(frame, extend(frame, rules, stem[worth], siblings.added[partner[worth]]), rules)


def _could_lead(frame: Frame, siblings: Candidates, parents: Candidates, first: Integers, second: Integers) -> Mask:
    """Whether the union of two siblings, or a rule below it, could be among the best. Nothing is counted."""
    one, other = siblings.counts.take(first, 1), siblings.counts.take(second, 1)
    counts, length = np.minimum(one, other), siblings.length[first] + frame.sizes[siblings.added[second]]
    # Two features exclude no more negatives together than apart, which gives a lower bound on the negatives left.
    # It holds only for a rule of full length, since a further feature could exclude all the rest.
    negatives_left = np.maximum(one[1] + other[1] - parents.n[siblings.stem[first]], 0)
    fewest = np.where(length >= frame.goal.max_length, negatives_left, 0.0)
    bound = frame.goal.score.bound(frame.coverage(counts, length), fewest)
    return frame.leaders.within_reach(bound, counts[0], length) & (length <= frame.goal.max_length)
