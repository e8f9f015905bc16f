# Each target sets up what it needs in .venv. Needs Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
LEDGER ?= $(BIN)/ledger
SIGNERS := --grader-key keys/declining/grader.vkey --auditor-key keys/declining/auditor.vkey

.PHONY: demo test audit lint fuzz mutate benchmark generated

demo: .venv/plain
	$(LEDGER) results audits/declining/evals.ledger 10 4733 --key keys/declining.vkey
	$(LEDGER) audit declining --key keys/declining.vkey $(SIGNERS)

# Tests start many processes, and each would compile the package where Python keeps no bytecode.
test: .venv/with-test
	$(BIN)/python -m compileall -q ledger
	$(BIN)/pytest -n auto --dist worksteal $(PYTEST_FLAGS)

# The examples make keys, so they get a home of their own.
audit: .venv/with-test
	home=$$(mktemp -d) && trap 'rm -rf "$$home"' EXIT && \
	LEDGER_HOME=$$home $(LEDGER) audit --execute $(SIGNERS) $(addprefix --key ,$(wildcard keys/*.vkey))

lint: .venv/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

FUZZ_FLAGS ?= -seed=1 -max_total_time=10
fuzz: .venv/with-fuzz
	cd $$(mktemp -d) && for parser in record checkpoint bundle importer; do \
	  $(CURDIR)/$(BIN)/python $(CURDIR)/tools/fuzz.py $$parser -verbosity=0 $(FUZZ_FLAGS) || exit; \
	done

mutate: .venv/with-test
	$(BIN)/python tools/mutate.py

benchmark: .venv/with-test
	$(BIN)/python benchmarks/run.py $(BENCHMARK_FLAGS)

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
