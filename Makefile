PYTHON ?= python3
# Install extras to keep in .venv, such as EXTRAS="--all-extras".
EXTRAS ?= --extra plots
UV := .tools/bin/uv
BIN := .venv/bin

.PHONY: demo install install-dev test lint lock

demo: install
	@$(BIN)/newsecho demo

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv

install: $(UV)
	@$(UV) sync --quiet --frozen --inexact --compile-bytecode --no-dev --python $(PYTHON)

install-dev: $(UV)
	@$(UV) sync --quiet --locked --inexact --compile-bytecode $(EXTRAS) --python $(PYTHON)

test: install-dev
	$(BIN)/pytest

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: $(UV)
	$(UV) lock
