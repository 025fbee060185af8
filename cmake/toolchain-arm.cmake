# Builds for Linux on aarch64, with Debian's cross compiler.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 CACHE STRING "What runs the target's programs")
include(${CMAKE_CURRENT_LIST_DIR}/cross_search.cmake)
