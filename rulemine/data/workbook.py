"""One sheet of an .xlsx workbook. It is held in memory, which the limits on its size allow."""

import io
import logging
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from rulemine.data.arrow import BATCH_ROWS, ArrowSheet
from rulemine.data.header import SAMPLE_ROWS, Header, Record, header_among, warn_of_totals
from rulemine.data.places import Places
from rulemine.data.schema import ReadOptions
from rulemine.data.sheet import Lines
from rulemine.data.spelling import fold
from rulemine.data.table import Indices
from rulemine.data.values import text_cells, typed_cells
from rulemine.data.workbook_archive import check_archive, damaged, too_many_cells
from rulemine.errors import InputError, unknown
from rulemine.limits import MAX_WORKBOOK_CELLS

log = logging.getLogger(__name__)


class Worksheet(NamedTuple):
    places: Places
    header: Header
    table: pa.Table
    rows: Indices
    """The number that the sheet shows beside each row of the table."""


class WorkbookSheet(ArrowSheet):
    def __init__(self, source: str, worksheet: Worksheet, options: ReadOptions) -> None:
        places, header, table, self.rows = worksheet
        super().__init__(source, table.schema, lambda names: table.select(names).to_batches(BATCH_ROWS), options)
        self.places = places
        # A type belongs to a cell here and not to its column, so the kinds are guessed as they are in a CSV file.
        self.declared, self.types = {}, {}
        self.nameless, self.roles, self.doubt = header.nameless, header.role_of, header.doubt

    def _lines(self, first: int, end: int) -> Lines:
        return self.rows[first:end]


def read_worksheet(content: bytes, source: str, options: ReadOptions) -> Worksheet:
    check_archive(content, source)
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
            sheet = _chosen_sheet(workbook, source, options.sheet)
    except CalamineError as error:
        raise too_many_cells(source) if "limit" in str(error) else damaged(source, error) from None
    places = Places((f"{source}[{sheet.name}]",), "row")
    if sheet.start is None:
        raise InputError("this sheet is empty.", places.files[0], "Name another with --sheet.")
    if sheet.height * sheet.width > MAX_WORKBOOK_CELLS:
        raise too_many_cells(places.files[0])
    grid = np.array(sheet.to_python(preserve_errors=True, empty_as_none=True), object)
    rows = sheet.start[0] + 1 + np.arange(len(grid))
    _fill_merged_cells(grid, sheet)
    header = _header(grid, rows, places, options)
    _refuse_merged_names(sheet, header, places, options)
    is_data = (rows >= header.body_line) & ~_repeats_header(grid, rows, header)
    grid, rows = grid[is_data], rows[is_data]
    if len(grid):
        warn_of_totals(_texts(grid[-1]), places.text(rows[-1]))
    names = header.column_names
    columns = [_cells(grid[:, j], name, rows, places) for j, name in enumerate(names)]
    return Worksheet(places, header, pa.table(columns, names=names), rows)


def _chosen_sheet(workbook: CalamineWorkbook, source: str, wanted: str | None) -> CalamineSheet:
    sheets = [each for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in sheets]
    shown = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    if wanted is not None:
        # A number counts the tabs that the user sees, unless it is the name of a sheet.
        known = {str(number): name for number, name in enumerate(shown, 1)} | {fold(name): name for name in names}
        if fold(wanted) not in known:
            raise unknown("sheet", wanted, names, source)
        return workbook.get_sheet_by_name(known[fold(wanted)], load_merged_cells=True)
    chosen, sizes = None, []
    for name in shown:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        if sheet.start is not None:
            chosen = sheet
            sizes.append(f"{name!r} ({sheet.height:,} {'row' if sheet.height == 1 else 'rows'})")
    hidden = ", ".join(repr(name) for name in names if name not in shown)
    if chosen is None:
        fix = f"--sheet can name a hidden one: {hidden}." if hidden else "It needs column names and rows."
        raise InputError("no visible sheet holds data.", source, fix)
    if len(sizes) > 1:
        raise InputError(f"several sheets hold data: {', '.join(sizes)}.", source, "Name one with --sheet.")
    if hidden:
        log.info("%s: reading the sheet %r. --sheet can name a hidden one: %s.", source, chosen.name, hidden)
    return chosen


def _fill_merged_cells(grid: np.ndarray, sheet: CalamineSheet) -> None:
    """A cell that is merged down a column stands for each of its rows, though only the first one stores it."""
    first_row, first_column = sheet.start or (0, 0)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        row, column = top - first_row, left - first_column
        if left == right and 0 <= row < len(grid) and 0 <= column < grid.shape[1]:
            grid[row : bottom - first_row + 1, column] = grid[row, column]


def _texts(values: np.ndarray) -> list[str]:
    return [(cell or "").strip() for cell in text_cells(_without_errors(values)).to_pylist()]


def _header(grid: np.ndarray, rows: Indices, places: Places, options: ReadOptions) -> Header:
    first_line = options.header_line or 1
    sample = np.flatnonzero(rows >= first_line)[:SAMPLE_ROWS]
    records = [Record(int(rows[at]), int(rows[at]), _texts(grid[at])) for at in sample]
    return header_among(records, ",", first_line, places, options)


def _refuse_merged_names(sheet: CalamineSheet, header: Header, places: Places, options: ReadOptions) -> None:
    if options.header_line or options.header is False:
        return
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if top < header.line <= bottom + 1 and left < right:
            fix = "Give the number of the row that names every column as --header-line."
            raise InputError("a merged cell in the header spans several columns.", places.text(header.line), fix)


def _repeats_header(grid: np.ndarray, rows: Indices, header: Header) -> np.ndarray:
    names = grid[rows == header.line][0]
    repeats = grid[:, -1] == names[-1]
    repeats[repeats] = (grid[repeats] == names).all(axis=1)
    return repeats & (header.line < header.body_line)


def _without_errors(values: np.ndarray) -> np.ndarray:
    """An error becomes the text that the sheet shows, such as `#DIV/0!`."""
    if CellError not in map(type, values):
        return values
    return np.array([each.value if isinstance(each, CellError) else each for each in values], object)


def _cells(values: np.ndarray, name: str, rows: Indices, places: Places) -> pa.Array:
    plain = _without_errors(values)
    cells = typed_cells(plain)
    if plain is not values:
        # `#N/A` is how a spreadsheet writes a gap.
        errors = np.flatnonzero((plain != values) & pc.not_equal(cells, "#N/A").fill_null(False).to_numpy(False))
        if len(errors):
            place, count = places.text(rows[errors[0]]), len(errors)
            log.warning("%s: column %r holds the error %s (%d in all).", place, name, plain[errors[0]], count)
    return cells
