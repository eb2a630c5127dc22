# Each target does its own set-up, in .venv. It needs Python 3.11 or later, and `lint` Node.js.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
REVIEW := gazejax/viz/review
NODE_BIN := $(CURDIR)/.venv/node/node_modules/.bin
NODE_TOOLS := typescript@7.1.2 @biomejs/biome@2.6.12

.PHONY: demo test lint lint-scripts peers

demo: .venv/.product
	$(BIN)/gazejax demo

test: .venv/.test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/.test lint-scripts
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The review page's scripts. They need no build, so Node.js is needed only for these checks.
lint-scripts: .venv/.node
	cd $(REVIEW) && "$(NODE_BIN)/tsc"
	cd $(REVIEW) && "$(NODE_BIN)/biome" ci --error-on-warnings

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

.venv/.node: Makefile | $(BIN)/python
	npm install --silent --no-audit --no-package-lock --prefix .venv/node $(NODE_TOOLS)
	touch $@

.venv/.test: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@
