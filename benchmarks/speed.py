"""Wall time and peak memory of whole processes.

    speed.py [FOLDER] [--suite sizes|growth|breadth|warm] [--rows N]

With a FOLDER, it times learn and mine on each file there. Otherwise the suites run on generated tables:
`sizes` on the usual ones, `growth` at ten times the size, and `breadth` through every command and option.
`warm` times single calls of the estimators, all in one process.
"""

import argparse
import gzip
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

Case = tuple[str, list[Any]]
REPEATED_BELOW_SECONDS = 3


def sizes(folder: Path, rows: int) -> Iterator[Case]:
    from planted import planted_table, write_csv

    for name, shape in {"small": (500, 20), "wide": (3000, 1000), "100k": (10**5, 20), "1m": (10**6, 20)}.items():
        path = write_csv(planted_table(*shape), folder / f"{name}.csv")
        yield f"learn {name}", ["learn", path, "-o", folder / f"{name}.rules"]
        yield f"mine {name}", ["mine", path]
        yield f"check {name}", ["check", folder / f"{name}.rules", path, "--min-accuracy=0"]
        yield f"predict {name}", ["predict", folder / f"{name}.rules", path, "--format=csv"]


def growth(folder: Path, rows: int) -> Iterator[Case]:
    import numpy as np
    import pyarrow as pa
    from planted import planted_table, write_csv, write_rules

    towns = pa.array(np.char.add("t", np.random.default_rng(0).integers(50_000, size=10**6).astype(str)))
    tables = {
        "1m rows": lambda: planted_table(10**6),
        "10m rows": lambda: planted_table(10**7),
        "10,000 columns": lambda: planted_table(3000, 10_000),
        "300 classes": lambda: planted_table(10**5, classes=300),
        "50,000 labels": lambda: planted_table(10**6).add_column(0, "town", towns),
        "noise": lambda: planted_table(10**6, noise=0.5),
    }
    for name, table in tables.items():
        path, rules = write_csv(table(), folder / f"{name}.csv"), folder / f"{name}.rules"
        yield f"learn {name}", ["learn", path, "-o", rules]
        if name.endswith("rows"):
            yield f"check {name}", ["check", rules, path, "--min-accuracy=0"]
            yield f"predict {name}", ["predict", rules, path, "--format=csv"]
    for name, shape in {
        "1m rows": (10**6, 20),
        "10m rows": (10**7, 20),
        "100 columns": (3000, 100),
        "1,000 columns": (3000, 1000),
    }.items():
        path = folder / f"{name}.csv"
        yield from contracts(path if path.exists() else write_csv(planted_table(*shape), path), f", {name}")
    data = write_csv(planted_table(10_000), folder / "few.csv")
    for count in (300, 3000):
        yield from uses(f"{count:,} rules", write_rules(count, folder / f"{count}.rules"), data)


def contracts(data: Path, suffix: str = "") -> Iterator[Case]:
    contract = data.with_suffix(".contract")
    yield f"mine contract{suffix}", ["mine", data, "--all-targets", "-o", contract]
    yield f"check contract{suffix}", ["check", contract, data]
    yield f"lint contract{suffix}", ["lint", contract]
    yield f"export contract{suffix}", ["export", contract, "--to=sql"]


def uses(name: str, rules: Path, data: Path) -> Iterator[Case]:
    """All that can be done with a model."""
    for form in ("text", "csv", "json", "parquet"):
        yield f"predict {name}, {form}", ["predict", rules, data, f"--format={form}"]
    for form in ("text", "html"):
        yield f"check {name}, {form}", ["check", rules, data, f"--format={form}"]
    for language in ("sql", "python", "pmml"):
        yield f"export {name}, {language}", ["export", rules, f"--to={language}"]
    yield f"evaluate {name}", ["evaluate", data, "--rules", rules]
    yield f"plot {name}", ["plot", rules, data]
    yield f"lint {name}", ["lint", rules]
    yield f"diff {name}", ["diff", rules, rules]


def breadth(folder: Path, rows: int) -> Iterator[Case]:
    import pyarrow.parquet
    from planted import planted_table, with_number, write_csv

    from rulemine.cli.options import registered
    from rulemine.options.commands import Learning
    from rulemine.scores.catalog import SCORES

    table = planted_table(rows, seed=1)
    data, amounts = write_csv(table, folder / "plain.csv"), write_csv(with_number(table), folder / "amounts.csv")
    models = {
        "decisions": [data],
        "tiers": [data, "--risk"],
        "a scorecard": [data, "--additive"],
        "a number": [amounts, "--ignore=class"],
    }
    for name, args in models.items():
        yield f"learn {name}", ["learn", *args, "-o", folder / f"{name}.rules"]
        yield from uses(name, folder / f"{name}.rules", args[0])
    yield from contracts(data)
    yield "prove", ["prove", "(p -> q) -> (not q -> not p)"]
    for option in ("search", "score", "missing", "preset"):
        for name in registered(str(Learning.declarations()[option].registry)):
            if option == "score" and SCORES[name].traits.of_means:
                yield f"mine --score {name}", ["mine", amounts, "--ignore=class", "--score", name]
                continue
            yield f"learn --{option} {name}", ["learn", data, f"--{option}", name]
            if option != "preset":
                yield f"mine --{option} {name}", ["mine", data, f"--{option}", name]
    for args in (["features"], ["evaluate"], ["init"], ["mine", "--no-diverse"]):
        yield " ".join(args), [*args, data]
    for extra in ("--format=html", "--unordered", "--no-optimize", "--refine=both", "--refine=generalize"):
        yield f"learn {extra}", ["learn", data, extra]
    kinds = {"set": "{c1: set}", "hierarchy": "{c1: hierarchy}", "ordered": "{c1: {order: [a, b, c]}}"}
    for name, config in {
        **{kind: f"columns: {each}" for kind, each in kinds.items()},
        "group": "column-group: 'c1,c3'",
    }.items():
        (folder / f"{name}.yaml").write_text(config)
        yield f"learn, {name} column", ["learn", data, "--config", folder / f"{name}.yaml"]

    text = data.read_bytes()
    kinds = [
        b"@attribute %s %s\n" % (name.encode(), b"string" if j % 2 or j == 20 else b"real")
        for j, name in enumerate(table.column_names)
    ]
    pyarrow.parquet.write_table(table, folder / "parquet")
    formats = {
        "gzip": gzip.compress(text, 1),
        "utf-16": text.decode().encode("utf-16"),
        "decimal commas": text.replace(b",", b";").replace(b".", b","),
        "empty rows": text.replace(b"yes\n", b"yes\n" + b"," * 20 + b"\n"),
        "arff": b"@relation r\n" + b"".join(kinds) + b"@data\n" + text.split(b"\n", 1)[1],
    }
    for name, content in formats.items():
        (folder / name).write_bytes(content)
    yield from ((f"learn from {name}", ["learn", folder / name]) for name in ("parquet", *formats))


def of_folder(folder: Path, rows: int) -> Iterator[Case]:
    from planted import data_files

    return ((f"{command} {path.name}", [command, path]) for path in data_files(folder) for command in ("learn", "mine"))


def listed(suite: str, folder: Path, rows: int) -> list[Case]:
    return list(globals()[suite](folder, rows))


def timed(args: list[Any]) -> tuple[float, int]:
    """Seconds and megabytes."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "rulemine", *map(str, args)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    is_verdict = os.waitstatus_to_exitcode(status) == 1 and args[0] in ("check", "lint")
    if status and not is_verdict:
        sys.exit(f"This failed: {' '.join(command)}")
    return time.perf_counter() - began, usage.ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--suite", choices=["sizes", "growth", "breadth", "warm"], default="sizes")
    parser.add_argument("--rows", type=int, default=100_000, help="of the table of the breadth suite")
    parser.add_argument("--only", default="", help="a regular expression for the names of the cases")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    if args.suite == "warm":
        import warm

        for name, call in (case for case in warm.calls() if re.search(args.only, case[0])):
            print(f"{name:40} {warm.milliseconds(call, args.runs):7.1f} ms", flush=True)
        return
    # A child starts with its parent's peak memory on its record, so the tables are made in another process.
    with TemporaryDirectory() as scratch, ProcessPoolExecutor(1, get_context("spawn")) as maker:
        suite, folder = ("of_folder", args.folder) if args.folder else (args.suite, Path(scratch))
        cases = maker.submit(listed, suite, folder, args.rows).result()
        maker.shutdown()
        timed(cases[0][1])
        writers = {command[-1]: command for _, command in cases if "-o" in command}
        for name, command in (case for case in cases if re.search(args.only, case[0])):
            # --only may have left out the case that writes the rules.
            for path in writers.keys() & command:
                if writers[path] is not command and not path.exists():
                    timed(writers[path])
            runs = [timed(command)]
            runs += [timed(command) for _ in range(args.runs - 1) if runs[0][0] < REPEATED_BELOW_SECONDS]
            print(f"{name:40} {median(run[0] for run in runs):7.2f} s {runs[0][1]:6} MB", flush=True)


if __name__ == "__main__":
    main()
