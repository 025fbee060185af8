cmake_minimum_required(VERSION 3.21)

if(CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_CURRENT_BINARY_DIR)
  message(FATAL_ERROR "A build here would overwrite the Makefile. Use `make` or `cmake -B build`.")
endif()

include(cmake/version.cmake)
project(noh VERSION ${noh_header_version} DESCRIPTION "An actor runtime for C" LANGUAGES C)

set(noh_top_level OFF)
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(noh_top_level ON)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
  endif()
endif()

option(NOH_PROGRAMS "Build the program noh, the examples and the benchmarks" ${noh_top_level})
option(NOH_TESTS "Build the tests, which need cmocka" OFF)
option(NOH_WERROR "Treat warnings as errors" OFF)
option(NOH_CHECKED "Check the runtime's invariants as it runs; sanitizer builds always do" OFF)
set(NOH_SANITIZE "" CACHE STRING "Sanitizers to build with: address+undefined or thread")

include(GNUInstallDirs)
include(cmake/flags.cmake)
include(cmake/library.cmake)
include(cmake/install.cmake)

include(cmake/native.cmake)
# A project that embeds noh may link every target to libraries of its own. The check knows the
# system libraries of Linux only.
if(noh_top_level AND NOT WIN32)
  noh_accept_native(noh_static)
  noh_accept_native(noh_shared)
endif()

include(cmake/io.cmake)
include(cmake/remote.cmake)

if(NOH_PROGRAMS)
  include(cmake/programs.cmake)
endif()
include(cmake/tool.cmake)
if(noh_top_level)
  include(cmake/package.cmake)
endif()
if(NOH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
