"""Batches of rows kept in a private temporary folder, for queries that need all the rows of a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa

from rulemine.errors import InputError


class Spool:
    def __init__(self, folder: Path) -> None:
        self.folder, self.rows = folder, 0
        self.paths: list[str] = []

    def add(self, batch: pa.Table) -> None:
        """Each row gets its place among all the rows, as the first column, `position`."""
        batch = batch.add_column(0, "position", [np.arange(self.rows, self.rows + len(batch))])
        path = str(self.folder / f"batch{len(self.paths)}.arrow")
        try:
            with pa.OSFile(path, "wb") as file, pa.ipc.new_stream(file, batch.schema) as writer:
                writer.write_table(batch)
        except OSError as error:
            raise _no_room(error) from None
        self.paths.append(path)
        self.rows += len(batch)

    def __iter__(self) -> Iterator[pa.Table]:
        return (pa.ipc.open_stream(pa.memory_map(path)).read_all() for path in self.paths)


@contextmanager
def spooling() -> Iterator[Spool]:
    try:
        folder = TemporaryDirectory(prefix="rulemine-", ignore_cleanup_errors=True)
    except OSError as error:
        raise _no_room(error) from None
    with folder:
        yield Spool(Path(folder.name))


def _no_room(error: OSError) -> InputError:
    cause = f"UNIQUE and aggregates need a temporary folder, and it cannot be written: {error}."
    return InputError(cause, fix="Set TMPDIR to a folder with as much room as the data takes.")
