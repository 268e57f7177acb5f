"""How kernels are compiled and cached.

Numba notices an edit only in a kernel's own file. After changing a subroutine that another file uses, delete this
package's `__pycache__`.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

log = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])

integer = cast(Callable[[Any], int], numba.int64)
"""A plain integer. A constant argument would have its subroutine compiled once more for that value."""


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call. It gets no wrapper for Python, which would take as long again."""
    return cast(Function, register_jitable(error_model="numpy")(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it wherever Numba can write."""
    uncached = compiled = numba.njit(nogil=True, error_model="numpy")(function)
    try:
        compiled = numba.njit(nogil=True, error_model="numpy", cache=True)(function)
    except RuntimeError:
        _warn_of_no_cache()

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        try:
            return compiled(*arguments)
        # A kernel raises nothing itself, and unpickling a damaged cache can raise anything.
        except Exception:
            if compiled is uncached:
                raise
            _delete_cache(compiled.stats.cache_path, function)
            # If it was only the saving that failed, the kernel is compiled already.
            compiled = compiled if compiled.signatures else uncached
            return compiled(*arguments)

    return cast(Function, call)


def _delete_cache(folder: str, function: Callable[..., Any]) -> None:
    """The next run then writes it anew."""
    for path in Path(folder).glob(f"{function.__module__.rpartition('.')[2]}.{function.__name__}-*"):
        with suppress(OSError):
            path.unlink()


@cache
def _warn_of_no_cache() -> None:
    log.warning("The kernels are compiled on every run, since no folder can hold them. Set NUMBA_CACHE_DIR.")


class _Announcer(event.Listener):  # type: ignore[misc]
    has_spoken = False

    def on_start(self, started: Any) -> None:
        if not self.has_spoken and started.data["dispatcher"].py_func.__module__.startswith("rulemine."):
            self.has_spoken = True
            log.info("Compiling the search kernels. This takes a few seconds, once after an install.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
