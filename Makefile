PYTHON ?= python3
# Install extras to keep in .venv, such as EXTRAS="--all-extras".
EXTRAS ?= --extra plots
UV := .tools/bin/uv
BIN := .venv/bin

.PHONY: demo install install-dev test lint lock services services-stop dashboard weights

demo: install
	@$(BIN)/newsecho demo

$(UV):
	@$(PYTHON) -m venv .tools
	@.tools/bin/pip install --quiet uv

install: .venv/installed

.venv/installed: pyproject.toml uv.lock | $(UV)
	@echo "Installing into .venv..." >&2
	@$(UV) sync --quiet --frozen --inexact --compile-bytecode --no-dev --python $(PYTHON)
	@touch $@

install-dev: $(UV)
	@$(UV) sync --quiet --locked --inexact --compile-bytecode $(EXTRAS) --python $(PYTHON)

# Tests whose programs are missing are skipped, and listed at the end. .ci/run installs them all.
test: install-dev
	PATH="$(CURDIR)/.tools/compose/bin:$$PATH" $(BIN)/pytest

# Kafka and Redis on loopback, in the background: eval "$(make -s services)"
services: install
	@$(BIN)/python -m deploy.local.servers start

services-stop:
	@$(BIN)/python -m deploy.local.servers stop

dashboard: install-dev
	$(BIN)/python deploy/grafana/dashboard.py

# The shipped weights: make weights DATA=folder-that-holds-streams
weights: install
	for weights in idf tf; do \
	  $(BIN)/newsecho calibrate $(addprefix $(DATA)/streams/,signal events factchecks claims-pt) --verify \
	    --precision 0.905 --weights $$weights --out shared/newsecho/scoring/weights/default-$$weights.json || exit; \
	done
	$(BIN)/newsecho calibrate $(addprefix $(DATA)/streams/,signal events factchecks claims-pt) --verify \
	  --model multilingual --out shared/newsecho/scoring/weights/multilingual-idf.json

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: $(UV)
	$(UV) lock
