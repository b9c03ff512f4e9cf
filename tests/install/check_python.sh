#!/usr/bin/env bash
# check_python.sh [checkout|dask|wheel|sdist|git]...
# Installs the committed sources in a new environment, in the ways that docs/building.md gives, and
# uses the package from another folder. Each way compiles the library.
set -euo pipefail
root=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git clone --quiet "$root" "$scratch/kullback"
url=file://$scratch/kullback
version=$(grep -oP 'project\(kullback VERSION \K[0-9.]+' "$scratch/kullback/CMakeLists.txt")
unset PYTHONPATH
export PATH=$scratch/venv/bin:$PATH

fail() { echo "check_python.sh: $1" >&2 && exit 1; }

install() {
  case $1 in
  checkout) pip install . ;;
  dask) pip install '.[dask]' && python -c 'import dask.array, distributed' ;;
  wheel)
    pip wheel --no-deps --wheel-dir dist .
    pip install dist/kullback-*.whl
    ;;
  sdist)
    pip install build
    python -m build --sdist
    pip install dist/kullback-*.tar.gz
    ;;
  git) pip install "git+$url" ;;
  *) fail "$1 is not checkout, dask, wheel, sdist or git" ;;
  esac
}

(($# > 0)) || set -- checkout dask wheel sdist git
for way in "$@"; do
  cd "$scratch/kullback"
  rm -rf "$scratch/venv"
  hash -r
  python3 -m venv "$scratch/venv"
  install "$way"

  cd "$scratch/venv"
  python "$root/examples/call_centre.py" | grep -F 'Fitted rate: 10.71'
  kullback sweep "$root/examples/calls.csv" --family poisson --grid lambda=4:16:0.1 |
    grep -F 'lambda = 10.7,'
  kullback devices

  kullback --version | grep -Fw "$version"
  python -c 'import kullback; print(kullback.__version__)' | grep -Fx "$version"
  pip show kullback | grep -Fx "Version: $version"

  package=$(echo lib/python*/site-packages/kullback)
  test -f "$package/py.typed" -a -f "$package/_core.pyi"
  "$root/tests/install/exports.sh" "$package"/*.so "$package"/lib/*.so
  allowed='^(libkullback|libstdc\+\+|libgomp|libgcc_s|libm|libc|ld-linux.*|libcudart|libcublas)\.so'
  # The command alone reads gzip.
  needed=$({
    objdump -p bin/kullback | grep -Fv libz.so
    objdump -p "$package"/*.so "$package"/lib/*.so
  } | awk '/NEEDED/ {print $2}')
  if grep -Ev "$allowed" <<<"$needed"; then fail "the package needs the libraries above"; fi
  cuda=$package/lib/libkullback_cuda.so
  if [[ -f $cuda ]] && objdump -p "$cuda" | grep -w RUNPATH; then
    fail "LD_LIBRARY_PATH would come before NVIDIA's wheels"
  fi
  echo "$way: passed"
done
