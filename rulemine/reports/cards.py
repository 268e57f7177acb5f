"""Each rule as a page shows it: a sentence, and the rows that are left after each of its conditions."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rulemine.checking.check import Report
from rulemine.evaluation.funnels import Funnels
from rulemine.reports.checks import example_lines, problem_lines, title_of
from rulemine.reports.coverage import plural
from rulemine.reports.grid import Amount, Cell, Count, Share, shown
from rulemine.rules.model import Counts, Model, RuleSet
from rulemine.rules.text_form import declarations
from rulemine.rules.writing import conclusion_text, condition_text, opening_of_default


class Step(NamedTuple):
    keyword: str
    text: str
    bars: Mapping[str, float]
    """For each colour, its share of the rows that the rule starts from."""
    figures: Sequence[Cell]


class Card(NamedTuple):
    name: str
    headline: str
    steps: list[Step]
    keyword: str
    conclusion: str
    failures: Sequence[str]
    examples: Sequence[str]


class RuleCards(NamedTuple):
    meaning: str
    key: Mapping[str, str]
    """What each colour of the bars stands for."""
    columns: Sequence[str]
    declarations: Sequence[str]
    cards: list[Card]


def cards_of(funnels: Funnels, report: Report | None = None) -> RuleCards:
    rules = funnels.rules
    key: dict[str, str] = {}
    if rules.is_numeric:
        columns = ["rows", "mean"]
    elif rules.model is Model.RULES:
        key = {"right": "those where the conclusion is right (P̂)", "wrong": "those where it is wrong (N̂)"}
        columns = ["P̂", "N̂", "precision"]
    else:
        key = {"right": "those of the class that the rule is about", "other": "the others"}
        columns = ["in class", "others", "rate"]
    cards = [_card(funnels, place, report) for place in range(len(rules.with_default))]
    if rules.model is Model.SUM:
        cards.insert(0, cards.pop())
    return RuleCards(_meaning(rules), key, columns, list(declarations(rules)), cards)


def _meaning(rules: RuleSet) -> str:
    match rules.model:
        case Model.TIERS:
            return "The first tier that fits a row gives it its probability."
        case Model.SUM if rules.is_numeric:
            return "Every row begins at the start, and every rule that is true of it adds its amount."
        case Model.SUM:
            return (
                "Every row begins at the start, and every rule that is true of it adds its points. "
                f"The odds double with every {rules.doubling:g} points."
            )
        case Model.MEANS:
            return "Each segment stands alone, and they may overlap."
    return "The first rule that fits a row decides it." if rules.ordered else "Each rule stands alone."


def _card(funnels: Funnels, place: int, report: Report | None) -> Card:
    rules = funnels.rules
    rule, is_default = rules.with_default[place], place == len(rules.rules)
    # A contract numbers its assertions too, and funnels are only of its IF/THEN rules.
    named = rules if report is None else report.rules
    if rules.model is Model.SUM or not (is_default or (rules.ordered and place)):
        opening, scope = "IF", "all rows"
    else:
        opening, scope = "ELSE IF", "rows that no rule takes" if is_default else "rows that reach this rule"
    conditions = [
        ("AND" if slot else opening, condition_text(each, rules.columns)) for slot, each in enumerate(rule.body)
    ]
    return Card(
        f"Tier {place + 1}" if rules.model is Model.TIERS else title_of(named, place).capitalize(),
        _headline(funnels, place),
        [_step(funnels, place, slot, *words) for slot, words in enumerate([("", scope), *conditions])],
        opening_of_default(rules) if is_default else "THEN",
        conclusion_text(rule, rules),
        problem_lines(report, place) if report is not None else [],
        example_lines(report, place) if report is not None else [],
    )


def _step(funnels: Funnels, place: int, slot: int, keyword: str, text: str) -> Step:
    steps = funnels.steps[place].tolist()
    (p, n), whole = steps[slot], sum(steps[0]) or 1
    if funnels.rules.is_numeric:
        mean = Amount(funnels.sums[place][slot] / p) if p else None
        return Step(keyword, text, {"right": p / steps[0][0] if p else 0}, [Count(p), mean])
    bars = {"right": p / whole, "wrong" if funnels.rules.model is Model.RULES else "other": n / whole}
    return Step(keyword, text, bars, [Count(p), Count(n), Share(p / (p + n)) if p + n else None])


def _headline(funnels: Funnels, place: int) -> str:
    """Its shares are of all the rows, also in a list, whose own counts are only of the rows that reach a rule."""
    rules, rule = funnels.rules, funnels.rules.with_default[place]
    counts = Counts(*funnels.steps[place][-1].tolist(), *funnels.totals[rule.head].tolist())
    if not (counts.p if rules.is_numeric else counts.p + counts.n):
        return f"has no row with a known {rule.head.columns[0]}."
    sentence = _about_mean(funnels, place, counts) if rules.is_numeric else _about_class(rules, place, counts)
    return sentence if rule.p_value is None else f"{sentence} Its corrected p-value is {shown(rule.p_value)}."


def _about_mean(funnels: Funnels, place: int, counts: Counts) -> str:
    mean, overall = (shown(Amount(funnels.sums[place][slot] / funnels.steps[place][slot][0])) for slot in (-1, 0))
    if funnels.rules.model is Model.SUM and place == len(funnels.rules.rules):
        return f"is for all {plural(counts.P, 'row')}, whose mean is {mean}."
    comparison = f", against {overall} for all" if funnels.steps[place][0][0] == counts.P else ""
    return f"covers {_part(counts.p, counts.P)}. Their mean is {mean}{comparison}."


def _about_class(rules: RuleSet, place: int, counts: Counts) -> str:
    rule, covered, rows = rules.with_default[place], counts.p + counts.n, counts.P + counts.N
    head, rate, overall = condition_text(rule.head, rules.columns), counts.p / covered, counts.P / rows
    if rules.model is Model.SUM and place == len(rules.rules):
        return f"is for all {plural(rows, 'row')}, of which {overall:.1%} have {head}."
    found = f"{counts.p / counts.P:.1%} of all {plural(counts.P, 'row')} with {head}" if counts.P else ""
    if rules.model is Model.RULES:
        sentence = f"is right on {rate:.1%} of its {plural(covered, 'row')}" + (
            f", and finds {found}." if found else "."
        )
        is_mined = rule.p_value is not None and counts.lift is not None
        return f"{sentence} Its lift is {counts.lift:.2f}." if is_mined else sentence
    sentence = f"covers {_part(covered, rows)}. Of these, {rate:.1%} have {head}, against {overall:.1%} of all."
    return f"{sentence} It holds {found}." if found and rules.model is Model.TIERS else sentence


def _part(covered: float, rows: float) -> str:
    return f"{plural(covered, 'row')}, {covered / rows:.1%} of all {shown(Count(rows))}"
