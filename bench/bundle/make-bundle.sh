#!/usr/bin/env bash
# Gathers a build into a folder that runs on a GPU machine with no package manager. It needs a driver
# and a C library there, Python for the benchmarks, and cuBLAS and cuSPARSE for the autoencoders.
# Usage: make-bundle.sh BUILD BUNDLE
set -euo pipefail
build=$1
bundle=$2
most_mib=60

report=$("$build/bin/advgpu" doctor --device cpu)
if [[ $report != *'built with CUDA'* ]]; then
  echo "$build is CPU-only: the bundle needs a build with nvcc" >&2
  exit 1
fi
rm -rf "$bundle"
mkdir -p "$bundle"/{bin,lib}
for program in advgpu advgpu_bench kernel_tests cli_tests; do
  strip -o "$bundle/bin/$program" "$build/bin/$program"
  ldd "$build/bin/$program"
done | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread)\.so/ { print $1, $3 }' | sort -u |
  while read -r name path; do strip -o "$bundle/lib/$name" "$path"; done
source=$(cd "$(dirname "$0")/../.." && pwd)
cp "$source"/bench/bundle/{run,benchmark,paths.sh} "$bundle/"
(cd "$source" && tar c bench/*.py bench/{peers,suite}/*.py) | tar x -C "$bundle"
git describe --always --dirty >"$bundle/commit" 2>/dev/null || echo unknown >"$bundle/commit"
"$build/bin/advgpu" generate planted -o "$bundle/data" --nodes 20000 --communities 20 --degree 10 --mixing 0.4

size=$(du -sm "$bundle" | cut -f1)
echo "$bundle is $size MiB. Copy it to a GPU machine, and run $(basename "$bundle")/run there."
((size < most_mib))
