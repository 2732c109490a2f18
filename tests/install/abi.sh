#!/usr/bin/env bash
# usage: tests/install/abi.sh BUILD_DIR [--record]
# Holds the C headers to libfundal.abi. --record renews that baseline, which is right only after a name has been added,
# or a field appended to a struct that begins with its size.
#
# The library has no debug information in a release build, so a stand-in is compiled from the header, with a body for
# each function that the real library exports. It also shows abidiff the constants and the heap's layout.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
baseline=$root/tests/install/libfundal.abi
mkdir -p "$1/abi"
cd "$1/abi"

# Each MPI library has its own types, which are not ours to hold.
echo 'typedef struct any_communicator* MPI_Comm; typedef int MPI_Fint;' >mpi.h
printf '#include <%s>\n' fundal_bindings.h fundal_gomp.h fundal_heap.h fundal_mpi.h fundal_io_mpi.h >all.h
cc -E -P -I. -I"$root/include" all.h | tr '\n' ' ' >declarations

{
  cat all.h
  nm --dynamic --defined-only --format=just-symbols --without-symbol-versions ../lib/libfundal{,-mpi,-io}.so |
    grep '^fundal_' | while read -r name; do
    grep -oE "[a-z0-9_* ]+ $name(\([^;]*\))?;" declarations |
      sed -E 's/^ *extern//; s/\);$/) { __builtin_trap(); }/'
  done
  grep -oE 'FUNDAL_[A-Z0-9_]+ = ' declarations | while read -r name _; do
    echo "enum { ${name}_VALUE = $name } fundal_constant_$name;"
  done
} >stand_in.c
cc -g -shared -fPIC -I. -I"$root/include" stand_in.c -o stand_in.so

if [ "${2:-}" = --record ]; then
  abidw --no-corpus-path --no-comp-dir-path --no-show-locs --no-architecture --no-elf-needed --short-locs stand_in.so >"$baseline"
else
  abidiff --no-architecture "$baseline" stand_in.so
  echo "The C ABI matches its baseline."
fi
