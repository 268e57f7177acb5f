import numpy as np

from rulemine.search.frame import MAX_WAITING, Frame, Stopped
from rulemine.search.refinement import extend, first_level, sibling_pairs
from rulemine.search.strategies import search


@search(exact=True)
def level_wise(frame: Frame) -> None:
    """APRIORI: keeps the rules of one more condition all of whose parts were kept"""
    level = [first_level(frame)]
    while level := [kept for siblings in level if len(kept := frame.improvable(siblings))]:
        known = np.sort(np.concatenate([frame.keys(each.stems, each.stem, each.added) for each in level]))
        following = []
        for siblings in level:
            for batch, stem, partner in sibling_pairs(siblings):
                rules, added = siblings[batch], siblings.added[partner]
                keys = frame.keys(rules.bodies, stem, added)
                # Only the stem's features are left out in turn: without one of the last two, the rule is a sibling.
                for feature in rules.stems[rules.stem].T:
                    part = keys - frame.feature_keys[feature[stem]]
                    found = known.take(np.searchsorted(known, part), mode="clip") == part
                    stem, added, keys = stem[found], added[found], keys[found]
                following.append(extend(frame, rules, stem, added))
                if sum(map(len, following)) > MAX_WAITING:
                    raise Stopped("memory")
        level = following
