"""The options, in groups by what they are about."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rulemine.options.declaration import Options, Takes, option

if TYPE_CHECKING:
    from rulemine.rules.model import RuleSet

Name = str | int
MOST = 10**15


class ColumnSettings(Options):
    """Reading the data"""

    columns: Mapping[Any, Any] | None = None
    """How single columns are read, as in a config. It has no flag."""


class Reading(ColumnSettings):
    """Reading the data"""

    where: str | None = option(
        Takes.TEXT, "Keep only the rows on which this SQL is true, such as \"month = 7 AND origin = 'JFK'\".", "SQL"
    )
    sheet: Name | None = option(
        Takes.NAME, "The sheet of a workbook, by name or number. Default: the one that holds data.", "NAME"
    )
    separator: str | None = option(
        Takes.TEXT, "What stands between cells, such as ';' or tab. Default: guessed.", "CHAR"
    )
    encoding: str | None = option(Takes.TEXT, "The file's encoding, such as cp1252 or gbk. Default: guessed.", "NAME")
    header: bool | None = option(
        Takes.YES_OR_NO, "Whether the first row holds names. Without, they are column1, column2, …"
    )
    header_line: int | None = option(
        Takes.WHOLE_NUMBER, "The line on which the table starts. Default: guessed.", "N", low=1, high=MOST
    )
    decimal: str | None = option(
        Takes.TEXT, "The decimal mark, for a number such as 1,250.", choices=("point", "comma")
    )
    dates: str | None = option(
        Takes.TEXT, "How to read a date such as 03/04/2024.", choices=("day-first", "month-first")
    )
    case: str | None = option(
        Takes.TEXT, "Whether labels that differ in case or spacing are one. Default: fold.", choices=("fold", "keep")
    )
    missing_values: Sequence[object] = option(Takes.NAME, "A further cell that means a gap.", "TEXT", repeatable=True)
    jobs: int | None = option(
        Takes.WHOLE_NUMBER,
        "Threads. Default: all cores. The result is the same.",
        "N",
        low=1,
        high=1024,
        short_flag="-j",
    )


class Columns(Options):
    """Columns"""

    ignore: Sequence[Name] = option(Takes.NAME, "Leave these columns out of the rules.", "COLUMNS", repeatable=True)
    use: Sequence[Name] = option(Takes.NAME, "Let rules test only these columns.", "COLUMNS", repeatable=True)
    keep_identifiers: bool = option(Takes.NOTHING, "Let rules test row counters and identifiers.")
    nominal: Sequence[Name] = option(
        Takes.NAME, "Read this column as labels, even if they are numbers.", "COLUMN", repeatable=True
    )
    numeric: Sequence[Name] = option(
        Takes.NAME, "Read this column as numbers, even a target of few values.", "COLUMN", repeatable=True
    )
    weights: Name | None = option(Takes.NAME, "Row weights; 2 counts as two rows.", "COLUMN")


class Target(Options):
    """What to learn"""

    target: Name | None = option(
        Takes.NAME,
        "The column to predict: classes or a number. Default: class, target or label, else the last.",
        "COLUMN",
    )


class Heads(Options):
    """What to learn"""

    positive: object = option(Takes.NAME, "Look for this class, against all the others.", "LABEL")
    head: str | None = option(
        Takes.TEXT, "Look for the rows that meet a condition, such as 'price >= 100'.", "CONDITION"
    )


class FeatureStage(Options):
    """Features"""

    missing: str = option(
        Takes.TEXT,
        "What to do about gaps. Default: special.",
        "NAME",
        "special",
        registry="rulemine.features.missing:STRATEGIES",
    )
    operators: str | None = option(Takes.TEXT, "The kinds of condition allowed, such as '=,<,>='. Default: all.", "OPS")
    max_thresholds: int = option(
        Takes.WHOLE_NUMBER,
        "The most thresholds to try in a column, or 0 for all. Default: 255, and 15 in mine.",
        "N",
        255,
    )
    groups: Sequence[str | Sequence[Name]] = option(
        Takes.TEXT, "Columns to test together: {a, b} IN {u, v}.", "COLUMNS", repeatable=True
    )
    seed: int = option(Takes.WHOLE_NUMBER, "The seed of everything random. Default: 0.", "N", 0)


class SearchStage(Options):
    """Search"""

    search: str = option(
        Takes.TEXT,
        "How to search for a rule, such as 'beam(width=20)'. Default: hill-climbing, and beam in mine.",
        "NAME",
        "hill-climbing",
        registry="rulemine.search.strategies:SEARCHES",
    )
    score: str = option(
        Takes.TEXT,
        "What makes a rule good. Scores can be mixed: '0.7*precision + 0.3*recall'. "
        "Default: m-estimate, and in mine wracc or mean-shift.",
        "NAME",
        "m-estimate",
        registry="rulemine.scores.catalog:SCORES",
    )
    refine: str = option(
        Takes.TEXT,
        "How a heuristic search steps. Default: specialize.",
        default="specialize",
        choices=("specialize", "generalize", "both"),
    )
    budget: int | None = option(Takes.WHOLE_NUMBER, "The most rules that one search may count.", "N", low=1, high=MOST)
    time_limit: float | None = option(Takes.NUMBER, "Stop after this time, with the best so far.", "SECONDS")


class Tracing(Options):
    """Search"""

    trace: bool = option(Takes.NOTHING, "Show each step of the search.")


class Limits(Options):
    """Limits"""

    max_rules: int | None = option(Takes.WHOLE_NUMBER, "The most rules in all.", "N", low=1, high=MOST)
    max_conditions: int | None = option(Takes.WHOLE_NUMBER, "The most conditions in all.", "N", low=1, high=MOST)
    max_length: int = option(
        Takes.WHOLE_NUMBER,
        "The most conditions in a rule. Default: 32 in decisions, 4 in tiers and sums, and 3 in mine.",
        "N",
        32,
        low=1,
        high=1000,
    )
    min_positives: float = option(
        Takes.NUMBER,
        "The fewest rows of its class that a rule may cover, or for a number the fewest rows. Below 1 it is a share.",
        "X",
        0,
    )
    min_precision: float | None = option(
        Takes.NUMBER,
        "The lowest precision of a rule. With --class, learn flags as many rows as this precision allows.",
        "SHARE",
        high=1,
    )
    significance: float | None = option(
        Takes.NUMBER,
        "Each rule has to pass a likelihood-ratio test at this level, such as 0.01.",
        "LEVEL",
        low=1e-100,
        high=1,
    )


class Model(Options):
    """The model"""

    risk: bool | None = option(
        Takes.YES_OR_NO,
        "Learn tiers of risk, each with its probability. Default: only where decisions would say little.",
    )
    additive: bool = option(Takes.NOTHING, "Learn a scorecard, in which every true rule adds its points.")
    max_coverage: float | None = option(
        Takes.NUMBER, "With --class, flag at most this share of the rows.", "SHARE", low=1e-9, high=1
    )
    simplicity: float = option(
        Takes.NUMBER, "Above 1 for a shorter model, below 1 for a longer one. Default: 1.", "X", 1, low=0.01, high=1e6
    )
    balance: bool = option(Takes.NOTHING, "Give every class the same weight, however rare.")
    costs: Sequence[tuple[object, object, float]] = option(
        Takes.COST,
        "The cost of one kind of mistake, where the others cost 1.",
        "TRUE PREDICTED COST",
        repeatable=True,
        high=1e9,
    )
    start: "RuleSet | str | Path | None" = option(Takes.FILE, "Keep these rules on top, and learn the rest.", "RULES")
    preset: str | None = option(
        Takes.TEXT,
        "A classic learner; other options replace its parts.",
        "NAME",
        registry="rulemine.learners.presets:PRESETS",
    )
    optimize: bool = option(
        Takes.YES_OR_NO, "Optimise the list as a whole. Default: on, except in presets.", default=True
    )
    unordered: bool = option(Takes.NOTHING, "Rules that each stand alone, most confident first.")


class Segments(Options):
    """What to find"""

    top: int = option(
        Takes.WHOLE_NUMBER, "The most rules for each class, or for a number. Default: 10.", "K", 10, low=1, high=100_000
    )
    direction: str = option(
        Takes.TEXT,
        "For a numeric target, whether to look for high or low means. Default: both.",
        default="both",
        choices=("high", "low", "both"),
    )
    diverse: bool | None = option(
        Takes.YES_OR_NO,
        "Give different findings, and not variants of the best rule. Default: on, unless --search is exact.",
    )
    all_targets: bool = option(
        Takes.NOTHING, "Find a contract for check: guards for every column, and rules between them."
    )


class Testing(Options):
    """Which rows to test on"""

    folds: int = option(Takes.WHOLE_NUMBER, "Default: 10, stratified by class.", "K", 10, low=2)
    group: Name | None = option(Takes.NAME, "Keep the rows of each value, such as a patient, in one fold.", "COLUMN")
    time_order: Name | None = option(Takes.NAME, "Test each period on rules learned from the earlier ones.", "COLUMN")
    test: Any = option(Takes.FILE, "Learn from all of DATA, and test on this file.", "FILE")
    rules: "RuleSet | str | Path | None" = option(Takes.FILE, "Learn nothing, and test these rules on DATA.", "FILE")
    frontier: bool = option(Takes.NOTHING, "Show accuracy against size, over a range of --simplicity.")


class Gates(Options):
    """What fails the check"""

    min_precision: float | None = option(
        Takes.NUMBER, "Allow violations, while each rule keeps this precision.", "SHARE", high=1
    )
    max_violations: int | None = option(Takes.WHOLE_NUMBER, "Allow this many violating rows in all.", "N")
    min_accuracy: float | None = option(
        Takes.NUMBER, "Allow violations, while this share of the judged rows has none.", "SHARE", high=1
    )
    min_coverage: float | None = option(
        Takes.NUMBER, "Fail unless rules other than the default cover this share of the rows.", "SHARE", high=1
    )
    baseline: str | Path | None = option(
        Takes.FILE, "Fail on drift since this JSON report of an earlier check.", "REPORT"
    )
    drift_tolerance: float = option(
        Takes.NUMBER, "The change that is not yet drift. Default: 0.05.", "SHARE", 0.05, high=1
    )

    @property
    def allow_violations(self) -> bool:
        return any(gate is not None for gate in (self.min_precision, self.max_violations, self.min_accuracy))


class RuleFile(Options):
    """The rules"""

    target: Name | None = option(Takes.NAME, "The column of heads that are a bare label.", "COLUMN")


class Cluster(Options):
    """Reading the data"""

    scheduler: str | None = option(Takes.TEXT, "Spread the work over this Dask cluster.", "ADDRESS")
