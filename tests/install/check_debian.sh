#!/usr/bin/env bash
# check_debian.sh FOLDER
# Runs the README's two commands on the committed sources in a minimal Debian 12, which debootstrap
# makes in FOLDER unless it is there. It needs root and about 10 GB.
set -euo pipefail
root=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
system=$(readlink -m "${1:?usage: check_debian.sh FOLDER}")

[[ -d $system ]] || debootstrap --variant=minbase bookworm "$system"
checkout=$(mktemp -d "$system/kullback-XXXXXX")
git -C "$root" archive HEAD | tar -x -C "$checkout"
cat >"$checkout/readme.sh" <<'END'
cd "$(dirname "$0")"
mount -t proc proc /proc
mount -t devpts -o ptmxmode=666 devpts /dev/pts
mount -t tmpfs shm /dev/shm
./dev run sweep examples/calls.csv --family poisson --grid lambda=4:16:0.1 | grep -F 'lambda = 10.7,'
./dev test
END

# The mounts belong to a namespace that ends with the commands.
unshare --mount env -i HOME=/root PATH=/usr/sbin:/usr/bin \
  chroot "$system" bash -euo pipefail "${checkout#"$system"}/readme.sh"
echo "debian: passed"
