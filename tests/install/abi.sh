#!/usr/bin/env bash
# usage: tests/install/abi.sh BUILD_DIR [--record]
# Holds fundal.h to libfundal.abi: functions may be added, but none removed or changed. --record renews the baseline
# after an addition, or after a field has been appended to a struct that begins with its size.
#
# The library has no debug information in a release build, so a stand-in is compiled from the header, with a body for
# each function that the real library exports. It also shows abidiff the constants and the heap's layout.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
baseline=$root/tests/install/libfundal.abi
mkdir -p "$1/abi"
cd "$1/abi"

{
  echo '#include <fundal_heap.h>'
  nm --dynamic --defined-only --format=just-symbols ../lib/libfundal.so | while read -r name; do
    cc -E -P "$root/include/fundal.h" | tr '\n' ' ' | grep -oE "[a-z0-9_* ]+ $name(\([^;]*\))?;" |
      sed -E 's/^ *extern//; s/\);$/) { __builtin_trap(); }/'
  done
  cc -E -P "$root/include/fundal_heap.h" | grep -oE 'FUNDAL_[A-Z_]+ = ' | while read -r name _; do
    echo "enum { ${name}_VALUE = $name } fundal_constant_$name;"
  done
} >stand_in.c
cc -g -shared -fPIC -I"$root/include" stand_in.c -o stand_in.so

if [ "${2:-}" = --record ]; then
  abidw --no-corpus-path --no-comp-dir-path --no-show-locs --no-architecture --no-elf-needed --short-locs stand_in.so >"$baseline"
else
  abidiff --no-added-syms --no-architecture "$baseline" stand_in.so
  echo "The C ABI matches its baseline."
fi
