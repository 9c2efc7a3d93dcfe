PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint install

demo: install
	$(BIN)/bnsumd demo

test: .venv/dev-installed
	$(BIN)/pytest -n 3 --dist worksteal

lint: .venv/dev-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

install: .venv/installed

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed
