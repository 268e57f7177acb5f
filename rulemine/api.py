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

from rulemine.errors import InputError, check_number, unknown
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
    from rulemine.evaluation.trials import Evaluation
    from rulemine.learners.settings import Settings
    from rulemine.learners.survey import Surveys
    from rulemine.logic.diff import Comparison
    from rulemine.logic.lint import Findings
    from rulemine.logic.proof import Proof
    from rulemine.reports.documents import HtmlReport, Picture
    from rulemine.scores.listing import Scores

Rules = RuleSet | str | Path
LANGUAGES = ("sql", "python", "pmml")


class Learned(NamedTuple):
    """Rules with what they came from, which a report needs too."""

    rules: RuleSet
    table: Table
    settings: Settings


@takes(commands.Learning)
def learn(data: Data, **options: Any) -> RuleSet:
    """Learn short rules that predict a class, a risk or a number."""
    return learning(data, **options).rules


@takes(commands.Learning)
def learning(data: Data, **options: Any) -> Learned:
    from rulemine.data.sources import previewable
    from rulemine.learners.training import read_training
    from rulemine.spreading import workers_for

    with workers_for(data, options.get("scheduler")) as spread, previewable(data) as source:
        table, settings = read_training(source, options, may_sample=True, spread=spread)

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

    from rulemine.data.sources import previewable
    from rulemine.learners.presets import FINDINGS
    from rulemine.learners.sampling import mining_recipe
    from rulemine.learners.training import read_training

    with previewable(batches[0]) as source:
        table, settings = read_training(source, options, may_sample=mining_recipe(options) is FINDINGS)

        from rulemine.learners.segments.mine import mine

        return Learned(mine(table, settings), table, settings)


@takes(commands.Surveying)
def list_features(data: Data, **options: Any) -> Surveys:
    """Run the feature stage alone, for each class against the rest."""
    from rulemine.learners.survey import survey
    from rulemine.learners.training import read_training

    return survey(*read_training(data, options), reduce=options.get("reduce", False))


@takes(commands.Inspecting)
def read(data: Data, **options: Any) -> Table:
    """The table as `learn` would read it."""
    from rulemine.learners.training import read_training

    return read_training(data, options)[0]


@takes(commands.Inspecting)
def init(data: Data, **options: Any) -> dict[str, Any]:
    """The `target` and the `columns` as they are read, to be edited and passed to `learn` as its options."""
    from rulemine.data.schema import settings_of

    table = read(data, **options)
    columns = {name: settings_of(spec) for name, spec in table.specs.items() if name != table.target}
    return {**options, "target": table.target, "columns": {**options.get("columns", {}), **columns}}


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
    from rulemine.applying.few_rows import predict_few_rows
    from rulemine.applying.prediction import as_table, predict_file
    from rulemine.data.schema import EmptyRecords
    from rulemine.spreading import over_files

    model = loaded(rules, options)
    if not options and (answer := predict_few_rows(model, data)) is not None:
        return answer
    # The result is matched to the table by position, so even an empty record keeps its row.
    reading = replace(read_options(options), empty_records=EmptyRecords.KEEP)
    with over_files(partial(predict_file, model, reading, (), _same), [data], options.get("scheduler")) as files:
        return as_table(model, [batch for batches in files for batch in batches])


@takes(commands.Ranking)
def predict_in_batches(
    rules: RuleSet, data: Sequence[Data], keep: Sequence[str] | None, render: Callable[[Decisions], T], **options: Any
) -> Iterator[T]:
    """In bounded memory. `keep` names the cells to copy, and None is all."""
    from rulemine.applying.prediction import predict_file
    from rulemine.spreading import over_files

    if "rank" in options:
        from rulemine.applying.ranking import ranked, ranking_column

        if len(data) > 1:
            raise InputError("it sorts the rows of one table.", "--rank", "Give one file, or a folder that holds them.")
        column = ranking_column(rules, options.pop("rank"))
        yield from map(render, ranked(predict_in_batches(rules, data, keep, _same, **options), column))
        return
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

    return replace(comparison, changes=count_changes(comparison.files, data, read_options(options)))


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


@takes(commands.Learning)
def learn_report(data: Data, **options: Any) -> HtmlReport[RuleSet]:
    """`learn`, with its HTML page."""
    return _rules_report(partial(learning, data, **options))


@takes(commands.Mining)
def mine_report(data: Data | Sequence[Data], **options: Any) -> HtmlReport[RuleSet]:
    """`mine`, with its HTML page."""
    return _rules_report(partial(mining, data, **options))


def _rules_report(find: Callable[[], Learned]) -> HtmlReport[RuleSet]:
    from rulemine.notices import collecting
    from rulemine.reports.documents import HtmlReport
    from rulemine.reports.pages import rules_page

    with collecting() as warnings:
        rules, table, settings = find()
    return HtmlReport(rules_page(rules, table, settings, warnings), rules)


@takes(commands.Evaluating)
def evaluate_report(data: Data, **options: Any) -> HtmlReport[Evaluation]:
    """`evaluate`, with its HTML page."""
    from rulemine.data.sources import name_of
    from rulemine.reports.documents import HtmlReport
    from rulemine.reports.pages import evaluation_page

    evaluation = evaluate(data, **options)
    return HtmlReport(evaluation_page(evaluation, name_of(data)), evaluation)


@takes(commands.Checking)
def check_report(rules: Rules, *data: Data, **options: Any) -> HtmlReport[Report]:
    """`check`, with its HTML page."""
    from rulemine.data.sources import rereadable
    from rulemine.reports.contract_pages import check_page
    from rulemine.reports.documents import HtmlReport

    # The page looks at the data a second time.
    model, sources = loaded(rules, options), [*map(rereadable, data)]
    report = check(model, *sources, **options)
    return HtmlReport(check_page(report, model, sources, read_options(options)), report)


def prove(formula: str, *, given: str | Sequence[str] = (), steps: bool = False) -> Proof:
    """Decide whether a formula follows from those `given`. The result is true if it does."""
    from rulemine.logic.proof import prove

    return prove(formula, _several(given), steps)


def list_scores(
    counts: Sequence[float] | str | None = None,
    *,
    score: str | Sequence[str] = (),
    length: int | None = None,
    features: int | None = None,
) -> Scores:
    """Define the scores, or evaluate them on the `counts` (p, n, P, N) of a rule."""
    from rulemine.scores import listing

    sizes = _given(length=length, features=features)
    if counts is None:
        refuse(_given(score=score or None, **sizes), ["score", *sizes], "without --counts")
        return listing.definitions()
    for name, size in sizes.items():
        check_number(name, size, int(name == "features"), groups.MOST, whole=True)
    return listing.evaluated(counts, _several(score), **sizes)


@takes(commands.Applying)
def plot(
    rules: Rules | None = None,
    data: Data | None = None,
    *,
    score: str | Sequence[str] = (),
    totals: tuple[int, int] | None = None,
    positive: object = None,
    rule: int | None = None,
    curves: bool = False,
    evaluation: Evaluation | str | Path | None = None,
    frontier: Evaluation | str | Path | None = None,
    format: str = "svg",
    **options: Any,
) -> Picture:
    """Draw `rules` on `data`, the isometrics of a `score`, or the curves or the `frontier` of an `evaluation`."""
    from rulemine.reports import pictures
    from rulemine.reports.documents import PICTURE_TYPES, Picture

    if format not in PICTURE_TYPES:
        raise unknown("format", format, PICTURE_TYPES, "plot")
    label = None if positive is None else str(positive)
    options |= _given(score=_several(score) or None, totals=totals, positive=label, rule=rule, curves=curves or None)
    pictures.check_numbers(options)
    if frontier and evaluation:
        raise InputError("a picture shows one or the other.", "--frontier and --evaluation", "Leave one out.")
    if report := frontier or evaluation:
        unused = options | _given(rules=rules, data=data)
        refuse(unused, unused, "with --frontier" if frontier else "with --evaluation")
        return Picture((pictures.of_frontier if frontier else pictures.of_evaluation)(report, format), format)
    if rules is not None and data is not None:
        return Picture(pictures.of_rules(loaded(rules, options), data, options, format), format)
    if "score" in options and rules is None and data is None:
        return Picture(pictures.of_scores(options, format), format)
    fix = "Give both RULES and DATA, or --score, --evaluation or --frontier."
    raise InputError("there is nothing to draw.", "plot", fix)


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}


def _several(texts: str | Sequence[str]) -> tuple[str, ...]:
    return (texts,) if isinstance(texts, str) else tuple(texts)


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
