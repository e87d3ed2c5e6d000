# Each target does its own set-up. Python and make are all that it needs.
PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/bin/uv)
BIN := .venv/bin
NODE_MODULES := $(if $(and $(shell command -v npm),$(wildcard tests/node/package-lock.json)),tests/node/node_modules)
# The checks load the settings, which must never be those of a real installation.
AS_TESTS := --settings tests.settings --pythonpath .
# Tests spend some of their time waiting, so it takes three processes to keep two cores busy.
WORKERS ?= 3
PYTEST := $(BIN)/pytest --numprocesses $(WORKERS) --dist loadfile

# Tests start many processes, each of which would otherwise compile Django again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-all lint bench schema screenshot setup setup-examples

demo: | $(UV)
	@"$(UV)" sync --quiet --frozen --no-dev --inexact
	@PATCHBAY_DATA_DIR="$${PATCHBAY_DATA_DIR:-.data/demo}" exec $(BIN)/patchbay demo $(ARGS)

test: setup
	$(PYTEST) -m "not slow" $(ARGS)

test-all: setup setup-examples $(NODE_MODULES)
	$(PYTEST) $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/patchbay makemigrations --check --dry-run $(AS_TESTS)
	$(BIN)/patchbay spectacular --validate --fail-on-warn $(AS_TESTS) --file .venv/openapi.yaml
	@diff -u docs/openapi.yaml .venv/openapi.yaml || { echo "The API changed. Run: make schema"; exit 1; }
	$(BIN)/python .ci/check_lock.py
	$(BIN)/mypy

bench: setup
	PATH="$(abspath $(dir $(UV))):$$PATH" $(BIN)/python -m tests.benchmarks $(ARGS)

schema: setup
	$(BIN)/patchbay spectacular --validate --fail-on-warn $(AS_TESTS) --file docs/openapi.yaml

screenshot: setup
	$(BIN)/python docs/screenshot.py

setup: | $(UV)
	@"$(UV)" sync --quiet --frozen

# The agent frameworks have an environment and a lock of their own, so that they hold back none of Patchbay's libraries.
setup-examples: | $(UV)
	@"$(UV)" sync --quiet --frozen --project docs/examples

tests/node/node_modules: tests/node/package-lock.json
	cd tests/node && npm ci --no-audit --no-fund
	@touch $@

.tools/bin/uv:
	@sh .ci/get-uv "$(PYTHON)" .tools
