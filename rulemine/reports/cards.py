"""Each rule as a page shows it: a sentence, and the rows that are left after each of its conditions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rulemine.checking.check import Report
from rulemine.evaluation.funnels import Funnels
from rulemine.reports.checks import example_lines, problem_lines, title_of
from rulemine.reports.grid import Amount, Cell, Count, Share, shown
from rulemine.reports.phrases import amount_text, percent, rows_text
from rulemine.rules.model import Counts, Model, RuleSet
from rulemine.rules.writing import conclusion_text, condition_text, opening_of_default, percent_text, prediction_text


class Step(NamedTuple):
    keyword: str
    text: str
    bars: Mapping[str, float]
    """For each colour, its share of the rows that the rule starts from."""
    figures: Sequence[Cell]


class Card(NamedTuple):
    name: str
    headline: str
    columns: Sequence[str]
    steps: list[Step]
    keyword: str
    conclusion: str
    cautions: Sequence[str]
    examples: Sequence[str]


class RuleCards(NamedTuple):
    key: Mapping[str, str]
    """What each colour of the bars stands for."""
    cards: list[Card]


def cards_of(funnels: Funnels, whole: RuleSet, report: Report | None = None) -> RuleCards:
    """`whole` numbers the rules. It may be a contract, while funnels are only of its IF/THEN rules."""
    rules = funnels.rules
    key: dict[str, str] = {}
    if _are_verdicts(rules):
        key = {"right": "those on which the conclusion is right", "wrong": "those on which it is wrong"}
    elif not rules.is_numeric:
        key = {"right": "those that have the value which the rule is about", "other": "the others"}
    cards = [_card(funnels, place, whole, report) for place in range(len(rules.with_default))]
    if rules.model is Model.SUM:
        cards.insert(0, cards.pop())
    return RuleCards(key, cards)


def _are_verdicts(rules: RuleSet) -> bool:
    """They claim their conclusion of every row. A mined rule says only that it is more common, so it is never wrong."""
    return rules.model is Model.RULES and (rules.is_contract or all(rule.p_value is None for rule in rules.rules))


def card_name(rules: RuleSet, place: int) -> str:
    return f"Tier {place + 1}" if rules.model is Model.TIERS else title_of(rules, place).capitalize()


def meaning_of(rules: RuleSet) -> str:
    """How the rules together give an answer."""
    return " ".join([_combination(rules), *_policies(rules)])


def _combination(rules: RuleSet) -> str:
    match rules.model:
        case Model.TIERS:
            return "Read from the top: the first tier that fits a row gives it its probability."
        case Model.SUM if rules.is_numeric:
            return (
                "Every row begins at the start, and every rule that is true of it adds its amount. "
                "Rules overlap, so an amount need not match the mean of its rule's rows."
            )
        case Model.SUM:
            return (
                "Every row begins at the start, and every rule that is true of it adds its points. "
                f"The odds double with every {rules.doubling:g} points, "
                "which takes a probability from a half to two thirds. "
                "The start is the probability before any points, and need not match the share of all rows."
            )
    return (
        "Read from the top: the first rule that fits a row decides it." if rules.ordered else "Each rule stands alone."
    )


def _policies(rules: RuleSet) -> Iterator[str]:
    names = [*map(prediction_text, rules.classes)]
    if flag := rules.flag:
        yield f"The answer is {names[flag.flagged]} from a probability of {percent_text(flag.threshold)} on."
    if rules.costs:
        yield "A row gets the answer whose mistakes are expected to cost least."
    if rules.fills:
        yield "Some empty cells are filled in first, as the rule file declares."


def _card(funnels: Funnels, place: int, whole: RuleSet, report: Report | None) -> Card:
    rules = funnels.rules
    rule, is_default = rules.with_default[place], place == len(rules.rules)
    if rules.model is Model.SUM or not (is_default or (rules.ordered and place)):
        opening, scope = "IF", "all rows"
    else:
        opening, scope = "ELSE IF", "rows that no rule takes" if is_default else "rows that reach this rule"
    conditions = [
        ("AND" if slot else opening, condition_text(each, rules.columns)) for slot, each in enumerate(rule.body)
    ]
    of_class = [f"of which {prediction_text(rule.head)}", "share of these rows"]
    cautions = problem_lines(report, place) if report is not None else ["This may be chance."] * rule.may_be_chance
    return Card(
        card_name(whole, place),
        _headline(funnels, place),
        ["matching rows", *(["their mean"] if rules.is_numeric else of_class)],
        [_step(funnels, place, slot, *words) for slot, words in enumerate([("", scope), *conditions])],
        opening_of_default(rules) if is_default else "THEN",
        conclusion_text(rule, rules),
        cautions,
        # A rule that fails has its examples at the top of the page.
        example_lines(report, place) if report is not None and not cautions else [],
    )


def _step(funnels: Funnels, place: int, slot: int, keyword: str, text: str) -> Step:
    steps = funnels.steps[place].tolist()
    (p, n), whole = steps[slot], sum(steps[0]) or 1
    if funnels.rules.is_numeric:
        mean = Amount(funnels.sums[place][slot] / p) if p else None
        return Step(keyword, text, {"right": p / steps[0][0] if p else 0}, [Count(p), mean])
    bars = {"right": p / whole, "wrong" if _are_verdicts(funnels.rules) else "other": n / whole}
    return Step(keyword, text, bars, [Count(p + n), Count(p), Share(p / (p + n)) if p + n else None])


def _headline(funnels: Funnels, place: int) -> str:
    """Its shares are of all the rows, also in a list, whose own counts are only of the rows that reach a rule."""
    rules, rule = funnels.rules, funnels.rules.with_default[place]
    counts = Counts(*funnels.steps[place][-1].tolist(), *funnels.totals[rule.head].tolist())
    if not (counts.p if rules.is_numeric else counts.p + counts.n):
        return f"has no row with a known {rule.head.columns[0]}."
    return _about_mean(funnels, place, counts) if rules.is_numeric else _about_class(rules, place, counts)


def _about_mean(funnels: Funnels, place: int, counts: Counts) -> str:
    rules, sums, steps = funnels.rules, funnels.sums[place], funnels.steps[place]
    mean, overall = (amount_text(sums[slot] / steps[slot][0], rules) for slot in (-1, 0))
    if rules.model is Model.SUM and place == len(rules.rules):
        return f"is for all {rows_text(counts.P)}, whose mean is {mean}."
    comparison = f", against {overall} for all" if steps[0][0] == counts.P else ""
    return f"covers {_part(counts.p, counts.P)}. Their mean is {mean}{comparison}."


def _about_class(rules: RuleSet, place: int, counts: Counts) -> str:
    rule, covered, rows = rules.with_default[place], counts.p + counts.n, counts.P + counts.N
    head, rate, overall = (
        condition_text(rule.head, rules.columns),
        percent(counts.p / covered),
        percent(counts.P / rows),
    )
    if rules.model is Model.SUM and place == len(rules.rules):
        return f"is for all {rows_text(rows)}, of which {overall} have {head}."
    found = f"{percent(counts.p / counts.P)} of all {rows_text(counts.P)} with {head}" if counts.P else ""
    if _are_verdicts(rules):
        return f"is right on {rate} of its {rows_text(covered)}" + (f", and finds {found}." if found else ".")
    sentence = f"covers {_part(covered, rows)}. Of these, {rate} have {head}, against {overall} of all."
    return f"{sentence} It holds {found}." if found and rules.model is not Model.SUM else sentence


def _part(covered: float, rows: float) -> str:
    return f"{rows_text(covered)}, {percent(covered / rows)} of all {shown(Count(rows))}"
