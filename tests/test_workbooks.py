"""Workbooks, written by openpyxl, which shares nothing with the library that reads them."""

import re
import struct
import zipfile
from datetime import date, datetime, time, timedelta
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from support import as_json, as_rows, read_rows, refusal, run, write

import rulemine
from rulemine.data import workbook, workbook_archive
from rulemine.data.reader import read_table
from rulemine.data.schema import ColumnSpec, ReadOptions

ORDERS = [["size", "kind"], [1, "small"], [20, "large"], [3, "large"]]
SIZES = "IF size < 10 THEN kind = small\n"


def book(merged=(), hidden=(), **sheets):
    made = openpyxl.Workbook()
    made.remove(made.active)
    for name, rows in sheets.items():
        sheet = made.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    made.save("b.xlsx")
    return "b.xlsx"


def column(values, **options):
    path = book(s=[["x", "y"], *([value, "a"] for value in values)])
    return read_table(path, ReadOptions(**options), labelled=False).columns["x"]


def cells(path, *options):
    rules = write("any.rules", "ELSE answer = a\n")
    rows = as_rows("predict", rules, path, "--keep-all", *options)
    return [list(rows[0])[3:], *(list(row.values())[3:] for row in rows)]


def repacked(change):
    with zipfile.ZipFile("b.xlsx") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile("b.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (members | change(members)).items():
            archive.writestr(name, content)
    return "b.xlsx"


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        ([date(1970, 1, 2), datetime(1970, 1, 3, 6)], "date", [86_400, 194_400]),
        ([date(1970, 1, 2), "1970-01-04", "13/01/1970"], "date", [86_400, 259_200, 1_036_800]),
        ([time(9, 30), time(0, 0, 5)], "time", [34_200, 5]),
        ([timedelta(hours=36), timedelta(minutes=5)], "duration", [129_600, 300]),
        ([1, "2.5", " 3 ", 0.1], "numeric", [1, 2.5, 3, 0.1]),
    ],
)
def test_cells_mean_what_the_sheet_shows(values, kind, expected):
    read = column(values)
    assert (read.spec.kind, read.values.tolist()) == (kind, expected)


def test_truth_values_and_codes_are_labels():
    assert sorted(column([True, False, "TRUE"]).labels) == ["false", "true"]
    assert sorted(column(["007", "012", "007", "012"]).labels) == ["007", "012"]


@pytest.mark.parametrize("other", [2, "2", "NA"])
def test_a_stated_decimal_comma_leaves_real_numbers_alone(other):
    assert column([1.125, other], every_column=ColumnSpec(decimal="comma")).values[0] == 1.125


def test_findings_name_the_sheet_and_the_row_below_a_title():
    rows = [[], ["Orders of March"], [], ORDERS[0], [1, "small"], [], [20, "two\nlines"], ORDERS[0], [3, "large"]]
    path = book(merged=["A2:B2"], Orders=rows)
    result = run("check", write("r.rules", SIZES), path, "--violations", "v.csv", status=1)
    assert "b.xlsx[Orders]:9: size = 3" in result.stdout
    assert [(row["file"], row["line"]) for row in read_rows("v.csv")] == [("b.xlsx[Orders]", "9")]
    assert "the header is on row 4" in result.stderr


def test_error_cells_are_reported_and_not_taken_for_gaps():
    path, rules = book(s=[*ORDERS, ["#N/A", "small"], ["#DIV/0!", "small"]]), write("r.rules", SIZES)
    assert "b.xlsx[s], row 6: '#DIV/0!' in column 'size' is not a number" in refusal("predict", rules, path)
    assert len(as_rows("predict", rules, path, "--missing-value", "#DIV/0!")) == 5
    among_labels = run("predict", rules, book(s=[*ORDERS, [1, "#REF!"]]))
    assert "row 5: column 'kind' holds the error #REF!" in among_labels.stderr


def test_formulas_that_were_never_worked_out_get_a_warning():
    assert "cell A5" in run("predict", write("r.rules", SIZES), book(s=[*ORDERS, ["=A2+1", "small"]])).stderr


def test_a_cell_merged_down_fills_its_rows():
    path = book(merged=["B2:B4"], s=[ORDERS[0], [1, "small"], [2, None], [3, None], [4, None]])
    assert [kind for _, kind in cells(path)] == ["kind", "small", "small", "small", ""]


def test_a_header_of_two_rows_asks_which_one_has_the_names():
    path = book(merged=["A1:A2", "B1:C1", "D1:D2"], s=[["id", "box", None, "kind"], [None, "w", "h"], [1, 2, 3, "a"]])
    assert "--header-line" in refusal("learn", path)
    assert cells(path, "--header-line", 2) == [["id", "w", "h", "kind"], ["1", "2", "3", "a"]]


def test_choosing_a_sheet():
    other = [ORDERS[0], [7, "odd"]]
    path = book(hidden=["Old"], Empty=[], Old=[["a", "b"], [1, 2]], March=ORDERS, April=other)
    assert "several sheets hold data: 'March' (4 rows), 'April' (2 rows)" in refusal("learn", path)
    assert cells(path, "--sheet", "april")[1] == cells(path, "--sheet", 3)[1] == ["7", "odd"]
    assert cells(path, "--sheet", "Old")[0] == ["a", "b"]
    assert "Did you mean 'April'" in refusal("learn", path, "--sheet", "Apirl")
    assert "this sheet is empty" in refusal("learn", path, "--sheet", "Empty")
    assert not rulemine.check(write("r.rules", SIZES), path, sheet=3).passed


def test_hidden_and_empty_sheets_need_no_choice():
    path = book(hidden=["Old"], Empty=[], Old=[["a", "b"], [1, 2]], March=ORDERS)
    assert as_json("check", write("r.rules", SIZES), path, status=1)["rows"] == 3


def test_a_sheet_for_another_format_gets_a_warning():
    path = write("t.csv", "size,kind\n1,small\n")
    assert "not a workbook" in run("check", write("r.rules", SIZES), path, "--sheet", "x").stderr


def test_a_sheet_is_refused_where_no_file_can_be_a_workbook():
    path = write("t.csv", "size,kind\n1,small\n20,large\n")
    for command in ("learn", "mine", "evaluate"):
        assert "Leave out --sheet" in refusal(command, path, "--sheet", "x")
    with pytest.raises(rulemine.InputError, match="no sheets"):
        rulemine.learn({"size": [1, 20], "kind": ["small", "large"]}, sheet="x")
    test = book(x=[["size", "kind"], [2, "small"]])
    assert "not a workbook" in run("evaluate", path, "--test", test, "--sheet", "x").stderr


def test_a_workbook_through_a_pipe():
    content = Path(book(s=ORDERS)).read_bytes()
    assert len(as_rows("predict", write("r.rules", SIZES), "-", "--where", "size > 1", stdin=content)) == 2


def test_kept_cells_keep_their_types_in_parquet():
    path = book(s=[["size", "day", "paid", "price"], [1, date(2024, 3, 1), True, 1.5], [20, None, False, 2]])
    run("predict", write("r.rules", SIZES), path, "--keep-all", "-o", "out.parquet")
    assert pa.parquet.read_schema("out.parquet").types[3:] == [pa.int64(), pa.date32(), pa.bool_(), pa.float64()]


def test_a_stray_cell_far_away_is_refused(monkeypatch):
    made = openpyxl.load_workbook(book(s=ORDERS))
    made["s"]["XFD1048576"] = 1
    made.save("far.xlsx")
    assert "stray cell" in refusal("learn", "far.xlsx")
    monkeypatch.setattr(workbook, "MAX_WORKBOOK_CELLS", 7)
    assert "stray cell" in refusal("learn", "b.xlsx")


def test_only_filled_cells_count_before_the_sheet_is_loaded():
    made = openpyxl.load_workbook(book(s=ORDERS))
    made["s"]["CU1000000"].number_format = "0.00"
    made.save("formatted.xlsx")
    assert len(cells("formatted.xlsx")) == 4
    made["s"]["CU1000000"] = 1
    made.save("far.xlsx")
    with pytest.raises(rulemine.InputError, match="stray cell"):
        workbook_archive.check_archive(Path("far.xlsx").read_bytes(), "far.xlsx")


@pytest.mark.parametrize("stated", [b'<dimension ref="A1:B2"/>', b""])
@pytest.mark.parametrize("cell", [b'<c r="CU202021"', b'<c s="0" r="CU1000000"', b'<c r="XFD1221"'])
def test_a_stray_cell_is_found_whatever_size_the_sheet_states(stated, cell):
    book(s=[["a", "b"], [1, 2]])
    name = "xl/worksheets/sheet1.xml"
    repacked(lambda members: {name: re.sub(b"<dimension[^>]*>", stated, members[name]).replace(b'<c r="B2"', cell)})
    with pytest.raises(rulemine.InputError, match="stray cell"):
        workbook_archive.check_archive(Path("b.xlsx").read_bytes(), "b.xlsx")


def test_an_archive_that_unpacks_too_far_is_refused():
    book(s=ORDERS)
    assert "times its size" in refusal("learn", repacked(lambda _: {"xl/styles.xml": b" " * 70_000_000}))


def test_an_archive_that_understates_a_size_is_refused():
    content = bytearray(Path(book(s=ORDERS)).read_bytes())
    name_in_directory = content.rindex(b"xl/worksheets/sheet1.xml")
    struct.pack_into("<I", content, name_in_directory - 22, 10)
    assert "damaged" in refusal("learn", write("b.xlsx", bytes(content)))


def test_one_long_text_in_many_cells_counts_for_each(monkeypatch):
    book(s=ORDERS)
    rows = b'<row><c t="s"><v>0</v></c></row>' * 200
    path = repacked(
        lambda members: {
            "xl/sharedStrings.xml": b"<sst><si><t>" + b"x" * 10_000 + b"</t></si></sst>",
            "xl/worksheets/sheet1.xml": b"<worksheet><sheetData>" + rows + b"</sheetData></worksheet>",
        }
    )
    monkeypatch.setattr(workbook_archive, "MAX_WORKBOOK_BYTES", 2**20)
    assert "limit of 1 MB" in refusal("learn", path)


def test_other_archives_and_broken_sheets_are_named():
    with zipfile.ZipFile("t.zip", "w") as archive:
        archive.writestr("t.csv", "a,b\n1,2\n")
    assert "zip archive" in refusal("learn", "t.zip")
    book(s=ORDERS)
    name = "xl/worksheets/sheet1.xml"
    assert "damaged" in refusal("learn", repacked(lambda members: {name: members[name][:-200]}))
