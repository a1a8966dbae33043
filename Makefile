PYTHON ?= python3
VENV := .venv
LOWEST := $(VENV)/lowest
CORE_TESTS := tests/models/test_fitted.py tests/decisions tests/measures/test_scores.py tests/tables/test_holdout.py \
	-k "not thousand and not cover and not effect"
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
export DVC_NO_ANALYTICS := 1
export DO_NOT_TRACK := 1

.PHONY: study test test-lowest lint benchmark setup constraints

study: setup  ## Run the Adult study
	$(VENV)/bin/dvc repro
	@echo && $(VENV)/bin/evenhand stage gate

test: setup  ## Run the tests
	$(VENV)/bin/pytest -n 2 --dist loadgroup $(ARGS)

test-lowest: setup  ## Run the core's tests with each dependency at its lowest version
	$(VENV)/bin/uv venv --quiet --allow-existing --python $(VENV)/bin/python $(LOWEST)
	$(VENV)/bin/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct -e . "pytest>=8.3" "hypothesis>=6.130"
	$(LOWEST)/bin/pytest -q -o addopts=--import-mode=importlib -W ignore $(CORE_TESTS)

lint: setup  ## Check style, types and the import contract
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

benchmark: setup  ## Time Evenhand against its rivals
	$(VENV)/bin/uv pip install --quiet --python $(VENV) -c constraints.txt -e ".[benchmark]"
	$(VENV)/bin/python -m benchmarks $(ARGS)

setup: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml constraints.txt
	test -x $(VENV)/bin/python || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check uv
	$(VENV)/bin/uv pip install --quiet --python $(VENV) --compile-bytecode -c constraints.txt -e ".[dev]"
	$(VENV)/bin/python -m compileall -q src plugins flows
	touch $@

constraints:  ## Pin the versions that are installed now
	$(VENV)/bin/uv pip freeze --python $(VENV) --exclude-editable > constraints.txt
