import gzip
from datetime import date, datetime

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
from support import CORONARY, INPUTS, as_json, as_rows, refusal, run, write

from rulemine.data import text, text_sheet
from rulemine.data.reader import read_table
from rulemine.data.schema import ReadOptions
from rulemine.data.sources import open_sheet
from rulemine.data.table import from_seconds
from rulemine.errors import InputError
from rulemine.options.commands import Learning
from rulemine.options.reading import read_options

SIZES = [1.5, 7.25, 2.5, 8.5, 3.25, 9.5, 1.75, 6.5, 2.25, 7.75]


def cells(source, **options):
    table = read_table(source, read_options(Learning.checked(options)))
    return {name: values_of(column) for name, column in table.columns.items()}


def values_of(column):
    convert = {"numeric": float, "date": from_seconds}.get(column.spec.kind, lambda code: column.labels[code])
    return [None if gap else convert(value) for value, gap in zip(column.values.tolist(), column.gaps, strict=True)]


def one_column(typed, separator=",", **options):
    lines = [f'"{cell}"{separator}{"ab"[row % 2]}x' for row, cell in enumerate(typed)]
    return cells(write("t.csv", "\n".join([f"v{separator}class", *lines])), **options)["v"]


def case(number):
    return next(INPUTS.glob(f"{number:02}-*"))


@pytest.mark.parametrize(
    ("number", "colours"),
    [
        (5, {"red", "blue", "green"}),
        (6, {"红色", "blue", "green"}),
        (7, {"crème", "doré", "green"}),
        (8, {"红色", "蓝色", "绿色"}),
        (9, {"red\nmatt", 'blue, "sky"', "green"}),
        *((number, {"red", "blue", "green"}) for number in (11, 12, 17, 19, 23)),
    ],
)
def test_files_that_hold_the_plain_table(number, colours):
    table = cells(case(number))
    assert list(table) == ["size", "colour", "class"]
    assert (table["size"], set(table["colour"]), table["class"]) == (SIZES, colours, ["yes", "no"] * 5)


@pytest.mark.parametrize(
    ("number", "gaps"),
    [
        (1, {"size": [2, 5, 9], "coating": [6]}),
        (2, {"size": [10], "colour": [9]}),
        (3, {}),
        (13, {"size": [4], "colour": [2]}),
        (20, {"size": [5]}),
        (21, {"made": [7]}),
        (22, {"size": [5]}),
        (24, {"paint colour": [5]}),
    ],
)
def test_gaps(number, gaps):
    found = {
        name: [row for row, cell in enumerate(each, 1) if cell is None] for name, each in cells(case(number)).items()
    }
    assert {name: rows for name, rows in found.items() if rows} == gaps


@pytest.mark.parametrize(
    ("number", "name", "start"),
    [
        (1, "region", ["NA", "EU"]),
        (1, "coating", ["None", "wax"]),
        (3, "zone", ["007", "07", "007", "010"]),
        (3, "batch", ["12345678901234567890", "12345678901234567891"]),
        (3, "sealed", ["TRUE", "FALSE"]),
        (3, "flag", [0, 1]),
        (3, "class", ["01", "02"]),
        (13, "colour", ["red", None, "red", "green, dark"]),
        (18, "size [kg]", SIZES),
        (20, "grade", [1, 2, 3]),
        (21, "made", [datetime(2024, 3, 1), datetime(2024, 3, 4)]),
        (22, "size", [1.5, 7.25, 0, 8.5, None, 0]),
        (22, "colour", ["red", "blue", "red"]),
        (24, "paint colour", ["dark red", "sky, blue", "painter's green", "?", None, "50% grey"]),
    ],
)
def test_cells_are_as_typed(number, name, start):
    assert cells(case(number))[name][: len(start)] == start


@pytest.mark.parametrize(
    ("number", "words"),
    [
        (4, ["'size'", "line 8", "about 2", "--missing-value", "--nominal"]),
        (10, ["line 5", "never closed"]),
        (14, ["'size'", "columns 1 and 3"]),
        (16, ["line 8", "2 fields", "has 3"]),
        (25, ["'readings'", "line 2", "relational"]),
    ],
)
def test_refusals_name_the_cause(number, words):
    message = refusal("learn", case(number))
    assert [word for word in words if word not in message] == []


@pytest.mark.parametrize(
    ("number", "notice"), [(7, "1252"), (8, "GB"), (12, "line 3"), (15, "row counter"), (23, "weight 10.5")]
)
def test_notices(number, notice):
    assert notice in run("learn", case(number)).stderr


@pytest.mark.parametrize(
    "path",
    [each for each in sorted(INPUTS.iterdir()) if int(each.name[:2]) not in (4, 10, 14, 16, 25)],
    ids=lambda path: path.name,
)
def test_learn_and_check_read_alike(path):
    learned = as_rows("learn", path)
    run("learn", path, "-o", "model.rules")
    checked = as_rows("check", "model.rules", "-", "--min-accuracy", 0.5, stdin=path.read_bytes())
    assert [[row[key] for key in "pnPN"] for row in checked] == [[row[key] for key in "pnPN"] for row in learned]


def test_overrides_mend_a_text_cell():
    assert cells(case(4), missing_values=["about 2"])["size"][5:7] == [9.5, None]
    assert cells(case(4), nominal="size")["size"][5:7] == ["9.5", "about 2"]
    assert "assuming" not in run("learn", case(7), "--encoding", "cp1252").stderr


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        (["1,250.5", "980", "1,000,000"], [1250.5, 980, 1e6]),
        (["1.250,5", "980", "2.000"], [1250.5, 980, 2000]),
        (["1 250", "1\u202f000,5", "1'000"], [1250, 1000.5, 1000]),
        (["$1,200.00", "-$5.50", "($7.00)"], [1200, -5.5, -7]),
        (["12,5 €", "7 €"], [12.5, 7]),
        ([f"{area}.5 m²" for area in range(9)], [area + 0.5 for area in range(9)]),
        (["12%", "7.5 %", "0"], [12, 7.5, 0]),
        (["−3", "１２", "+4", "1e-9"], [-3, 12, 4, 1e-9]),
        (["1", "inf", "NULL", "-", "#N/A"], [1, np.inf, None, None, None]),
        (["2", "3", "4", "5more"] * 3, ["2", "3", "4", "5more"] * 3),
    ],
)
def test_numbers(typed, values):
    assert one_column(typed) == values


@pytest.mark.parametrize(
    "typed",
    [
        "2024-03-25",
        "2024/3/25",
        "25/03/2024",
        "3/25/24",
        "25.03.2024",
        "25-Mar-24",
        "March 25th, 2024",
        "2024年3月25日",
        "2024-03-25T01:00:00+01:00",
        "3/25/2024 12:00 AM",
    ],
)
def test_dates(typed):
    assert one_column([typed, "", typed]) == [datetime(2024, 3, 25), None, datetime(2024, 3, 25)]


@pytest.mark.parametrize(
    ("typed", "separator", "fix", "first"),
    [
        (["1,250", "980"], ",", {"decimal": "comma"}, 1.25),
        (["1.250", "980"], ";", {"decimal": "comma"}, 1250),
        (["03/04/2024", "05/06/2024"], ",", {"dates": "month-first"}, datetime(2024, 3, 4)),
        (["Aa", "aa", "AA"], ",", {"case": "keep"}, "Aa"),
    ],
)
def test_two_readings_are_named(typed, separator, fix, first):
    with pytest.raises(InputError, match=f"(?s)line \\d.*--{next(iter(fix))}"):
        one_column(typed, separator)
    assert one_column(typed, separator, **fix)[0] == first


@pytest.mark.parametrize("typed", [["$5", "€6"], ["12%", "0.3"], ["2024-01-31"] * 300 + ["2024-02-31"]])
def test_mixed_columns_are_refused(typed):
    with pytest.raises(InputError, match="column 'v'"):
        one_column(typed)


def test_other_columns_settle_the_decimal_mark():
    assert cells(write("t.csv", "a;b;class\n1.250;0,5;x\n980;2,25;y\n"))["a"] == [1250, 980]


def test_stored_conventions_decide_in_prediction():
    rules = write("m.rules", "COLUMN day (dates = day-first)\nIF day < 2024-04-01 THEN c = early ELSE c = late")
    assert as_rows("predict", rules, write("t.csv", "day\n03/04/2024\n"))[0]["prediction"] == "late"
    rules = write("m.rules", "COLUMN x (decimal = comma)\nIF x < 2 THEN c = low ELSE c = high")
    assert as_rows("predict", rules, write("t.csv", 'x,y\n"1,250",a\n'))[0]["prediction"] == "low"


def test_learned_conventions_hold_in_both_forms():
    data = write("t.csv", "x,class\n" + "".join(f"{x}.5,{'high' if x > 100 else 'low'}\n" for x in range(0, 200, 7)))
    for model in ("m.rules", "m.json"):
        run("learn", data, "-o", model)
        assert as_rows("predict", model, write("new.csv", 'x,y\n"1,250",a\n'))[0]["prediction"] == "high"


def test_spellings_of_a_label_are_one():
    assert one_column(["Café", "Café", "cafe\u0301 ", "CAFÉ", "tea"]) == ["Café"] * 4 + ["tea"]


PLAIN = "x,colour,class\n1,red,yes\n2,blue,no\n3,red,no\n"


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(",", "|"),
        "sep=;\n" + PLAIN.replace(",", ";"),
        "# exported by hand\n\n" + PLAIN,
        "Report,,\nExported,2024-01-01,\n,,\n" + PLAIN,
        PLAIN.replace("2,blue", "x,colour,class\n2,blue"),
        PLAIN.replace("no\n", "no,\n"),
        "".join(f",{line}\n" for line in PLAIN.split()),
        PLAIN.rstrip(),
        gzip.compress(PLAIN.encode("utf-16"), mtime=0),
    ],
)
def test_layouts(content):
    assert cells(write("t.csv", content)) == {
        "x": [1, 2, 3],
        "colour": ["red", "blue", "red"],
        "class": ["yes", "no", "no"],
    }


def test_a_missing_header_is_noticed():
    data = write("t.csv", PLAIN.split("\n", 1)[1])
    assert "--no-header" in refusal("learn", data)
    assert cells(data, header=False)["column1"] == [1, 2, 3]


@pytest.mark.parametrize("block", [16, 50, text.BLOCK_BYTES])
def test_rows_keep_their_lines_among_long_cells_and_empty_records(block, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", block)
    monkeypatch.setattr(text_sheet, "COLUMN_BYTES", 0)
    rows = '1,"one\n\n,,\ntwo",a\n\n,"",\n2,"say, ""hi""\n",b\n3,plain,a\n' * 3
    with open_sheet(write("t.csv", "n,note,class\n" + rows), ReadOptions(separator=",", header_line=1)) as sheet:
        batches = list(sheet.map(lambda batch: batch, ["note"], 1))
    assert [line for batch in batches for line in batch.lines] == [2, 8, 10, 11, 17, 19, 20, 26, 28]
    notes = [note for batch in batches for note in batch.cells["note"].to_pylist()]
    assert notes == ["one\n\n,,\ntwo", 'say, "hi"\n', "plain"] * 3


@pytest.mark.parametrize("row", [' "red",x,a', '"red",  "x",a', '"red", "x",a'])
def test_spaces_before_a_quote_are_padding(row):
    found = cells(write("t.csv", f"colour,mark,class\n{row}\nblue,y,b\n"), header=True)
    assert (found["colour"], found["mark"]) == (["red", "blue"], ["x", "y"])


def test_a_record_that_holds_only_a_line_break_is_empty():
    assert cells(write("t.csv", 'size,class\n1,a\n"\n",\n2,b\n'))["size"] == [1, 2]


@pytest.mark.parametrize("quotes", ["''", '""', "'\""])
def test_arff_values_in_either_kind_of_quote(quotes):
    rows = "{0}dark, red{0},a\n{1}sky blue{1},b\n?,a\n".format(*quotes)
    path = write("t.arff", "@relation r\n@attribute colour string\n@attribute class {a,b}\n@data\n" + rows)
    assert cells(path)["colour"] == ["dark, red", "sky blue", None]


@pytest.mark.parametrize(("cell", "value"), [("0.5", 0.5), ("NA", None), ("n/a", None), ('"1,250.5"', 1250.5)])
def test_a_numeric_target_with_an_odd_cell_in_a_late_block(cell, value, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 100)
    monkeypatch.setattr(text_sheet, "COLUMN_BYTES", 0)
    prices = [row / 4 for row in range(60)]
    path = write("t.csv", "kind,price\n" + "".join(f"a,{price}\n" for price in prices) + f"b,{cell}\n")
    assert cells(path)["price"] == [*prices, value]


def test_two_stray_quotes_do_not_swallow_rows():
    assert "line 3" in refusal("learn", write("t.csv", PLAIN.replace("blue", '"blue') + '4,"red,no\n5,red,no\n'))


@pytest.mark.parametrize("block", [64, 97, 1000])
def test_blocks_can_end_anywhere(block, monkeypatch):
    notes = [f'line {row}\n"quoted", and\nmore' if row % 3 else "5 pipe" for row in range(90)]
    late = [f"{row % 4}.0" for row in range(89)] + ["many"]
    lines = [
        '"' + note.replace('"', '""') + f'",{code},{row},é\r\n'
        for row, (note, code) in enumerate(zip(notes, late, strict=True))
    ]
    data = write("t.csv", "note,late,row,class\r\n" + "".join(lines))
    monkeypatch.setattr(text, "BLOCK_BYTES", block)
    monkeypatch.setattr(text_sheet, "COLUMN_BYTES", 0)
    table = cells(data, encoding="utf-8")
    assert (table["note"], table["late"], table["row"]) == (notes, late, list(range(90)))
    rules = write("r.rules", "IF TRUE THEN row != 89")
    report = as_json("check", rules, data, "--encoding", "utf-8", status=1)
    assert report["rules"][0]["examples"][0]["line"] == 2 + sum(line.count("\n") for line in lines[:89])


def test_parquet_gives_the_rules_of_the_csv_file():
    import pyarrow.csv

    pyarrow.parquet.write_table(pyarrow.csv.read_csv(CORONARY), "t.parquet")
    assert run("learn", "t.parquet").stdout == run("learn", CORONARY).stdout


def test_arrow_types():
    table = pa.table(
        {
            "day": [date(2024, 1, 2), None],
            "tags": [["a", "b"], []],
            "f": pa.array([0.1, None], pa.float32()),
            "class": [True, False],
        }
    )
    assert cells(table) == {
        "day": [datetime(2024, 1, 2), None],
        "tags": ['["a", "b"]', "[]"],
        "f": [0.1, None],
        "class": ["true", "false"],
    }


ARFF = "@relation r\n@attribute x numeric\n@attribute 'a b' {p, 'q r', s t}\n@attribute class {yes,no}\n@data\n"


@pytest.mark.parametrize(
    "row", ["1.5,'q r',no", "1.5\t'q r'\tno % note", '1.5, "q r" ,no,', "{0 1.5, 1 'q r', 2 no}, {2}", "1.5,q r,no"]
)
def test_arff_rows(row):
    assert cells(write("t.arff", f"% caf\xe9\n{ARFF}{row}\n".encode("latin-1"))) == {
        "x": [1.5],
        "a b": ["q r"],
        "class": ["no"],
    }


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,z,no", "not a declared label"),
        ("1,p", "2 values"),
        ("x,p,no", "not a number"),
        ("{9 1}", "index"),
        ("1,'p,no", "quote"),
        ("1,p,no,{-1}", "weight"),
    ],
)
def test_bad_arff_rows(row, cause):
    with pytest.raises(InputError, match=f"line 7.*{cause}"):
        cells(write("t.arff", f"{ARFF}1,p,yes\n{row}\n"))


def test_arff_date_formats():
    data = write(
        "t.arff",
        "@relation r\n@attribute d date 'dd/MM/yyyy HH:mm'\n@attribute c string\n@data\n'03/04/2024 10:30',a\n",
    )
    assert cells(data)["d"] == [datetime(2024, 4, 3, 10, 30)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"a,b\n", "no rows"),
        (b"PK\x03\x04x", "workbook"),
        (b"\x1f\x8bxx", "gzip"),
        (b"PAR1x", "Parquet"),
        (b"a b\nc d\n", "--separator"),
    ],
)
def test_unusable_files(content, cause):
    assert cause in refusal("learn", write("t.csv", content))


def test_the_target_is_found_by_name_or_is_last():
    assert read_table(write("t.csv", "a,Label,b\nx,y,z\n"), ReadOptions()).target == "Label"
    assert read_table(write("t.csv", "a,c,b,\nx,y,z,\n"), ReadOptions()).target == "b"


@pytest.mark.parametrize("rows", [60, 2000])
def test_western_spreadsheets_with_currency_signs(rows):
    text = "Betrag;Größe;ok\n" + "".join(f"{row},50 €;{['groß', 'klein'][row % 2]};yes\n" for row in range(rows))
    table = cells(write("t.csv", text.encode("cp1252")))
    assert (table["Betrag"][1], table["Größe"][0]) == (1.5, "groß")
