#!/usr/bin/env bash
# Installs the package in a new environment outside the checkout, and uses it there.
# usage: check_install.sh [wheel|directory|git]...    (wheel by default; each compiles the library)
set -euo pipefail
root=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH

for way in "${@:-wheel}"; do
  python3 -m venv --clear venv
  case $way in
    wheel)
      venv/bin/pip wheel --quiet --no-deps --wheel-dir dist "$root"
      venv/bin/pip install --quiet dist/kullback-*.whl
      ;;
    directory) venv/bin/pip install --quiet "$root" ;;
    git) venv/bin/pip install --quiet "git+file://$root" ;;
    *) echo "check_install.sh: $way is not wheel, directory or git" >&2 && exit 2 ;;
  esac

  venv/bin/python "$root/examples/call_centre.py" | grep 'Fitted rate: 10.71'
  venv/bin/kullback sweep "$root/examples/calls.csv" --family poisson --grid lambda=4:16:0.1 |
    grep -F 10.7
  venv/bin/kullback devices

  package=$(echo venv/lib/python*/site-packages/kullback)
  test -f "$package/py.typed" -a -f "$package/_core.pyi"
  allowed='^(libkullback|libstdc\+\+|libgomp|libgcc_s|libm|libc|ld-linux.*|libcudart|libcublas)\.so'
  needed=$(objdump -p venv/bin/kullback "$package"/*.so "$package"/lib/*.so | awk '/NEEDED/ {print $2}')
  if grep -Ev "$allowed" <<<"$needed"; then
    echo "check_install.sh: the package needs the libraries above at run time" >&2
    exit 1
  fi
  echo "$way: passed"
done
