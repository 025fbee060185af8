#!/usr/bin/env bash
# Each DLL exports only the API.
# usage: exports.sh OBJDUMP DLL...
set -euo pipefail

for library in "${@:2}"; do
  names=$("$1" -p "$library" | sed -n '/^\[Ordinal\/Name Pointer\]/,/^$/s/^\s*\[ *[0-9]*\] //p')
  if [[ -z $names ]] || grep -v '^noh_[^_]' <<<"$names"; then
    echo "$library exports nothing, or the names above" >&2
    exit 1
  fi
done
