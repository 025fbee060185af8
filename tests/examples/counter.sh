#!/usr/bin/env bash
# counter prints the same two lines on every run, whatever NOH_WORKERS says.
set -euo pipefail

expected='total 500500 from 4 workers
at least 1002 messages handled so far
.'
runs=30
[[ ${NOH_TEST_SCALE-} != full ]] || runs=3000

for ((run = 1; run <= runs; run++)); do
  shown=$(NOH_WORKERS=$((run % 8 + 1)) "$1" 2>&1 && echo .) || true
  if [[ $shown != "$expected" ]]; then
    printf 'run %d printed:\n%s\n' "$run" "$shown"
    exit 1
  fi
done
