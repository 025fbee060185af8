# shellcheck shell=bash
# For the tests that use noh from outside the checkout. It moves to an empty folder, `work`, that has
# a copy of user/. CMakeLists.txt gives their environment.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$(dirname "${BASH_SOURCE[0]}")/user" "$work"
cd "$work"
unset PKG_CONFIG_PATH MAKEFLAGS
soname=libnoh.so.${VERSION%%.*}

fail() {
  echo "$*" >&2
  exit 1
}

# expect WHAT FOUND WANTED
expect() { [[ $2 == "$3" ]] || fail "$1 is '$2', not '$3'"; }

# Shows the command's output only if it fails.
quietly() { "$@" >"$work/log" 2>&1 || fail "$* failed: $(<"$work/log")"; }

# Each argument is a build of one of user/*.c, and has its name.
expect_programs() {
  local -A says=([core]="hello 42" [io]="through a pipe" [remote]="invalid option")
  local program output
  for program; do
    output=$("$program")
    expect "the output of $program" "$output" "${says[${program##*/}]}"
  done
}

# expect_form static|shared PROGRAM
expect_form() {
  local needed wanted=
  [[ $1 == static ]] || wanted=$soname
  needed=$(readelf --dynamic "$2" | grep -o 'libnoh[.][^]]*' || true)
  expect "the libnoh that $2 needs" "$needed" "$wanted"
}

# configure FOLDER OPTION...
configure() { "$CMAKE" -S user -B "$1" -DVERSION="$VERSION" "${@:2}"; }

# build FOLDER OPTION...
build() {
  quietly configure "$@"
  quietly "$CMAKE" --build "$1"
}
