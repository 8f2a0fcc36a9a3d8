PYTHON ?= python3
BIN := .venv/bin

DATA ?= ../shared/data

.DEFAULT_GOAL := run
.PHONY: demo run setup serve test lint docs bench install

demo: .venv/.installed
	@$(BIN)/teamlore demo

run: .venv/.installed
	@$(BIN)/teamlore chat

setup serve: .venv/.installed
	@$(BIN)/teamlore $@

# More workers than cores, since many tests wait out a retry or a lease. OpenBLAS's idle threads would spin.
test: .venv/.developing
	PYTHONDONTWRITEBYTECODE= OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 4 --maxschedchunk 1

lint: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed
	$(BIN)/python -m docs.reference

bench: .venv/.developing
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bench]' </dev/null
	$(BIN)/python -m benchmarks --data $(DATA) $(OPTIONS)

install: .venv/.installed

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Teamlore needs Python 3.11 or later. Name one with: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv </dev/null

# Standard input is left alone, for a chat that is piped in.
.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --constraint constraints.txt --editable . </dev/null >&2
	@touch $@

.venv/.developing: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]' </dev/null
	@touch $@ .venv/.installed
