"""A check that passes is right, and one that fails shows all that is wrong."""

import json
import math
import random
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from support import CORONARY, FAULTS, SAMPLES, as_json, as_rows, read_rows, refusal, run, write, write_rows

import rulemine
from rulemine.checking.drift import Baseline, Share, chance_of_difference, drifts, signature
from rulemine.checking.totals import Totals
from rulemine.data import text, text_sheet


def checked(rules, data, *options, status=1, **settings):
    return as_json("check", write("r.rules", rules), data, *options, status=status, **settings)


def violating_lines(report, place=0):
    return [example["line"] for example in report["rules"][place]["examples"]]


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 64)
    monkeypatch.setattr(text_sheet, "COLUMN_BYTES", 0)


@pytest.mark.parametrize("other", ["speed > 100", "speed = fast", 'speed = "120"', "speed = NA", "speed CONTAINS a"])
def test_gaps_do_not_depend_on_other_rules(other):
    rules = f"IF TRUE THEN speed IS PRESENT\nIF {other} THEN part IS PRESENT"
    assert checked("IF TRUE THEN speed IS PRESENT", FAULTS / "null-words.csv")["rules"][0]["n"] == 4
    assert checked(rules, FAULTS / "null-words.csv")["rules"][0]["n"] == 4
    assert checked(rules, write("t.csv", "part,speed\na,NULL\nb,NULL\n"))["rules"][0]["n"] == 2


@pytest.mark.parametrize(
    ("others", "gaps"),
    [
        (["EU", "AS"], 0),
        (["120", "95"], 60),
        (["2024-01-01"], 60),
        (["09:30"], 60),
        (["3 kg"], 60),
        (["TRUE", "FALSE"], 60),
        (["[]"], 60),
        ([*map(str, range(30)), "fast"], 60),
    ],
)
@pytest.mark.parametrize("piped", [False, True])
def test_the_rest_of_the_column_decides_however_late_it_comes(small_blocks, others, gaps, piped):
    content = "x,y\n" + "".join(f"{cell},a\n" for cell in ["NA"] * 60 + others)
    data = "-" if piped else write("t.csv", content)
    report = checked("IF TRUE THEN x IS PRESENT", data, status=int(gaps > 0), stdin=content)
    assert (report["rows"], report["violating_rows"]) == (60 + len(others), gaps)


def test_a_word_that_the_rules_name_or_declare_is_a_label():
    data = write("t.csv", "region,x\nNA,1\nNA,2\n")
    assert checked("IF TRUE THEN region IN {NA, EU}", data, status=0)["rules"][0]["p"] == 2
    assert checked("COLUMN region (labels = {NA})\nIF TRUE THEN region IS PRESENT", data, status=0)["passed"]
    assert checked("IF TRUE THEN speed != NA", FAULTS / "null-words.csv")["violating_rows"] == 2
    model = write("m.rules", "IF region != EU THEN c = far ELSE c = near")
    assert [row["prediction"] for row in as_rows("predict", model, data)] == ["far", "far"]


def test_learned_rules_remember_how_they_read_such_words():
    rows = "wax,no\nNone,no\n,yes\n" * 20
    run("learn", write("t.csv", "coating,class\n" + rows), "-o", "m.rules")
    assert as_rows("predict", "m.rules", write("new.csv", "coating\nNone\n"))[0]["prediction"] == "no"


@pytest.mark.parametrize(
    "head",
    [
        "origin != dest",
        "origin != DEST",
        "origin NOT IN {dest}",
        "origin = dest + 1",
        "origin = 2*dest",
        "origin != 1 million",
    ],
)
def test_a_bare_word_that_means_something_else_is_refused(head):
    message = refusal("check", write("r.rules", f"\nIF TRUE THEN {head}"), FAULTS / "same-airport.csv")
    assert all(words in message for words in ("line 2", "in quotes", "a label of 'origin'"))


def test_a_bare_word_in_a_body_is_refused_before_any_prediction():
    model = write("m.rules", "IF origin = dest THEN c = same ELSE c = other")
    assert run("predict", model, FAULTS / "same-airport.csv", status=2).stdout == ""


def test_a_label_may_be_the_name_of_a_column(small_blocks):
    assert checked('IF TRUE THEN origin != "dest"', FAULTS / "same-airport.csv", status=0)["passed"]
    assert '!= "dest"' in rulemine.to_text(rulemine.load("r.rules"))
    data = write("t.csv", "origin,dest\n" + "AAA,BBB\n" * 50 + "dest,BBB\n")
    assert violating_lines(checked("IF TRUE THEN origin != dest", data)) == [52]


def test_stray_quotes_and_real_ones():
    assert "line 2" in refusal("check", write("r.rules", "IF TRUE THEN ok = yes"), FAULTS / "stray-quotes.tsv")
    assert checked("IF TRUE THEN id > 0", FAULTS / "address-lines.csv", status=0)["rows"] == 3
    assert (
        checked("IF TRUE THEN id > 0", write("t.csv", 'id,a,b\n1,"Flat 1, Mill\nTown, Shire",x\n'), status=0)["rows"]
        == 1
    )
    assert checked("IF TRUE THEN id > 0", write("t.csv", 'id,a\n1,"Flat 1\n12, Mill Lane"\n'), status=0)["rows"] == 1
    assert "swallows" in refusal("check", "r.rules", write("t.csv", 'id,size,ok\nA1,"5 inch,no\nA2,pipe 6",yes\n'))
    assert "swallows" in refusal("check", "r.rules", write("t.csv", 'id,size,ok\n1,"5,no\n2,6",yes\n'))
    assert checked(r'IF TRUE THEN name = "\"Big\" Joe"', write("t.csv", 'id,name\n1,"Big" Joe\n'), status=0)["passed"]


@pytest.mark.parametrize("empty", [",", '"",""', " , "])
def test_an_empty_record_is_a_row_unless_it_trails(small_blocks, empty):
    content = (FAULTS / "empty-rows.csv").read_text().replace("\n,\n", f"\n{empty}\n\n") + f"{empty}\n" * 100
    data, rules = write("t.csv", content), write("r.rules", "IF TRUE THEN id IS PRESENT")
    output = run("check", rules, data, status=1).stdout
    assert "2 of 5 rows violate it" in output
    assert "t.csv:3: the record is empty" in output
    result = run("predict", write("m.rules", "IF id > 1 THEN c = a ELSE c = b"), data)
    assert len(result.stdout.splitlines()) == 1 + 3
    assert "skipped empty records: 2 between the rows and 100 at the end" in result.stderr


def test_empty_records_of_the_shared_file():
    assert violating_lines(checked("IF TRUE THEN id IS PRESENT", FAULTS / "empty-rows.csv")) == [3, 5]
    assert "skipped empty records: 2" in run("learn", FAULTS / "empty-rows.csv").stderr
    assert violating_lines(checked("IF TRUE THEN id IS PRESENT", write("t.csv", 'id\n1\n\n""\n2\n'))) == [4]


def test_codes_keep_their_zeros_and_digits():
    assert violating_lines(checked("IF TRUE THEN zip IN {01234, 99999}", FAULTS / "leading-zero.csv")) == [3]
    data = write("t.csv", "id\n12345678901234567890\n12345678901234567891\n")
    assert violating_lines(checked("IF TRUE THEN id = 12345678901234567890", data)) == [3]
    assert "01234 is a code" in refusal("lint", write("r.rules", "IF zip > 0 THEN zip != 01234"))


@pytest.mark.parametrize(
    "amount", ["1 million", "1M", "5K", "2 bn", "3 Thousand EUR", "1万", "1_000", "1'000", "1 Millionen", "1 kEUR"]
)
def test_a_word_that_multiplies_is_no_unit(amount):
    assert "not a number with a unit" in refusal("lint", write("r.rules", f"IF TRUE THEN x >= {amount}"))


def test_such_a_unit_can_be_meant():
    for written in ('IF x >= 1 "million" THEN c = a', "IF x >= 1 million THEN c = a  # P̂ 5, N̂ 0 (P 5, N 5)"):
        assert 'x >= 1 "million"' in rulemine.to_text(rulemine.parse_rules(written))


def test_lists():
    report = checked("IF TRUE THEN tags CONTAINS a", FAULTS / "lists.parquet")
    assert violating_lines(report) == [2, 3, 5]
    assert checked("IF TRUE THEN tags IS PRESENT", FAULTS / "lists.parquet", status=0)["passed"]
    assert "holds lists" in refusal("check", write("r.rules", "IF TRUE THEN tags != a"), FAULTS / "lists.parquet")


@pytest.mark.parametrize("blank", [0.95, 0.7])
def test_a_contract_fails_when_a_column_is_mostly_blank(blank):
    contract, draw = rulemine.mine(CORONARY, all_targets=True), random.Random(0)
    rows = read_rows(SAMPLES / "coronary-new.csv")
    assert rulemine.check(contract, write_rows("t.csv", rows))
    for name in contract.without_assertions().columns:
        data = write_rows("t.csv", [row | {name: None} if draw.random() < blank else row for row in rows])
        assert any(f"column {name} is" in failure.message for failure in rulemine.check(contract, data).failures)


def test_a_bad_cell_and_a_violation_are_both_reported():
    write("j.xml", "<green/>")
    options = "--junit", "j.xml", "--violations", "v.csv"
    report = checked("IF TRUE THEN paid >= 2024-01-01", FAULTS / "impossible-date.csv", *options, status=2)
    assert [failure["gate"] for failure in report["failures"]] == ["bad-cell", "violations"]
    assert ("line 3" in report["failures"][0]["message"], violating_lines(report)) == (True, [4])
    assert ElementTree.parse("j.xml").getroot().get("failures") == "2"
    assert [(row["line"], row["rule"], row["paid"]) for row in read_rows("v.csv")] == [
        ("3", "bad-cell", "2024-02-30"),
        ("4", "1", "2023-01-01"),
    ]
    assert not rulemine.check("r.rules", FAULTS / "impossible-date.csv", max_violations=9)


@pytest.mark.parametrize("format", ["text", "html"])
def test_one_run_shows_every_fault_of_every_file(small_blocks, format):
    rules = write("r.rules", "COLUMN size (order = {s, l})\nIF TRUE THEN x > 0\nIF x IS MISSING THEN size >= l")
    files = {
        "cells.csv": "x,size\none,s\n" + "1,s\n" * 50 + "two,huge\n3\n-1,s\n",
        "column.csv": "x,sizes\n-2,s\n",
        "quote.csv": 'x,size\n"1,s\n',
        "labels.arff": "@relation r\n@attribute x real\n@attribute size {s,l}\n@data\n1,xl\n-3,s\n1\n",
    }
    output = run("check", rules, "absent.csv", *map(write, files, files.values()), "--format", format, status=2).stdout
    expected = [
        "absent.csv: cannot read", "cells.csv, line 2", "(line 53)", "declared order", "cells.csv, line 54",
        "cells.csv:55: x = -1", "column.csv has no column", "column.csv:2: x = -2", "never closed",
        "labels.arff, line 5", "labels.arff:6: x = -3", "labels.arff, line 7",
    ]  # fmt: skip
    assert [words for words in expected if words not in output] == []
    # A bad cell is no gap, so the second rule judges none of these rows.
    assert as_json("check", rules, "cells.csv", status=2)["rules"][1]["n"] == 0


def test_a_run_that_checks_nothing_changes_only_the_junit_report():
    rules, outputs = (
        write("r.rules", "IF TRUE THEN x > 0"),
        [write(name, "earlier") for name in ("o.json", "v.csv", "j.xml")],
    )
    assert "cannot read" in refusal(
        "check", rules, "absent.csv", "-o", "o.json", "--violations", "v.csv", "--junit", "j.xml"
    )
    assert [Path(name).read_text() == "earlier" for name in outputs] == [True, True, False]
    assert ElementTree.parse("j.xml").find(".//failure").get("type") == "unreadable"


@pytest.mark.parametrize(
    ("a", "b"), [((9900, 10_000), (28, 30)), ((3, 7), (9, 10)), ((0, 5), (5, 5)), ((400, 900), (20, 80))]
)
def test_the_drift_test_is_exact(a, b):
    (low, of_low), (high, of_high) = sorted([a, b], key=lambda share: share[0] / share[1])
    ways = sum(math.comb(of_high, k) * math.comb(of_low, high + low - k) for k in range(high, high + low + 1))
    exact = Fraction(ways, math.comb(of_low + of_high, high + low))
    assert chance_of_difference(Share(*a), Share(*b)) == pytest.approx(float(exact), rel=1e-6)


@pytest.mark.parametrize(
    ("count", "precision", "before", "now"),
    [(30, 0.99, 10_000, 30), (30, 0.9, 30, 30), (1, 0.99, 10_000, 5), (10, 0.7, 200, 1000)],
)
def test_unchanged_data_seldom_drifts(count, precision, before, now):
    rules = rulemine.parse_rules("\n".join(f"IF kind = k{each} THEN ok = yes" for each in range(count)))
    draw = np.random.default_rng(0)

    def totals(rows):
        covered = draw.multinomial(rows * count, [1 / count] * count)
        right = draw.binomial(covered, precision)
        by_rule = np.column_stack([right, covered - right, *np.zeros((3, count))])
        return Totals("", by_rule, np.zeros(2), np.zeros(count, bool), rows * count)

    def has_drifted():
        old = totals(before)
        baseline = Baseline(old.all_rows, {signature(rules, place): old.counts(place) for place in range(count)})
        return any(drifts(rules, totals(now), baseline, 0.05))

    assert sum(has_drifted() for _ in range(1000)) <= 10


def test_a_baseline_knows_a_rule_with_or_without_quotes():
    data = write("t.csv", "kind,legs\ndog,4\n")
    run("check", write("r.rules", "IF kind = dog THEN legs = 4"), data, "-o", "before.json")
    assert json.loads(Path("before.json").read_text())["passed"]
    assert (
        run("check", write("r.rules", 'IF kind = "dog" THEN legs = 4'), data, "--baseline", "before.json").stderr == ""
    )


@pytest.mark.parametrize("cell", ["[a, b]", "{b,a}", "('a',)", "{'a'}", "[np.str_('b'), np.str_('a')]", "['b' 'a']"])
def test_lists_as_programs_write_them(cell):
    assert checked("IF TRUE THEN tags LACKS a", write_rows("t.csv", [{"id": 1, "tags": cell}]))["violating_rows"] == 1


def test_a_declared_gap_is_found_with_closing_zeros():
    data = write("t.csv", "p,day\n-999.00,1900-01-01 00:00:00\n-9990,2024-01-01 00:00:00\n")
    options = "--missing-value", "-999", "--missing-value", "1900-01-01"
    report = checked("IF TRUE THEN p IS PRESENT\nIF TRUE THEN day IS PRESENT", data, *options)
    assert [rule["n"] for rule in report["rules"]] == [1, 1]
