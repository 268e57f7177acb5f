"""Running queries in a process of their own, which is the only way to bound their time and memory."""

import atexit
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, cast

import pyarrow as pa

from rulemine import limits
from rulemine.errors import InputError
from rulemine.expressions import worker
from rulemine.expressions.spool import Spool

_SMALL_PROCESS = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
"""Otherwise these libraries reserve memory for every core, which would count against the limit."""


class QueryError(Exception):
    """DuckDB refused a query. The argument is its reason."""


class LimitReached(Exception):
    """The argument says which, as the end of a sentence."""


def out_of_memory() -> LimitReached:
    return LimitReached(f"needs more than {limits.MAX_EXPRESSION_MEMORY // limits.MEGABYTE:,} MB of memory")


class Sandbox:
    """Its process starts with the first query, and again after one that had to be stopped."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.process: subprocess.Popen[bytes] | None = None
        atexit.register(self.close)

    def run(self, request: dict[str, str], cells: pa.Table, seconds: float) -> pa.Table:
        with self.lock:
            try:
                return self._run(request, cells, seconds)
            except QueryError:
                raise
            except BaseException:
                # After an interruption too, since a reply that was not read would answer the next query.
                self.close()
                raise

    def _run(self, request: dict[str, str], cells: pa.Table, seconds: float) -> pa.Table:
        if self.process is None or self.process.poll() is not None:
            self._start()
        requests, replies = self._pipes()
        began = time.monotonic()
        try:
            worker.send(requests, cells, **request, seconds=str(seconds))
            result, notes = worker.receive(replies)
        except (OSError, pa.ArrowInvalid):
            is_late = time.monotonic() - began >= seconds
            raise (LimitReached(f"takes more than {seconds:g} s") if is_late else out_of_memory()) from None
        if "Memory" in notes.get("error", ""):
            raise out_of_memory()
        if notes:
            raise QueryError(_reason(notes["message"]))
        return result

    def _start(self) -> None:
        self.close()
        try:
            self.process = subprocess.Popen(
                # -P keeps the script's folder out of the search path for modules.
                [sys.executable, "-P", worker.__file__, str(limits.MAX_EXPRESSION_MEMORY)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | _SMALL_PROCESS,
                # Ctrl-C is for rulemine, which then ends this process.
                start_new_session=True,
            )
            worker.receive(self._pipes()[1])
        except (OSError, pa.ArrowInvalid):
            fix = f"See that `{sys.executable} -c 'import duckdb'` works, and that a further process may start."
            raise InputError("DuckDB, which evaluates SQL expressions, did not start.", fix=fix) from None

    def _pipes(self) -> tuple[IO[bytes], IO[bytes]]:
        assert self.process
        return cast(IO[bytes], self.process.stdin), cast(IO[bytes], self.process.stdout)

    def close(self) -> None:
        process, self.process = self.process, None
        if process:
            # Leaving the block closes the pipes, and waits for the process.
            with suppress(OSError), process:
                process.kill()


def _reason(message: str) -> str:
    with suppress(ValueError, KeyError):
        message = json.loads(message[message.index("{") :])["exception_message"]
    return message.split("\n")[0]


_sandboxes: dict[int, Sandbox] = {}
"""By process, since one that was forked must not write to its parent's pipes."""


def run(query: str, cells: pa.Table) -> pa.Table:
    """The query knows the table as `cells`."""
    return _sandbox().run({"query": query}, cells, limits.MAX_EXPRESSION_SECONDS)


def run_on_spool(query: str, spool: Spool, names: Sequence[str]) -> pa.Table:
    """The query knows these columns of the spool as `cells`, and for a second scan as `cells_again`."""
    request = {"query": query, "paths": json.dumps(spool.paths), "spill_folder": str(spool.folder / "spill")}
    request["result_path"] = str(spool.folder / "result.arrow")
    seconds = limits.MAX_EXPRESSION_SECONDS * (1 + spool.rows // limits.ROWS_OF_A_TIME_LIMIT)
    return _sandbox().run(request, pa.table(dict.fromkeys(names, pa.nulls(0))), seconds)


def _sandbox() -> Sandbox:
    return _sandboxes.get(os.getpid()) or _sandboxes.setdefault(os.getpid(), Sandbox())
