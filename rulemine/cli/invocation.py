"""What commands need from the call that is running: its config, its flags and its exit status."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import click

from rulemine.errors import InputError

if TYPE_CHECKING:
    from rulemine.options import Options
    from rulemine.rules.model import RuleSet


def collected(given: dict[str, Any], *parts: type) -> "Options":
    """The options, with the columns that the config declares."""
    from rulemine.options import Options

    # A flag wins over the config, also where it says the same thing in another way.
    source, typed = click.get_current_context().get_parameter_source, click.core.ParameterSource.COMMANDLINE
    for flag, rivals in {"head": ("target", "positive"), "target": ("head",), "positive": ("head",)}.items():
        if source(flag) is typed:
            given = {name: value for name, value in given.items() if name not in rivals or source(name) is typed}
    return Options({**given, "columns": click.get_current_context().meta.get("columns")}, *parts)


def rule_file(path: str, target: str | None) -> "RuleSet":
    from rulemine.rules.files import load

    return load(path, target, click.get_current_context().meta.get("columns"))


def refuse(names: Collection[str], when: str, given: dict[str, Any]) -> None:
    """Refuse these options as flags. From a config, which serves other uses too, they are just dropped."""
    ctx = click.get_current_context()
    for parameter in ctx.command.params:
        if (
            parameter.name in names
            and ctx.get_parameter_source(parameter.name) is click.core.ParameterSource.COMMANDLINE
        ):
            raise InputError(f"it does not apply {when}.", parameter.opts[0], "Leave it out.")
    for name in list(names):
        given.pop(name, None)


def finish(succeeded: bool) -> None:
    """A failed gate is a result like any other, so its files are put in place before the exit."""
    ctx = click.get_current_context()
    ctx.close()
    ctx.exit(0 if succeeded else 1)


def fail(message: str) -> None:
    """End with an error, but with the files in place, since they tell more of it."""
    click.get_current_context().close()
    raise InputError(message)
