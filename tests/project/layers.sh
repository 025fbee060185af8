#!/usr/bin/env bash
# No folder of src/ includes one that comes after it.
# usage: layers.sh SRC LAYER...
set -euo pipefail

cd "$1"
shift
status=0

for folder in */; do
  if [[ " $* " != *" ${folder%/} "* ]] && compgen -G "$folder*" >/dev/null; then
    echo "src/$folder is not among the layers in cmake/library.cmake" >&2
    status=1
  fi
done

while (($# > 1)); do
  layer=$1
  shift
  later=$(IFS='|' && echo "$*")
  [[ -d $layer ]] || continue
  if grep -rnE "^\s*#\s*include\s*[\"<]([^\">]*/)?($later)/" "$layer" >&2; then
    echo "src/$layer may include none of: $*" >&2
    status=1
  fi
done
exit $status
