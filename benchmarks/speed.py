"""Wall time and peak memory of whole processes.

    speed.py [FOLDER] [--suite sizes|growth|breadth] [--rows N]

With a FOLDER, it times learn and mine on each file there. Otherwise the suites run on generated tables:
`sizes` on the usual ones, `growth` at ten times the size, and `breadth` through every command and option.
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
    from planted import planted_table, write_csv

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


def breadth(folder: Path, rows: int) -> Iterator[Case]:
    import pyarrow.parquet
    from planted import planted_table, write_csv

    from rulemine.cli.options import registered
    from rulemine.options.commands import Learning

    table = planted_table(rows, seed=1)
    data, rules = write_csv(table, folder / "plain.csv"), folder / "m.rules"
    yield "learn", ["learn", data, "-o", rules]
    for option in ("search", "score", "missing", "preset"):
        for name in registered(str(Learning.declarations()[option].registry)):
            yield f"learn --{option} {name}", ["learn", data, f"--{option}", name]
            if option != "preset":
                yield f"mine --{option} {name}", ["mine", data, f"--{option}", name]
    for args in (["features"], ["evaluate"], ["init"], ["mine", "--all-targets"], ["mine", "--no-diverse"]):
        yield " ".join(args), [*args, data]
    for extra in (
        "--risk",
        "--additive",
        "--format=html",
        "--unordered",
        "--no-optimize",
        "--refine=both",
        "--refine=generalize",
    ):
        yield f"learn {extra}", ["learn", data, extra]
    for args in (["lint", rules], ["diff", rules, rules], ["export", rules, "--to=sql"], ["plot", rules, data]):
        yield str(args[0]), args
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
    if status:
        sys.exit(f"This failed: {' '.join(command)}")
    return time.perf_counter() - began, usage.ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--suite", choices=["sizes", "growth", "breadth"], default="sizes")
    parser.add_argument("--rows", type=int, default=100_000, help="of the table of the breadth suite")
    parser.add_argument("--only", default="", help="a regular expression for the names of the cases")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    # A child starts with its parent's peak memory on its record, so the tables are made in another process.
    with TemporaryDirectory() as scratch, ProcessPoolExecutor(1, get_context("spawn")) as maker:
        suite, folder = ("of_folder", args.folder) if args.folder else (args.suite, Path(scratch))
        cases = maker.submit(listed, suite, folder, args.rows).result()
        maker.shutdown()
        timed(cases[0][1])
        for name, command in (case for case in cases if re.search(args.only, case[0])):
            runs = [timed(command)]
            runs += [timed(command) for _ in range(args.runs - 1) if runs[0][0] < REPEATED_BELOW_SECONDS]
            print(f"{name:40} {median(run[0] for run in runs):7.2f} s {runs[0][1]:6} MB", flush=True)


if __name__ == "__main__":
    main()
