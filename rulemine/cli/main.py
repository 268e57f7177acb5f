"""The entry point."""

import gc
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from rulemine.cli.endings import endings, prepare_streams, stop_on_signals
from rulemine.cli.options import Flag
from rulemine.errors import InputError, unknown

COMMANDS = (
    "learn",
    "mine",
    "features",
    "predict",
    "evaluate",
    "check",
    "lint",
    "diff",
    "prove",
    "export",
    "scores",
    "plot",
    "init",
)


class Commands(click.Group):
    """Each command is imported only when it is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"rulemine.cli.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            raise unknown("command", args[0], COMMANDS)
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _refuse_repeats(command, rest)
        return name, command, rest

    def make_context(self, *args: Any, **settings: Any) -> click.Context:
        with endings():
            return super().make_context(*args, **settings)

    def invoke(self, ctx: click.Context) -> Any:
        with endings():
            return super().invoke(ctx)


def _refuse_repeats(command: click.Command, args: list[str]) -> None:
    """Refuse a second --score or the like. click would use the last one, but the user probably wants a comparison."""
    flags = [each.split("=")[0] for each in args]
    for option in command.params:
        if isinstance(option, Flag) and option.registry and not option.multiple and flags.count(option.opts[0]) > 1:
            raise InputError(f"{command.name} takes only one.", option.opts[0], "`rulemine evaluate` compares several.")


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="rulemine")
def rulemine() -> None:
    """Learn short IF/THEN rules from a table: to classify, rank by risk, explain a number, find
    segments, or guard a pipeline.

    \b
    Examples:
      rulemine learn data.csv --target churned --output model.rules
      rulemine learn data.csv --target churned --additive --output report.html
      rulemine predict model.rules new.csv
      rulemine mine data.csv --target price
      rulemine mine good.csv --all-targets --output contract.rules
      rulemine check contract.rules today.csv

    Exit status: 0 done; 1 a check or a proof failed; 2 wrong usage or bad input.
    """


class _ImportBlocker:
    """pyarrow and Numba import pandas and SciPy if they can, which costs a third of a second and gives nothing here."""

    @staticmethod
    def find_spec(name: str, *_: Any) -> None:
        if name in ("pandas", "scipy"):
            raise ModuleNotFoundError(name=name)


def run() -> None:
    """Run one command and exit. The process is short-lived, so it collects garbage rarely and skips the teardown."""
    sys.meta_path.insert(0, _ImportBlocker)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    prepare_streams()
    stop_on_signals()
    # The imports alone make 200,000 objects, and a pass over them takes 50 ms.
    gc.set_threshold(500_000, 100, 100)
    try:
        rulemine(prog_name="rulemine")
    except SystemExit as ending:
        # Tearing down the interpreter takes a tenth of a second, and would wait for threads that were interrupted.
        for stream in filter(None, (sys.stdout, sys.stderr)):
            with suppress(OSError):
                stream.flush()
        os._exit(int(ending.code or 0))
