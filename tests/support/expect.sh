#!/usr/bin/env bash
# usage: expect.sh succeeds|fails|crashes PATTERN... -- COMMAND...
# Runs a command and checks how it ends and what it prints. PATTERN must match a line, !PATTERN none, 1:PATTERN just one.
set -u
wanted=$1
shift
patterns=()
while [ "$1" != -- ]; do
  patterns+=("$1")
  shift
done
shift

output=$("$@" 2>&1)
status=$?
printf '%s\n' "$output"

if [ "$status" -eq 0 ]; then
  outcome=succeeds
elif [ "$status" -gt 128 ] && [ "$status" -lt 150 ]; then
  outcome=crashes
else
  outcome=fails
fi
result=0
[ "$outcome" = "$wanted" ] || { echo "EXPECTED a command that $wanted, but its status is $status"; result=1; }

for pattern in "${patterns[@]}"; do
  case $pattern in
    '!'*) ! grep -Eq -- "${pattern#!}" <<<"$output" ;;
    1:*) [ "$(grep -Ec -- "${pattern#1:}" <<<"$output")" -eq 1 ] ;;
    *) grep -Eq -- "$pattern" <<<"$output" ;;
  esac || { echo "EXPECTED output that matches $pattern"; result=1; }
done
exit "$result"
