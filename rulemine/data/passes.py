"""Going through all the rows of a table that is not held, here or part by part on a cluster."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa

from rulemine.data.schema import ColumnSpec, Kind, ReadOptions
from rulemine.data.sheet import Batch, Selection, Sheet, T
from rulemine.data.sources import Data, for_workers, open_sheet, parts_of
from rulemine.data.stream import stream_tables
from rulemine.data.table import Table
from rulemine.parallel import Spread

Work = Callable[[Table, Batch], T]


@dataclass(frozen=True)
class Passes:
    data: Data
    """It has to be one that can be opened again."""
    options: ReadOptions
    selection: Selection | None
    spread: Spread | None = None
    """Of a cluster."""

    @property
    def parts(self) -> list["Passes"]:
        """Those that the workers of a cluster take."""
        return [replace(self, data=for_workers(part), spread=None) for part in parts_of(self.data, self.options)]

    @contextmanager
    def sheet(self, is_quiet: bool = True) -> Iterator[Sheet]:
        with open_sheet(self.data, self.options, self.selection) as sheet:
            sheet.is_quiet = is_quiet
            yield sheet

    def map(self, work: Work[T], specs: Mapping[str, ColumnSpec]) -> Iterator[T]:
        """What `work` gives for each batch of these columns, in order."""
        if self.spread:
            for results in self.spread(partial(Passes.map, work=work, specs=specs), self.parts):
                yield from results
            return
        with self.sheet() as sheet:
            sheet.expected |= _expected_types(sheet, specs)
            yield from stream_tables(sheet, specs, work)


def _expected_types(sheet: Sheet, specs: Mapping[str, ColumnSpec]) -> Iterator[tuple[str, pa.DataType]]:
    for name, spec in specs.items():
        if sheet.selection and name in sheet.selection.names:
            continue
        if spec.kind is not Kind.NUMERIC:
            yield name, pa.dictionary(pa.int32(), pa.string())
        elif sheet.separator == "," and spec.decimal != "comma" and not (spec.missing or spec.unit):
            yield name, pa.float64()
