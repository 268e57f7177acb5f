"""The Python API. Data is a path or any Arrow-compatible table, and options are those of the commands."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from rulemine.checking.check import Report, judge, load_baseline
from rulemine.checking.counts import count_file
from rulemine.checking.faults import ABSENT_COLUMN, UNREADABLE
from rulemine.checking.gates import Gates
from rulemine.checking.prediction import answers, predict_file, typed_predictions
from rulemine.data.schema import EmptyRecords
from rulemine.data.sources import Data
from rulemine.errors import InputError
from rulemine.learning.settings import LIST_ONLY, MINE_ONLY, NOT_FOR_CONTRACTS, Settings
from rulemine.learning.training import read_training
from rulemine.options import FOR_LEARNING_ONLY, Options
from rulemine.rules.files import load
from rulemine.rules.model import RuleSet
from rulemine.rules.resolving import resolve


def learn(
    data: Data, *, target: str | int | None = None, search: str | None = None, score: str | None = None, **options: Any
) -> RuleSet:
    """Learn a short list of rules that decides every row."""
    from rulemine.learning.learn import learn

    given = Options({"target": target, "search": search, "score": score, **options}, Settings, without=MINE_ONLY)
    return learn(*read_training(data, given))


def mine(data: Data, *, top: int | None = None, all_targets: bool = False, **options: Any) -> RuleSet:
    """Find the best single rules, or with `all_targets` a contract between the columns."""
    from rulemine.learning.contracts import mine_contract
    from rulemine.learning.mine import mine

    table, settings = read_training(
        data,
        Options({"top": top, **options}, Settings, without=LIST_ONLY + NOT_FOR_CONTRACTS * all_targets),
        labelled=not all_targets,
    )
    return mine_contract(table, settings) if all_targets else mine(table, settings)


def predict(rules: RuleSet | str | Path, data: Data, *, target: str | int | None = None, **options: Any) -> pa.Table:
    """For each record its `prediction`, the `rule` that decided it, and that rule's `confidence`."""
    given = Options(options, without=(*FOR_LEARNING_ONLY, "weights"))
    rules = _loaded(rules, target, given)
    # The result is matched to the table by position, so even an empty record keeps its row.
    reading = replace(given.reading, empty_records=EmptyRecords.KEEP)
    deciders = np.concatenate(list(predict_file(rules, reading, (), lambda decisions: decisions.deciders, data)))
    _, ids, confidences = answers(rules).values()
    columns = {
        "prediction": typed_predictions(rules),
        "rule": pa.array([None if each is None else str(each) for each in ids], pa.string()),
        "confidence": pa.array(confidences, pa.float64()),
    }
    return pa.table(columns).take(deciders)


def check(
    rules: RuleSet | str | Path,
    *data: Data,
    target: str | int | None = None,
    baseline: str | Path | None = None,
    **options: Any,
) -> Report:
    """Hold one or more tables to rules. The report's `passed` is the verdict, and bad cells are among its failures."""
    if not data:
        raise InputError("there is no data to check.", fix="Give a path or a table after the rules.")
    given = Options(options, Gates, without=FOR_LEARNING_ONLY)
    if "drift_tolerance" in given.given and not baseline:
        raise InputError("it does not apply without a baseline.", "drift_tolerance", "Leave it out.")
    rules = _loaded(rules, target, given)
    files = (count_file(rules, given.reading, False, each) for each in data)
    report = judge(rules, files, given.build(Gates), load_baseline(baseline, rules) if baseline else None)
    for fault in report.totals.faults:
        if fault.gate in (ABSENT_COLUMN, UNREADABLE):
            raise fault.error
    return report


def _loaded(rules: RuleSet | str | Path, target: str | int | None, given: Options) -> RuleSet:
    if not isinstance(rules, RuleSet):
        return load(rules, None if target is None else str(target), given.columns)
    if target is not None and str(target) != rules.target:
        raise InputError("these rules already name the columns of their heads.", "target", "Leave it out.")
    return resolve(rules, rules.source, given.columns) if given.columns else rules
