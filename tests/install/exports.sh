#!/usr/bin/env bash
# exports.sh LIBRARY...: each may export its entry point and what the public headers name, no more.
set -euo pipefail
headers=$(dirname "$0")/../../include/kullback
public=$(sed 's|//.*||' "$headers"/*.hpp | grep -oE '\w+' | sort -u)

status=0
for library in "$@"; do
  symbols=$(nm --dynamic --defined-only --demangle --format=just-symbols "$library")
  test -n "$symbols"
  while read -r symbol; do
    [[ $symbol =~ ^(kullback_cuda_module|PyInit__core)$ ]] && continue
    name=${symbol#* for }
    name=${name#void }  # A template has its return type in front.
    name=${name%%[([]*}
    if [[ $name != kullback::* ]] || grep -oE '\w+' <<<"$name" | grep -vxF "$public" >/dev/null; then
      echo "$library exports $symbol"
      status=1
    fi
  done <<<"$symbols"
done
exit $status
