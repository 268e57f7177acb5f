"""Every figure of each page, in its order, against counts made here one row at a time."""

import math
import re
from collections import Counter
from itertools import accumulate, pairwise, product
from statistics import fmean, stdev
from typing import NamedTuple

import pytest
from report_reader import Report
from support import as_json, as_rows, is_true, planted, read_rows, run, write, write_rows

from rulemine.learners import learn as learning
from rulemine.reports import curve_plots, plots
from rulemine.rules.json_form import to_json
from rulemine.rules.text_form import to_text

SHARES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)
TIERS = """CLASSES class IN {no, yes}
COST yes AS no = 4
IF x >= 60 AND colour = red THEN class = yes WITH 80%
ELSE IF y < 20 THEN class = yes WITH 45%
ELSE class = yes WITH 10%"""


class Case(NamedTuple):
    """A test row. `stated` has the probability of each class."""

    fold: int
    true: str | float
    answer: str | float
    stated: dict
    baseline: dict | float


def _is_yes(row):
    return (row["x"] >= 40 and row["colour"] == "red") or row["y"] < 20


@pytest.fixture
def rows():
    """Few enough that every swap of cells is counted."""
    return read_rows(write_rows("t.csv", planted(200, seed=3, noise=0.1, rule=_is_yes)))


@pytest.fixture
def numbers():
    made = planted(200, seed=4)
    for place, row in enumerate(made):
        row["class"] = 50 + 30 * (row["x"] >= 50) + 12 * (row["colour"] == "red") + (place * 37 % 101) / 10
    return read_rows(write_rows("t.csv", made))


@pytest.fixture
def learned(monkeypatch):
    """Each model that is learned, with the places of its training rows."""
    models, learn = [], learning.learn

    def noting(table, settings):
        models.append((learn(table, settings), None if table.origins is None else set(table.origins.tolist())))
        return models[-1][0]

    monkeypatch.setattr(learning, "learn", noting)
    return models


@pytest.fixture
def drawn(monkeypatch):
    """The axes of each picture, by title."""
    axes, saved = {}, curve_plots.saved

    def noting(figure, format):
        axes.update({each.get_title(): each for each in figure.axes})
        return saved(figure, format)

    for module in (curve_plots, plots):
        monkeypatch.setattr(module, "saved", noting)
    return axes


def report(*args, status=0):
    return Report(run(*args, "--format", "html", status=status).stdout)


def predictions(text, rows):
    return as_rows("predict", write("p.rules", text), write_rows("p.csv", rows))


def cases_of(text, tested, training, fold=0):
    """A decision list gives its class the rule's confidence, as `evaluate` does."""
    truths, cases = [row["class"] for row in training], []
    for row, said in zip(tested, predictions(text, tested), strict=True):
        if row["class"][0].isdigit():
            cases.append(Case(fold, float(row["class"]), float(said["prediction"]), {}, fmean(map(float, truths))))
            continue
        shares = {name: count / len(truths) for name, count in Counter(truths).items()}
        stated = {name[2:]: float(cell) for name, cell in said.items() if name.startswith("p_")}
        cases.append(Case(fold, row["class"], said["prediction"], stated, shares))
    return cases


def held_out_cases(models, rows):
    cases, tested = [], []
    for fold, (model, seen) in enumerate(models):
        unseen = [place for place in range(len(rows)) if place not in seen]
        cases += cases_of(to_text(model), [rows[at] for at in unseen], [rows[at] for at in seen], fold)
        tested += unseen
    assert sorted(tested) == list(range(len(rows)))
    return cases


def folds_of(cases):
    return [[case for case in cases if case.fold == fold] for fold in sorted({case.fold for case in cases})]


def caught(cases, share, name="yes"):
    """Each fold picks its own top rows, and a tie counts in proportion."""
    found = 0
    for fold in folds_of(cases):
        room = share * len(fold)
        for level in sorted({case.stated[name] for case in fold}, reverse=True):
            tie = [case.true == name for case in fold if case.stated[name] == level]
            taken = min(room, len(tie))
            found, room = found + taken * fmean(tie), room - taken
    return found


def accuracy(cases):
    return fmean(case.true == case.answer for case in cases)


def auc(cases):
    yes, no = ([case.stated["yes"] for case in cases if case.true == name] for name in ("yes", "no"))
    return fmean((a > b) + (a == b) / 2 for a, b in product(yes, no))


def base_rates(rows):
    counts = Counter(row["class"] for row in rows).most_common()
    return [len(rows), *(figure for _, count in counts for figure in (count / len(rows), count))]


def top_tiles(cases):
    total, top = sum(case.true == "yes" for case in cases), caught(cases, 0.1)
    return [top / (len(cases) / 10), total / len(cases), top / total, 0.1]


def found_tile(cases):
    total, said = (sum(each == "yes" for each in side) for side in zip(*(c[1:3] for c in cases), strict=True))
    found = sum(case.true == case.answer == "yes" for case in cases)
    return [found / total, total, said, found / said, said / len(cases)]


def accuracy_tile(cases):
    return [accuracy(cases), len(cases), max(Counter(case.true for case in cases).values()) / len(cases)]


def gains(cases):
    total, figures = sum(case.true == "yes" for case in cases), []
    for share in SHARES:
        found = caught(cases, share)
        figures += [share, share * len(cases), found, found / (share * len(cases)), found / total]
    return [*figures, total / len(cases)]


def with_spread(measure, cases):
    folds = folds_of(cases)
    return [stdev(map(measure, folds))] if len(folds) > 1 else []


def specialist_figures(cases, cost=()):
    """Down to the confusion matrix."""
    cells, classes = Counter(case[1:3] for case in cases), ("no", "yes")
    totals, said = Counter(case.true for case in cases), Counter(case.answer for case in cases)
    figures = [accuracy(cases), *with_spread(accuracy, cases), max(totals.values()) / len(cases)]
    figures += [fmean(cells[name, name] / totals[name] for name in classes), 0.5, *cost]
    figures += [fmean(map(auc, folds_of(cases))), *with_spread(auc, cases), 0.5]
    figures += [fmean(-math.log(getattr(c, side)[c.true]) for c in cases) for side in ("stated", "baseline")]
    figures += [fmean((1 - getattr(c, side)[c.true]) ** 2 for c in cases) for side in ("stated", "baseline")]
    figures += [10 * caught(cases, 0.1) / totals["yes"], 1]
    for name in classes:
        right = cells[name, name]
        figures += [totals[name], right / said[name], right / totals[name], 2 * right / (totals[name] + said[name])]
    return [*figures, *(cells[pair] for pair in product(classes, repeat=2))]


def bands(page, cases, key):
    """The cases in the groups of the last table, whose sizes must not split a tie, with their limits in per cent."""
    sizes = [int(each) for each in re.findall(r"top [\d.]+–[\d.]+% (\d+)", page.sections["For specialists"])]
    ranked, ends = sorted(cases, key=key, reverse=True), [0, *accumulate(sizes)]
    assert ends[-1] == len(cases)
    assert all(key(ranked[end - 1]) != key(ranked[end]) for end in ends[1:-1])
    return [([100 * start / len(cases), end / len(cases)], ranked[start:end]) for start, end in pairwise(ends)]


def funnels(model, rows):
    """For each rule its number, its head, and the rows that are left before and after each condition."""
    found, left = [], rows
    for number, rule in enumerate(model["rules"], 1):
        steps = [left]
        for condition in rule["conditions"]:
            steps.append([row for row in steps[-1] if is_true(condition, row)])
        found.append((number, rule.get("head", {}).get("value", "yes"), steps))
        if model["ordered"]:
            left = [row for row in left if not any(row is each for each in steps[-1])]
    return found, left


def class_cards(cards, rows, style):
    """The figures and the bars."""
    figures, bars = [], []
    for number, name, steps in cards:
        total, counts = sum(row["class"] == name for row in rows), [len(step) for step in steps]
        rights = [sum(row["class"] == name for row in step) for step in steps]
        figures += [number] if number else []
        rate, holds = rights[-1] / counts[-1], [rights[-1] / total, total]
        covers = [counts[-1], counts[-1] / len(rows), len(rows), rate, total / len(rows)]
        headlines = {"decision": [rate, counts[-1], *holds], "tier": covers + holds, "sum": covers}
        figures += headlines[style] if number or style != "sum" else [len(rows), rate]
        for count, right in zip(counts, rights, strict=True):
            figures += [count, right, right / count]
            bars += [right / counts[0], (count - right) / counts[0]]
    return figures, pytest.approx(bars, abs=1e-4)


def mean(rows):
    return fmean(float(row["class"]) for row in rows)


def mean_cards(cards, rows):
    figures = []
    for number, _, steps in cards:
        figures += [number, len(steps[-1]), len(steps[-1]) / len(rows), len(rows), mean(steps[-1]), mean(rows)]
        figures += [figure for step in steps for figure in (len(step), mean(step))]
    return figures


def swaps(model, rows, movement):
    """For each column in use, from the largest, the mean movement over every row and every other row's cell."""
    before, means = predictions(to_text(model), rows), {}
    for name in model.body_columns:
        cells = Counter(row[name] for row in rows)
        after = predictions(to_text(model), [row | {name: cell} for cell in cells for row in rows])
        pairs = zip(product(cells.values(), before), after, strict=True)
        means[name] = sum(count * movement(old, new) for (count, old), new in pairs) / len(rows) ** 2
    return dict(sorted(means.items(), key=lambda pair: -pair[1]))


def assert_columns(page, means):
    title = "Which columns matter most?"
    assert list(means.values()) == page.figures(title)
    assert re.findall(r"(\w+) \d", page.sections[title]) == list(means)
    assert page.bars[title] == pytest.approx([each / max(means.values()) for each in means.values()], abs=1e-3)


@pytest.mark.parametrize("option", ["--risk", "--additive"])
def test_learning_probabilities(rows, learned, drawn, option):
    page = report("learn", "t.csv", option)
    (model, _), *of_folds = learned
    cases = held_out_cases(of_folds, rows)
    assert [len(model.rules), *base_rates(rows)] == page.figures("")
    assert [*top_tiles(cases), *accuracy_tile(cases), 5] == page.figures("How well do the rules do on new rows?")
    assert_columns(page, swaps(model, rows, lambda old, new: 100 * abs(float(old["p_yes"]) - float(new["p_yes"]))))

    cards, left = funnels(to_json(model), rows)
    if option == "--risk":
        figures, bars = class_cards([*cards, (len(cards) + 1, "yes", [left])], rows, "tier")
    else:
        figures, bars = class_cards([(None, "yes", [rows]), *cards], rows, "sum")
        figures.insert(0, 10)
    assert (figures, page.bars["The rules"]) == (page.figures("The rules"), bars)
    assert gains(cases) == page.figures("How well do the rules rank the rows?")

    groups = bands(page, cases, lambda case: case.stated["yes"])
    points = [[fmean(c.stated["yes"] for c in group), fmean(c.true == "yes" for c in group)] for _, group in groups]
    table = [x for (limits, group), point in zip(groups, points, strict=True) for x in (*limits, len(group), *point)]
    assert [*specialist_figures(cases), *table, top_tiles(cases)[1]] == page.figures("For specialists")
    assert drawn["Calibration for yes"].collections[0].get_offsets().tolist() == [
        pytest.approx(point, abs=1e-5) for point in points
    ]
    shares, recalls = drawn["Gains for yes"].lines[0].get_data()
    assert list(recalls) == pytest.approx([caught(cases, share) / caught(cases, 1) for share in shares])


def test_learning_decisions(rows, learned, drawn):
    page = report("learn", "t.csv", "--no-risk")
    (model, _), *of_folds = learned
    cases = held_out_cases(of_folds, rows)
    assert [*found_tile(cases), *accuracy_tile(cases), 5] == page.figures("How well do the rules do on new rows?")
    assert_columns(page, swaps(model, rows, lambda old, new: old["prediction"] != new["prediction"]))
    cards, left = funnels(to_json(model), rows)
    cards.append((None, model.default.head.values[0], [left]))
    assert class_cards(cards, rows, "decision") == (page.figures("The rules"), page.bars["The rules"])
    name, taken = cards[0][1], [[], *accumulate(steps[-1] for _, _, steps in cards)]
    path = [[sum((row["class"] == name) == side for row in each) for side in (False, True)] for each in taken]
    assert drawn[f"The list, for class = {name}"].lines[1].get_xydata().tolist() == path


def test_learning_a_number(numbers, learned, drawn):
    page = report("learn", "t.csv")
    (model, _), *of_folds = learned
    cases = held_out_cases(of_folds, numbers)

    def errors(cases, side="answer"):
        misses = [getattr(case, side) - case.true for case in cases]
        middle, squares = fmean(case.true for case in cases), fmean(miss**2 for miss in misses)
        return [1 - squares / fmean((c.true - middle) ** 2 for c in cases), math.sqrt(squares), fmean(map(abs, misses))]

    own, baseline = errors(cases), errors(cases, "baseline")
    assert [len(model.rules), 200, mean(numbers)] == page.figures("")
    assert [own[2], 200, baseline[2], own[0], 1, 5] == page.figures("How well do the rules do on new rows?")
    assert_columns(page, swaps(model, numbers, lambda a, b: abs(float(a["prediction"]) - float(b["prediction"]))))
    start = [200, mean(numbers)] * 2
    assert [*start, *mean_cards(funnels(to_json(model), numbers)[0], numbers)] == page.figures("The rules")

    spreads = map(stdev, zip(*map(errors, folds_of(cases)), strict=True))
    figures = [figure for row in zip(own, spreads, baseline, strict=True) for figure in row]
    points = []
    for limits, group in bands(page, cases, lambda case: case.answer):
        points.append([fmean(case.answer for case in group), fmean(case.true for case in group)])
        figures += [*limits, len(group), *points[-1], errors(group)[1]]
    assert [*figures, mean(numbers)] == page.figures("For specialists")
    assert drawn["Predicted and true class"].lines[0].get_xydata().tolist() == [*map(pytest.approx, points)]
    shares, edges, _ = drawn["Errors in class"].patches[0].get_data()
    limits = pairwise([-math.inf, *edges[1:-1], math.inf])
    counted = [fmean(low <= case.answer - case.true < high for case in cases) for low, high in limits]
    assert list(shares) == pytest.approx(counted)


def test_given_tiers_with_costs_are_evaluated_and_checked(rows):
    cases, total = cases_of(TIERS, rows, rows), sum(row["class"] == "yes" for row in rows)
    cost = [
        fmean((c.true != c.answer) * (4 if c.true == "yes" else 1) for c in cases),
        min(4 * total, 200 - total) / 200,
    ]
    tiles = [*cost, *found_tile(cases), *top_tiles(cases), *accuracy_tile(cases)]
    tiers = []
    for number, stated in enumerate((0.8, 0.45, 0.1), 1):
        group = [case.true == "yes" for case in cases if case.stated["yes"] == stated]
        tiers += [number, len(group), stated, fmean(group)]
    detail = [*specialist_figures(cases, cost), *tiers, total / 200]

    page = report("evaluate", "t.csv", "--rules", write("m.rules", TIERS))
    assert (base_rates(rows), tiles) == (page.figures(""), page.figures("The result"))
    assert gains(cases) == page.figures("How well do the rules rank the rows?")
    assert [*detail, 200, 2, 3] == page.figures("For specialists")

    page = report("check", "m.rules", "t.csv", "--drift-tolerance", 1)
    assert ([200, 200], tiers) == (page.figures(""), page.figures("Expected and observed"))
    assert [*base_rates(rows), *tiles] == page.figures("How well do the rules do here?")
    assert detail == page.figures("For specialists")


def test_a_comparison(rows, learned):
    page = report(
        "evaluate", "t.csv", "--additive", "--missing", "false", "--missing", "mean", "--folds", 2, "--jobs", 1
    )
    figures = []
    for models in (learned[:2], learned[2:]):
        cases = held_out_cases(models, rows)
        figures += [accuracy(cases), top_tiles(cases)[0], fmean(model.size for model, _ in models)]
    assert [2, *base_rates(rows)] == page.figures("")
    assert [*figures, accuracy_tile(cases)[2], top_tiles(cases)[1], 0, 200] == page.figures("The result")


def test_each_of_several_classes():
    made = planted(300, rule=lambda row: row["colour"] if row["x"] < 70 else "red")
    rows = read_rows(write_rows("t.csv", made))
    rules = "IF colour = blue THEN class = blue ELSE IF y < 50 THEN class = green ELSE class = red"
    cases = cases_of(rules, rows, rows)
    figures = accuracy_tile(cases)
    for name, total in Counter(case.true for case in cases).most_common():
        said = [case.true == name for case in cases if case.answer == name]
        figures += [total, sum(said) / total, fmean(said)]
    assert figures == report("evaluate", "t.csv", "--rules", write("m.rules", rules)).figures("The result")


def outside_conditions(page, model_text):
    """The table of groups quotes each rule's body, whose numbers are not figures."""
    for body in re.findall(r"IF (.*?) +THEN", " ".join(model_text.split())):
        page.sections["The groups"] = page.sections["The groups"].replace(body, "", 1)
    return page.figures("The groups")


def test_mined_classes(rows):
    page, model = report("mine", "t.csv"), as_json("mine", "t.csv")
    cards, groups, chances = funnels(model, rows)[0], [], []
    for (number, name, steps), rule in zip(cards, model["rules"], strict=True):
        rate, overall = (fmean(row["class"] == name for row in each) for each in (steps[-1], rows))
        groups += [number, len(steps[-1]), rate, overall]
        chances += [number, rate / overall, rule["p_value"]]
    assert [len(cards), *base_rates(rows)] == page.figures("")
    assert groups == outside_conditions(page, run("mine", "t.csv").stdout)
    assert class_cards(cards, rows, "tier")[0] == page.figures("How each group narrows down")
    assert chances == page.figures("For specialists")


def test_mined_means(numbers):
    page, cards = report("mine", "t.csv"), funnels(as_json("mine", "t.csv"), numbers)[0]
    groups = [x for number, _, steps in cards for x in (number, len(steps[-1]), mean(steps[-1]), mean(numbers))]
    assert [len(cards), 200, mean(numbers)] == page.figures("")
    assert groups == outside_conditions(page, run("mine", "t.csv").stdout)
    assert mean_cards(cards, numbers) == page.figures("How each group narrows down")


def test_a_checked_contract():
    data = write("t.csv", "id,low,high,kind\n1,1,5,a\n2,7,5,a\n2,1,,b\n4,2,3,a\n5,9,1,b\n6,0,4,b\n")
    rules = "ASSERT low <= high\nUNIQUE (id) AS WARNING\nIF kind = a THEN high IS PRESENT\nASSERT max(low) > min(low)"
    page = report("check", write("c.rules", rules), data, status=1)
    assert page.sections[""].endswith(
        "No, it fails. 1 of the 4 rules fails. It has 1 warning. "
        "Of the 6 rows checked, 2 break at least one rule, warnings aside."
    )
    assert page.sections["Every rule"].endswith(
        "1 ASSERT low <= high FAILS holds on 3 of 5 rows (60%); cannot be judged on 1 row with empty cells "
        "2 UNIQUE (id) AS WARNING warning holds on 5 of 6 rows (83.33%) "
        "3 IF kind = a THEN high IS PRESENT passes holds on 3 of 3 rows (100%) "
        "4 ASSERT max(low) > min(low) passes max(low) is 9 and min(low) is 0"
    )
    assert re.findall(r"Rule (\d)", page.sections["What needs attention"]) == ["1", "2"]
    assert page.figures("The IF rules on the checked rows") == [3, 1, 3, 3 / 5, 5, 6, 5, 5 / 6, 3, 3, 1]


def test_a_mined_contract(rows):
    page, model = report("mine", "t.csv", "--all-targets"), as_json("mine", "t.csv", "--all-targets")
    assert [len(model["rules"] + model["assertions"]), 200, 0.01] == page.figures("")
    closing = run("mine", "t.csv", "--all-targets").stdout.partition("# Not guarded:")[2]
    assert page.sections["Not guarded"].split() == re.sub(r"(?m)^#( -)?", "", closing).split()


def test_a_weight_counts_as_so_many_rows(rows):
    weighted = [row | {"times": 1 + place % 3} for place, row in enumerate(rows)]
    write_rows("copies.csv", [row for row in weighted for _ in range(row["times"])])
    arguments = "evaluate", "--rules", write("m.rules", TIERS)
    by_weight = report(*arguments, write_rows("w.csv", weighted), "--weights", "times")
    by_copies = report(*arguments, "copies.csv")
    assert [*map(by_weight.numbers, by_weight.sections)] == [*map(by_copies.numbers, by_copies.sections)]
