#!/usr/bin/env bash
# usage: values.sh PROGRAMS                 prints what each small program prints; on a GPU, this records the values
#        values.sh PROGRAMS RECORDED_FILE   compares that with the file
set -u
programs=$1

values_of() {
  local output
  output=$(timeout 120 "$programs" "$1" 2>/dev/null) || output+=" stops"
  echo "$1:$output"
}

if [ "$#" -eq 1 ]; then
  for name in $("$programs"); do values_of "$name"; done
  exit
fi

result=0
diff <("$programs") <(cut -d: -f1 "$2") || { echo "FAILED: $2 has other programs; record it again on a GPU"; result=1; }
while IFS= read -r recorded; do
  name=${recorded%%:*}
  if [[ $name == unlisted_* ]] && ! grep -q '\.gnu\.offload_funcs' "$programs"; then
    echo "skipped $name: this compiler cannot offload, so it does not list declared variables"
    continue
  fi
  seen=$(values_of "$name")
  [ "$seen" = "$recorded" ] && continue
  printf 'FAILED\n  the GPU:  %s\n  this run: %s\n' "$recorded" "$seen"
  "$programs" "$name" >/dev/null
  result=1
done <"$2"
exit "$result"
