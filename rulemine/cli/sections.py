"""Help in sections, for the commands that have too many options for one list."""

from collections.abc import Sequence
from typing import Any

import click

from rulemine.cli.options import Flag

LEADING = "Main options"
REMAINING = "Output and config"


class Sectioned(click.Command):
    """Its help begins with the `leading` options, and lists the others under the headings of their groups."""

    def __init__(self, *args: Any, leading: Sequence[str], **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.leading = leading

    def sections(self, ctx: click.Context) -> dict[str, list[click.Option]]:
        options = {each.name: each for each in self.get_params(ctx) if isinstance(each, click.Option)}
        sections = {LEADING: [options.pop(name) for name in self.leading]}
        for option in options.values():
            heading = option.heading if isinstance(option, Flag) else None
            sections.setdefault(heading or REMAINING, []).append(option)
        return sections

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, options in self.sections(ctx).items():
            with formatter.section(heading):
                formatter.write_dl([record for each in options if (record := each.get_help_record(ctx))])
