#!/usr/bin/env bash
# Checks the format and style of all code. clang-tidy reads the CUDA kernels as the host C++ that
# the simulator compiles, and reads sources in batches, since the system headers take most of its time.
set -euo pipefail
cd "$(dirname "$0")/.."

git ls-files -z '*.cpp' '*.hpp' '*.h' '*.cu' '*.cuh' | xargs -0 clang-format-19 --dry-run --Werror

build/python/bin/pip install -q 'ruff>=0.6' 'mypy>=1.11' 'nanobind>=3.1,<4'
build/python/bin/ruff format --check
build/python/bin/ruff check
build/python/bin/mypy

cmake --preset lint -DADVGPU_PYTHON=ON -DPython_EXECUTABLE="$PWD/build/python/bin/python" --log-level=WARNING
run-clang-tidy-19 -quiet -p build/lint -j "${JOBS:-$(nproc)}" '^(?!.*/nanobind-static)' 2>&1 |
  grep -vE '^(clang-tidy|[0-9]+ warnings? generated|$)'
