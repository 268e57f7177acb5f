"""The Python API, which the command line goes through too.

Data is a path or any Arrow-compatible table. Each function imports what it needs, so that every command starts quickly.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from rulemine.errors import InputError, unknown
from rulemine.options import commands, groups
from rulemine.options.declaration import refuse, takes
from rulemine.options.reading import declared_columns, read_options
from rulemine.rules.files import load
from rulemine.rules.model import RuleSet
from rulemine.rules.resolving import resolve

if TYPE_CHECKING:
    import pyarrow as pa

    from rulemine.applying.prediction import Decisions
    from rulemine.checking.check import Report
    from rulemine.checking.totals import Totals
    from rulemine.data.sheet import T
    from rulemine.data.sources import Data
    from rulemine.data.table import Table
    from rulemine.evaluation.funnels import Funnels
    from rulemine.evaluation.trials import Evaluation
    from rulemine.learners.settings import Settings
    from rulemine.learners.survey import Surveys
    from rulemine.logic.diff import Comparison
    from rulemine.logic.lint import Findings

Rules = RuleSet | str | Path
LANGUAGES = ("sql", "python", "pmml")


class Learned(NamedTuple):
    """Rules with what they came from, which a report needs too."""

    rules: RuleSet
    table: Table
    settings: Settings


@takes(commands.Learning)
def learn(data: Data, **options: Any) -> RuleSet:
    """Learn a short list of rules that decides every row."""
    return learning(data, **options).rules


@takes(commands.Learning)
def learning(data: Data, **options: Any) -> Learned:
    from rulemine.learners.training import read_training

    table, settings = read_training(data, options)

    from rulemine.learners.learn import learn

    return Learned(learn(table, settings), table, settings)


@takes(commands.Mining)
def mine(data: Data | Sequence[Data], **options: Any) -> RuleSet:
    """Find the best single rules, or with `all_targets` a contract. That also takes a list of batches, oldest first."""
    return mining(data, **options).rules


@takes(commands.Mining)
def mining(data: Data | Sequence[Data], **options: Any) -> Learned:
    batches = list(data) if isinstance(data, list | tuple) else [data]
    if not batches:
        raise InputError("there is no data to mine.", fix="Give a path or a table, or a list of them.")
    if options.get("all_targets"):
        from rulemine.learners.contracts.reading import read_history

        inapplicable = ("target", "positive", "head", "missing", "diverse", "direction", "groups")
        refuse(options, inapplicable, "with --all-targets")
        history, settings = read_history(batches, options)

        from rulemine.learners.contracts.mine import mine_contract

        return Learned(mine_contract(history, settings), history.table, settings)
    if len(batches) > 1:
        fix = "Give one file, or add --all-targets to mine a contract from all of them."
        raise InputError(f"there are {len(batches)} tables, and only a contract is mined from several.", fix=fix)

    from rulemine.learners.training import read_training

    table, settings = read_training(batches[0], options)

    from rulemine.learners.segments.mine import mine

    return Learned(mine(table, settings), table, settings)


@takes(commands.Surveying)
def features(data: Data, **options: Any) -> Surveys:
    """Run the feature stage alone, for each class against the rest."""
    from rulemine.learners.survey import survey
    from rulemine.learners.training import read_training

    return survey(*read_training(data, options), reduce=options.get("reduce", False))


@takes(commands.Inspecting)
def read(data: Data, **options: Any) -> Table:
    """The table as `learn` would read it."""
    from rulemine.learners.training import read_training

    return read_training(data, options)[0]


@takes(commands.Evaluating)
def evaluate(data: Data, **options: Any) -> Evaluation:
    """Measure learning on unseen rows, or with `rules` measure those."""
    from rulemine.evaluation.trials import of_given_rules, of_learners
    from rulemine.spreading import spreading

    if "rules" in options:
        applicable = ("rules", "weights", "positive", "costs", *commands.Applying.names())
        refuse(options, [name for name in options if name not in applicable], "with --rules")
        return of_given_rules(loaded(options["rules"], options), data, options)
    if options.get("frontier"):
        refuse(options, ["simplicity"], "with --frontier")
    if "test" in options:
        refuse(options, ["folds", "group", "time_order", "scheduler"], "with --test")
    with spreading(options.get("scheduler"), options.get("jobs")) as spread:
        return of_learners(data, options, spread)


@takes(commands.Predicting)
def predict(rules: Rules, data: Data, **options: Any) -> pa.Table:
    """For each record its `prediction`, the `rule` that decided it, and that rule's `confidence`."""
    from rulemine.applying.prediction import as_table, predict_file
    from rulemine.data.schema import EmptyRecords
    from rulemine.spreading import over_files

    model = loaded(rules, options)
    # The result is matched to the table by position, so even an empty record keeps its row.
    reading = replace(read_options(options), empty_records=EmptyRecords.KEEP)
    with over_files(partial(predict_file, model, reading, (), _same), [data], options.get("scheduler")) as files:
        return as_table(model, [batch for batches in files for batch in batches])


@takes(commands.Predicting)
def predict_in_batches(
    rules: RuleSet, data: Sequence[Data], keep: Sequence[str] | None, render: Callable[[Decisions], T], **options: Any
) -> Iterator[T]:
    """In bounded memory. `keep` names the cells to copy, and None is all."""
    from rulemine.applying.prediction import predict_file
    from rulemine.spreading import over_files

    work = partial(predict_file, rules, read_options(options), keep, render)
    with over_files(work, data, options.get("scheduler")) as files:
        yield from (batch for batches in files for batch in batches)


@takes(commands.Checking)
def check(rules: Rules, *data: Data, **options: Any) -> Report:
    """Hold one or more tables to rules. The report's `passed` is the verdict, and bad cells are among its failures."""
    from rulemine.checking.faults import ABSENT_COLUMN, BAD_EXPRESSION, UNREADABLE

    if not data:
        raise InputError("there is no data to check.", fix="Give a path or a table after the rules.")
    report = check_in_batches(loaded(rules, options), data, None, **options)
    for fault in report.totals.faults:
        if fault.gate in (ABSENT_COLUMN, BAD_EXPRESSION, UNREADABLE):
            raise fault.error
    return report


@takes(commands.Checking)
def check_in_batches(
    rules: RuleSet, data: Sequence[Data], record: Callable[[Totals], None] | None, **options: Any
) -> Report:
    """`record` sees every violation. A file that cannot be read is a failure like any other."""
    from rulemine.checking.check import judge, load_baseline
    from rulemine.checking.counts import count_file
    from rulemine.checking.gates import gates_for
    from rulemine.spreading import over_files

    gates = gates_for(rules, options)
    baseline = load_baseline(gates.baseline, rules) if gates.baseline else None
    work = partial(count_file, rules, read_options(options), record is not None)
    with over_files(work, data, options.get("scheduler")) as files:
        return judge(rules, files, gates, baseline, record)


@takes(commands.Applying)
def funnels(rules: Rules, data: Data, **options: Any) -> Funnels:
    """How each rule narrows the rows down, condition by condition."""
    from rulemine.evaluation.funnels import funnels_of_file

    return funnels_of_file(loaded(rules, options), data, read_options(options))


@takes(commands.Loading)
def lint(rules: Rules, **options: Any) -> Findings:
    """Find faults in rules, by logic alone."""
    from rulemine.logic.lint import Findings, lint

    model = loaded(rules, options)
    return Findings(model, lint(model))


@takes(commands.Applying)
def diff(old: Rules, new: Rules, data: Data | None = None, **options: Any) -> Comparison:
    """Say whether two sets of rules decide every possible row alike. With `data`, also count its rows that change."""
    from rulemine.logic.diff import compare

    if data is None:
        refuse(options, groups.Reading.declarations(), "without --data")
    comparison = compare(loaded(old, options), loaded(new, options))
    if data is None:
        return comparison.require_answer()

    from rulemine.evaluation.changes import count_changes

    return comparison._replace(changes=count_changes(comparison.files, data, read_options(options)))


@takes(commands.Exporting)
def export(rules: Rules, to: str, **options: Any) -> str:
    """Write the same decisions in `sql`, `python` or `pmml`, or a contract as a SQL query for its violating rows."""
    from rulemine.rules.bare_words import refuse_doubts

    if to not in LANGUAGES:
        raise unknown("language", to, LANGUAGES, "--to")
    if to != "sql":
        refuse(options, ["dialect", "probability", "table"], f"to {to}")
    model = loaded(rules, options)
    refuse_doubts(model)
    if to == "sql" and (model.is_contract or "table" in options):
        from rulemine.exports.sql.contracts import to_query

        refuse(options, ["probability"], "to a contract")
        return to_query(model, options.get("dialect"), options.get("table"))
    model.require_target()
    write = getattr(import_module(f"rulemine.exports.{to}"), f"to_{to}")
    return str(write(model, options.get("dialect"), options.get("probability")) if to == "sql" else write(model))


def loaded(rules: Rules, options: dict[str, Any]) -> RuleSet:
    """Rules from a file or as they are, with the columns that the options declare."""
    target, columns = options.get("target"), declared_columns(options)
    if not isinstance(rules, RuleSet):
        return load(rules, target, columns)
    if target is not None and target != rules.target:
        raise InputError("these rules already name the columns of their heads.", "target", "Leave it out.")
    return resolve(rules, rules.source, columns) if columns else rules


def _same(decisions: Decisions) -> Decisions:
    return decisions
