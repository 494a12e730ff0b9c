# Every target installs what it needs; Python 3.11+ and make are enough to start.
PYTHON ?= python3
BIN := .venv/bin
UV_VERSION := 0.14.0
INSTALLED := .venv/.installed

# uv trusts only its bundled roots otherwise, which fails behind a private CA.
export UV_SYSTEM_CERTS := 1

# $(call protoc,folder) generates the gRPC code under that folder. The descriptor set keeps
# the comments, which the OpenAPI description is made from.
protoc = $(BIN)/python -m grpc_tools.protoc -I proto \
	--plugin=$(BIN)/protoc-gen-mypy --plugin=$(BIN)/protoc-gen-mypy_grpc \
	--python_out=$(1) --grpc_python_out=$(1) --mypy_out=quiet:$(1) --mypy_grpc_out=quiet:$(1) \
	--include_source_info --descriptor_set_out=$(1)/trawline/v1/schema.binpb \
	$(sort $(wildcard proto/trawline/v1/*.proto))

.PHONY: help install demo test lint proto proto-check pins stack-up stack-down compose-up chaos bench

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-12s %s\n", $$1, $$2}' Makefile

install: $(INSTALLED) ## Install Trawline and its development tools into .venv

demo: install ## Crawl a sample site and search it
	$(BIN)/trawline demo

test: lint ## Run the static checks, then the tests
	$(BIN)/python -m compileall -q core services ui cli
	$(BIN)/pytest --numprocesses 4 --dist loadgroup --no-loadscope-reorder

lint: proto-check ## Check style, types, import rules and generated code
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy --package deploy.stack
	$(BIN)/lint-imports

proto: install ## Generate the gRPC code from proto/
	@mkdir -p core/trawline/v1
	$(call protoc,core)

proto-check: install
	@fresh=$$(mktemp -d) && trap 'rm -r "$$fresh"' EXIT && mkdir -p "$$fresh/trawline/v1" && \
	$(call protoc,"$$fresh") && \
	diff -rq -x __init__.py -x __pycache__ "$$fresh/trawline/v1" core/trawline/v1 || \
	{ echo "The generated gRPC code is out of date: run 'make proto'." >&2; exit 1; }

pins: | $(BIN)/uv ## Write requirements.txt from pyproject.toml
	$(BIN)/uv pip compile -q pyproject.toml --all-extras --group dev --universal \
		--python-version 3.11 --no-header --no-annotate -o requirements.txt

stack-up: install ## Start Kafka, Redis and OpenSearch on loopback, without Docker
	$(BIN)/python -m deploy.stack up

stack-down: install ## Stop them, keeping their data in .stack
	$(BIN)/python -m deploy.stack down

compose-up: deploy/.env ## Start the cluster in Docker; options for `up` go in ARGS
	docker compose -f deploy/compose.yaml up --build --wait $(ARGS)
	@echo "Dashboard: http://127.0.0.1:8501. Its password and the API's token are in deploy/.env."

deploy/.env:
	@umask 077 && for name in TRAWLINE_TOKEN TRAWLINE_UI_PASSWORD GRAFANA_PASSWORD; do \
	echo "$$name=$$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"; done > $@

chaos: install ## Compare runs under 1,000 faults with undisturbed ones; options go in ARGS
	$(BIN)/python -m tests.chaos $(ARGS)

bench: install ## Run the benchmarks; options go in ARGS
	$(BIN)/python -m bench $(ARGS)

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || \
	{ echo "Trawline needs Python 3.11 or newer. Name one, as in: make PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q uv==$(UV_VERSION)

$(INSTALLED): requirements.txt pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -r requirements.txt -e .
	$(BIN)/python -m compileall -q core services ui cli
	@touch $@
