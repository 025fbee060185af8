#!/usr/bin/env bash
# Installs as a packager would, then builds and runs a program outside the checkout with nothing
# but what pkg-config says.
# usage: install.sh BUILD LIBDIR VERSION
set -euo pipefail

build=$1 libdir=$2 version=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix=$work/prefix
cp "$(dirname "$0")"/installed{,_io,_remote}.c "$work"
cd "$work"

expect() {
  if [[ $2 != "$3" ]]; then
    echo "$1 is '$2', not '$3'" >&2
    exit 1
  fi
}

compile() {
  "${CC:-cc}" -std=c11 -Wall -Wextra -Wpedantic -Werror -Wl,--fatal-warnings "${source:-installed.c}" "$@"
}

noh_needed_by() { readelf --dynamic "$1" | grep -o 'libnoh[^]]*' || true; }

DESTDIR=$work/stage "${CMAKE:-cmake}" --install "$build" --prefix "$prefix" >/dev/null
mv "$work/stage$prefix" "$prefix"

unset PKG_CONFIG_PATH
export PKG_CONFIG_LIBDIR=$prefix/$libdir/pkgconfig
expect "the version" "$(pkg-config --modversion noh)" "$version"
expect "the prefix" "$(pkg-config --variable=prefix noh)" "$prefix"

if [[ -e $build/bin/noh ]]; then
  expect "the program's version" "$("$prefix/bin/noh" --version)" "noh $version"
fi

read -ra flags <<<"$(pkg-config --cflags --libs noh)"
compile -o shared "${flags[@]}"
expect "the library needed" "$(noh_needed_by shared)" "libnoh.so.${version%%.*}"
output=$(LD_LIBRARY_PATH=$prefix/$libdir ./shared)
expect "the shared program's output" "$output" "hello 42"

read -ra flags <<<"$(pkg-config --static --cflags --libs noh)"
compile -o static -static "${flags[@]}"
output=$(./static)
expect "the static program's output" "$output" "hello 42"

PKG_CONFIG_LIBDIR+=:$(env -u PKG_CONFIG_LIBDIR pkg-config --variable=pcfiledir libuv)
read -ra flags <<<"$(pkg-config --cflags --libs noh-io)"
source=installed_io.c compile -o shared_io "${flags[@]}" -Wl,-rpath,"$prefix/$libdir"
expect "the output with libnoh-io.so" "$(./shared_io)" "through a pipe"
read -ra flags <<<"$(pkg-config --cflags --libs noh-remote)"
source=installed_remote.c compile -o shared_remote "${flags[@]}" -Wl,-rpath,"$prefix/$libdir"
expect "the output with libnoh-remote.so" "$(./shared_remote)" "invalid option"

rm "$prefix/$libdir"/libnoh*.so*
read -ra flags <<<"$(pkg-config --static --cflags --libs noh-io)"
source=installed_io.c compile -o static_io "${flags[@]}"
expect "the output with libnoh-io.a" "$(./static_io)" "through a pipe"
read -ra flags <<<"$(pkg-config --static --cflags --libs noh-remote)"
source=installed_remote.c compile -o static_remote "${flags[@]}"
expect "the output with libnoh-remote.a" "$(./static_remote)" "invalid option"
