"""Real PMML engines, which run in Java."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import run

ENGINES = ("pmml4s", "jpmml")


@contextmanager
def pmml(name):
    """A function that exports a rule file, and gives all of the engine's results for each row."""
    if not shutil.which("java"):
        pytest.skip("exported PMML is not tested: install Java")
    import jpmml_evaluator.py4j
    import pypmml

    def evaluate(rules, rows):
        run("export", rules, "--to", "pmml", "-o", "m.pmml")
        filled = [{column: cell for column, cell in row.items() if cell is not None} for row in rows]
        if name == "pmml4s":
            model = pypmml.Model.fromString(Path("m.pmml").read_text("utf-8"))
            return [dict(model.predict(row)) for row in filled]
        evaluator = jpmml_evaluator.make_evaluator(str(Path("m.pmml").resolve()), backend="py4j")
        return [evaluator.evaluate(row, nan_as_missing=False) for row in filled]

    yield evaluate
    pypmml.Model.close() if name == "pmml4s" else jpmml_evaluator.py4j.Py4JBackend.destroyGateway()
