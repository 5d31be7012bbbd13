PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
export PATH := $(CURDIR)/$(BIN):$(PATH)
# llama.cpp's image and audio code is not used, and is slow to compile.
export CMAKE_ARGS ?= -DLLAVA_BUILD=OFF

.PHONY: demo test test-windows test-lowest wheels lint bench docs lock

demo: $(INSTALLED)
	@model=$$($(BIN)/python -m tests.support.smollm 360M) && set -x && \
	enzyme init examples/vault --model "$$model" --time-limit 0.1 && \
	digest ask -p examples/vault --model "$$model" "What's left to do on Quay Street?" && \
	digest ask -p examples/vault --model "$$model" "What is Odile's dog called?"

test: lint
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

# The suite on a real Windows Python under Wine. See docs/installing.md.
test-windows: $(INSTALLED)
	$(BIN)/python -c "from enzyme.models.embedder.source import Request, find_source; find_source(Request())"
	tests/installing/wine.sh -m pytest -ra $(ONLY)

# The suite with each dependency at the lower bound in pyproject.toml. requirements.lock holds the highest.
test-lowest: $(INSTALLED)
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip install --quiet --python .venv/lowest --resolution lowest-direct -e '.[documents,mcp]'
	$(BIN)/uv pip install --quiet --python .venv/lowest gguf hypothesis openai pytest
	.venv/lowest/bin/pytest -ra --ignore tests/test_modal_llama.py $(ONLY)

wheels: $(INSTALLED)
	$(BIN)/python -m tests.installing.wheels

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# SETS names a folder of labelled vaults; without it, one is generated. ONLY picks parts. See docs/benchmarks.md.
bench: $(INSTALLED) .venv/peers/installed
	$(BIN)/python -m tests.benchmarks --peers .venv/peers/bin/python $(if $(SETS),--sets "$(SETS)") \
		$(if $(LLAMA_CPP),--llama-cpp "$(LLAMA_CPP)") $(if $(AGAINST),--against "$(AGAINST)") $(ONLY)

docs: $(INSTALLED)
	$(BIN)/python -m tests.support.reference > docs/commands.md

lock: $(INSTALLED)
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev pyproject.toml -o requirements.lock

$(INSTALLED): requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	@echo "Installing. The first time, llama-cpp-python takes about five minutes to compile."
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.lock -e .
	@touch $@

# Copied, not linked: NLTK does not read hard-linked data files.
.venv/peers/installed: tests/benchmarks/peers.txt | $(INSTALLED)
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/peers
	$(BIN)/uv pip install --quiet --python .venv/peers/bin/python --compile-bytecode --link-mode copy -r $<
	@touch $@
