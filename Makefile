PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
export TEST_HOSTS ?= $(HOME)/.cache/hippo-mesh/test-hosts

.PHONY: install demo test test-hosts soak test-versions wheels lint stubs reference bench

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable '.[dev,hub,slack,anthropic,openai]'
	touch $@

demo: install
	@$(BIN)/python scripts/demo.py

test: install
	$(BIN)/python -m pytest -q -n auto -m "not heavy_host"

test-hosts: install
	.ci/install-hosts "$(TEST_HOSTS)"
	$(BIN)/python -m pytest -q tests/hosts

soak: install
	SOAK=1 $(BIN)/python -m pytest -q -n auto tests/faults

test-versions: install
	scripts/test-versions $(BIN)

wheels: install
	$(BIN)/python scripts/wheels.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/stubs.py --check
	$(BIN)/python scripts/reference.py --check

stubs: install
	$(BIN)/python scripts/stubs.py

reference: install
	$(BIN)/python scripts/reference.py

bench: install
	$(BIN)/python -m pip install --quiet --editable '.[bench]'
	$(BIN)/python -m bench $(ARGS)
