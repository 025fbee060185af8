# Builds for Windows on x86-64, with mingw-w64.

set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc)
set(CMAKE_CROSSCOMPILING_EMULATOR wine CACHE STRING "What runs the target's programs")
include(${CMAKE_CURRENT_LIST_DIR}/cross_search.cmake)
