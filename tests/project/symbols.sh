#!/usr/bin/env bash
# The shared library exports only the API, and the static one takes no name outside noh_.
# usage: symbols.sh SHARED STATIC
set -euo pipefail

defined() { nm --defined-only --extern-only "$@" | awk 'NF == 3 { print $3 }'; }

status=0

# check WHAT NAMES PATTERN
check() {
  local strays
  if [[ -z $2 ]]; then
    echo "$1 nothing" >&2
    status=1
  elif strays=$(grep -v "$3" <<<"$2"); then
    printf '%s names that it should not:\n%s\n' "$1" "$strays" >&2
    status=1
  fi
}

check "the shared library exports" "$(defined --dynamic "$1")" '^noh_[^_]'
check "the static library defines" "$(defined "$2")" '^noh_'
exit $status
