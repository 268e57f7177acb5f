# Written by tools/stubs.py from the declarations of the options. Do not edit it.

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rulemine.rules.model import RuleSet

RENAMED: dict[str, str]

class ClassifierParameters:
    def __init__(
        self,
        *,
        positive: object = None,
        risk: bool | None = None,
        additive: bool | None = None,
        max_coverage: float | None = None,
        simplicity: float | None = None,
        balance: bool | None = None,
        costs: Sequence[tuple[object, object, float]] | None = None,
        start: RuleSet | str | Path | None = None,
        preset: str | None = None,
        optimize: bool | None = None,
        unordered: bool | None = None,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        max_length: int | None = None,
        min_positives: float | None = None,
        min_precision: float | None = None,
        significance: float | None = None,
        ignore: Sequence[str | int] | None = None,
        use: Sequence[str | int] | None = None,
        keep_identifiers: bool | None = None,
        nominal: Sequence[str | int] | None = None,
        numeric: Sequence[str | int] | None = None,
        missing: str | None = None,
        operators: str | None = None,
        max_thresholds: int | None = None,
        groups: Sequence[str | Sequence[str | int]] | None = None,
        seed: int | None = None,
        search: str | None = None,
        rule_score: str | None = None,
        refine: str | None = None,
        budget: int | None = None,
        time_limit: float | None = None,
        columns: Mapping[Any, Any] | None = None,
        decimal: str | None = None,
        dates: str | None = None,
        case: str | None = None,
        missing_values: Sequence[object] | None = None,
        jobs: int | None = None,
    ) -> None: ...

class RegressorParameters:
    def __init__(
        self,
        *,
        simplicity: float | None = None,
        start: RuleSet | str | Path | None = None,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        max_length: int | None = None,
        min_positives: float | None = None,
        significance: float | None = None,
        ignore: Sequence[str | int] | None = None,
        use: Sequence[str | int] | None = None,
        keep_identifiers: bool | None = None,
        nominal: Sequence[str | int] | None = None,
        numeric: Sequence[str | int] | None = None,
        missing: str | None = None,
        operators: str | None = None,
        max_thresholds: int | None = None,
        groups: Sequence[str | Sequence[str | int]] | None = None,
        seed: int | None = None,
        time_limit: float | None = None,
        columns: Mapping[Any, Any] | None = None,
        decimal: str | None = None,
        dates: str | None = None,
        case: str | None = None,
        missing_values: Sequence[object] | None = None,
        jobs: int | None = None,
    ) -> None: ...
