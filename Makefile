# Each target does its own set-up, in .venv. It needs only Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint peers

demo: .venv/.product
	$(BIN)/gazejax demo

test: .venv/.test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/.test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# What gazejax is compared with. Tests that need a peer are skipped without it. The last two come
# without their dependencies, which would replace OpenCV with a build that has no saliency module.
peers: .venv/.test
	$(INSTALL) --editable '.[peers]'
	$(INSTALL) --no-deps pysaliency scenedetect

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/.test: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@
