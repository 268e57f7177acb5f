"""Putting a contract together, grouped by column."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rulemine import progress, tuning
from rulemine.learners.contracts.arithmetic import relations
from rulemine.learners.contracts.between import rules_between
from rulemine.learners.contracts.columns import guards_of
from rulemine.learners.contracts.history import History
from rulemine.learners.contracts.keys import keys, repeated_rows, row_count
from rulemine.learners.contracts.movement import IDENTIFIERS
from rulemine.learners.settings import Settings
from rulemine.parallel import in_threads
from rulemine.rules.model import RuleSet, Statement
from rulemine.rules.resolving import resolve
from rulemine.rules.tokens import quote

COMMENT_WIDTH = 100


# Numbers near the largest float overflow, which leaves their bounds open.
@np.errstate(over="ignore", invalid="ignore")
def mine_contract(history: History, settings: Settings) -> RuleSet:
    table = history.table
    wanted = [column for name, column in table.columns.items() if table.left_out.get(name) in (None, *IDENTIFIERS)]
    progress.report("mining: the guards of each column")
    guards = dict(zip(wanted, in_threads(lambda each: guards_of(each, history), wanted, settings.jobs), strict=True))
    guarded = [column for column in wanted if guards[column].assertions]

    groups: dict[str, list[Statement]] = {column.name: [*guards[column].assertions] for column in guarded}
    related = relations([column for column in guarded if column.name not in table.left_out], history, settings.seed)
    for names, assertion in related:
        groups[names[0]].append(assertion)
    unfit = {column.name: "unsteady" for column in wanted if guards[column].moves or column.name not in groups}
    steady = replace(history, table=replace(table, left_out={**table.left_out, **unfit}))
    between = rules_between(steady, settings, [set(each.columns) for each in related])
    for rule in between.rules:
        groups[rule.head.columns[0]].append(rule)

    count, repeats = row_count(history), repeated_rows(history)
    of_table: list[Statement] = [each for each in (count, *keys(guarded, history), repeats) if each]
    statements = [*_headed("The table", of_table)]
    for name, group in groups.items():
        statements += _headed(quote(name), group)

    unguarded = {name: f"everything ({why})" for name, why in table.left_out.items() if why not in IDENTIFIERS}
    unguarded |= {column.name: each.unguarded for column, each in guards.items() if each.unguarded}
    notes = [] if count else ["The row count, since one file does not show the size of a batch."]
    notes += [] if repeats else ["Repeated rows, which are common."]
    contract = RuleSet(
        (),
        columns={column.name: column.spec for column in guarded},
        stopped_by=between.stopped_by,
        false_alarms=tuning.FALSE_ALARMS,
        closing=_closing(notes, unguarded),
    )
    return resolve(contract.with_statements(statements))


def _headed(heading: str, statements: list[Statement]) -> Iterator[Statement]:
    for place, each in enumerate(statements):
        yield each if place else replace(each, comments=(heading,))


def _closing(notes: list[str], unguarded: dict[str, str]) -> tuple[str, ...]:
    """`unguarded` says for some columns what is left open."""
    for what in dict.fromkeys(unguarded.values()):
        names = ", ".join(quote(name) for name in unguarded if unguarded[name] == what)
        notes = [*notes, f"{names}: {what}."]
    notes = [*notes, "Changes that keep to the lines above, such as a shift within a range."]
    wrapper = textwrap.TextWrapper(COMMENT_WIDTH, "- ", "  ", break_long_words=False, break_on_hyphens=False)
    return ("Not guarded:", *(line for note in notes for line in wrapper.wrap(note)))
