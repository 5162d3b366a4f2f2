#!/usr/bin/env bash
# Uses the library in each way that docs/install.md gives. Usage: run.sh BUILD [CMAKE_FLAG...]
# With ccache as CMake's launcher and the flags that BUILD has, the library is not compiled again.
set -euo pipefail
cd "$(dirname "$0")/../.."
root=$PWD
build=$(realpath "$1")
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CMAKE_BUILD_PARALLEL_LEVEL=${JOBS:-$(nproc)} CMAKE_GENERATOR=Ninja
cd "$work"

step() { echo "== $1 (at $SECONDS s)"; }
fail() { echo "FAILED: $*" >&2 && exit 1; }
writes_the_vectors() { rm -f vectors.txt && "$1" && cmp vectors.txt expected.txt; }

step "The package, unpacked away from the checkout"
name=$(sed -n 's/^set(CPACK_PACKAGE_FILE_NAME "\(.*\)")$/\1/p' "$build/CPackConfig.cmake")
prefix=$work/moved
mkdir "$prefix"
tar -xzf "$build/$name.tar.gz" -C "$prefix" --strip-components 1
"$prefix/bin/advgpu" generate planted -o . --nodes 300
"$prefix/bin/advgpu" train edges.tsv -o expected.txt --dim 64
[[ $(head -1 expected.txt) == "300 64" ]] || fail "the command wrote no vectors"
outside=$(ldd "$prefix/bin/advgpu" | grep '=>' | grep -vF "=> $prefix/" |
  grep -vE 'lib(c|m|z|gcc_s|stdc\+\+)\.so' || true)
[[ -z $outside ]] || fail "these are not carried: $outside"
! grep -rIlF "$root" "$prefix"/lib*/ || fail "those files name the checkout"
for licence in libfmt-dev libhwy-dev libminizip-dev; do
  [[ -s $prefix/share/doc/advgpu/licences/$licence.txt ]] || fail "no licence for $licence"
done

step "Its exports are what the headers mark, both ways"
library=$(find "$prefix" -name libadvgpu.so)
symbols=$(nm -DC --defined-only --format=just-symbols "$library" | sed -E 's/^(typeinfo|vtable).* for //')
! grep -v '^advgpu::' <<<"$symbols" || fail "those symbols are not the library's own"
differ=$(diff <(sed -E 's/^advgpu::(detail::)?(\w+).*/\2/' <<<"$symbols" | sort -u) \
  <(cat "$prefix"/include/advgpu/*.hpp | grep -v '#define' |
    grep -ozP '(class|struct) ADVGPU_API \K\w+|(?<!class |struct )ADVGPU_API [^(;]*?\K\w+(?=\()' | tr '\0' '\n' | sort -u)) ||
  fail "exported (<) or declared (>) alone: $differ"

step "Plain g++ with pkg-config, and every header with no other"
(cd "$prefix/include" && printf '#include <%s>\n' advgpu/*.hpp) >headers.cpp
read -ra flags < <(PKG_CONFIG_PATH=$(dirname "$library")/pkgconfig pkg-config --cflags --libs advgpu)
g++ -std=c++20 -Wall -Werror -include headers.cpp -MD -MF used.d "$root/examples/file_to_vectors.cpp" \
  -o plain "${flags[@]}"
! grep -E '/(fmt|hwy|nlohmann|eigen3|cuda[^/]*)/' used.d || fail "a public header needs those"
writes_the_vectors ./plain

step "find_package, on the examples"
cmake -S "$prefix/share/doc/advgpu/examples" -B examples -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
cmake --build examples
writes_the_vectors examples/file_to_vectors
examples/custom_loop | awk '{ print } $NF > 80 { learnt = 1 } END { exit !learnt }'
if [[ $name == *cuda* ]]; then
  examples/gpu_service | grep -E 'needs a GPU|nearest to'
  examples/recorded_loop | grep -E 'needs a GPU|the loss went'
fi

# The parent's own compile command has only the library's folder and standard, and it has no tests.
leaves_the_parent_alone() {
  local command
  command=$(ninja -C "$1" -t commands CMakeFiles/app.dir/main.cpp.o)
  ! grep -E ' -(W|f|isystem|D[^N])' <<<"$command" || fail "flags reached the parent"
  ctest --test-dir "$1" -N | grep -x 'Total Tests: 0' || fail "tests reached the parent"
  ! ninja -C "$1" -t targets all | grep -E 'advgpu_(cli|bench)' || fail "more than the library is built"
}

step "add_subdirectory"
parent=$build-parent # As deep as BUILD, so that ccache sees the same paths.
cmake -S "$root/tests/consumer" -B "$parent" -DFOLDER="$root" -DCMAKE_BUILD_TYPE=Release \
  -DADVGPU_CUDA="$([[ $name == *cuda* ]] && echo ON || echo OFF)" "$@" >/dev/null
leaves_the_parent_alone "$parent"
cmake --build "$parent" | tail -1
writes_the_vectors "$parent/app"

# After the download it is add_subdirectory, at paths that no cache knows, so the library is not built.
step "FetchContent, of the last commit, with no build type"
cmake -S "$root/tests/consumer" -B fetched -DURL="file://$root" -DTAG="$(git -C "$root" rev-parse HEAD)" \
  -DADVGPU_CUDA=OFF >/dev/null
leaves_the_parent_alone fetched
ninja -C fetched CMakeFiles/app.dir/main.cpp.o
[[ $(ninja -C fetched -t commands advgpu | grep cpu/tile_step.cpp.o.d) == *" -O3 "* ]] ||
  fail "the kernels would not be optimised"
step "Passed"
