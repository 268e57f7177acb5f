"""The results of `features`."""

from collections import Counter
from collections.abc import Iterator

from rulemine.learners.survey import Survey, Surveyed
from rulemine.reports.grid import Count, Grid, Rows
from rulemine.rules.documents import Json
from rulemine.rules.json_form import condition_json, value_json
from rulemine.rules.writing import Specs, condition_text, count_text, prediction_text


def _dominator(feature: Surveyed, specs: Specs) -> str | None:
    return condition_text(feature.dominator, specs) if feature.dominator else None


def blocks(surveys: list[Survey], specs: Specs, shown: int, more: str) -> Iterator[Grid | str]:
    """`more` says where the features beyond those shown are."""
    for survey in surveys:
        kept: Rows = [
            [condition_text(each.condition, specs), Count(each.p), Count(each.n)]
            for each in survey.features
            if not each.dropped
        ]
        totals = f"P {count_text(survey.P)}, N {count_text(survey.N)}"
        title = f"{condition_text(survey.head, specs)} against the rest ({totals})"
        yield Grid(["feature", "P̂", "N̂"], kept, f"{title}: {len(kept):,} features kept").head(shown, more)
        dropped = [each for each in survey.features if each.dropped]
        rows = [
            [
                condition_text(each.condition, specs),
                Count(each.p),
                Count(each.n),
                f"dominated by {_dominator(each, specs)}" if each.dominator else each.dropped,
            ]
            for each in dropped
        ]
        reasons = Counter(str(each.dropped).split(":")[0] for each in dropped)
        if rows:
            yield Grid(
                ["feature", "P̂", "N̂", "why"],
                rows,
                "Dropped: " + ", ".join(f"{count:,} {why}" for why, count in reasons.items()),
            ).head(shown, more)
        yield ""
        if survey.inseparable:
            pairs = ", ".join(f"{positive} and {negative}" for positive, negative in survey.inseparable)
            yield f"Not sufficient. No feature tells these positive and negative rows apart: {pairs}."
        else:
            yield "Sufficient: every positive row can be told from every negative one."


def table(surveys: list[Survey], specs: Specs) -> Grid:
    rows: Rows = [
        [
            prediction_text(survey.head),
            condition_text(each.condition, specs),
            *map(Count, (each.p, each.n, survey.P, survey.N)),
            not each.dropped,
            each.dropped,
            _dominator(each, specs),
        ]
        for survey in surveys
        for each in survey.features
    ]
    return Grid(["class", "feature", "p", "n", "P", "N", "kept", "reason", "dominated_by"], rows)


def to_json(surveys: list[Survey], specs: Specs) -> Json:
    classes = [
        {
            "head": condition_json(survey.head),
            "P": value_json(survey.P),
            "N": value_json(survey.N),
            "sufficient": not survey.inseparable,
            "inseparable_rows": survey.inseparable,
            "features": [
                {
                    "feature": condition_text(each.condition, specs),
                    **condition_json(each.condition),
                    "p": value_json(each.p),
                    "n": value_json(each.n),
                    "dropped": each.dropped,
                    "dominated_by": _dominator(each, specs),
                }
                for each in survey.features
            ],
        }
        for survey in surveys
    ]
    return {"format": "rulemine-features", "version": 1, "classes": classes}
