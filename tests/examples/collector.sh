#!/usr/bin/env bash
# The examples of the collector. usage: collector.sh KEEPER SHEET
set -euo pipefail
keeper=$1 sheet=$2

# expect WHAT SHOWN EXPECTED
expect() {
  if [[ $2 != "$3" ]]; then
    printf '%s printed:\n%s\nand not:\n%s\n' "$1" "$2" "$3"
    exit 1
  fi
}

run_sheet() { "$sheet" 2>&1 && echo "status 0" || echo "status $?"; }

shown=$("$keeper")
held=${shown##*allocated, }
expect keeper "$shown" "sum 5050; 320000 bytes allocated, $held"
((${held% held} < 128 * 1024)) || expect keeper "$held" "under 128 KiB held"

expect "a change" "$(run_sheet <<'END'
net = price * count
gross = net + net / 4 - -(1 - 3)
price = 2.5
count = 8
gross
count = 16
gross
!
gross
END
)" $'23\n48\n0\nstatus 0'

expect "a circle" "$(run_sheet <<'END'
a = b + 1
b = c + c
c = a
d = b
d
c = 4
d
a
END
)" $'circular\n8\n9\nstatus 0'

expect "bad lines" "$(run_sheet <<END
a = 7
a = (1
a = 1 2
a =
a 1
= 1
a = $(printf '(%.0s' {1..201})
a
END
)" "sheet: line 2, column 7: expected )
sheet: line 3, column 7: expected an operator
sheet: line 4, column 4: expected a number, a name or (
sheet: line 5, column 3: expected =
sheet: line 6, column 1: expected a name or !
sheet: line 7, column 206: nested more than 200 deep
7
status 1"

# Long enough for collections to move the cells, and to free the first chain.
chain() {
  for ((i = 1; i <= 400; i++)); do echo "c$i = c$((i - 1)) + 1"; done
  printf '%s\n' c400 'c0 = c400' c400 'c0 = 5' c400 '!'
}
expect "two chains" "$({ chain && chain; } | run_sheet)" \
  $'400\ncircular\n405\n400\ncircular\n405\nstatus 0'
