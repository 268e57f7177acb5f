"""Reading data in the way that some rules need."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from rulemine.applying.preview import preview
from rulemine.data.schema import MEASURED, Kind, ReadOptions, find_name
from rulemine.data.sheet import Batch, Sheet, T
from rulemine.data.sources import Data, last_use, open_sheet, previewable, selection_of
from rulemine.data.spelling import GAP_WORDS
from rulemine.data.stream import stream_tables
from rulemine.data.table import Column, Table
from rulemine.data.times import unit_seconds
from rulemine.errors import InputError, RuleError
from rulemine.rules.model import RuleSet


@dataclass(frozen=True)
class Rows:
    """An open file, and the columns of it that some rules need."""

    rules: RuleSet
    sheet: Sheet
    in_file: dict[str, str]
    """The file's name for each of the columns."""
    absent: dict[str, InputError]
    """Those that it lacks, if the reader is to carry on. They are read as gaps."""
    of_words: Collection[str]
    """Those in which `NA` and its like are labels."""

    def tables(self, work: Callable[[Table, Batch], T], copied: Sequence[str] = ()) -> Iterator[T]:
        specs = self.rules.columns

        def completed(table: Table, batch: Batch) -> T:
            gaps = {
                name: Column(name, specs[name], np.full(table.rows, np.nan if specs[name].kind in MEASURED else -1))
                for name in self.absent
            }
            return work(replace(table, columns={**table.columns, **gaps}), batch)

        wanted = {name: specs[name] for name in self.in_file}
        wanted |= {name: replace(specs[name], labels=GAP_WORDS) for name in self.of_words}
        return stream_tables(self.sheet, wanted, completed, copied)


@contextmanager
def open_rows(rules: RuleSet, names: Iterable[str], data: Data, options: ReadOptions) -> Iterator[Rows]:
    names = list(names)
    with previewable(data) as data:
        of_words = preview(rules, names, data, options)
        selection = selection_of(data, options, rules.columns)
        with open_sheet(last_use(data), options, selection) as sheet:
            absent = absent_columns(rules, names, sheet.names, sheet.source)
            if absent and not options.carry_on:
                raise next(iter(absent.values()))
            in_file = {name: find_name(name, sheet.names) for name in names if name not in absent}
            for name, actual in in_file.items():
                _check_type(rules, name, actual, sheet)
            yield Rows(rules, sheet, in_file, absent, of_words)


def absent_columns(
    rules: RuleSet, names: Iterable[str], present: Collection[str], source: str
) -> dict[str, InputError]:
    """For each column that is not present, an error that names the rule which needs it."""
    errors = {}
    for name in names:
        try:
            find_name(name, present)
        except InputError as error:
            errors[name] = InputError(f"{source} has no column {name!r}.", _first_use(rules, name), error.fix)
    return errors


def _first_use(rules: RuleSet, name: str) -> str:
    needing = (rules.place_of(rule) for rule, each in rules.conditions(heads=True) if name in each.columns)
    return next(needing, rules.source)


def _check_type(rules: RuleSet, name: str, actual: str, sheet: Sheet) -> None:
    """Lists and durations have no one spelling that a label or a bare number could match."""
    spec, stored = rules.columns[name], sheet.declared.get(actual)
    if spec.kind is None or stored is None or stored.kind is spec.kind:
        return
    if stored.kind is Kind.SET:
        cause, fix = "lists", f"Test it with {name} CONTAINS a member, or LACKS one."
    elif stored.kind is Kind.DURATION and spec.kind is not Kind.TIME and not unit_seconds(spec.unit):
        cause, fix = "durations", f"Compare it with an amount and its unit, as in {name} >= 90 min."
    else:
        return
    raise RuleError(f"column {actual!r} of {sheet.source} holds {cause}.", _first_use(rules, name), fix)
