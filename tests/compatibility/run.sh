#!/usr/bin/env bash
# usage: tests/compatibility/run.sh BUILD_DIR WORK_DIR
# Holds today's build to each release, through that release's own examples and Fortran tests, in two ways:
#   sources    they compile against today's headers, modules and packages, and pass
#   binaries   built with the release's own headers and static Fortran libraries, they pass with today's libfundal.so
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
releases=(8216f80)
mkdir -p "$2"
work=$(cd "$2" && pwd)
cmake --install "$1" --prefix "$work/today" >/dev/null

for release in "${releases[@]}"; do
  if ! git -C "$root" cat-file -e "$release^{commit}" 2>/dev/null; then
    echo "skipped release $release: that commit is not in this clone"
    continue
  fi
  mkdir -p "$work/$release"
  git -C "$root" archive "$release" | tar -x -C "$work/$release"
  for way in sources binaries; do
    echo "-- release $release, $way"
    build=$work/$release-$way
    cmake -S "$root/tests/compatibility" -B "$build" -G Ninja -DRELEASE="$work/$release" -DWAY="$way" \
      -DCMAKE_PREFIX_PATH="$work/today" -DFUNDAL_TESTS=ON -DFUNDAL_MPI=ON >/dev/null
    cmake --build "$build" --parallel "$(nproc)"
    ctest --test-dir "$build" --output-on-failure --no-tests=error --parallel 2 --label-exclude large
  done
done
