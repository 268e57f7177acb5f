"""Flags, made from the declarations in `rulemine.options`, and the few that only the command line has."""

from collections.abc import Callable
from importlib import import_module
from inspect import get_annotations
from typing import Any, TypeVar

import click

from rulemine.options.declaration import Declaration, Options, Takes, flag_of

Command = TypeVar("Command", bound=Callable[..., Any])
Decorator = Callable[[Any], Any]

COUNT = click.IntRange(1, 10**15)
FILE = click.Path(readable=False)


class Number(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """A share may be written in per cent."""
        if isinstance(value, str) and value.endswith("%"):
            value = value[:-1].strip() + "e-2"
        number = super().convert(value, param, ctx)
        return number if abs(number) < 1e100 else self.fail(f"{value} is not a usable number.", param, ctx)


class Flag(click.Option):
    def __init__(self, *args: Any, registry: str | None = None, heading: str | None = None, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.registry = registry
        self.heading = heading

    def get_help_extra(self, ctx: click.Context) -> Any:
        """No range is shown, since the text says what matters."""
        return {}

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        record = super().get_help_record(ctx)
        if not (record and self.registry):
            return record
        return record[0], f"{record[1]} One of: {', '.join(registered(self.registry))}."

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[Any]:
        from click.shell_completion import CompletionItem

        if not self.registry:
            return super().shell_complete(ctx, incomplete)
        return [CompletionItem(name) for name in registered(self.registry) if name.startswith(incomplete)]


def registered(registry: str) -> dict[str, Any]:
    module, name = registry.split(":")
    return dict(getattr(import_module(module), name))


def option(*names: str, **settings: Any) -> Decorator:
    return click.option(*names, cls=Flag, **settings)


def of(group: type[Options]) -> Callable[[Command], Command]:
    """A flag for each option of a group. One that is not given has the value None."""
    return together(*(_flag(name, each, _heading(group, name)) for name, each in group.declarations().items()))


def _heading(group: type[Options], name: str) -> str | None:
    """An option's heading in the help is the docstring of the group that first declares it."""
    return next(each for each in reversed(group.__mro__) if name in get_annotations(each)).__doc__


def _flag(name: str, declaration: Declaration, heading: str | None) -> Decorator:
    flag, help = flag_of(name), declaration.help
    if declaration.takes is Takes.NOTHING:
        return option(flag, name, is_flag=True, default=None, heading=heading, help=help)
    if declaration.takes is Takes.YES_OR_NO:
        return option(f"{flag}/--no-{flag[2:]}", name, default=None, heading=heading, help=help)
    if declaration.repeatable:
        help += " Repeat it to compare." if declaration.registry else " Repeatable."
    return option(
        *filter(None, [flag, declaration.short_flag]),
        name,
        type=_type_of(declaration),
        metavar=declaration.metavar,
        multiple=declaration.repeatable,
        registry=declaration.registry,
        heading=heading,
        help=help,
    )


def _type_of(declaration: Declaration) -> Any:
    low, high = declaration.low, declaration.high if declaration.high < float("inf") else None
    match declaration.takes:
        case Takes.FILE:
            return FILE
        case Takes.WHOLE_NUMBER:
            return click.IntRange(int(low), None if high is None else int(high))
        case Takes.NUMBER:
            return Number(low, high)
        case Takes.COST:
            return str, str, Number(low, high)
    return click.Choice(declaration.choices, case_sensitive=False) if declaration.choices else str


def together(*decorators: Decorator) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _load_config(ctx: click.Context, _: click.Parameter, path: str | None) -> None:
    if path and not ctx.resilient_parsing:
        from rulemine.cli.config import apply_config

        apply_config(ctx, path)


def _start_logging(ctx: click.Context, _: click.Parameter, quiet: bool) -> None:
    if not ctx.resilient_parsing:
        from rulemine.cli.messages import messages

        ctx.with_resource(messages(quiet))


def common(*formats: str) -> Callable[[Command], Command]:
    """The first format is the default."""
    flags = [
        option("--output", "-o", type=FILE, metavar="FILE", help="Write the result here, not to standard output."),
        option(
            "--config",
            type=FILE,
            metavar="FILE",
            is_eager=True,
            expose_value=False,
            callback=_load_config,
            help="Options in YAML. Flags win.",
        ),
        option(
            "--quiet", "-q", is_flag=True, expose_value=False, callback=_start_logging, help="Only warnings and errors."
        ),
    ]
    if formats:
        help = f"Default: by the extension of --output, else {formats[0]}."
        flags.insert(0, option("--format", type=click.Choice(formats, case_sensitive=False), help=help))
    return together(*flags)
