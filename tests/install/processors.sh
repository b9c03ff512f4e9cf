#!/usr/bin/env bash
# processors.sh BIN: runs the programs of a build with every instruction set as older processors would.
# One instruction that they lack, in a static initialiser or a shared inline function, ends a program.
set -euo pipefail
shopt -s nullglob
bin=$1
examples=$(dirname "$0")/../../examples
command -v qemu-x86_64 >/dev/null || { echo "qemu-x86_64 is not installed" && exit 77; }
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() { echo "processors.sh: $model: $1" >&2 && exit 1; }
emulate() { qemu-x86_64 -cpu "$model,check=off" "$@"; }
run() { emulate "$bin/kullback" "$@" --device cpu >/dev/null || fail "$* failed"; }

# Enough rows and values for the products, the filter and the vector sort.
awk 'BEGIN { for (i = 0; i < 300; ++i) for (j = 1; j <= 40; ++j)
  printf "%.4f%s", 0.1 + rand(), j < 40 ? "," : "\n" }' >"$scratch/rows.csv"
awk 'BEGIN { for (i = 0; i < 300; ++i) print 0.1 + rand() * rand() }' >"$scratch/values.csv"

# try MODEL WIDEST LACKING...
try() {
  local model=$1 isa program status
  emulate "$bin/kullback" devices | grep -F "$2," || fail "the command did not choose $2"
  for measure in kl js; do
    run compare "$scratch/rows.csv" "$scratch/rows.csv" --measure $measure --verify
    run pairwise "$scratch/rows.csv" --measure $measure
    run nearest "$scratch/rows.csv" --measure $measure
    run sweep "$examples/calls.csv" --family poisson --grid lambda=4:16:0.1 --measure $measure --verify
  done
  run fit "$examples/calls.csv" --family negative_binomial --verify
  run fit "$scratch/values.csv" --family gamma --verify
  for isa in "${@:3}"; do
    for program in "$bin"/*_"$isa"_test; do
      status=0
      emulate "$program" || status=$?
      ((status == 77)) || fail "$program gave status $status, and did not skip"
    done
  done
  for program in "$bin"/*_"$2"_test; do
    emulate "$program" --gtest_list_tests >/dev/null || fail "$program does not start"
  done
}

try core2duo baseline avx2 avx512
try Haswell avx2 avx512
