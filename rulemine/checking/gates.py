"""What makes a check fail."""

import logging
import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from rulemine.checking.counts import needed_columns
from rulemine.checking.drift import DRIFT_LEVEL, Baseline, Share, chance_of_difference, drifts
from rulemine.checking.faults import ABSENT_COLUMN, FAULT_GATES
from rulemine.checking.model_drift import model_drifts
from rulemine.checking.statements import file_places
from rulemine.checking.tolerances import SLACK, level_of, misses, share_text
from rulemine.checking.totals import Totals
from rulemine.options.declaration import refuse
from rulemine.options.groups import Gates
from rulemine.rules.model import Assertion, Model, RuleSet
from rulemine.rules.tokens import quote
from rulemine.rules.writing import count_text, percent_text

log = logging.getLogger(__name__)

FAR_FEWER = 4
UNLIKELY = 1e-6
"""The chance below which data is taken to be broken."""


class Failure(NamedTuple):
    gate: str
    message: str
    place: int | None = None
    """Of the rule, if it is one rule's failure."""
    source: str | None = None
    column: str | None = None
    """If it is the failure of one column, and of no rule."""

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
    if rules.assertions and not rules.rules:
        refuse(options, ["min_coverage"], "to a contract without IF/THEN rules")
    if not gates.baseline and not rules.classes:
        refuse(options, ["drift_tolerance"], "without --baseline")
    return gates


def file_failures(rules: RuleSet, totals: Totals, gates: Gates) -> Iterator[Failure]:
    """Each file has to pass by itself, so that good files cannot hide a bad one."""
    failures = [Failure(fault.gate, fault.message, column=fault.column) for fault in totals.faults]
    if totals.all_rows and not totals.unchecked.all():
        failures += _broken_data(rules, totals)
    if rules.model is Model.RULES:
        failures += _rule_gates(rules, totals, gates)
    if not totals.unchecked.any():
        failures += _shares(totals, gates)
    return (failure._replace(source=totals.source) for failure in failures)


def _rule_gates(rules: RuleSet, totals: Totals, gates: Gates) -> Iterator[Failure]:
    level, of_file = level_of(rules), file_places(rules)
    for place, rule in enumerate(rules.by_place):
        counts, is_assertion = totals.counts(place), isinstance(rule, Assertion)
        if is_assertion and totals.unchecked[place]:
            continue
        if place in of_file:
            if not counts.p:
                yield Failure("aggregate", _aggregate_text(totals, place), place)
            continue
        tolerances = [(rule.at_least, level), (gates.min_precision, None)]
        stated = [(least, chance) for least, chance in tolerances if least is not None]
        missed = [least for least, chance in stated if misses(counts, least, chance)]
        fault = "repeat an earlier row" if isinstance(rule, Assertion) and not rule.sql else "violate it"
        violations = f"{count_text(counts.n)} of {count_text(counts.p + counts.n)} rows {fault}"
        if is_assertion and counts.precision is None and totals.head_missing(place):
            yield Failure("all-null", "it is NULL on every row, so it checks nothing. Is a column empty?", place)
        elif counts.n and not stated and not (gates.allow_violations and not rule.is_warning):
            yield Failure("violations", f"{violations}.", place)
        elif missed and is_assertion:
            seen = f"it holds on {share_text(counts)}"
            yield Failure(
                "precision", f"{violations}: {seen}, and at least {percent_text(max(missed))} is expected.", place
            )
        elif missed:
            yield Failure(
                "precision", f"{violations}: precision {counts.precision:.2%} is below {max(missed):.2%}.", place
            )


def _aggregate_text(totals: Totals, place: int) -> str:
    figures = next(each for each in totals.seen if each.place == place).text
    outcome = "it is NULL" if totals.head_missing(place) else "it is false"
    return f"{outcome}, since {figures}." if figures else f"{outcome}."


def _shares(totals: Totals, gates: Gates) -> Iterator[Failure]:
    for gate, share, least in (
        ("accuracy", totals.accuracy, gates.min_accuracy),
        ("coverage", totals.coverage, gates.min_coverage),
    ):
        if least is not None and (share or 0) < least - SLACK:
            yield Failure(gate, f"{gate} {share or 0:.2%} is below {least:.2%}.")


def _broken_data(rules: RuleSet, totals: Totals) -> Iterator[Failure]:
    absent = {fault.column for fault in totals.faults if fault.gate == ABSENT_COLUMN}
    contract, rules = rules, rules.without_assertions()
    blank = {name: 1 - filled / totals.all_rows for name, filled in zip(rules.columns, totals.filled, strict=True)}
    blank = {name: blank[name] for name in needed_columns(rules)}
    for name, share in blank.items():
        if share == 1 and name not in absent:
            message = f"column {quote(name)} is wholly empty, or holds only words such as NA."
            yield Failure("empty-column", message, column=name)
    for place, rule in enumerate(rules.with_default):
        if totals.unchecked[place]:
            continue
        if rule.known_counts.P + rule.known_counts.N:
            yield from _escapes(contract, place, totals, blank)
        elif rule.body and not _tested_rows(rules, place, totals):
            log.warning(
                "%s: %s judges no row. Are its labels spelled as in the data?", totals.source, contract.name_of(place)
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
