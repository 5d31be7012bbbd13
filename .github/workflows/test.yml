name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  CMAKE_ARGS: -DLLAVA_BUILD=OFF -DGGML_NATIVE=OFF -DGGML_METAL=OFF # a cached build must run on any runner

jobs:
  suite:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: ${{ matrix.python }}
          activate-environment: true
          enable-cache: true
          cache-dependency-glob: requirements.lock
      - uses: actions/cache@v4
        with:
          path: |
            .models
            ~/.cache/huggingface
          key: models-${{ runner.os }}-${{ hashFiles('tests/support/smollm.py') }}
      - run: uv pip install -r requirements.lock -e .
      - run: pytest -ra -n auto --dist loadfile

  checks:
    strategy:
      fail-fast: false
      matrix:
        target: [lint, wheels, test-lowest]
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make ${{ matrix.target }}
