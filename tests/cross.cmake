# The tests of a build for another machine, which an emulator runs. scripts/test-cross makes one.
#
# It takes the folders whose tests are C programs. A program that needs a library which this build
# lacks is left out.

# Only the library is optimized, which keeps the build short.
target_compile_options(noh_test_support INTERFACE -O0)

if(WIN32)
  set(wine ${CMAKE_CROSSCOMPILING_EMULATOR})
  set(CMAKE_CROSSCOMPILING_EMULATOR ${CMAKE_CURRENT_LIST_DIR}/support/windows/run.sh ${wine})
  include(dll/tests.cmake)
  string(APPEND CMAKE_MODULE_LINKER_FLAGS " -static-libgcc")
  # The threads of the tests are those of mingw-w64's pthreads. The library does not use them.
  target_link_options(noh_test_support INTERFACE -static)
  target_link_libraries(noh_test_support PUBLIC psapi ws2_32)
else()
  target_sources(noh_test_support PRIVATE support/qemu/emulator.c)
  target_compile_definitions(noh_test_support PRIVATE UNDER_QEMU=true
                                                      EMULATOR="${CMAKE_CROSSCOMPILING_EMULATOR}")
  target_link_options(noh_test_support INTERFACE
                      LINKER:--wrap=posix_spawn,--wrap=open,--wrap=noh__os_thread_count
                      LINKER:--undefined=__wrap_open)
endif()

foreach(folder unit actor sim scenarios)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c ${folder}/${noh_system}/*.c)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} needs REGEX "^#include (\"remote/|.*noh/io[.]h|\"io/|\"kv[.]h)")
    if(NOT needs OR (TARGET noh_io_static AND NOT needs MATCHES remote/))
      noh_add_test_program(${folder} ${source})
    endif()
  endforeach()
endforeach()

# For a run that is short of time, the label `thorough` marks two of the three worker counts of each
# file, in rotation. It also marks the two long simulations, which have one thread, and the tests
# that start a process to read each panic's words.
set(long orders planted_bugs misuse port_misuse shared_misuse tree_misuse)
get_property(thorough DIRECTORY PROPERTY TESTS)
list(FILTER thorough INCLUDE REGEX "/[128]$")
list(LENGTH thorough count)
math(EXPR last "${count} / 3 - 1")
foreach(file RANGE ${last} 0 -1)
  math(EXPR kept "3 * ${file} + ${file} % 3")
  list(REMOVE_AT thorough ${kept})
endforeach()
set_property(TEST ${thorough} ${long} APPEND PROPERTY LABELS thorough)

add_subdirectory(scenarios)
if(TARGET noh_io_static)
  add_subdirectory(io)
  set_property(DIRECTORY io APPEND PROPERTY LABELS io)
endif()
