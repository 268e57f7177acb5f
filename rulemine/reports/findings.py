"""What `mine` found, at a glance."""

from rulemine.evaluation.funnels import Funnels
from rulemine.reports.grid import Cell, Count, Grid, Rows
from rulemine.reports.parts import Caution, Note, Part, Section
from rulemine.reports.phrases import amount_text, percent
from rulemine.rules.model import RuleSet
from rulemine.rules.writing import body_text, condition_text


def findings_section(funnels: Funnels) -> Section:
    rules = funnels.rules
    rows: Rows = []
    for place, rule in enumerate(rules.rules):
        group = body_text(rule.body, rules.columns) + (" (may be chance)" if rule.may_be_chance else "")
        rows.append([place + 1, group, *_figures(funnels, place)])
    parts: list[Part] = [Grid(["#", "group", "rows", "what stands out"], rows)]
    if doubtful := sum(rule.may_be_chance for rule in rules.rules):
        parts.append(
            Caution(
                f"{doubtful} of the {len(rules.rules)} may be chance: a search this wide can find as much in data "
                "that has no pattern. Test them on new rows before you act on them."
            )
        )
    elif all(rule.p_value is not None for rule in rules.rules):
        parts.append("Chance is an unlikely explanation of any of them, even allowing for how many groups were tried.")
    caveat = "The groups were picked for standing out in these rows, so on new rows they may stand out less."
    return Section("The groups", [*parts, Note(f"{caveat} They may overlap, and they do not show causes.")])


def _figures(funnels: Funnels, place: int) -> list[Cell]:
    rules = funnels.rules
    (positives, negatives), (p, n) = funnels.steps[place][[0, -1]].tolist()
    if rules.is_numeric:
        overall, mean = (amount_text(each, rules) for each in funnels.sums[place][[0, -1]] / [positives, p or 1])
        return [Count(p), f"their mean is {mean}, against {overall} for all rows"]
    head = condition_text(rules.rules[place].head, rules.columns)
    rate, overall = percent(p / (p + n or 1)), percent(positives / (positives + negatives))
    return [Count(p + n), f"{rate} of them have {head}, against {overall} of all rows"]


def chance_grid(rules: RuleSet) -> Grid:
    if rules.is_numeric:
        return Grid(["rule", "p-value"], [[place, rule.p_value] for place, rule in enumerate(rules.rules, 1)])
    rows: Rows = [[place, rule.known_counts.lift, rule.p_value] for place, rule in enumerate(rules.rules, 1)]
    return Grid(["rule", "lift", "p-value"], rows)
