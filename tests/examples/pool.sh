#!/usr/bin/env bash
# pool finishes every job, says nothing of its workers' failures, and exits with 0.
set -euo pipefail

shown=$("$1" 2>&1)
diff <(echo '100 jobs found 78498 primes, after 10 restarts') <(echo "$shown")
