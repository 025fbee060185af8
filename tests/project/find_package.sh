#!/usr/bin/env bash
# Installs, moves the tree, and then builds and runs programs through find_package.
# shellcheck source=tests/project/outside.sh
source "$(dirname "$0")/outside.sh"

quietly "$CMAKE" --install "$BUILD" --prefix "$work/first"
mv first "moved here"
export CMAKE_PREFIX_PATH="$work/moved here"
config=$CMAKE_PREFIX_PATH/$LIBDIR/cmake/noh
if grep -rF -e "$SOURCE" -e "$BUILD" -e "$work/first" "$config"; then
  fail "the installed files name a folder of the build"
fi

# refused WORDS OPTION...
refused() {
  if configure out "${@:2}" >refusal 2>&1; then
    fail "find_package accepted ${*:2}"
  fi
  tr -s ' \n' ' ' <refusal | grep -qF "$1" || fail "no '$1' in: $(<refusal)"
}

# With no package for pkg-config to find, as on a machine without libuv and NATS.
PKG_CONFIG_LIBDIR=$work build out
expect_programs out/core
PKG_CONFIG_LIBDIR=$work refused "libnoh-io needs pkg-config to find libuv" -DPARTS=io

build out -DPARTS="io;remote" -DVERSION="${VERSION%%.*}"
expect_form static out/core
expect_form shared out/shared/core
expect_programs out/{core,shared/core,io,remote}

build out -DBUILD_SHARED_LIBS=ON
expect_form shared out/core
expect_programs out/{core,io,remote}

refused "compatible with requested version" -DVERSION=$((${VERSION%%.*} + 1))
refused "compatible with requested version" -DVERSION=$((${VERSION%%.*} - 1)).1
refused "noh has no component 'oi'" -DPARTS=oi
rm "$config"/noh-remote-targets*
refused "noh was built without libnoh-remote" -DPARTS=remote
