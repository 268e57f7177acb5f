"""How kernels are compiled and cached."""

import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

log = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])

integer = cast(Callable[[Any], int], numba.int64)
"""A plain integer. A constant argument would have its subroutine compiled once more for that value."""

# Kernels allocate nothing, so reference counting can go. Their sums are exact, so any order will do.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True, "fastmath": {"reassoc"}}


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it can compile, which is a quarter of a small run."""
        try:
            if compiled := self._load_overload(signature, context):
                return compiled
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self.flush()
        _announce()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """Numba notices a change only in a kernel's own file, and not in those of its subroutines."""
        return super()._index_key(signature, codegen), _sources_checksum()


@cache
def _sources_checksum() -> int:
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))


@cache
def _announce() -> None:
    log.info("Compiling the search kernels. This takes a few seconds, once after an install.")


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it wherever Numba can write."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:
        log.warning("The kernels are compiled on every run, since no folder can hold them. Set NUMBA_CACHE_DIR.")
    return cast(Function, compiled)


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))
