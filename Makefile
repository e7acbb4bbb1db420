# The Pythons that every locked package has wheels for. uv finds one on this machine, or else downloads one.
# gensim, which only the tests use, has none for 3.14. PYTHON=... names an interpreter instead.
RUN_PYTHONS := cpython>=3.11,<3.15
DEV_PYTHONS := cpython>=3.11,<3.14
# Install extras to keep in .venv, such as EXTRAS="--all-extras".
EXTRAS ?= --extra plots
# Processes that run the tests.
WORKERS ?= 2
UV := .tools/bin/uv
BIN := .venv/bin
INSTALL := --quiet --frozen --inexact --no-dev --python '$(or $(PYTHON),$(RUN_PYTHONS))'

.PHONY: demo install install-dev test warm lint wheels lock services services-stop dashboard reference weights

demo: install
	@$(BIN)/newsecho demo

$(UV):
	@$(or $(PYTHON),python3) -m venv .tools
	@.tools/bin/pip install --quiet uv

install: .venv/installed

.venv/installed: pyproject.toml uv.lock | $(UV)
	@echo "Installing into .venv..." >&2
	@$(UV) sync $(INSTALL) --dry-run --no-build --no-install-project || { \
	  echo "newsecho cannot be installed here, for the reason above. It needs CPython 3.11 to 3.14, on Linux (x86-64" \
	    "or arm64, glibc 2.28 or later) or macOS 14 or later (Apple silicon). To name a Python: make PYTHON=/path/to/it." \
	    "Elsewhere, use the image in deploy/Dockerfile." >&2; exit 1; }
	@$(UV) sync $(INSTALL) --compile-bytecode
	@touch $@

install-dev: $(UV)
	@$(UV) sync --quiet --locked --inexact --compile-bytecode $(EXTRAS) --python '$(or $(PYTHON),$(DEV_PYTHONS))'

# Tests whose programs are missing are skipped, and listed at the end. .ci/run installs them all.
# Each worker takes whole files, has its own Kafka, and keeps to one thread, since idle ones spin.
test: warm
	PATH="$(CURDIR)/.tools/compose/bin:$$PATH" OMP_NUM_THREADS=1 \
	  $(BIN)/pytest --numprocesses $(WORKERS) --dist loadfile --no-loadscope-reorder --durations 15

# Builds the models, the kernels and the bytecode, so that the hundreds of processes that tests start need not.
warm: install-dev
	$(BIN)/python -m compileall -q shared services
	$(BIN)/newsecho demo > /dev/null

# Kafka and Redis on loopback, in the background: eval "$(make -s services)"
services: install
	@$(BIN)/python -m deploy.local.servers start

services-stop:
	@$(BIN)/python -m deploy.local.servers stop

dashboard: install-dev
	$(BIN)/python deploy/grafana/dashboard.py

reference: install
	$(BIN)/python docs/write_reference.py

# The shipped weights: make weights DATA=folder-that-holds-streams
STREAMS = $(addprefix $(DATA)/streams/,signal events factchecks crowded lookalikes reactions claims-pt)
FIT = $(BIN)/newsecho calibrate --from-scratch --precision 0.84 $(STREAMS)
weights: install
	$(FIT) --out shared/newsecho/scoring/weights/default-idf.json
	$(FIT) --weights tf --out shared/newsecho/scoring/weights/default-tf.json
	$(FIT) $(DATA)/streams/pt-to-en --model multilingual --out shared/newsecho/scoring/weights/multilingual-idf.json

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheels: $(UV)
	.ci/wheels

lock: $(UV)
	$(UV) lock
