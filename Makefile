PYTHON ?= python3
BIN := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint messages reference pictures constraints

demo: .venv-demo/installed
	.venv-demo/$(BIN)/sk-dss demo

test: .venv/installed
	.venv/$(BIN)/python -m pytest --numprocesses auto --dist worksteal

lint: .venv/installed
	.venv/$(BIN)/ruff check .
	.venv/$(BIN)/ruff format --check .
	.venv/$(BIN)/mypy
	.venv/$(BIN)/lint-imports

# Brings sk_dss/reports/locales/ up to date with the English texts; see docs/languages.md.
messages: .venv/installed
	.venv/$(BIN)/python scripts/messages.py

# Writes the manual's reference pages from the code.
reference: .venv/installed
	.venv/$(BIN)/python scripts/reference.py

# Takes the manual's pictures from the simulated demo. Needs Chromium.
pictures: .venv/installed
	.venv/$(BIN)/python scripts/pictures.py

# Pins what setup.cfg asks for, on every platform and Python from 3.11. Pins that are there stay: to get the
# newest versions, delete constraints.txt first.
constraints:
	.venv/$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-annotate --no-header setup.cfg -o constraints.txt

.venv-demo/installed: setup.cfg constraints.txt
	$(PYTHON) -m venv .venv-demo
	.venv-demo/$(BIN)/$(INSTALL) --editable .
	.venv-demo/$(BIN)/python -m compileall -q sk_dss
	touch $@

.venv/installed: setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	.venv/$(BIN)/$(INSTALL) --editable '.[dev,postgres,dask]'
	.venv/$(BIN)/python -m compileall -q sk_dss
	touch $@
