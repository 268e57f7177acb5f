"""A look at the start of a file, for what a single batch of it cannot tell.

It tells whether `NA` stands among words or among numbers, and whether a bare word of a rule is one of the labels.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress

from rulemine.data.cells import Cells, encode, join
from rulemine.data.kinds import are_words, without_declared_gaps
from rulemine.data.labels import gap_words, label_column
from rulemine.data.schema import MEASURED, ColumnSpec, Kind, ReadOptions, find_name
from rulemine.data.sheet import Batch, Sheet
from rulemine.data.sources import Data, open_sheet
from rulemine.data.stream import specs_in_file
from rulemine.data.table import Table
from rulemine.errors import InputError
from rulemine.rules.apply import holds, names_words
from rulemine.rules.bare_words import Doubt, doubts, has_bare_words
from rulemine.rules.model import RuleSet

TELLING_CELLS = 1_000
"""So many of a column's first values show what it holds."""


def preview(rules: RuleSet, names: Collection[str], data: Data, options: ReadOptions) -> set[str]:
    """The columns of words among those whose gaps matter. It refuses a bare word that was not meant as a label."""
    asked = {name for _, each in rules.conditions(heads=True) if not names_words(each) for name in each.columns}
    asked = {
        name
        for name in (*asked, *rules.fills)
        if name in names and rules.columns[name].kind not in (*MEASURED, Kind.ORDERED)
    }
    if not asked and not has_bare_words(rules):
        return set()
    with open_sheet(data, options.for_a_look) as sheet:
        specs = specs_in_file(sheet, {name: rules.columns[name] for name in names if _is_present(name, sheet)})
        samples: dict[str, list[Cells]] = {name: [] for name in asked if name in specs}
        open_doubts = [doubt for doubt in doubts(rules, sheet.names) if doubt.column in specs]
        wanted = {name: specs[name] for name in (*samples, *(doubt.column for doubt in open_doubts))}
        for columns in _values(sheet, wanted) if wanted else ():
            for name, pieces in samples.items():
                if room := TELLING_CELLS - _size(pieces):
                    cells = columns[name]
                    pieces.append(cells.without(gap_words(cells, specs[name])).first_values(room))
            open_doubts = [doubt for doubt in open_doubts if not _is_label(doubt, columns[doubt.column], specs)]
            if not open_doubts and all(_size(pieces) == TELLING_CELLS for pieces in samples.values()):
                break
    if open_doubts:
        raise open_doubts[0].error
    return {name for name, pieces in samples.items() if _size(pieces) and are_words(join(pieces, str))}


def _size(pieces: list[Cells]) -> int:
    return sum(len(piece.codes) for piece in pieces)


def _is_present(name: str, sheet: Sheet) -> bool:
    try:
        find_name(name, sheet.names)
    except InputError:
        return False
    return True


def _values(sheet: Sheet, specs: dict[str, ColumnSpec]) -> Iterator[dict[str, Cells]]:
    in_file = {name: find_name(name, sheet.names) for name in specs}

    def cells_of(batch: Batch) -> dict[str, Cells]:
        return {
            name: without_declared_gaps(encode(name, batch.cells[actual], batch.gap_marks, str), specs[name])
            for name, actual in in_file.items()
        }

    # The run itself will meet the same fault in the file, after reporting on the rows above it.
    with suppress(InputError):
        yield from sheet.map(cells_of, list(dict.fromkeys(in_file.values())), jobs=1)


def _is_label(doubt: Doubt, cells: Cells, specs: dict[str, ColumnSpec]) -> bool:
    spec = specs[doubt.column]
    if spec.kind is Kind.ORDERED:
        return True
    column = label_column(cells, spec)
    return bool(holds(doubt.test, Table("", len(column.values), {doubt.column: column})).any())
