"""Accuracy and size by ten fixed folds.

    quality.py [FOLDER] [--vary NAME VALUE ...] [--set NAME VALUE]

FOLDER holds the data files; without it, tables are generated. NAME is an option of `rulemine.learn`.
"""

import argparse
import ast
import hashlib
import logging
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import geometric_mean, mean
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from planted import data_files, planted_table, write_csv

from rulemine import InputError
from rulemine.evaluation.folds import Folds
from rulemine.evaluation.trials import cross_validate
from rulemine.learners.training import read_training

FOLDS = 10


def measure(options: dict[str, Any], path: Path) -> tuple[float, float] | None:
    """The folds are dealt by class and a hash of the row's number, so that other tools can be given the same."""
    logging.disable()
    table, settings = read_training(path, options)
    target = table.columns[str(table.target)]
    keys = [(target.labels[code], hashlib.sha256(b"%d" % row).digest()) for row, code in enumerate(target.values)]
    of_row = np.empty(table.rows, np.int32)
    of_row[sorted(range(table.rows), key=keys.__getitem__)] = np.arange(table.rows) % FOLDS
    try:
        (result,) = cross_validate(table, Folds(of_row, FOLDS, ""), settings, [{}], map).results
    except InputError:
        return None
    return result.confusion.accuracy, result.mean("conditions")


def parsed(text: str) -> Any:
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(text)
    return text


def report(paths: list[Path], options: dict[str, Any], name: str, in_detail: bool) -> None:
    with ProcessPoolExecutor() as pool:
        results = dict(zip(paths, pool.map(partial(measure, options), paths), strict=True))
    done = {path: result for path, result in results.items() if result}
    for path, (accuracy, size) in done.items() if in_detail else ():
        print(f"{path.name:28} {accuracy:.4f} {size:8.1f}")
    accuracies, sizes = zip(*done.values(), strict=True)
    refused = ", ".join(path.name for path in results if path not in done)
    size = geometric_mean(max(1, each) for each in sizes)
    print(f"{name:28} {mean(accuracies):.4f} {size:8.1f}{f'  without {refused}' if refused else ''}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--vary", nargs="+", default=[])
    parser.add_argument("--set", nargs=2, action="append", default=[])
    args = parser.parse_args()
    options = {name: parsed(value) for name, value in args.set}
    with TemporaryDirectory() as scratch:
        paths = data_files(args.folder) if args.folder else []
        paths = paths or [write_csv(planted_table(rows), Path(scratch, f"{rows}.csv")) for rows in (500, 2000, 10_000)]
        print(f"{'':28} accuracy conditions")
        for value in args.vary[1:]:
            report(paths, options | {args.vary[0]: parsed(value)}, value, in_detail=False)
        if not args.vary:
            report(paths, options, "mean, geometric mean", in_detail=True)


if __name__ == "__main__":
    main()
