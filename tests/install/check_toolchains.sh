#!/usr/bin/env bash
# check_toolchains.sh [libraries|cuda-VERSION|cuda-newest]...
# Builds the working tree with conda-forge's packages, which micromamba installs. `libraries` builds
# and tests with the newest Highway, fmt, Boost and CLI11; the others compile the CUDA back end.
#
# Environments stay in KULLBACK_TOOLCHAINS and builds in build/toolchains; delete one to renew it.
# CUDAARCHS, KULLBACK_INSTRUCTION_SETS and CMAKE_BUILD_PARALLEL_LEVEL make a run lighter.
set -euo pipefail
root=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
environments=${KULLBACK_TOOLCHAINS:-${XDG_CACHE_HOME:-$HOME/.cache}/kullback/toolchains}

fail() { echo "check_toolchains.sh: $1" >&2 && exit 1; }

install() {
  if [[ ! -f $prefix/installed ]]; then
    command -v micromamba >/dev/null || fail "micromamba is not on the path"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
    touch "$prefix/installed"
  fi
  for package in "$@"; do basename "$prefix/conda-meta/${package%=*}"-[0-9]*.json .json; done
}

configure() {
  local options=()
  if command -v ccache >/dev/null; then options=(-DCMAKE_{CXX,CUDA}_COMPILER_LAUNCHER=ccache); fi
  cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING --no-warn-unused-cli \
    -U CMAKE_CUDA_ARCHITECTURES -U KULLBACK_INSTRUCTION_SETS "${options[@]}" "$@"
}

libraries() {
  install libhwy fmt libboost-devel cli11
  # Each by its own folder, and fmt compiled in, so that the system's C++ and OpenMP libraries serve.
  configure -DKULLBACK_CUDA=OFF -DKULLBACK_EMBED_FMT=ON \
    ${KULLBACK_INSTRUCTION_SETS:+"-DKULLBACK_INSTRUCTION_SETS=$KULLBACK_INSTRUCTION_SETS"} \
    "-DKULLBACK_HIGHWAY_INCLUDE_DIR=$prefix/include" -D{fmt,Boost,CLI11}_ROOT="$prefix"
  cmake --build "$build"
  if ninja -C "$build" -t deps | grep -E '/usr/include/(hwy|fmt|boost|CLI)/' | sort -u | grep .; then
    fail "the system's headers above were used"
  fi
  ctest --test-dir "$build" --output-on-failure --label-exclude cuda --no-tests=error \
    --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}

cuda() {
  local packages=(cuda-nvcc-impl cuda-cudart-dev libcublas-dev cuda-cccl)
  [[ $1 == newest ]] || packages+=("cuda-version=$1")
  install "${packages[@]}"
  local toolkit=$prefix/targets/x86_64-linux
  PATH=$PATH:$prefix/bin configure -DBUILD_TESTING=OFF -DKULLBACK_COMMAND=OFF \
    "-DCMAKE_CUDA_COMPILER=$prefix/bin/nvcc" "-DCUDAToolkit_ROOT=$toolkit"
  cmake --build "$build" --target kullback_cuda
  "$root/tests/install/exports.sh" "$build/lib/libkullback_cuda.so"
}

(($# > 0)) || set -- libraries cuda-12.0 cuda-12.4 cuda-newest
for part in "$@"; do
  prefix=$environments/$part
  build=$root/build/toolchains/$part
  SECONDS=0
  case $part in
  libraries) libraries ;;
  cuda-*) cuda "${part#cuda-}" ;;
  *) fail "$part is not libraries, cuda-VERSION or cuda-newest" ;;
  esac
  echo "$part: passed in $SECONDS s"
done
