"""Sizes past which input is refused. Each is far above real use."""

MEGABYTE = 2**20

MAX_COLUMNS = 100_000
MAX_CLASSES = 2_000
MAX_ROW_BYTES = 16 * MEGABYTE
"""The longest row, and so the largest cell."""
MAX_EXPANSION = 400
"""How many times a gzip file may grow, once it is past `FREE_EXPANSION_BYTES`."""
FREE_EXPANSION_BYTES = 64 * MEGABYTE
MAX_WORKBOOK_BYTES = 500 * MEGABYTE
"""Unpacked. A workbook cannot be streamed."""
MAX_WORKBOOK_CELLS = 20_000_000
"""In the rectangle around a sheet's filled cells."""
MAX_JSON_KEYS = 10_000
MAX_DOCUMENT_BYTES = 32 * MEGABYTE
"""The largest rule file or baseline report."""
MAX_CONFIG_BYTES = MEGABYTE
MAX_CONFIG_VALUES = 300_000
"""Values in a config once its aliases are expanded."""
MAX_NESTING = 100
"""Depth of a formula, a config or the objects in JSON Lines."""
MAX_FORMULA_PARTS = 100_000
"""Of a formula in negation normal form."""
MAX_EXPRESSION_CHARACTERS = 100_000
MAX_EXPRESSION_DEPTH = 50
MAX_EXPRESSION_SECONDS = 10
"""For parsing a SQL expression, or evaluating it on one batch of rows."""
ROWS_OF_A_TIME_LIMIT = 250_000
"""An aggregate or a UNIQUE gets that time once more for every so many rows."""
MAX_EXPRESSION_MEMORY = 1024 * MEGABYTE

STATED = {
    "Columns": f"{MAX_COLUMNS:,}",
    "Classes": f"{MAX_CLASSES:,}",
    "A row or a line of JSON, and so a cell": f"{MAX_ROW_BYTES // MEGABYTE} MB",
    "Unpacked gzip or zip data": f"{MAX_EXPANSION} times the file's size, past {FREE_EXPANSION_BYTES // MEGABYTE} MB",
    "A workbook": f"{MAX_WORKBOOK_BYTES // MEGABYTE} MB unpacked, and {MAX_WORKBOOK_CELLS:,} cells in a sheet",
    "Different keys in JSON Lines": f"{MAX_JSON_KEYS:,}",
    "A rule file or a report": f"{MAX_DOCUMENT_BYTES // MEGABYTE} MB",
    "A config": f"{MAX_CONFIG_BYTES // MEGABYTE} MB, and {MAX_CONFIG_VALUES:,} values with aliases expanded",
    "Nesting of a formula, a config or JSON objects": f"{MAX_NESTING} levels",
    "A formula's normal form": f"{MAX_FORMULA_PARTS:,} parts",
    "A SQL expression": f"{MAX_EXPRESSION_CHARACTERS:,} characters, nested {MAX_EXPRESSION_DEPTH} levels deep",
    "Evaluating it on a batch of rows": f"{MAX_EXPRESSION_SECONDS} s, and {MAX_EXPRESSION_MEMORY // MEGABYTE:,} MB",
}
