PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test docs bench

demo: .venv/installed
	$(BIN)/rulemine learn sample_data/coronary.csv

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest -q -n 2 -rs

# Renews the tables and the command output in the README and docs/, and the stubs of the API.
docs: .venv/installed
	$(BIN)/python tools/stubs.py
	$(BIN)/python docs/refresh.py

# DATA names a folder of CSV or ARFF files to measure, in place of generated ones.
bench: .venv/installed
	$(BIN)/python benchmarks/speed.py $(DATA)
	$(BIN)/python benchmarks/quality.py $(DATA)

.venv/installed: EXTRAS :=
.venv/installed-dev: EXTRAS := [dev]
.venv/installed .venv/installed-dev: pyproject.toml
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.$(EXTRAS)'
	$(BIN)/python -m compileall -q rulemine
	touch $@
