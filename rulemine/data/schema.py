"""What can be said about a file and its columns before it is read."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from rulemine.data.spelling import fold, label_key, members_of
from rulemine.errors import InputError, unknown


class Kind(StrEnum):
    NOMINAL = "nominal"
    NUMERIC = "numeric"
    DATE = "date"
    TIME = "time"
    DURATION = "duration"
    ORDERED = "ordered"
    HIERARCHY = "hierarchy"
    SET = "set"


MEASURED = (Kind.NUMERIC, Kind.DATE, Kind.TIME, Kind.DURATION)
"""The kinds whose cells are amounts on a scale, and not labels."""


class EmptyRecords(StrEnum):
    """What becomes of a record whose fields are all empty."""

    SKIP = "skip"
    BEFORE_DATA = "before data"
    """It is a row, unless only such records follow it."""
    KEEP = "keep"


@dataclass(frozen=True)
class ColumnSpec:
    """How to read one column. It is stored with the rules, so that new files are read alike."""

    kind: Kind | None = None
    """None leaves the kind to be guessed."""
    unit: str | None = None
    order: tuple[str, ...] = ()
    """An ordered column's labels, lowest first."""
    separator: str | None = None
    """What stands between the members of a set, or the steps of a path."""
    parents: tuple[tuple[str, str], ...] = ()
    """A declared tree, as (label, parent) pairs."""
    decimal: str | None = None
    """The decimal mark, `point` or `comma`, which decides what `1,250` is."""
    dates: str | None = None
    """`day-first` or `month-first`, which decides what `03/04/2024` is."""
    case: str | None = None
    """`keep` tells `a` from `A`; `fold` does not."""
    missing: tuple[str, ...] = ()
    """Further cells that count as gaps."""
    labels: tuple[str, ...] = ()
    """Words such as `NA` that are labels here, whatever else the column holds."""
    type: str | None = None
    """The type of a class column in the table that was learned from, if that was not text."""

    def over(self, fallback: "ColumnSpec") -> "ColumnSpec":
        """This spec, with what it leaves open taken from another."""
        stated = {name: value for name, value in vars(self).items() if value}
        return replace(fallback, **stated) if stated else fallback

    @property
    def mark(self) -> str:
        """The separator, or the usual one for its kind."""
        return self.separator or (";" if self.kind is Kind.SET else "/")

    def key(self, label: str) -> str:
        """Labels with the same key are one label."""
        return label_key(label, exact=self.case == "keep")

    def members(self, label: str) -> tuple[str, ...]:
        """The members in a set-valued cell."""
        return tuple(members_of(label, self.mark))

    def node(self, steps: Sequence[str]) -> str:
        """A path as rules write it: with `/`, unless a step holds one. Then each step ends with the column's mark."""
        return "".join(step + self.mark for step in steps) if "/" in "".join(steps) else "/".join(steps)

    def steps(self, node: str) -> tuple[str, ...]:
        """The reverse of `node`, from the root."""
        return self.path(node if self.mark in node else node.replace("/", self.mark))

    def path(self, label: str) -> tuple[str, ...]:
        """The steps from the root of a hierarchy down to a cell."""
        parents = {self.key(child): parent for child, parent in self.parents}
        steps = [step for part in label.split(self.mark) if (step := part.strip())]
        while steps and self.key(steps[0]) in parents:
            steps.insert(0, parents.pop(self.key(steps[0])))
        return tuple(steps)


CHOICES = {
    "kind": tuple(kind.value for kind in Kind),
    "decimal": ("point", "comma"),
    "dates": ("day-first", "month-first"),
    "case": ("fold", "keep"),
    "type": ("boolean", "integer", "float", "date"),
}
"""The values that a spec's settings can take."""


def spec_from(settings: Mapping[str, Any], place: str) -> ColumnSpec:
    """From the settings of a column in a config or a rule file, which are checked."""
    values: dict[str, Any] = {}
    for key, value in settings.items():
        if key not in vars(ColumnSpec()):
            raise unknown("column setting", key, vars(ColumnSpec()), place)
        values[key] = _setting(key, value, place)
    spec = ColumnSpec(**values)
    if len(set(map(spec.key, spec.order))) < len(spec.order):
        raise InputError("a label is repeated in the order.", place, "List each label once.")
    implied = None
    if spec.order:
        implied = Kind.ORDERED
    elif spec.parents:
        implied = Kind.HIERARCHY
    kind = Kind(spec.kind) if spec.kind else implied
    if kind is None and spec.separator:
        kind = Kind.SET
    if (implied and kind is not implied) or (kind is Kind.ORDERED and not spec.order):
        fix = "An ordered column needs an order, which no other kind has; only a hierarchy has parents."
        raise InputError(f"these settings do not fit the kind {kind}.", place, fix)
    return replace(spec, kind=kind)


def _setting(key: str, value: Any, place: str) -> Any:
    if key == "parents":
        if isinstance(value, Mapping) and all(isinstance(each, str) for each in value.values()):
            return tuple(value.items())
        raise InputError("parents must give each label its parent.", place, "For example, france under europe.")
    if key in ("order", "missing", "labels"):
        labels = [value] if isinstance(value, str) else value
        if isinstance(labels, list | tuple) and all(isinstance(each, str) for each in labels):
            return tuple(labels)
        raise InputError(f"{key} must be a list of labels.", place, "Put commas between them, in brackets.")
    if not isinstance(value, str):
        raise InputError(f"{key} must be one piece of text.", place, "Remove the brackets, or add quotes.")
    choices = CHOICES.get(key)
    if choices and value.lower() not in choices:
        raise unknown(key, value, choices, place)
    return value.lower() if choices else value


def settings_of(spec: ColumnSpec) -> dict[str, Any]:
    """The reverse of `spec_from`."""
    return {key: dict(value) if key == "parents" else value for key, value in vars(spec).items() if value}


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for the reader's guesses."""

    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    """Whether the table starts with its column names. None refuses names that look like data."""
    header_line: int | None = None
    sheet: str | None = None
    """Of a workbook: its name, or its number from 1."""
    is_only_input: bool = False
    """The run reads no other data, for which an option such as `sheet` could be meant."""
    where: str | None = None
    """A SQL condition for the rows to keep."""
    weights: str | None = None
    """The column of row weights."""
    ignore: tuple[str, ...] = ()
    use: tuple[str, ...] = ()
    keep_identifiers: bool = False
    columns: Mapping[str, ColumnSpec] = field(default_factory=dict)
    every_column: ColumnSpec = field(default_factory=ColumnSpec)
    jobs: int | None = None
    empty_records: EmptyRecords = EmptyRecords.SKIP
    carry_on: bool = False
    """Bad cells and rows become the faults of their batch, and do not end the run."""

    @property
    def for_a_look(self) -> "ReadOptions":
        """For reading ahead of the run itself, which is the one to report faults and empty records."""
        return replace(self, empty_records=EmptyRecords.KEEP, carry_on=True)


def find_name(name: str, names: Collection[str], place: str = "") -> str:
    """The column that a name means, however it was typed."""
    if name in names:
        return name
    alike = [each for each in names if fold(each) == fold(name)]
    if len(alike) != 1:
        raise unknown("column", name, names, place)
    return alike[0]
