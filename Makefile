PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check install

run: install
	$(BIN)/snakemake all

test: install
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup

check: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile analysis/evsel/workflow
	$(BIN)/mypy
	$(BIN)/lint-imports

# Without bytecode, each step of the workflow starts three times slower.
install: .venv/installed
	@$(BIN)/python -m compileall -q analysis

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --compile --constraint constraints.txt --editable ".[dev]"
	touch $@
