#!/usr/bin/env bash
# squares prints its last square, and render draws one picture, on any number of workers.
# usage: loops.sh SQUARES RENDER
set -euo pipefail

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

fail() {
  echo "$1" >&2
  exit 1
}

for workers in 1 2 8; do
  [[ $(NOH_WORKERS=$workers "$1") == 9999800001 ]] || fail "squares is wrong on $workers workers"
  NOH_WORKERS=$workers "$2" "$folder/$workers.ppm" 160
  cmp "$folder/1.ppm" "$folder/$workers.ppm"
done

header=$'P6\n160 90\n255'
[[ $(head -n 3 "$folder/1.ppm") == "$header" ]] || fail "the header is wrong"
(($(wc -c <"$folder/1.ppm") == ${#header} + 1 + 160 * 90 * 3)) || fail "the size is wrong"
colours=$(tail -c $((160 * 90 * 3)) "$folder/1.ppm" | od -An -v -w3 -tx1 | sort -u | wc -l)
((colours > 1000)) || fail "the picture has only $colours colours"

[[ $("$2" "$folder/1.ppm" 0 2>&1) == usage:* ]] || fail "a width of 0 was not refused"
cmp "$folder/1.ppm" "$folder/2.ppm"
[[ $("$2" /dev/full 16 2>&1) == *"No space left"* ]] || fail "a full disk was not reported"
