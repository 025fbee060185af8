#!/usr/bin/env bash
# Installs as a packager would, then builds and runs programs with nothing but what pkg-config says.
# shellcheck source=tests/project/outside.sh
source "$(dirname "$0")/outside.sh"

prefix=$work/prefix
DESTDIR=$work/stage quietly "$CMAKE" --install "$BUILD" --prefix "$prefix"
mv "$work/stage$prefix" "$prefix"
export PKG_CONFIG_PATH=$prefix/$LIBDIR/pkgconfig
mkdir shared static

# link PROGRAM PACKAGE OPTION...
link() {
  local flags static=()
  [[ $1 == shared/* ]] || static=(--static)
  read -ra flags <<<"$(pkg-config "${static[@]}" --libs "$2")"
  "$CC" -Wl,--fatal-warnings -o "$1" "${1##*/}.o" "${flags[@]}" "${@:3}"
}

expect "the version" "$(pkg-config --modversion noh)" "$VERSION"
expect "the prefix" "$(pkg-config --variable=prefix noh)" "$prefix"
if [[ -e $BUILD/bin/noh ]]; then
  expect "the program's version" "$("$prefix/bin/noh" --version)" "noh $VERSION"
fi

declare -A packages=([core]=noh [io]=noh-io [remote]=noh-remote)
for name in "${!packages[@]}"; do
  read -ra flags <<<"$(pkg-config --cflags "${packages[$name]}")"
  "$CC" -std=c11 -Wall -Wextra -Wpedantic -Werror -c "user/$name.c" "${flags[@]}"
  link "shared/$name" "${packages[$name]}" -Wl,-rpath,"$prefix/$LIBDIR"
done
expect_form shared shared/core
expect_programs shared/{core,io,remote}

# The core needs no other package's file, and can be in a wholly static program.
PKG_CONFIG_LIBDIR=$work link static/core noh -static
rm "$prefix/$LIBDIR"/libnoh*.so*
link static/io noh-io
link static/remote noh-remote
expect_programs static/{core,io,remote}
