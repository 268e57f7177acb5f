"""The options that each command takes."""

from collections.abc import Sequence

from rulemine.options.declaration import Takes, compared, option
from rulemine.options.groups import (
    Cluster,
    Columns,
    ColumnSettings,
    FeatureStage,
    Gates,
    Heads,
    Limits,
    Model,
    Name,
    Reading,
    RuleFile,
    SearchStage,
    Segments,
    Target,
    Testing,
    Tracing,
)

OF_COVERING = ("preset", "unordered", "optimize", "search", "score", "refine", "budget", "trace")
"""Options that only decisions have, since only they are started by covering."""
OF_CLASSES = ("positive", "risk", "balance", "costs", "min_precision", "max_coverage")


class Inspecting(Target, Columns, Reading): ...


class Surveying(Target, Heads, Columns, FeatureStage, Reading):
    reduce: bool = option(Takes.NOTHING, "Keep only a small sufficient set, chosen greedily.")


class Learning(Target, Heads, Model, Limits, Columns, FeatureStage, SearchStage, Tracing, Reading, Cluster): ...


class Mining(Target, Heads, Segments, Limits, Columns, FeatureStage, SearchStage, Tracing, Reading): ...


class Evaluating(Testing, Target, Heads, Model, Limits, Columns, FeatureStage, SearchStage, Reading, Cluster):
    preset: str | Sequence[str] = compared(Model, "preset")  # type: ignore[assignment]
    search: str | Sequence[str] = compared(SearchStage, "search")  # type: ignore[assignment]
    score: str | Sequence[str] = compared(SearchStage, "score")  # type: ignore[assignment]
    missing: str | Sequence[str] = compared(FeatureStage, "missing")  # type: ignore[assignment]


class Loading(RuleFile, ColumnSettings): ...


class Exporting(Loading):
    dialect: str | None = option(
        Takes.TEXT,
        "Of SQL: duckdb, sqlite, postgres or mysql, or an untested one such as bigquery. Default: DuckDB and SQLite.",
        "NAME",
    )
    probability: str | None = option(
        Takes.TEXT, "In SQL, give the probability of this class in place of the prediction.", "LABEL"
    )
    table: str | None = option(
        Takes.TEXT, "The table that a contract's query tests, or {{ ref('x') }} for dbt. Default: data.", "NAME"
    )


class Applying(RuleFile, Reading): ...


class Predicting(Applying, Cluster): ...


class Ranking(Predicting):
    rank: Name | None = option(
        Takes.NAME, "Sort the rows, the likeliest of this class first. For a number, name the target.", "LABEL"
    )


class Checking(Gates, Predicting): ...
