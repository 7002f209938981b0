name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"] # the oldest that we support, and Colab's
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install PyTorch without CUDA
        run: |
          python -m venv .venv
          pipx run uv pip install --torch-backend cpu --constraint constraints.txt torch
      - name: Install
        run: make .venv/test-installed
      - name: Fetch Multi30k, without which its tests are skipped
        run: |
          .venv/bin/aiayn data multi30k > /dev/null
          .venv/bin/aiayn data multi30k --src fr > /dev/null
      - run: make test
        env:
          CHROME_BIN: google-chrome # the runner's Chromium has no usable sandbox

  package:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
    env:
      OMP_NUM_THREADS: "1"
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install --constraint constraints.txt --editable ".[book,test]"
      - run: python -m pytest --ignore tests/book --ignore tests/benchmarks --ignore tests/tools

  scripts:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - run: make lint-js
