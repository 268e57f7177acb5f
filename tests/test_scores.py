import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SCORES_OF_COUNTS, as_json, refusal

from rulemine.rules.model import Counts
from rulemine.scores.catalog import EQUIVALENCES
from rulemine.scores.combination import parse_score
from rulemine.scores.coverage import Coverage
from rulemine.scores.significance import fisher_bits

log = math.log2

# p = 3, n = 1, P = 4, N = 6, so q = 3/4, π = c = 2/5; two conditions out of ten features.
ON_PAPER = {
    "negative-coverage": -1 / 6,
    "recall": 0.75,
    "coverage-difference": 2,
    "accuracy": 0.8,
    "rate-difference": 7 / 12,
    "wracc": 0.14,
    "linear-cost": 1.252,
    "relative-cost": 0.4365,
    "precision": 0.75,
    "ripper": 0.5,
    "covering-ratio": 3,
    "entropy": -0.811278124,
    "gini": -0.375,
    "f-measure": 0.75,
    "g-measure": 0.6,
    "laplace": 2 / 3,
    "m-estimate": 19 / 44,
    "precision-gain": 0.35,
    "lift": 1.875,
    "leverage": 0.14,
    "klosgen": 0.4**0.4323 * 0.35,
    "klosgen-odds": 0.35 * 2 / 3,
    "foil-gain": 3 * log(1.875),
    "j-measure": 0.3 * log(1.875) + 0.1 * log(0.25 / 0.6),
    "correlation": 14 / 24,
    "odds-ratio": 15,
    "length": -2,
    "mdl": -log(11 * 45 * 5 * 4 * 7 * 6),
    "mml": -log(11 * 45)
    + 3.5 * log(0.7)
    + 1.5 * log(0.3)
    - log(math.e / 3) / 2
    + 1.5 * log(1.5 / 7)
    + 5.5 * log(5.5 / 7)
    - log(math.e / 2) / 2,
}
VARIANTS = [
    "klosgen(omega=2)",
    "klosgen(omega=0)",
    "m-estimate(m=0)",
    "0.7*precision + 0.3*recall",
    "precision - recall",
    "precision, recall, length",
]


def grid(positives, negatives, step=1.0, length=2):
    p, n = np.array(list(product(np.arange(0, positives + step / 2, step), np.arange(0, negatives + step / 2, step)))).T
    return Coverage(p, n, positives, negatives, length, 10)


def test_values_worked_out_on_paper():
    assert as_json("scores", "--counts", "3,1,4,6", "--length", 2, "--features", 10) == pytest.approx(ON_PAPER)


def test_second_branches():
    values = as_json("scores", "--counts", "1,3,4,4")
    assert (values["entropy"], values["gini"]) == pytest.approx((0.811278124 - 2, 0.375 - 1))
    assert values["j-measure"] == pytest.approx(-(log(0.5) + 3 * log(1.5)) / 8)
    assert as_json("scores", "--counts", "2,0,4,6")["odds-ratio"] == pytest.approx(2.5 * 6.5 / (0.5 * 2.5))


@pytest.mark.parametrize("name", ["mdl", "mml"])
def test_a_rule_below_the_prior_ranks_last(name):
    c = grid(9, 14)
    values, is_below = parse_score(name)(c)[0], c.p * 14 < c.n * 9
    assert values[is_below].max() < values[~is_below].min()


@pytest.mark.parametrize("name", SCORES_OF_COUNTS)
def test_defined_at_every_edge(name):
    for totals in [(3, 4), (0, 4), (3, 0), (0, 0)]:
        assert np.isfinite(parse_score(name)(grid(*totals))).all()


@pytest.mark.parametrize("name", [*SCORES_OF_COUNTS, *VARIANTS])
@given(st.integers(1, 9), st.integers(1, 9), st.sampled_from([1.0, 0.5]), st.integers(2, 10))
def test_no_specialisation_beats_the_bound(name, positives, negatives, step, longer):
    score, c = parse_score(name), grid(positives, negatives, step)
    values = score(grid(positives, negatives, step, longer))
    within = (c.p > 0) & (c.p <= c.p[:, None]) & (c.n <= c.n[:, None])
    assert (values[:, None, :] <= score.bound(c)[:, :, None] + 1e-9)[:, within].all()
    with_floor = score.bound(c, c.n // 2)
    assert (values[:, None, :] <= with_floor[:, :, None] + 1e-9)[:, within & (c.n >= (c.n // 2)[:, None])].all()


@pytest.mark.parametrize("group", EQUIVALENCES, ids=lambda group: group[0])
@given(st.integers(1, 25), st.integers(1, 25))
def test_equivalent_scores_rank_alike(group, positives, negatives):
    c = grid(positives, negatives)
    names = [name.replace("β²·P", str(4 * positives)).replace("β", "2") for name in group]
    first, *others = (np.unique(parse_score(name)(c)[0, c.p > 0].round(9), return_inverse=True)[1] for name in names)
    assert all(np.array_equal(first, other) for other in others)


def test_combinations():
    c = Coverage(np.array([3.0]), np.array([1.0]), 6, 6, 2)
    assert parse_score("0.7*precision + recall*0.3 - 0.1*length")(c).ravel().tolist() == [0.875]
    assert parse_score("Precision, g-measure(2), -length")(c).ravel().tolist() == [0.75, 0.5, 2]


@pytest.mark.parametrize(
    ("score", "cause"),
    [
        ("wrac", "'wracc'"),
        ("m-estimate(n=2)", "parameter"),
        ("linear-cost(cost=2)", "from 0 to 1"),
        ("lift(2)", "no parameters"),
        ("lift recall", "cannot read"),
    ],
)
def test_refusals(score, cause):
    assert cause in refusal("scores", "--counts", "1,1,2,2", "--score", score)


@given(st.integers(0, 30), st.integers(0, 30), st.integers(0, 30), st.integers(0, 30))
def test_fishers_test_against_exact_fractions(p, n, missed, rejected):
    positives, negatives = p + missed, n + rejected
    tail = sum(math.comb(positives, k) * math.comb(negatives, p + n - k) for k in range(p, p + n + 1))
    assert 2 ** -fisher_bits(Counts(p, n, positives, negatives)) == pytest.approx(
        tail / math.comb(positives + negatives, p + n)
    )
