"""What models and reports have in common: they print as text, show in a notebook, and convert to Arrow."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    import pyarrow as pa


class Displayed:
    """A dataclass that inherits from this needs `repr=False`."""

    VIEW: ClassVar[str]
    """The function of `rulemine.reports.views` that lays it out. It is found by name, since it is a layer above."""

    def _view(self) -> Any:
        return getattr(import_module("rulemine.reports.views"), self.VIEW)(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._view().summary}>"

    def __str__(self) -> str:
        return self._view().text().removesuffix("\n")

    def _repr_html_(self) -> str:
        return self._view().html()

    def to_arrow(self) -> "pa.Table":
        """Its main table, in full. That has `to_pandas`, and `polars.from_arrow` takes it."""
        return self._view().table().to_arrow()
