"""Holding files to rules, and the JSON report of it, which a later check can take as its baseline."""

import logging
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import add
from pathlib import Path
from typing import NamedTuple

from rulemine.checking.causes import Cause, causes_of
from rulemine.checking.drift import Baseline, EarlierOutcomes, signature
from rulemine.checking.gates import Failure, file_failures, overall_failures
from rulemine.checking.outcomes import Sample, outcome_names
from rulemine.checking.statements import columns_by_place, file_places
from rulemine.checking.totals import Totals
from rulemine.data.arrays import as_text
from rulemine.data.text import read_document
from rulemine.display import Displayed
from rulemine.errors import InputError
from rulemine.limits import MAX_DOCUMENT_BYTES
from rulemine.options.groups import Gates
from rulemine.rules.documents import Fields, Json, loads
from rulemine.rules.json_form import counts_json, value_json
from rulemine.rules.model import Model, RuleSet
from rulemine.rules.stated import MAX_POINTS
from rulemine.rules.tokens import quote

log = logging.getLogger(__name__)

FORMAT = "rulemine-check"
VERSION = 2


class Example(NamedTuple):
    file: str
    line: int
    cells: dict[str, str | None]
    is_empty_record: bool
    repeats_line: int | None = None
    repeats_file: str | None = None
    """The part of a folder with that line, if it is another."""


@dataclass(frozen=True, repr=False)
class Report(Displayed):
    VIEW = "of_check"

    rules: RuleSet
    """With their counts on the checked rows."""
    files: list[str]
    totals: Totals
    failures: list[Failure]
    notes: list[str]
    """What could not be checked, though nothing is wrong."""
    warnings: list[Failure] = field(default_factory=list)
    """The failures of the rules that are marked AS WARNING."""

    @property
    def passed(self) -> bool:
        return not self.failures

    def __bool__(self) -> bool:
        """So that `assert check(…)` can fail."""
        return self.passed

    def failures_of(self, place: int | None) -> list[Failure]:
        return [failure for failure in self.failures if failure.place == place]

    def warnings_of(self, place: int | None) -> list[Failure]:
        return [warning for warning in self.warnings if warning.place == place]

    def result_of(self, place: int) -> str:
        if self.failures_of(place):
            return "FAIL"
        return "warning" if self.warnings_of(place) else "not checked" if self.totals.unchecked[place] else "ok"

    @cached_property
    def causes(self) -> list[Cause]:
        """The rules that failed, with those together that one column explains."""
        failed = (each.place for each in self.failures if each.place is not None)
        return causes_of(self.rules, columns_by_place(self.rules), failed, self.totals)

    @cached_property
    def file_places(self) -> set[int]:
        return file_places(self.rules)

    def examples(self, place: int) -> Iterator[Example]:
        """The first violations of a rule."""
        for each in self.totals.examples:
            for row, line in enumerate(each.lines.tolist() if each.place == place else ()):
                cells = {name: as_text(cells)[row].as_py() for name, cells in each.cells.items()}
                example = Example(*each.places.locate(line), cells, bool(each.empty[row]))
                if each.repeated is not None:
                    file, first = each.places.locate(each.repeated[row])
                    example = example._replace(repeats_line=first, repeats_file=None if file == example.file else file)
                yield example

    def to_json(self) -> Json:
        totals = self.totals
        return {
            "format": FORMAT,
            "version": VERSION,
            "model": self.rules.model.value,
            "passed": self.passed,
            "files": self.files,
            "rows": value_json(totals.all_rows),
            "violating_rows": value_json(totals.violating),
            "accuracy": totals.accuracy if self.rules.model is Model.RULES else None,
            "coverage": totals.coverage,
            "rules": [self._rule_json(place) for place in self.rules.places],
            "failures": [*map(self._failure_json, self.failures)],
            "warnings": [*map(self._failure_json, self.warnings)],
            "causes": [{"column": column, "rules": [*map(self.rules.id_of, places)]} for column, places in self.causes],
            "notes": self.notes,
        }

    def _failure_json(self, failure: Failure) -> Json:
        rule = None if failure.place is None else self.rules.id_of(failure.place)
        return {"gate": failure.gate, "file": failure.source, "rule": rule, "message": failure.message}

    def _rule_json(self, place: int) -> Json:
        counts, rule = self.totals.counts(place), self.rules.by_place[place]
        seen = [{"file": each.source, "figures": each.figures} for each in self.totals.seen if each.place == place]
        return {
            "id": self.rules.id_of(place),
            "rule": signature(self.rules, place),
            **({"name": rule.name} if rule.name else {}),
            **({"warning": True} if rule.is_warning else {}),
            **counts_json(counts),
            "precision": None if self.rules.is_numeric else counts.precision,
            "at_least": rule.at_least,
            "head_missing": value_json(self.totals.head_missing(place)),
            **({} if self.rules.model is Model.RULES else self._outcomes_json(place)),
            "passed": self.result_of(place) == "ok",
            **({"seen": seen} if seen else {}),
            "examples": [*map(_example_json, self.examples(place))],
        }

    def _outcomes_json(self, place: int) -> Json:
        outcomes, names = self.totals.outcomes, outcome_names(self.rules)
        document: Json = {"rows": value_json(self.totals.rows_of(place))}
        if outcomes.rows[place, 0]:
            document["expected"] = dict(zip(names, outcomes.expected[place].tolist(), strict=True))
            document["observed"] = dict(zip(names, outcomes.observed[place].tolist(), strict=True))
            if self.rules.is_numeric:
                document["standard_deviation"] = outcomes.samples(place)[0].standard_deviation
        return document


def _example_json(example: Example) -> Json:
    repeats = {} if example.repeats_line is None else {"repeats_line": example.repeats_line}
    in_part = {} if example.repeats_file is None else {"repeats_file": example.repeats_file}
    return {"file": example.file, "line": example.line, "cells": example.cells, **repeats, **in_part}


def judge(
    rules: RuleSet,
    files: Iterable[Iterable[Totals]],
    gates: Gates,
    baseline: Baseline | None = None,
    record: Callable[[Totals], None] | None = None,
) -> Report:
    """Add up the batches of each file and apply the gates. `record` sees each batch whole."""

    def recorded(batch: Totals) -> Totals:
        if record:
            record(batch)
        return batch.trimmed()

    def of_file(batches: Iterable[Totals]) -> Totals:
        try:
            return reduce(add, map(recorded, batches))
        finally:
            # After an error or an interruption too, a stream has to remove its temporary folder.
            if isinstance(batches, Generator):
                batches.close()

    by_file = [*map(of_file, files)]
    totals = reduce(add, by_file)
    failures = [failure for each in by_file for failure in file_failures(rules, each, gates)]
    failures += overall_failures(rules, totals, gates, baseline)
    counted = [
        replace(rule, counts=totals.counts(place), score=None, p_value=None)
        for place, rule in enumerate(rules.with_default)
    ]
    notes = [] if rules.model is Model.RULES else list(_notes(rules, by_file, baseline))
    warnings = [each for each in failures if _is_warning(each, rules)]
    failures = [each for each in failures if not _is_warning(each, rules)]
    return Report(rules.with_rules(counted), [each.source for each in by_file], totals, failures, notes, warnings)


def _is_warning(failure: Failure, rules: RuleSet) -> bool:
    """An empty column is only a warning if nothing but warnings tests it. Bad input never is."""
    if failure.place is not None:
        return rules.by_place[failure.place].is_warning
    testing = [rule for rule in rules.with_default if failure.column in rule.columns]
    return not failure.is_bad_input and bool(testing) and all(rule.is_warning for rule in testing)


def _notes(rules: RuleSet, by_file: list[Totals], baseline: Baseline | None) -> Iterator[str]:
    target, figures = quote(str(rules.target)), "means" if rules.is_numeric else "rates"
    for totals in by_file:
        if totals.all_rows and not totals.judged:
            yield f"{totals.source} has no values of {target}, so its {figures} are not checked."
    has_target = any(totals.judged for totals in by_file)
    if baseline is None and (rules.is_numeric or not has_target):
        yield "Without --baseline, this checks for broken data and not for drift."
    elif baseline and has_target and not any(each.samples for each in baseline.outcomes.values()):
        yield f"The baseline has no values of {target}, so the {figures} are not compared with it."


def load_baseline(path: str | Path, rules: RuleSet) -> Baseline:
    report = Fields(loads(read_document(path, MAX_DOCUMENT_BYTES), str(path), FORMAT, VERSION), str(path))
    entries = [Fields(each, str(path)) for each in report.get("rules", list)]
    counts = {Baseline.key(entry.get("rule", str)): found for entry in entries if (found := entry.counts())}
    outcomes = {
        Baseline.key(entry.get("rule", str)): _earlier_outcomes(entry, rules.is_numeric)
        for entry in entries
        if "rows" in entry.document
    }
    baseline = Baseline(report.number("rows") or 0, counts, outcomes)
    unmatched = sum(baseline.counts_of(rules, place) is None for place in rules.places)
    if unmatched == len(rules.places):
        raise InputError("it has none of these rules.", str(path), "Make it with `check --format json` on these rules.")
    if unmatched:
        log.warning("%s lacks %d of the rules, so their drift is not checked.", path, unmatched)
    return baseline


def _earlier_outcomes(entry: Fields, is_numeric: bool) -> EarlierOutcomes:
    observed = Fields(entry.get("observed", dict, {}), entry.place)
    known = entry.required_number("p") + entry.required_number("n")
    deviation = entry.number("standard_deviation", high=10 * MAX_POINTS) or 0
    low, high = (-10 * MAX_POINTS, 10 * MAX_POINTS) if is_numeric else (0, 1)
    samples = {name: Sample(known, observed.required_number(name, low, high), deviation) for name in observed.document}
    return EarlierOutcomes(entry.required_number("rows"), samples if known else {})
