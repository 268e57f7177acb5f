import random
from itertools import combinations, product

import numpy as np
import pytest
from support import (
    CORONARY,
    SCORES_OF_COUNTS,
    as_json,
    conditions,
    planted,
    printed_counts,
    recount,
    refusal,
    run,
    write_rows,
)

import rulemine
from rulemine.scores.combination import parse_score
from rulemine.scores.coverage import Coverage
from rulemine.search.strategies import SEARCHES

EXACT = [name for name, each in SEARCHES.items() if each.traits.exact]


def small_table(seed):
    draw = random.Random(seed)
    rows = [{name: draw.choice(["pp", "qq", "rr", None if seed % 2 else "rr"]) for name in "abcd"} for _ in range(30)]
    return [row | {"class": draw.choice(["yes", "no", "yes" if row["a"] == "pp" else "no"])} for row in rows]


def brute_force(rows, score, top, min_positives, signs):
    positives = frozenset(at for at, row in enumerate(rows) if row["class"] == "yes")
    negatives = frozenset(range(len(rows))) - positives
    covers = [
        frozenset(at for at, row in enumerate(rows) if row[name] is not None and (row[name] == label) == equal)
        for name, label, equal in product("abcd", ["pp", "qq", "rr"], signs)
    ]
    features = [cover for cover in covers if cover & positives and negatives - cover]
    rules = [
        (frozenset.intersection(*body), len(body)) for length in (1, 2, 3) for body in combinations(features, length)
    ]
    rules = [(cover, length) for cover, length in rules if len(cover & positives) >= min_positives]
    rules = [
        (cover, length) for cover, length in rules if len(cover & positives) * len(rows) > len(positives) * len(cover)
    ]
    p, n, lengths = np.array(
        [(len(cover & positives), len(cover & negatives), length) for cover, length in rules], float
    ).T
    values = parse_score(score)(Coverage(p, n, len(positives), len(negatives), lengths, len(covers)))
    best = {}
    for (cover, length), value, covered in zip(rules, values.T.tolist(), p, strict=True):
        best[cover] = max(best.get(cover, ()), (*value, covered, -length))
    return [(rank[0], rank[-2]) for rank in sorted(best.values(), reverse=True)[:top]]


@pytest.mark.parametrize(
    "score",
    [
        *SCORES_OF_COUNTS,
        "klosgen(omega=2)",
        "precision, recall, length",
        "precision - 0.5*recall",
        "wracc - 0.01*length",
    ],
)
def test_exact_searches_give_brute_forces_top_scores(score):
    for seed in range(4):
        rows, top, least = small_table(seed), (1, 4, 10, 25)[seed], 1 + seed % 3
        # Printing merges conditions on one column, which a score that rewards length would notice.
        operators, signs = ("=", [True]) if "- 0.01*length" in score else ("=,!=", [True, False])
        data, expected = write_rows("t.csv", rows), brute_force(rows, score, top, least, signs)
        for search in EXACT:
            found = rulemine.mine(
                data,
                positive="yes",
                search=search,
                score=score,
                top=top,
                operators=operators,
                missing="false",
                min_positives=least,
            )
            assert [(rule.score, rule.counts.p) for rule in found.rules] == expected, (seed, search)
            assert found.optimal


def best(data, search, *options):
    rule = as_json("mine", data, "--class", "yes", "--top", 1, "--search", search, *options)["rules"][0]
    return rule["p"], rule["n"]


@pytest.fixture
def xor_with_a_decoy():
    """The class is a XOR b. Alone they say nothing, while the decoy says a little."""
    rows = []
    for a, b, copy in product("pq", "pq", range(10)):
        decoy = "up" if copy < (6 if a != b else 4) else "down"
        rows.append({"a": a, "b": b, "decoy": decoy, "class": "yes" if a != b else "no"})
    return write_rows("t.csv", rows)


@pytest.mark.parametrize(
    ("search", "solves"),
    [
        ("hill-climbing", False),
        ("beam(width=1)", False),
        ("beam(width=3)", True),
        ("lookahead", True),
        ("lookahead(steps=1)", False),
    ],
)
def test_looking_further_solves_xor(xor_with_a_decoy, search, solves):
    assert (best(xor_with_a_decoy, search, "--score", "laplace", "--max-length", 2) == (10, 0)) == solves


def test_steps_back_drop_the_decoy(xor_with_a_decoy):
    options = "hill-climbing", "--score", "laplace"
    assert best(xor_with_a_decoy, *options) == (6, 0)
    assert best(xor_with_a_decoy, *options, "--refine", "both") == (10, 0)
    assert best(xor_with_a_decoy, *options, "--refine", "generalize") == (10, 0)


@pytest.mark.parametrize("search", ["annealing", "evolutionary", "annealing(temperature=0.05, cooling=1)"])
def test_stochastic_searches_find_a_planted_rule_and_repeat(search):
    rows = planted(500, rule=lambda row: row["colour"] == "red" and row["shape"] == "round" and row["x"] >= 50)
    options = "--score", "f-measure", "--max-thresholds", 0
    data = write_rows("t.csv", rows)
    assert best(data, search, *options) == (sum(row["class"] == "yes" for row in rows), 0)
    options = "--search", search, "--no-diverse", *options
    first, again, other = (run("mine", data, "--seed", seed, *options).stdout for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("command", ["learn", "mine"])
def test_every_search_prints_true_counts(command, search):
    rows = planted(200, noise=0.1, gaps=0.05)
    model = as_json(command, write_rows("t.csv", rows), "--search", search, "--max-thresholds", 5)
    assert printed_counts(model) == recount(model, rows) != []
    assert model["search"]["optimal"] == (command == "mine" and search in EXACT)


@pytest.mark.parametrize(("option", "value"), [("budget", 10), ("time-limit", 0)])
def test_a_stopped_search_gives_its_best_and_says_so(option, value):
    result = run("mine", CORONARY, f"--{option}", value, "-q")
    assert "not proven best" in result.stderr
    model = as_json("mine", CORONARY, f"--{option}", value)
    assert model["rules"]
    assert model["search"] == {"optimal": False, "stopped_by": option}


@pytest.mark.parametrize("search", ["best-first", "level-wise"])
def test_memory_is_bounded(search, monkeypatch):
    monkeypatch.setitem(SEARCHES[search].function.__globals__, "MAX_WAITING", 5)
    assert as_json("mine", CORONARY, "--search", search)["search"] == {"optimal": False, "stopped_by": "memory"}


def test_trace_shows_the_steps():
    assert "step 2: best of" in run("mine", CORONARY, "--search", "beam", "--trace").stderr


def test_a_pair_that_cannot_work_is_refused():
    assert "only for specialisation" in refusal("mine", CORONARY, "--search", "opus", "--refine", "both")


@pytest.mark.parametrize(("covered", "total", "least"), [(21, 303, 21 / 303), (7, 25, 0.28), (7, 25, 7)])
def test_a_rule_exactly_at_the_minimum_is_kept(covered, total, least):
    rows = [{"a": "rare" if at < covered else "usual", "class": "yes"} for at in range(total)] + [
        {"a": "usual", "class": "no"}
    ] * 9
    assert best(write_rows("t.csv", rows), "opus", "--score", "precision", "--min-positives", least) == (covered, 0)


def test_significance_keeps_only_strong_rules():
    def covered(*options):
        return min(
            rule["p"]
            for rule in as_json(
                "mine", CORONARY, "--class=yes", "--score=negative-coverage", "--max-length=1", "--no-diverse", *options
            )["rules"]
        )

    assert covered() < covered("--significance", 1e-6)


def test_diverse_rules_reach_the_other_pattern():
    data = write_rows("t.csv", planted(600))

    def columns(*options):
        return {
            each["column"]
            for each in conditions(
                as_json("mine", data, "--class=yes", "--top=2", "--score=laplace", "--max-length=2", *options)
            )
        }

    assert len(columns("--no-diverse")) < 4
    assert columns() == {"x", "y", "colour", "shape"}


def test_mined_rules_for_several_classes_come_most_confident_first():
    rules = as_json("mine", CORONARY, "--search", "opus")["rules"]
    confidences = [(rule["p"] + 1) / (rule["p"] + rule["n"] + 2) for rule in rules]
    assert len(rules) == 20
    assert confidences == sorted(confidences, reverse=True)
    assert all(rule["lift"] > 1 and rule["p_value"] < 1e-6 for rule in rules)


def test_p_values_are_corrected_for_the_search():
    rules = as_json("mine", write_rows("t.csv", planted(300, noise=0.5)))["rules"]
    assert min(rule["p_value"] for rule in rules) > 0.05


def test_mining_for_a_head():
    rows = planted(200)
    model = as_json("mine", write_rows("t.csv", rows), "--head", "x >= 60")
    assert printed_counts(model) == recount(model, rows)
    assert "x" not in {each["column"] for each in conditions(model)}
    assert "class" in {each["column"] for each in conditions(model)}


def test_a_budget_of_conditions_shapes_the_search():
    model = as_json("mine", CORONARY, "--class=yes", "--max-conditions=1")
    assert (len(conditions(model)), model["search"]["optimal"]) == (1, False)
