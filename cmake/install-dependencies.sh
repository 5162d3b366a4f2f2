#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages that are missing.
# Usage: install-dependencies.sh [test] [python] [lint] [fuzz] [ccache]
# The CUDA Toolkit is not among them: without nvcc the build is CPU-only.
set -euo pipefail

packages=(cmake g++ libcli11-dev libeigen3-dev libfast-float-dev libfmt-dev libhwy-dev
  libminizip-dev libopenmpi-dev librandom123-dev ninja-build nlohmann-json3-dev openmpi-bin pkgconf
  zlib1g-dev)
for group in "$@"; do
  case $group in
    test)
      packages+=(libbenchmark-dev libboost-context-dev libgmock-dev libgtest-dev liblinear-dev
        librapidcheck-dev python3)
      command -v nvcc >/dev/null || packages+=(libthrust-dev) # The CUDA Toolkit has its own.
      # Ubuntu's chromium is a snap. Without one, the report's browser test is skipped.
      if grep -qsx ID=debian /etc/os-release; then packages+=(chromium); fi
      ;;
    python) packages+=(git python3-dev python3-venv) ;;
    lint) packages+=(clang-format-19 clang-tidy-19 libclang-rt-19-dev) ;;
    fuzz) packages+=(clang-19 libclang-rt-19-dev llvm-19) ;; # LLVM names the lines of a crash.
    ccache) packages+=(ccache) ;;
    *) echo "unknown group: $group" >&2 && exit 2 ;;
  esac
done

if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian or Ubuntu, so make sure of the equivalents of: ${packages[*]}" >&2
  exit 0
fi

missing=()
for package in "${packages[@]}"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

as_root=()
((EUID == 0)) || as_root=(sudo)
echo "Installing ${missing[*]}"
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
