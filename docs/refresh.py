"""Renew what is generated in the README and the docs: tables from the registries, and the output of commands.

Name some pages as arguments to renew only those.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from rulemine import limits
from rulemine.cli.main import COMMANDS, rulemine
from rulemine.cli.options import registered
from rulemine.cli.sections import Sectioned
from rulemine.features.axes import KINDS
from rulemine.options.commands import Learning
from rulemine.options.groups import Reading
from rulemine.scores.catalog import EQUIVALENCES

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
READING = Reading.names()
REGISTRIES = {name: each.registry for name, each in Learning.declarations().items()}
_GENERATED = re.compile(r"(<!-- (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
_CONSOLE = re.compile(r"```console\n(.*?)```", re.DOTALL)
_MACHINE_DEPENDENT = re.compile(r"Compiling the search|\[\d+ s\]|Learning .* took")
"""Lines of output that are left out of the docs, since they differ from run to run."""


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [columns, ["---"] * len(columns), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def options_table(options: Iterable[click.Parameter]) -> str:
    records = (each.get_help_record(click.Context(rulemine)) for each in options if isinstance(each, click.Option))
    return table(
        ["Option", "Meaning"], ([f"`{flags}`", text.replace("*", "\\*")] for flags, text in filter(None, records))
    )


def tables_by_section(command: Sectioned, options: Sequence[click.Parameter]) -> Iterator[str]:
    for heading, section in command.sections(click.Context(command)).items():
        if shown := [each for each in section if each in options]:
            yield f"### {heading}\n\n{options_table(shown)}"


def commands() -> str:
    found = {name: rulemine.get_command(click.Context(rulemine), name) for name in COMMANDS}
    learn = found["learn"].params
    shared = [each for each in learn if each.name in ("output", "config", "quiet")]
    sections = [
        "## Every command\n\n" + options_table(shared),
        "## Every command that reads data\n\n" + options_table(each for each in learn if each.name in READING),
    ]
    of_learn = {each.name for each in learn} - {"format"}
    for name, command in found.items():
        own = [each for each in command.params if each.name not in (*READING, "output", "config", "quiet")]
        borrows = name in ("mine", "features", "evaluate", "init")
        borrowed = [f"`{each.opts[0]}`" for each in own if borrows and each.name in of_learn]
        rest = [each for each in own if not (borrows and each.name in of_learn) and isinstance(each, click.Option)]
        usage = " ".join(command.collect_usage_pieces(click.Context(command))[1:])
        parts = [f"## `{f'{name} {usage}'.strip()}`\n", command.get_short_help_str(200) + "\n"]
        if name == "learn":
            parts += tables_by_section(command, rest)
        elif rest:
            parts.append(options_table(rest))
        if borrowed:
            parts.append(f"As in `learn`: {', '.join(borrowed)}.\n")
        sections.append("\n".join(parts))
    return "\n".join(sections)


def generated(name: str) -> str:
    match name:
        case "commands":
            return commands()
        case "kinds":
            return table(["Column", "Features"], KINDS.items())
        case "equivalences":
            return "".join(f"- {', '.join(f'`{each}`' for each in group)}\n" for group in EQUIVALENCES)
        case "limits":
            return table(["What", "Limit"], limits.STATED.items())
        case "preset":
            return table(
                ["`--preset`", "Outline"],
                ([f"`{key}`", each.description] for key, each in registered(REGISTRIES[name]).items()),
            )
    parts = registered(REGISTRIES[name]).values()
    columns, extra = {
        "score": (["Value"], lambda part: []),
        "search": (["What it does", "Exact"], lambda part: ["yes" if part.traits.exact else ""]),
        "missing": (["In training", "In prediction"], lambda part: [part.traits]),
    }[name]
    return table([f"`--{name}`", *columns], ([f"`{part}`", part.description, *extra(part)] for part in parts))


def transcript(block: str, folder: str) -> str:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "PYTHONUTF8": "1", "NO_COLOR": "1"}
    lines = []
    for command in re.findall(r"(?m)^\$ (.*)", block):
        done = subprocess.run(
            command,
            shell=True,
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        if done.returncode not in (0, 1) or "Traceback" in done.stdout or "Error:" in done.stdout:
            raise RuntimeError(f"{command}\n{done.stdout}")
        lines += [f"$ {command}", *(line for line in done.stdout.splitlines() if not _MACHINE_DEPENDENT.match(line))]
    return "```console\n" + "\n".join(lines) + "\n```"


def refreshed(page: Path) -> str:
    text = _GENERATED.sub(lambda match: match[1] + generated(match[2]) + match[3], page.read_text("utf-8"))
    with TemporaryDirectory() as folder:
        Path(folder, "sample_data").symlink_to(ROOT / "sample_data")
        return _CONSOLE.sub(lambda match: transcript(match[1], folder), text)


if __name__ == "__main__":
    for each in [Path(name) for name in sys.argv[1:]] or PAGES:
        each.write_text(refreshed(each), "utf-8")
