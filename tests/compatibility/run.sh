#!/usr/bin/env bash
# usage: tests/compatibility/run.sh BUILD_DIR WORK_DIR
# Compiles the last release's examples and tutorial, unchanged, against today's install, and runs them.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
release=ee94c2b
if ! git -C "$root" cat-file -e "$release:examples/tutorial"; then
  echo "The examples of the last release, commit $release, are not in this clone. Fetch its whole history." >&2
  exit 1
fi
mkdir -p "$2/release"
work=$(cd "$2" && pwd)
git -C "$root" archive "$release" | tar -x -C "$work/release"
cmake --install "$1" --prefix "$work/today" >/dev/null

cmake -S "$root/tests/compatibility" -B "$work/build" -G Ninja -DRELEASE="$work/release" \
  -DCMAKE_PREFIX_PATH="$work/today" -DFUNDAL_TESTS=ON -DFUNDAL_FORTRAN=ON -DFUNDAL_MPI=ON >/dev/null
cmake --build "$work/build" --parallel "$(nproc)"
ctest --test-dir "$work/build" --output-on-failure --no-tests=error --parallel 2
