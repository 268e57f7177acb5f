"""Running commands, writing files, and an evaluator of JSON rules that shares no code with the package."""

import csv
import io
import json
import operator
import random
import sys
from pathlib import Path

from click.testing import CliRunner

from rulemine.cli.main import rulemine
from rulemine.scores.catalog import SCORES

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_data"
INPUTS = ROOT / "tests" / "inputs"
FAULTS = ROOT / "tests" / "faults"
CORONARY = SAMPLES / "coronary.csv"
SCORES_OF_COUNTS = [name for name, each in SCORES.items() if not each.traits.of_means]
COMMAND = [sys.executable, "-m", "rulemine"]


def run(*args, status=0, stdin=None):
    result = CliRunner().invoke(rulemine, [str(each) for each in args], input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def refusal(*args):
    return run(*args, status=2).stderr


def as_json(*args, **settings):
    return json.loads(run(*args, "--format", "json", **settings).stdout)


def as_rows(*args, **settings):
    output = run(*args, "--format", "csv", **settings).stdout_bytes.decode()
    return list(csv.DictReader(io.StringIO(output, newline="")))


def write(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def write_rows(name, rows):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return name


def read_rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return [{name: cell or None for name, cell in row.items()} for row in csv.DictReader(file)]


def planted(count, seed=0, noise=0.0, gaps=0.0, rule=None):
    """Rows whose class is yes where (x >= 60 and colour is red) or (y < 20 and shape is round)."""
    draw, rows = random.Random(seed), []
    rule = rule or (lambda r: (r["x"] >= 60 and r["colour"] == "red") or (r["y"] < 20 and r["shape"] == "round"))
    for _ in range(count):
        row = {
            "x": draw.randrange(100),
            "y": draw.randrange(100),
            "colour": draw.choice(["red", "green", "blue"]),
            "shape": draw.choice(["round", "square"]),
            "town": draw.choice(["ash", "birch", "cedar", "elm", "fir", "oak"]),
        }
        label = rule(row)
        if not isinstance(label, str):
            label = "yes" if label != (draw.random() < noise) else "no"
        rows.append({name: None if draw.random() < gaps else cell for name, cell in row.items()} | {"class": label})
    return rows


COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def is_true(condition, row, on_gap=False):
    op, value, negated = condition["op"], condition.get("value"), condition.get("not", False)
    cells = [row[name] for name in condition.get("columns") or [condition["column"]]]
    if op in ("missing", "present"):
        return (cells[0] is None) == ((op == "missing") != negated)
    if None in cells:
        return on_gap
    sample = value[0] if isinstance(value, list) else value
    cells = [str(cell) if isinstance(sample, str) else float(cell) for cell in cells]
    if op == "between":
        low, high = (operator.le if closed else operator.lt for closed in condition["closed"])
        return (low(value[0], cells[0]) and high(cells[0], value[1])) != negated
    tests = {
        **COMPARISONS,
        "=": operator.eq,
        "!=": operator.ne,
        "in": lambda cell, labels: cell in labels,
        "not in": lambda cell, labels: cell not in labels,
        "under": lambda cell, path: (cell + "/").startswith(path + "/"),
        "contains": lambda cell, member: member in cell.split(";"),
        "lacks": lambda cell, member: member not in cell.split(";"),
    }
    return all(tests[op](cell, value) for cell in cells) != negated


def covers(model, rule, row):
    missing = model.get("missing", {})
    seen = dict(row)
    for name, fill in missing.get("fills", {}).items():
        if row[name] is None:
            seen[name] = answer(fill, row) if isinstance(fill, dict) else fill
    return all(is_true(each, seen, missing.get("is_true", False)) for each in rule["conditions"])


def answer(model, row):
    default = model["default"]
    if isinstance(default, dict) and default["op"] == "=":
        default = default["value"]
    return next((rule["head"]["value"] for rule in model["rules"] if covers(model, rule, row)), default)


def recount(model, rows):
    """Each rule's p, n, P and N, one row at a time."""
    counts = []
    for rule in model["rules"]:
        judged = [row for row in rows if row[rule["head"]["column"]] is not None]
        heads = [is_true(rule["head"], row) for row in judged]
        covered = [head for head, row in zip(heads, judged, strict=True) if covers(model, rule, row)]
        counts.append((covered.count(True), covered.count(False), heads.count(True), heads.count(False)))
        if model["ordered"]:
            rows = [row for row in rows if not covers(model, rule, row)]
    return counts


def printed_counts(model):
    return [(rule["p"], rule["n"], rule["P"], rule["N"]) for rule in model["rules"]]


def accuracy(model, rows):
    return sum(answer(model, row) == row["class"] for row in rows) / len(rows)


def conditions(model):
    return [condition for rule in model["rules"] for condition in rule["conditions"]]


def size(model):
    return sum((2 if each["op"] == "between" else 1) * len(each.get("columns", "1")) for each in conditions(model))
