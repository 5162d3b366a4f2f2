#!/usr/bin/env bash
# Usage: check.sh CHECK ARGUMENT...
set -euo pipefail

fail() { echo "FAILED: $*" >&2 && exit 1; }

# The loader takes an empty entry of the run path for the current folder.
no_library_comes_from_the_current_folder() {
  local file path
  for file in "$@"; do
    path=$(readelf --dynamic "$file" | sed -nE 's/.*\(R(UN)?PATH\).*\[(.*)\]/:\2:/p')
    [[ $path != *:[!/$]* ]] || fail "$file has an empty or relative entry in its run path: $path"
  done
}

an_nvcc_that_rejects_the_compiler_is_named() {
  local cmake=$1 module=$2 said
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cat >"$work/nvcc" <<'END'
#!/bin/sh
[ "$1" = --version ] && echo "Cuda compilation tools, release 12.0" && exit
echo "unsupported GNU version" >&2 && exit 1
END
  chmod +x "$work/nvcc"
  printf 'cmake_minimum_required(VERSION 3.22)\nproject(probe NONE)\ninclude("%s")\n' "$module" \
    >"$work/CMakeLists.txt"
  said=$(CUDACXX=$work/nvcc "$cmake" -S "$work" -B "$work/build" -G Ninja -DADVGPU_CUDA=ON 2>&1)
  [[ $said == *"CPU-only, because $work/nvcc cannot"*CUDAHOSTCXX*"unsupported GNU version"* ]] ||
    fail "CMake said: $said"
}

# ptxas may still fuse a product that has no rounding mode of its own.
walks_fuse_no_product() {
  grep -q 'mul\.rn\.f32' "$1" || fail "$1 has no product"
  ! grep -E '\b(fma\.[a-z.]*|mul\.)f(32|64)' "$1" || fail "those products can be fused"
}

"$@"
