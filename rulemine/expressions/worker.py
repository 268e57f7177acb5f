"""The process that runs DuckDB. It answers one query after another, until its standard input closes.

It is started as a script, and imports nothing of rulemine's. A request is an Arrow stream of the table `cells`, with
the query in its metadata. The reply is the result, or an empty table with the error in its metadata.
"""

import faulthandler
import sys
from contextlib import suppress
from typing import IO, Any

import pyarrow as pa

_SETTINGS = (
    "TimeZone = 'UTC'",
    "Calendar = 'gregorian'",
    # Otherwise 0 / 0 would be NaN, which DuckDB takes as greater than every number.
    "ieee_floating_point_ops = false",
    "error_on_division_by_zero = false",
    "errors_as_json = true",
    "enable_progress_bar = false",
    "python_enable_replacements = false",
    "disabled_filesystems = 'LocalFileSystem'",
    "lock_configuration = true",
)


def send(pipe: IO[bytes], table: pa.Table, **notes: str) -> None:
    table = table.replace_schema_metadata(notes)
    with pa.ipc.new_stream(pipe, table.schema) as writer:
        writer.write_table(table)
    pipe.flush()


def receive(pipe: IO[bytes]) -> tuple[pa.Table, dict[str, str]]:
    table = pa.ipc.open_stream(pipe).read_all()
    return table, {name.decode(): note.decode() for name, note in (table.schema.metadata or {}).items()}


def _locked_database(memory: int) -> Any:
    import duckdb

    database = duckdb.connect(
        config={
            "enable_external_access": False,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "allow_community_extensions": False,
            "temp_directory": "",
            "memory_limit": f"{memory}B",
            "threads": 1,
        }
    )
    for setting in _SETTINGS:
        database.execute(f"SET {setting}")
    return database


def _cap_memory(memory: int) -> None:
    """DuckDB's own limit does not count the text that functions build. Not every system has this one."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))


def _serve(memory: int) -> None:
    database = _locked_database(memory)
    _cap_memory(memory)
    send(sys.stdout.buffer, pa.table({}))
    while True:
        cells, request = receive(sys.stdin.buffer)
        # DuckDB cannot be interrupted inside a function. This timer ends the process whatever it is doing.
        faulthandler.dump_traceback_later(float(request["seconds"]), exit=True)
        try:
            # As a bare stream the table is read by DuckDB alone, without pyarrow's datasets.
            database.register("cells", cells.__arrow_c_stream__())
            result, notes = database.execute(request["query"]).to_arrow_table(), {}
        except Exception as error:
            result, notes = pa.table({}), {"error": type(error).__name__, "message": str(error)}
        faulthandler.cancel_dump_traceback_later()
        send(sys.stdout.buffer, result, **notes)


if __name__ == "__main__":
    with suppress(pa.ArrowInvalid):
        _serve(int(sys.argv[1]))
