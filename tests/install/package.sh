#!/usr/bin/env bash
# package.sh BUILD_FOLDER EXAMPLE [CMAKE_ARGUMENT...]
# Installs a build, moves the install, and builds and runs one of examples/ against it, all outside
# the checkout. The plain example takes the archive, and may not look for CUDA.
set -euo pipefail
root=$(readlink -f "$(dirname "$0")/../..") build=$(readlink -f "$1") example=$2
options=("${@:3}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

if [[ $example == cpp ]]; then
  cpack --config "$build/CPackConfig.cmake" -B packed
  tar -xzf packed/kullback-*.tar.gz
  version=$(echo kullback-* | cut -d- -f2)
  mv kullback-* 'moved prefix'
  'moved prefix/bin/kullback' --version | grep -Fw "$version"
  'moved prefix/bin/kullback' sweep "$root/examples/calls.csv" --family poisson \
    --grid lambda=4:16:0.1 | grep -F 'lambda = 10.7,'
  options+=(-DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON --no-warn-unused-cli)
else
  cmake --install "$build" --prefix installed
  mv installed 'moved prefix'
fi

paths=$(cat 'moved prefix'/lib*/cmake/kullback/* && objdump -p 'moved prefix/bin/kullback')
if grep -F -e "$root" -e "$build" -e "$scratch" <<<"$paths"; then
  echo "package.sh: the install depends on the paths above" >&2
  exit 1
fi

cp -r "$root/examples/$example" project
cmake -S project -B project/build "-DCMAKE_PREFIX_PATH=$scratch/moved prefix" "${options[@]}"
cmake --build project/build
ldd "project/build/${example}_example" | grep -F "$scratch/moved prefix"
if objdump -p 'moved prefix'/lib*/libkullback.so | grep -E 'NEEDED.*lib(cuda|cublas)'; then
  echo "package.sh: the library cannot load without the above" >&2
  exit 1
fi

status=0
"project/build/${example}_example" || status=$?
if ((status == 77)) && [[ -v KULLBACK_REQUIRE_DEVICE ]]; then status=1; fi
exit $status
