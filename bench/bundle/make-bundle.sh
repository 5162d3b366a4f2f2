#!/usr/bin/env bash
# Gathers a build and its wheel into a folder that runs on a GPU machine with no package manager.
# docs/benchmarks.md lists what that machine needs. Usage: make-bundle.sh BUILD WHEEL BUNDLE
# With ALLOW_CPU_ONLY set it takes a build without CUDA, which serves only to test the bundle.
set -euo pipefail
build=$1
wheel=$2
bundle=$3
most_mib=60
source=$(cd "$(dirname "$0")/../.." && pwd)

report=$("$build/bin/advgpu" doctor --device cpu)
if [[ $report != *'built with CUDA'* ]]; then
  echo "$build is CPU-only: a bundle for a GPU needs a build with nvcc" >&2
  [[ -n ${ALLOW_CPU_ONLY:-} ]] || exit 1
fi
rm -rf "$bundle"
mkdir -p "$bundle"/{bin,examples,lib}
programs=(bin/{advgpu,advgpu_bench,kernel_tests,cli_tests})
for example in "$source"/examples/*.cpp; do
  name=$(basename "$example" .cpp)
  # Only a CPU-only build may lack an example, since some of them call CUDA.
  [[ $report != *'built with CUDA'* && ! -e $build/bin/$name ]] || programs+=("examples/$name")
done
for program in "${programs[@]}"; do
  strip -o "$bundle/$program" "$build/bin/${program#*/}"
  ldd "$build/bin/${program#*/}"
done | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread)\.so/ { print $1, $3 }' | sort -u |
  while read -r name path; do strip -o "$bundle/lib/$name" "$path"; done

# The package finds the same libraries in lib, so it needs no copies of its own.
python3 -m zipfile -e "$wheel" "$bundle/python"
rm -rf "$bundle/python/advgpu/lib"

cp "$source"/bench/bundle/{run,benchmark,paths.sh,beside_torch.py} "$bundle/"
(cd "$source" && tar c bench/*.py bench/{peers,suite}/*.py examples/*.py) | tar x -C "$bundle"
git -C "$source" describe --always --dirty >"$bundle/commit" 2>/dev/null || echo unknown >"$bundle/commit"
"$build/bin/advgpu" generate planted -o "$bundle/data" --nodes 20000 --communities 20 --degree 10 --mixing 0.4
"$build/bin/advgpu" generate planted -o "$bundle/data/small" --nodes 400 --communities 4 --degree 10 --mixing 0.2

size=$(du -sm "$bundle" | cut -f1)
if ((size >= most_mib)); then
  echo "$bundle is $size MiB, and must stay under $most_mib MiB" >&2
  exit 1
fi
echo "$bundle is $size MiB. Copy it to a GPU machine, and run $(basename "$bundle")/run there."
