# Needs Python 3.11 or later. Example: make run CORES=4 ARGS="imbalance"
PYTHON ?= python3
CORES ?= all
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

.PHONY: run install test test-quick test-slow lint docs test-cluster test-conda

run: install
	$(BIN)/skewcast run $(ARGS) --cores $(CORES)

install: $(VENV)/installed

$(VENV)/installed: envs/requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit("skewcast needs Python 3.11 or later: make PYTHON=..." if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --requirement envs/requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

test: lint
	$(PYTEST)

# Without the tests that run the workflow or install the package.
test-quick: install
	$(PYTEST) -m "not (workflow or slow or cluster or conda)"

# The longest runs of the workflow: installs, crashes, and the archives of earlier releases.
test-slow: install
	$(PYTEST) -m slow

docs: install
	$(BIN)/python docs/tools/json_fields.py
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	PATH="$(abspath $(BIN)):$$PATH" snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

# The SLURM plugin slows local runs on a machine without a controller, so it is kept apart.
test-cluster: install
	$(BIN)/python -m pip install --quiet --no-deps --upgrade --target $(VENV)/slurm --requirement envs/requirements-slurm.txt
	PYTHONPATH="$(abspath $(VENV))/slurm" tests/cluster/with-slurm $(BIN)/pytest -m cluster tests/cluster

test-conda: install
	@command -v conda >/dev/null || { echo "This test needs conda on the PATH." >&2; exit 1; }
	$(BIN)/pytest -m conda tests/conda
