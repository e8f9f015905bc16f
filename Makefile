# Each target sets up what it needs in .venv. Needs Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
LEDGER ?= $(BIN)/ledger
AUDIT := audits/escalation
KEY := keys/escalation.vkey

.PHONY: demo test lint generated

demo: .venv/plain
	$(LEDGER) verify $(AUDIT)/evals.ledger --key $(KEY)
	$(LEDGER) recompute-scores $(AUDIT)/evals.ledger --key $(KEY)

test: .venv/with-test
	$(BIN)/pytest -n auto $(PYTEST_FLAGS)

lint: .venv/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

generated: .venv/plain
	$(BIN)/python tools/generate.py

.venv/plain: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/with-%: .venv/plain
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@
