"""A config's keys become the defaults of a command's options, so that each is converted by its own type."""

from typing import Any

import click

from rulemine.cli.yaml_file import Section, read_yaml
from rulemine.data.schema import ColumnSpec, spec_from
from rulemine.errors import InputError, unknown
from rulemine.options.groups import Reading

LEARNERS = ("learn", "mine", "features", "evaluate")
_OF_ONE_COMMAND = ("output", "format")
"""At the top level of a config these apply to learn alone. Otherwise every command would write over the model."""

Keys = dict[str, click.Option]


def apply_config(ctx: click.Context, path: str) -> None:
    config, name = read_yaml(path), str(ctx.command.name)
    group = ctx.find_root().command
    assert isinstance(group, click.Group)
    keys = {each: _keys(command) for each in group.list_commands(ctx) if (command := group.get_command(ctx, each))}
    top_keys = keys["evaluate"] | keys["mine"] | keys["learn"]
    top: dict[str, Any] = {}
    sections = {}
    for typed, value in config.items():
        key = _plain(typed)
        if key == "columns":
            ctx.meta["columns"] = _columns(_section(config, typed))
        elif key in keys and (isinstance(value, Section | None) or key not in top_keys):
            section = _section(config, typed)
            sections[key] = dict(_converted(section, each, keys[key], ctx) for each in section)
        elif key not in top_keys:
            raise unknown("key", typed, [*top_keys, "columns", *keys], config.place(typed))
        else:
            top.update([_converted(config, typed, top_keys, ctx)])
    ctx.default_map = _inherited(top, name, keys[name]) | sections.get(name, {})
    ctx.meta.setdefault("files", []).append(path)


def _inherited(top: dict[str, Any], command: str, keys: Keys) -> dict[str, Any]:
    """The top-level keys that apply to a command. Those that do not learn take only target, quiet and how to read."""
    own = {str(option.name): option for option in keys.values()}
    shared = {"target", "quiet", *Reading.names()}
    return {
        name: [value] if own[name].multiple and isinstance(value, str) else value
        for name, value in top.items()
        if name in own
        and (command in LEARNERS or name in shared)
        and (command == "learn" or name not in _OF_ONE_COMMAND)
    }


def _keys(command: click.Command) -> Keys:
    options = [each for each in command.params if isinstance(each, click.Option) and each.name != "config"]
    return {
        flag[2:]: option for option in options for flag in option.opts + option.secondary_opts if flag.startswith("--")
    }


def _plain(key: str) -> str:
    return key.strip().lower().lstrip("-").replace("_", "-").replace(" ", "-")


def _section(config: Section, key: str) -> Section:
    value = config[key]
    if not isinstance(value, Section | None):
        raise InputError(f"{key} takes keys of its own.", config.place(key), "Indent them on the lines below it.")
    return value or Section(config.path)


def _columns(section: Section) -> dict[str, ColumnSpec]:
    """A column's kind alone may stand for its settings."""
    specs = {}
    for name, value in section.items():
        settings = {"kind": value} if isinstance(value, str) else _section(section, name)
        if isinstance(settings, Section):
            for key in settings:
                if _plain(key) not in vars(ColumnSpec()):
                    raise unknown("column setting", key, vars(ColumnSpec()), settings.place(key))
        specs[name] = spec_from({_plain(key): each for key, each in settings.items()}, section.place(name))
    return specs


def _converted(section: Section, typed: str, keys: Keys, ctx: click.Context) -> tuple[str, Any]:
    key, value = _plain(typed), section[typed]
    if key not in keys:
        raise unknown("key", typed, keys, section.place(typed))
    option = keys[key]
    if value is None:
        raise InputError(f"{typed} has no value.", section.place(typed), "Give it one, or remove the line.")
    try:
        converted = option.type_cast_value(ctx, _as_typed(value, option))
    except click.BadParameter as error:
        raise InputError(
            f"{typed}: {error.message}", section.place(typed), f"It is the option {option.opts[0]}; see --help."
        ) from None
    if f"--{key}" in option.secondary_opts:
        # The key is the negative form of a flag, such as no-header.
        converted = not converted
    return str(option.name), converted


def _as_typed(value: Any, option: click.Option) -> Any:
    """As on the command line: a list is a repeated option, or else items with commas between."""

    def text(item: Any) -> str:
        parts = item if isinstance(item, list) else [item]
        if not all(isinstance(part, str) for part in parts):
            raise click.BadParameter("expected a value, or a list of values.")
        return ",".join(parts)

    if not option.multiple:
        return text(value)
    items = value if isinstance(value, list) else [value]
    if option.nargs == 1:
        return [text(item) for item in items]
    return [[text(part) for part in (item if isinstance(item, list) else text(item).split())] for item in items]
