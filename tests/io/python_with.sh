#!/usr/bin/env bash
# usage: python_with.sh MODULE[,MODULE...] SCRIPT ARGUMENT...
# Runs a script with a Python that has the modules, or ends with 77. Debian's serve only Debian's Python, which need
# not be the first in the path.
for python in /usr/bin/python3 python3; do
  if "$python" -c "import $1" 2>/dev/null; then exec "$python" "${@:2}"; fi
done
echo "skipped: no Python here has $1"
exit 77
