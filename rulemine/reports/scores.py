"""The results of `scores`."""

from rulemine.reports.grid import Grid
from rulemine.rules.documents import Json
from rulemine.scores.catalog import EQUIVALENCES
from rulemine.scores.listing import Scores

_LEGEND = "q is the precision p/(p + n), π the prior P/T, c the coverage (p + n)/T, and T = P + N. Higher is better."


def score_table(scores: Scores) -> Grid:
    return Grid(["score", "definition" if scores.are_definitions else "value"], list(scores.values.items()))


def score_blocks(scores: Scores) -> list[Grid | str]:
    if not scores.are_definitions:
        return [score_table(scores)]
    alike = (f"- {', '.join(group)}" for group in EQUIVALENCES)
    return [score_table(scores), "", _LEGEND, "", "For fixed P and N, these rank rules alike:", *alike]


def scores_json(scores: Scores) -> Json:
    return {"scores": scores.values, "equivalences": EQUIVALENCES} if scores.are_definitions else scores.values
