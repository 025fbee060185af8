#!/usr/bin/env bash
# Makes the .deb, checks what it says of itself, and builds and runs programs with its unpacked files.
# shellcheck source=tests/project/outside.sh
source "$(dirname "$0")/outside.sh"

(umask 077 && quietly "$CPACK" --config "$BUILD/CPackConfig.cmake" -B "$work")
deb=noh_${VERSION}_$(dpkg --print-architecture).deb
dpkg-deb --extract "$deb" root
dpkg-deb --control "$deb" control

expect "the version" "$(dpkg-deb --field "$deb" Version)" "$VERSION"
depends=$(dpkg-deb --field "$deb" Depends)
for package in libc6 libc6-dev libuv1 libuv1-dev 'libnats[0-9.]+' libnats-dev libmpack0 libmpack-dev; do
  grep -qE "(^|, )$package(,| |$)" <<<"$depends" || fail "$package is not among: $depends"
done
expect "the trigger" "$(<control/triggers)" "activate-noawait ldconfig"
expect "the number of libraries in shlibs" "$(grep -c " noh (>= $VERSION)" control/shlibs)" 3
cmp "$SOURCE/LICENSE" root/usr/share/doc/noh/copyright
if dpkg-deb --contents "$deb" | grep -vE '^([-d]rw.r-.r-.|lrwxrwxrwx) root/root .* [.]/usr/'; then
  fail "those entries lie outside /usr, are not root's, or have the wrong mode"
fi

expect "the prefix" "$(grep ^prefix= "root/usr/$LIBDIR/pkgconfig/noh.pc")" prefix=/usr
read -ra flags <<<"$(PKG_CONFIG_PATH=root/usr/$LIBDIR/pkgconfig \
  pkg-config --define-variable=prefix="$work/root/usr" --cflags --libs noh)"
"$CC" user/core.c -o core "${flags[@]}"
LD_LIBRARY_PATH=root/usr/$LIBDIR expect_programs ./core

build out -DCMAKE_PREFIX_PATH="$work/root/usr" -DPARTS="io;remote" -DBUILD_SHARED_LIBS=ON
expect_form shared out/core
expect_programs out/{core,io,remote}
