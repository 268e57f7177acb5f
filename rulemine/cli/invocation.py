"""What commands need from the call that is running: its options and its exit status."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from rulemine.errors import InputError, NotApplicable

T = TypeVar("T")

_RIVALS = {"head": ("target", "positive"), "target": ("head",), "positive": ("head",)}
"""Options that say the same thing in another way. A flag wins over its rivals in the config."""


def call(function: Callable[..., T], *arguments: Any, **flags: Any) -> T:
    """Call the API. A config serves other uses too, so its options are dropped where they do not apply."""
    options = chosen(flags)
    while True:
        try:
            return function(*arguments, **options)
        except NotApplicable as error:
            if _is_typed(error.option) or error.option not in options:
                raise
            del options[error.option]


def chosen(flags: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, with the columns that the config declares."""
    overruled = {rival for name, rivals in _RIVALS.items() if _is_typed(name) for rival in rivals}
    options = {**flags, "columns": click.get_current_context().meta.get("columns")}
    return {
        name: value
        for name, value in options.items()
        if value not in (None, ()) and (name not in overruled or _is_typed(name))
    }


def _is_typed(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE


def finish(succeeded: bool) -> None:
    """A failed gate is a result like any other, so its files are put in place before the exit."""
    ctx = click.get_current_context()
    ctx.close()
    ctx.exit(0 if succeeded else 1)


def fail(message: str) -> None:
    """End with an error, but with the files in place, since they tell more of it."""
    click.get_current_context().close()
    raise InputError(message)
