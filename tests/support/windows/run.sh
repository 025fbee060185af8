#!/usr/bin/env bash
# Runs a test program. Wine can exit with 0 after a crash, so the program must also report its end.
# usage: run.sh WINE PROGRAM
set -euo pipefail

"$@" 2>&1 | awk '{ print; fflush() } /^\[  PASSED  \]/ { ended = 1 } END { exit !ended }'
