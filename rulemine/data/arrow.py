"""Parquet files, and tables that are already in memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.data.arrays import as_cells, as_text, extension, has_blank, is_blank, is_list
from rulemine.data.frames import as_arrow
from rulemine.data.schema import ColumnSpec, EmptyRecords, Kind, ReadOptions
from rulemine.data.sheet import Batch, Lines, Sheet, T
from rulemine.data.spelling import BLANKS, label_key
from rulemine.data.table import Mask
from rulemine.data.text import row_too_long
from rulemine.errors import InputError
from rulemine.limits import MAX_ROW_BYTES
from rulemine.parallel import in_threads

BATCH_ROWS = 32_768

Reader = Callable[[list[str]], Iterable[pa.RecordBatch]]


class Leaf(NamedTuple):
    """A column, or a field of a column of structs."""

    path: tuple[str, ...]
    field: pa.Field

    def array(self, batch: pa.RecordBatch) -> pa.Array:
        array = batch[self.path[0]]
        for step in self.path[1:]:
            array = pc.struct_field(array, [step])
        return array


class ArrowSheet(Sheet):
    counts_in = "row"

    def __init__(self, source: str, schema: pa.Schema, read: Reader, options: ReadOptions) -> None:
        leaves = [leaf for field in _index_first(schema) for leaf in _leaves(field, ())]
        super().__init__(source, [".".join(leaf.path) for leaf in leaves], {}, options)
        self.leaves, self.read = dict(zip(self.names, leaves, strict=True)), read
        if not leaves:
            raise InputError("there are no columns.", source, "Give a table with named columns.")
        self.declared = {name: self._spec(leaf) for name, leaf in self.leaves.items()}
        self.types = {name: type_name for name, leaf in self.leaves.items() if (type_name := _type_name(leaf.field))}
        self.booleans = {name for name, type_name in self.types.items() if type_name == "boolean"}

    def type_of_cells(self, name: str) -> pa.DataType:
        field = self.leaves[name].field
        return field.type if field.type == pa.null() else as_cells(pa.nulls(0, field.type), field).type

    def _spec(self, leaf: Leaf) -> ColumnSpec:
        kind = leaf.field.type
        if not pa.types.is_dictionary(kind):
            return ColumnSpec(_kind(leaf.field))
        if not kind.ordered:
            return ColumnSpec(Kind.NOMINAL)
        order: dict[str, None] = {}
        for batch in self._read([leaf]):
            categories = as_text(as_cells(leaf.array(batch).dictionary, pa.field("", kind.value_type)))
            order |= dict.fromkeys(label.strip(BLANKS) for label in categories.drop_null().to_pylist())
        labels = tuple(label for label in order if label not in ("", "?"))
        if not labels or len(set(map(label_key, labels))) < len(labels):
            return ColumnSpec(Kind.NOMINAL)
        return ColumnSpec(Kind.ORDERED, order=labels)

    def _map(self, work: Callable[[Batch], T], wanted: Sequence[str], jobs: int | None) -> Iterator[T]:
        return in_threads(work, self._batches(list(wanted) or self.names[:1]), jobs, first_alone=True)

    def _read(self, leaves: Iterable[Leaf]) -> Iterator[pa.RecordBatch]:
        try:
            yield from self.read(list(dict.fromkeys(leaf.path[0] for leaf in leaves)))
        except (pa.ArrowInvalid, OSError) as error:
            raise _damaged(self.source, error) from None

    def _batches(self, wanted: list[str]) -> Iterator[Batch]:
        first, leaves = 0, {name: self.leaves[name] for name in wanted}
        for records in self._read(leaves.values()):
            end = first + len(records)
            cells = {name: as_cells(leaf.array(records), leaf.field) for name, leaf in leaves.items()}
            batch = Batch(cells, self._lines(first, end))
            self._check_sizes(batch)
            # Finding the empty records reads the other columns too, so it waits until every wanted column has a blank.
            if len(self.names) > 1 and all(map(has_blank, cells.values())):
                batch = replace(batch, empty=self._empty_records[first:end])
                is_padding = np.arange(first, end) >= self._end_of_data
                if self.options.empty_records is not EmptyRecords.KEEP and is_padding.any():
                    self.padding += int(is_padding.sum())
                    batch = batch.without(is_padding)
            yield batch
            first = end

    def _lines(self, first: int, end: int) -> Lines:
        return range(first + 1, end + 1)

    def _check_sizes(self, batch: Batch) -> None:
        for cells in batch.cells.values():
            if pa.types.is_string(cells.type) and cells.nbytes > MAX_ROW_BYTES:
                row = pc.index(pc.greater(pc.binary_length(cells), MAX_ROW_BYTES), True).as_py()
                if row >= 0:
                    raise row_too_long(self.place(batch.lines[row]))

    @cached_property
    def _empty_records(self) -> Mask:
        empty = None
        for leaf in self.leaves.values():
            blank = [is_blank(as_cells(leaf.array(records), leaf.field)) for records in self._read([leaf])]
            in_column = pa.chunked_array(blank).to_numpy()
            empty = in_column if empty is None else empty & in_column
            if not empty.any():
                break
        return np.asarray(empty)

    @cached_property
    def _end_of_data(self) -> int:
        empty = self._empty_records
        if empty.all():
            return 0
        empty_at_end = int(empty[::-1].argmin())
        return len(empty) - empty_at_end


def parquet_sheet(file: BinaryIO, source: str, options: ReadOptions) -> ArrowSheet:
    import pyarrow.parquet

    try:
        parquet = pyarrow.parquet.ParquetFile(file)
    except (pa.ArrowInvalid, OSError) as error:
        raise _damaged(source, error) from None
    schema = parquet.schema_arrow
    # pandas stores an index that counts in even steps only as its start and step.
    ranges = [each for each in _index_of(schema) if isinstance(each, dict) and each.get("name") is not None]
    counted = {str(each["name"]): each for each in ranges if str(each["name"]) not in schema.names}

    def read(names: list[str]) -> Iterator[pa.RecordBatch]:
        # Each pass has its own reader, since one may start while another is under way.
        reader, first = pyarrow.parquet.ParquetFile(file, metadata=parquet.metadata), 0
        stored = [name for name in names if name not in counted] or schema.names[:1]
        for batch in reader.iter_batches(BATCH_ROWS, columns=stored):
            for name, index in counted.items():
                batch = batch.append_column(
                    name, pa.array(index["start"] + index["step"] * (first + np.arange(len(batch))))
                )
            first += len(batch)
            yield batch

    whole = pa.schema([*((name, pa.int64()) for name in counted), *schema], schema.metadata)
    return ArrowSheet(source, whole, read, options)


def memory_sheet(data: Any, options: ReadOptions) -> ArrowSheet:
    table = as_arrow(data)
    return ArrowSheet("the table", table.schema, lambda names: table.select(names).to_batches(BATCH_ROWS), options)


def _index_of(schema: pa.Schema) -> list[Any]:
    try:
        return list((schema.pandas_metadata or {})["index_columns"])
    except (KeyError, TypeError, ValueError):
        return []


def _index_first(schema: pa.Schema) -> list[pa.Field]:
    """pandas stores its index after the columns, where the last would pass for the class."""
    index, named = _index_of(schema), [field for field in schema if not field.name.startswith("__index_level_")]
    return sorted(named, key=lambda field: field.name not in index)


def _leaves(field: pa.Field, above: tuple[str, ...]) -> Iterator[Leaf]:
    path = (*above, field.name)
    if pa.types.is_struct(field.type) and not extension(field)[0]:
        for inner in field.type:
            yield from _leaves(inner, path)
    else:
        yield Leaf(path, field)


def _kind(field: pa.Field) -> Kind | None:
    """None for text and whole numbers, whose cells have to show what they are."""
    kind = field.type
    if extension(field)[0] == "pandas.period" or pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return Kind.DATE
    if pa.types.is_time(kind):
        return Kind.TIME
    if pa.types.is_duration(kind):
        return Kind.DURATION
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return Kind.NUMERIC
    return Kind.SET if is_list(kind) else None


def _type_name(field: pa.Field) -> str | None:
    kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    tests = {
        "boolean": pa.types.is_boolean,
        "integer": pa.types.is_integer,
        "float": pa.types.is_floating,
        "date": pa.types.is_date,
    }
    return None if extension(field)[0] else next((name for name, test in tests.items() if test(kind)), None)


def _damaged(source: str, error: Exception) -> InputError:
    return InputError(f"the Parquet data is damaged: {error}", source, "Write or fetch the file again.")
