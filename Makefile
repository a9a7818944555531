# Needs Python 3.11 or later and make. `make demo PORT=8001`, `make test ARGS="-k roc"`.

PYTHON ?= $(shell for p in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p && break; done)
PORT = 8000
BIN = .venv/bin

.PHONY: install demo test lint bench

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --requirement requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Python 3.11 or later was not found. Name it: make PYTHON=/path/to/python"; exit 2; }
	$(PYTHON) -m venv .venv

demo: install
	$(BIN)/biomarker-portal demo --port $(PORT) $(ARGS)

test: install
	$(BIN)/pytest --numprocesses=2 --dist=loadgroup --no-loadscope-reorder $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m benchmarks $(ARGS)
