PYTHON ?= python3
SHARED ?= ../shared
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready

.PHONY: demo test lint bench samples lock schema

demo: $(READY)
	$(BIN)/reportgen demo

test: lint
	$(BIN)/pytest -q -n auto --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# One case alone: make bench CASE=cervical-tree
bench: $(READY)
	$(BIN)/python benchmarks/run.py --shared $(SHARED) $(CASE)

samples: $(READY)
	$(BIN)/python sample_reports/regenerate.py $(SHARED)/data

schema: $(READY)
	$(BIN)/python -m reportgen.results.schema

lock: $(READY)
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras \
		--no-header --no-annotate pyproject.toml --output-file requirements.lock

$(READY): requirements.lock pyproject.toml
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "reportgen needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check $$(grep '^uv==' requirements.lock)
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -r requirements.lock -e .
	touch $@
