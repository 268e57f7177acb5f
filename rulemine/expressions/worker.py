"""The process that runs DuckDB. It answers one query after another, until its standard input closes.

It is started as a script, and imports nothing of rulemine's. A request is an Arrow stream of the table `cells`, with
the query in its metadata. The reply is the result, or an empty table with the error in its metadata.
A request may instead name the files of a spool, which this script reads for DuckDB.
"""

import faulthandler
import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

if __name__ == "__main__":
    # pyarrow would import NumPy, which is a third of the time that this process takes to start.
    sys.modules["numpy"] = None  # type: ignore[assignment]

import pyarrow as pa

_RESULT_ROWS = 100_000
_SETTINGS = (
    "TimeZone = 'UTC'",
    "Calendar = 'gregorian'",
    # Otherwise 0 / 0 would be NaN, which DuckDB takes as greater than every number.
    "ieee_floating_point_ops = false",
    "error_on_division_by_zero = false",
    "errors_as_json = true",
    "enable_progress_bar = false",
    "python_enable_replacements = false",
)


def send(pipe: IO[bytes], table: pa.Table, **notes: str) -> None:
    table = table.replace_schema_metadata(notes)
    with pa.ipc.new_stream(pipe, table.schema) as writer:
        writer.write_table(table)
    pipe.flush()


def receive(pipe: IO[bytes]) -> tuple[pa.Table, dict[str, str]]:
    table = pa.ipc.open_stream(pipe).read_all()
    return table, {name.decode(): note.decode() for name, note in (table.schema.metadata or {}).items()}


def _locked_database(memory: int, spill_folder: str = "") -> Any:
    """The folder is the only place on disk that it can use."""
    import duckdb

    database = duckdb.connect(
        config={
            "enable_external_access": False,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "allow_community_extensions": False,
            "temp_directory": spill_folder,
            "memory_limit": f"{memory}B",
            "threads": 1,
        }
    )
    no_disk = () if spill_folder else ("disabled_filesystems = 'LocalFileSystem'",)
    for setting in (*_SETTINGS, *no_disk, "lock_configuration = true"):
        database.execute(f"SET {setting}")
    return database


def _cap_memory(memory: int) -> None:
    """DuckDB's own limit does not count the text that functions build. Not every system has this one."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))


def _opened(path: str) -> Any:
    return pa.ipc.open_stream(pa.memory_map(path))


def _stream(paths: list[str], names: list[str]) -> Any:
    """A column of whole numbers in one batch may have fractions in another, and then has the wider type in all."""

    every = pa.unify_schemas([_opened(path).schema for path in paths], promote_options="permissive")
    schema = pa.schema(map(every.field, names))

    def batches() -> Iterator[pa.RecordBatch]:
        for path in paths:
            yield from _opened(path).read_all().select(names).cast(schema, safe=False).to_batches()

    return pa.RecordBatchReader.from_batches(schema, batches()).__arrow_c_stream__()


def _on_spool(request: dict[str, str], names: list[str], memory: int) -> pa.Table:
    # DuckDB spills at its own limit, which has to leave room for the rest of the process.
    with _locked_database(memory * 2 // 5, request["spill_folder"]) as database:
        # A stream can be read only once, so a query that needs the rows twice has them under a second name.
        for table in ("cells", "cells_again"):
            database.register(table, _stream(json.loads(request["paths"]), names))
        # The result may have most of the rows, so it goes through a file, which does not count against the limit.
        result = database.execute(request["query"]).to_arrow_reader(_RESULT_ROWS)
        with pa.ipc.new_stream(request["result_path"], result.schema) as writer:
            for batch in result:
                writer.write_batch(batch)
    return _opened(request["result_path"]).read_all()


def _on_batch(database: Any, query: str, cells: pa.Table) -> pa.Table:
    # As a bare stream the table is read by DuckDB alone, without pyarrow's datasets.
    database.register("cells", cells.__arrow_c_stream__())
    return database.sql(query).to_arrow_table()


def _serve(memory: int) -> None:
    database = _locked_database(memory)
    _cap_memory(memory)
    send(sys.stdout.buffer, pa.table({}))
    while True:
        cells, request = receive(sys.stdin.buffer)
        # DuckDB cannot be interrupted inside a function. This timer ends the process whatever it is doing.
        faulthandler.dump_traceback_later(float(request["seconds"]), exit=True)
        notes: dict[str, str] = {}
        try:
            if "paths" in request:
                result = _on_spool(request, cells.column_names, memory)
            else:
                result = _on_batch(database, request["query"], cells)
        except Exception as error:
            result, notes = pa.table({}), {"error": type(error).__name__, "message": str(error)}
        faulthandler.cancel_dump_traceback_later()
        send(sys.stdout.buffer, result, **notes)


if __name__ == "__main__":
    with suppress(pa.ArrowInvalid):
        _serve(int(sys.argv[1]))
