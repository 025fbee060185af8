#!/usr/bin/env bash
# Makes the source archive, unpacks it into a git repository, and builds and runs programs that fetch
# noh from there. That build has gcc's full debug information, so its shared libraries are left in
# the folder KEPT for the test of the ABI.
# usage: sources.sh KEPT
# shellcheck source=tests/project/outside.sh
source "$(dirname "$0")/outside.sh"
kept=$1
rm -rf "$kept"

quietly "$CPACK" --config "$BUILD/CPackSourceConfig.cmake" -B "$work"
tar -xzf "noh-$VERSION.tar.gz"
unpacked=$work/noh-$VERSION

unset "${!GIT_@}"
export GIT_CONFIG_GLOBAL=/dev/null
git -C "$unpacked" init --quiet
git -C "$unpacked" add --all
expect "what the archive has of ignored files" \
  "$(git -C "$unpacked" ls-files --others --directory)" ""

if [[ -e $SOURCE/.git ]]; then
  while IFS= read -r -d '' file; do
    if [[ -e $SOURCE/$file && ! -e $unpacked/$file ]]; then
      fail "the archive lacks $file: see cmake/copy_sources.cmake"
    elif [[ -x $SOURCE/$file && ! -x $unpacked/$file ]]; then
      fail "the archive's $file is not executable"
    fi
  done < <(git -C "$SOURCE" ls-files -z)
fi

git -C "$unpacked" -c user.name=test -c user.email= commit --quiet --message "$VERSION"
git -C "$unpacked" tag "v$VERSION"

CC=gcc CFLAGS='' build out -DURL="file://$unpacked" -DPARTS="io;remote" -DCMAKE_BUILD_TYPE=Debug
expect_form static out/core
expect_form shared out/shared/core
expect_programs out/{core,shared/core,io,remote}

mkdir -p "$kept"
cp out/_deps/noh-build/libnoh*.so "$kept"
