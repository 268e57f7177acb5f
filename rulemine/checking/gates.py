"""What makes a check fail."""

import logging
import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from rulemine.checking.counts import Totals, needed_columns
from rulemine.checking.drift import DRIFT_LEVEL, Baseline, Share, chance_of_difference, drifts
from rulemine.checking.faults import ABSENT_COLUMN, FAULT_GATES
from rulemine.checking.model_drift import model_drifts
from rulemine.options.declaration import refuse
from rulemine.options.groups import Gates
from rulemine.rules.model import Model, RuleSet
from rulemine.rules.tokens import quote
from rulemine.rules.writing import count_text

log = logging.getLogger(__name__)

FAR_FEWER = 4
UNLIKELY = 1e-6
"""The chance below which data is taken to be broken."""
SLACK = 1e-12
"""Lets 99 of 100 pass for 99%, however each was rounded."""


class Failure(NamedTuple):
    gate: str
    message: str
    place: int | None = None
    """Of the rule, if it is one rule's failure."""
    source: str | None = None

    @property
    def is_bad_input(self) -> bool:
        """Then its message names the file and the line."""
        return self.gate in FAULT_GATES


def gates_for(rules: RuleSet, options: Mapping[str, Any]) -> Gates:
    """Those that have no meaning for this kind of model are refused."""
    gates = Gates.among(options)
    if rules.model is not Model.RULES:
        kind = "a sum" if rules.model is Model.SUM else rules.model
        refuse(options, ["min_precision", "max_violations", "min_accuracy"], f"to {kind}, which no row can violate")
    if not gates.baseline and not rules.classes:
        refuse(options, ["drift_tolerance"], "without --baseline")
    return gates


def file_failures(rules: RuleSet, totals: Totals, gates: Gates) -> Iterator[Failure]:
    """Each file has to pass by itself, so that good files cannot hide a bad one."""
    failures = [Failure(fault.gate, fault.message) for fault in totals.faults]
    if totals.all_rows and not totals.unchecked.all():
        failures += _broken_data(rules, totals)
    if rules.model is Model.RULES:
        failures += _rule_gates(rules, totals, gates)
    if not totals.unchecked.any():
        failures += _shares(totals, gates)
    return (failure._replace(source=totals.source) for failure in failures)


def _rule_gates(rules: RuleSet, totals: Totals, gates: Gates) -> Iterator[Failure]:
    for place, rule in enumerate(rules.with_default):
        counts = totals.counts(place)
        stated = [share for share in (rule.at_least, gates.min_precision) if share is not None]
        violations = f"{count_text(counts.n)} of {count_text(counts.p + counts.n)} rows violate it"
        if counts.n and not stated and not gates.allow_violations:
            yield Failure("violations", f"{violations}.", place)
        elif stated and counts.precision is not None and counts.precision < max(stated) - SLACK:
            yield Failure(
                "precision", f"{violations}: precision {counts.precision:.2%} is below {max(stated):.2%}.", place
            )


def _shares(totals: Totals, gates: Gates) -> Iterator[Failure]:
    for gate, share, least in (
        ("accuracy", totals.accuracy, gates.min_accuracy),
        ("coverage", totals.coverage, gates.min_coverage),
    ):
        if least is not None and (share or 0) < least - SLACK:
            yield Failure(gate, f"{gate} {share or 0:.2%} is below {least:.2%}.")


def _broken_data(rules: RuleSet, totals: Totals) -> Iterator[Failure]:
    absent = {fault.column for fault in totals.faults if fault.gate == ABSENT_COLUMN}
    blank = {name: 1 - filled / totals.all_rows for name, filled in zip(rules.columns, totals.filled, strict=True)}
    blank = {name: blank[name] for name in needed_columns(rules)}
    for name, share in blank.items():
        if share == 1 and name not in absent:
            yield Failure("empty-column", f"column {quote(name)} is wholly empty, or holds only words such as NA.")
    for place, rule in enumerate(rules.with_default):
        if totals.unchecked[place]:
            continue
        if rule.known_counts.P + rule.known_counts.N:
            yield from _escapes(rules, place, totals, blank)
        elif rule.body and not _tested_rows(rules, place, totals):
            log.warning(
                "%s: %s judges no row. Are its labels spelled as in the data?", totals.source, rules.name_of(place)
            )


def _tested_rows(rules: RuleSet, place: int, totals: Totals) -> float:
    """A rule that can be violated tests a row only if its head has a value there."""
    counts = totals.counts(place)
    return counts.p + counts.n if rules.model is Model.RULES else totals.rows_of(place)


def _escapes(rules: RuleSet, place: int, totals: Totals, blank: dict[str, float]) -> Iterator[Failure]:
    """Ways in which rows keep a rule with recorded counts only because it no longer tests them."""
    rule, now, first = rules.with_default[place], totals.counts(place), rules.with_default[0].known_counts
    # Only the first rule of a list was counted on all the rows.
    recorded = max(rule.known_counts.P + rule.known_counts.N, first.P + first.N)
    before = Share(rule.known_counts.p + rule.known_counts.n, recorded)
    judged = Share(_tested_rows(rules, place, totals), totals.all_rows)
    change = f"judges {judged.value:.1%} of the rows, and was made on {before.value:.1%}"
    blankest = max(rule.columns, key=lambda name: blank.get(name, 0))
    # The tests of a model's drift already use up the chance of a false alarm.
    level = DRIFT_LEVEL if rules.model is Model.RULES else UNLIKELY
    has_halved = judged.value < before.value / 2
    if 0.5 < blank.get(blankest, 0) < 1 and has_halved and chance_of_difference(before, judged) < level:
        yield Failure("empty-column", f"column {quote(blankest)} is {blank[blankest]:.0%} blank: it {change}.", place)
    elif not judged.part and _chance_of_none(*before, totals.all_rows) < UNLIKELY:
        yield Failure("escaped", f"it judges no row, and was made on {before.value:.1%}. Were labels recoded?", place)
    elif rule.at_least and not now.N and _chance_of_none(rule.known_counts.N, recorded, totals.all_rows) < UNLIKELY:
        yield Failure("escaped", "its head is now true of every row. Were values recoded?", place)
    elif FAR_FEWER * (judged.part + 10) < before.value * totals.all_rows:
        log.warning("%s: %s %s.", totals.source, rules.name_of(place), change)


def _chance_of_none(seen: float, among: float, rows: float) -> float:
    """That no new row is of a kind seen so often before. It is beta-binomial, since the rate is only estimated."""
    rest = max(among - seen, 0) + 1
    return math.exp(
        math.lgamma(rest + rows) - math.lgamma(rest) + math.lgamma(rest + seen) - math.lgamma(rest + seen + rows)
    )


def overall_failures(rules: RuleSet, totals: Totals, gates: Gates, baseline: Baseline | None) -> Iterator[Failure]:
    if gates.max_violations is not None and totals.violating > gates.max_violations:
        yield Failure(
            "max-violations", f"{count_text(totals.violating)} rows violate a rule, more than {gates.max_violations}."
        )
    if rules.model is not Model.RULES:
        for change in model_drifts(rules, totals, baseline, gates.drift_tolerance):
            yield Failure(change.gate, change.message, change.place)
    elif baseline:
        for place, message in drifts(rules, totals, baseline, gates.drift_tolerance):
            yield Failure("drift", message, place)
