"""Reading several files as the batches of one table, with one kind for each column."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from rulemine import progress
from rulemine.data.cells import BadCells, recode
from rulemine.data.reader import read_table
from rulemine.data.schema import MEASURED, ColumnSpec, Kind, ReadOptions
from rulemine.data.sources import Data, open_sheet, rereadable
from rulemine.data.spelling import fold
from rulemine.data.table import Column, Table
from rulemine.errors import InputError
from rulemine.learners.contracts.history import History
from rulemine.learners.settings import Settings
from rulemine.learners.training import read_training, summarize
from rulemine.options.reading import read_options

EMPTY, NOT_IN_ALL = "empty", "not in every file"


def read_history(files: Sequence[Data], given: Mapping[str, Any]) -> tuple[History, Settings]:
    if len(files) == 1:
        table, settings = read_training(files[0], given, labelled=False)
        return History.of_stretches(table), settings
    settings = replace(Settings.among(given), given=given)
    tables = _read_alike([rereadable(each) for each in files], read_options(given))
    table = _joined(tables)
    summarize(table, chosen=False)
    return History(table, np.array([each.rows for each in tables]), are_files=True), settings


def _read_alike(files: list[Data], options: ReadOptions) -> list[Table]:
    """Read each file by itself, and again if the others show that a column of it is something else."""
    guesses = [_guessed(each, options) for each in files]
    columns: dict[str, list[Column]] = {}
    for column in (column for table in guesses if table for column in table.columns.values()):
        if not column.gaps.all():
            columns.setdefault(fold(column.name), []).append(column)
    shared = {key: _shared_spec([column.spec for column in alike]) for key, alike in columns.items()}

    def read_as(data: Data, specs: dict[str, ColumnSpec]) -> Table:
        return read_table(data, replace(options, columns={**options.columns, **specs}), labelled=False)

    def settled(data: Data, table: Table | None) -> Table:
        if table is None:
            with open_sheet(data, options) as sheet:
                return read_as(data, {name: shared[fold(name)] for name in sheet.names if fold(name) in shared})
        misread = {
            name: shared[fold(name)]
            for name, column in table.columns.items()
            if not column.gaps.all() and _is_misread(column.spec, shared.get(fold(name), column.spec))
        }
        if not misread:
            return table
        found = {name: column.spec for name, column in table.columns.items() if not column.gaps.all()}
        return read_as(data, found | misread)

    return [settled(data, table) for data, table in zip(files, guesses, strict=True)]


def _guessed(data: Data, options: ReadOptions) -> Table | None:
    """None if a cell cannot be read, since another file may yet show whether 03/04/2024 is in March."""
    try:
        table = read_table(data, options, labelled=False)
    except BadCells:
        return None
    progress.report(f"read {table.source}")
    return table


def _shared_spec(specs: list[ColumnSpec]) -> ColumnSpec:
    missing, labels = (
        tuple(dict.fromkeys(word for spec in specs for word in getattr(spec, setting)))
        for setting in ("missing", "labels")
    )
    kinds = {spec.kind for spec in specs}
    if kinds == {Kind.TIME, Kind.DURATION}:
        return ColumnSpec(Kind.DURATION, missing=missing)
    if len(kinds) == 1 and len({spec.order for spec in specs}) == 1:
        shared = reduce(ColumnSpec.over, specs)
    else:
        shared = ColumnSpec(Kind.NOMINAL, case=specs[0].case)
    return replace(shared, missing=missing, labels=tuple(word for word in labels if word not in missing))


def _is_misread(own: ColumnSpec, shared: ColumnSpec) -> bool:
    return own.kind is not shared.kind or not set(own.labels).isdisjoint(shared.missing)


def _joined(tables: list[Table]) -> Table:
    """The names are spelled as in the latest file."""
    by_key = [{fold(name): name for name in table.columns} for table in tables]
    columns, left_out = {}, {}
    for name in tables[-1].columns:
        names = [
            name if name in each.columns else keys.get(fold(name)) for each, keys in zip(tables, by_key, strict=True)
        ]
        if None in names:
            left_out[name] = NOT_IN_ALL
            continue
        columns[name] = _joined_column(name, [each.columns[str(own)] for each, own in zip(tables, names, strict=True)])
        reasons = [each.left_out.get(str(own)) for each, own in zip(tables, names, strict=True)]
        telling = [reason for reason in reasons if reason != EMPTY] or [EMPTY]
        if telling.count(None) < len(telling) / 2:
            left_out[name] = next(filter(None, telling))
    for table in tables:
        left_out |= {name: why for name, why in table.left_out.items() if name not in table.columns}
        left_out |= {name: NOT_IN_ALL for name in table.columns if fold(name) not in by_key[-1]}
    source = f"{tables[0].source} and {len(tables) - 1} more"
    if not columns:
        raise InputError("these files have no column in common.", source, "Give batches of one table.")
    weights = [each.row_weights for each in tables]
    is_weighted = any(each.weights is not None for each in tables)
    rows = sum(each.rows for each in tables)
    return Table(source, rows, columns, weights=np.concatenate(weights) if is_weighted else None, left_out=left_out)


def _joined_column(name: str, pieces: list[Column]) -> Column:
    """A piece that has only gaps may have been read as any kind."""
    filled = [piece for piece in pieces if not piece.gaps.all()] or pieces[:1]
    spec = _shared_spec([piece.spec for piece in filled])
    if spec.kind in MEASURED:
        numbers = [piece.values if piece in filled else np.full(len(piece.values), np.nan) for piece in pieces]
        return Column(name, spec, np.concatenate(numbers))
    keys = {piece: [spec.key(label) for label in piece.labels] for piece in filled}
    spellings = {key: label for piece in filled for key, label in zip(keys[piece], piece.labels, strict=True)}
    code_of = {key: code for code, key in enumerate(spellings if spec.order else sorted(spellings))}
    codes = [
        recode(piece.values, np.array([code_of[key] for key in keys[piece]], np.int64))
        if piece in filled
        else np.full(len(piece.values), -1, np.int8)
        for piece in pieces
    ]
    return Column(name, spec, np.concatenate(codes), tuple(spellings[key] for key in code_of))
