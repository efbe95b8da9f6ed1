# Builds, tests and makes wheels on the three systems.
name: build

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {name: tests, command: .ci/run}
          - {name: wheels, command: tools/dev wheel}
    name: Linux, ${{ matrix.name }}
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      options: --init --security-opt seccomp=unconfined # the sanitizers turn off address randomisation
    timeout-minutes: 90
    steps:
      - run: |
          apt-get update
          apt-get install --yes --no-install-recommends bzip2 ca-certificates git
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # tests/released builds the earlier releases
      - uses: mamba-org/setup-micromamba@v2
        if: matrix.name == 'wheels'
      - run: ${{ matrix.command }}
      - uses: actions/upload-artifact@v4
        if: matrix.name == 'wheels'
        with:
          name: wheels-linux
          path: dist

  others:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {name: macOS, runner: macos-15, cc: clang, cxx: clang++}
          - {name: Windows, runner: windows-2022, cc: gcc, cxx: g++}
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    env:
      CC: ${{ matrix.cc }}
      CXX: ${{ matrix.cxx }}
      CMAKE_GENERATOR: Ninja
      MACOSX_DEPLOYMENT_TARGET: "13.3"
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: msys2/setup-msys2@v2
        id: msys2
        if: matrix.name == 'Windows'
        with:
          msystem: UCRT64
          install: mingw-w64-ucrt-x86_64-gcc
      # Only the compiler is MSYS2's. The wheel is for python.org's CPython.
      - if: matrix.name == 'Windows'
        env:
          MSYS2: ${{ steps.msys2.outputs.msys2-location }}
        run: printf '%s\\ucrt64\\bin\n' "$MSYS2" >>"$GITHUB_PATH"
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install cmake ninja numpy
      - name: Build
        run: |
          cmake --preset release -DLAZYPLUG_DEPENDENCIES=FETCH
          cmake --build --preset release
      - name: Test
        run: |
          ctest --preset release --parallel 3
          build/release/bin/quantize_checkpoint
      - name: Make the wheel, and use it
        run: |
          python -m pip wheel --verbose --no-deps --wheel-dir dist -C cmake.define.LAZYPLUG_DEPENDENCIES=FETCH .
          python -m pip install dist/*.whl
          cd "$RUNNER_TEMP"
          plugcheck "$(python -c 'import lazyplug; print(lazyplug.plugin_dir())')"
          python -c '
          import numpy as np
          from lazyplug.plugins import kernel
          codes = np.arange(-32, 32, dtype=np.int8).reshape(8, 8)
          np.testing.assert_array_equal(kernel.int_mm(codes, codes), codes.astype(np.int32) @ codes)'
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.name }}
          path: dist
