#!/usr/bin/env bash
# usage: tests/fuzz/run.sh BUILD_DIR [SECONDS]
# Builds the fuzz target with clang's libFuzzer, ASan and UBSan, and runs it.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "$1"
cd "$1"

sources=("$root"/tests/fuzz/fuzz_target.cpp "$root"/lib/base/{constants,text}.cpp "$root"/lib/config/*.cpp
  "$root"/lib/transfer/planner.cpp
  "$root"/lib/views/*.cpp "$root"/lib/kernels/transpose/*.cpp)
flags=(-std=c++20 -O1 -g '-fsanitize=fuzzer,address,undefined' -fno-sanitize-recover=all)
printf '%s\0' "${sources[@]}" | xargs -0 -n1 -P"$(nproc)" clang++-19 "${flags[@]}" -I"$root/include" -I"$root/lib" -c
clang++-19 "${flags[@]}" ./*.o -o fuzz
./fuzz -seed=1 -max_total_time="${2:-30}" -timeout=2 -max_len=512 -verbosity=0 -print_funcs=0 -print_final_stats=1
