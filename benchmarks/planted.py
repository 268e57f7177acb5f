"""Invented tables whose class follows a few planted rules, with some of the classes flipped."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

RULES, CONDITIONS = 6, 3
NOISE, GAPS = 0.05, 0.01


def planted_table(rows: int, columns: int = 20, classes: int = 2, noise: float = NOISE, seed: int = 0) -> pa.Table:
    """Even columns hold numbers and odd ones labels."""
    random = np.random.default_rng(seed)
    alphabet = pa.array(list("abcdefgh"))
    cells = {}
    for j in range(columns):
        values = random.integers(2 + j % 7, size=rows, dtype=np.int8) if j % 2 else random.normal(size=rows).round(3)
        array = pa.array(values, mask=random.random(rows) < GAPS)
        cells[f"c{j}"] = alphabet.take(array) if j % 2 else array
    label = np.zeros(rows, np.int16)
    for rule in range(max(RULES, classes - 1)):
        covered = np.ones(rows, bool)
        for j in random.choice(columns, CONDITIONS, replace=False):
            column = cells[f"c{j}"].to_numpy(zero_copy_only=False)
            sign = random.choice([-1, 1])
            covered &= column == "ab"[rule % 2] if j % 2 else sign * column > random.normal(0, 0.5)
        label[covered] = 1 + rule % (classes - 1)
    flipped = random.random(rows) < noise
    label[flipped] = (label[flipped] + random.integers(1, classes, flipped.sum())) % classes
    names = pa.array(["no", "yes", *(f"k{each}" for each in range(2, classes))])
    return pa.table({**cells, "class": names.take(label)})


def with_number(table: pa.Table) -> pa.Table:
    """With a last column `amount`, which is higher for the class `yes`."""
    is_yes = table["class"].to_numpy() == "yes"
    return table.append_column("amount", [np.random.default_rng(0).normal(100 + 50 * is_yes, 10).round(2)])


def write_csv(table: pa.Table, path: Path) -> Path:
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))
    return path


def write_rules(count: int, path: Path) -> Path:
    """A decision list of random rules, for a table of 20 columns."""
    random = np.random.default_rng(0)

    def condition(j: int) -> str:
        return (
            f"c{j} = {random.choice(list('ab'))}"
            if j % 2
            else f"c{j} {random.choice(['<', '>='])} {random.normal():.2f}"
        )

    bodies = (" AND ".join(map(condition, random.choice(20, 4, replace=False))) for _ in range(count))
    rules = [f"IF {body} THEN class = {'no' if place % 2 else 'yes'}" for place, body in enumerate(bodies)]
    path.write_text("\nELSE ".join([*rules, "class = no"]))
    return path


def data_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.name.lower().endswith((".csv", ".arff", ".gz", ".parquet")))
