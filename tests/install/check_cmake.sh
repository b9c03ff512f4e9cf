#!/usr/bin/env bash
# check_cmake.sh [release|fetch]...
# Builds the committed sources in a scratch folder, in the ways that docs/building.md gives.
set -euo pipefail
root=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git clone --quiet "$root" "$scratch/kullback"
cd "$scratch/kullback"
git checkout --quiet -B main

fail() { echo "check_cmake.sh: $1" >&2 && exit 1; }

release() {
  local prefix=$scratch/prefix
  cmake --preset release
  cmake --build --preset release
  cmake --install build/release --prefix "$prefix"
  cpack --preset release
  ls build/release/kullback-*.tar.gz
  "$prefix/bin/kullback" devices
  if ldd "$prefix/bin/kullback" | grep libfmt; then fail "the release needs fmt at run time"; fi
  tests/install/package.sh build/release cpp
  tests/install/exports.sh "$prefix"/lib*/libkullback*.so
}

fetch() {
  local parent=$scratch/parent
  cp -r tests/install/parent "$parent"
  cp examples/cpp/main.cpp "$parent"
  cmake -S "$parent" -B "$parent/build" -G Ninja "-DKULLBACK_URL=file://$PWD"
  cmake --build "$parent/build" --target my_program
  "$parent/build/my_program"

  if ninja -C "$parent/build" -t commands my_program | grep -F "$parent/main.cpp" |
    grep -E -- ' -(W|O|m|fopenmp|fvisibility|ffp-contract|fno-)'; then
    fail "kullback's flags reach its parent"
  fi
  ctest --test-dir "$parent/build" --show-only | grep -x 'Total Tests: 0'
  cmake --install "$parent/build" --prefix "$parent/prefix"
  if [[ -e $parent/prefix ]]; then fail "the parent installs kullback's files"; fi
}

(($# > 0)) || set -- release fetch
for way in "$@"; do
  case $way in
  release) release ;;
  fetch) fetch ;;
  *) fail "$way is not release or fetch" ;;
  esac
  echo "$way: passed"
done
