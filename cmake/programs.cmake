# The examples and benchmarks, in bin/. They see only the public headers, as a user's program does.
#
#   examples/NAME.c, examples/NAME/*.c   NAME
#   bench/NAME.c                         bench-NAME
#   bench/noh/*.c                        noh-bench
#   bench/scenarios/*.c                  bench-scenarios, in which each file is a scenario
#
# A program that includes <noh/io.h> is linked with libnoh-io, and is left out if that is not built.
# The same goes for <noh/remote.h> and libnoh-remote.
# The example sql is left out if SQLite is not installed.

# The libraries and the programs, without the tests.
add_custom_target(noh_products)
add_dependencies(noh_products noh_libraries)

function(noh_add_program name)
  set(libraries noh_static)
  foreach(source IN LISTS ARGN)
    file(STRINGS ${source} lines REGEX "^#include <noh/(io|remote)[./]")
    list(TRANSFORM lines REPLACE "^#include <noh/(io|remote).*" "noh_\\1_static")
    list(PREPEND libraries ${lines})
  endforeach()
  list(REMOVE_DUPLICATES libraries)
  foreach(library IN LISTS libraries)
    if(NOT TARGET ${library})
      return()
    endif()
  endforeach()
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  target_link_libraries(${name} PRIVATE ${libraries} m)
  add_dependencies(noh_products ${name})
endfunction()

function(noh_add_program_per_file folder prefix)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WLE)
    noh_add_program(${prefix}${name} ${source})
  endforeach()
endfunction()

function(noh_add_program_from_folder folder name)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c ${folder}/*.h)
  if(sources)
    noh_add_program(${name} ${sources})
  endif()
endfunction()

function(noh_add_scenario_benchmark folder)
  file(GLOB scenarios CONFIGURE_DEPENDS ${folder}/*.c)
  file(GLOB harness CONFIGURE_DEPENDS ${folder}/harness/*.c)
  noh_add_program(bench-scenarios ${scenarios} ${harness})
  if(NOT TARGET bench-scenarios)
    return()
  endif()
  list(TRANSFORM scenarios REPLACE "^.*/(.+)[.]c$" "SCENARIO(\\1)")
  list(JOIN scenarios "\n" lines)
  set(generated ${PROJECT_BINARY_DIR}/bench-scenarios-include)
  file(CONFIGURE OUTPUT ${generated}/scenario_list.h CONTENT "${lines}\n")
  target_include_directories(bench-scenarios PRIVATE ${generated})
  target_compile_definitions(bench-scenarios PRIVATE _GNU_SOURCE=)
  target_link_libraries(bench-scenarios PRIVATE Threads::Threads)
  target_link_options(bench-scenarios PRIVATE LINKER:--wrap=syscall) # to count futex calls
endfunction()

noh_add_program_per_file(${PROJECT_SOURCE_DIR}/examples "")
noh_add_program_per_file(${PROJECT_SOURCE_DIR}/bench bench-)
noh_add_program_from_folder(${PROJECT_SOURCE_DIR}/bench/noh noh-bench)
noh_add_scenario_benchmark(${PROJECT_SOURCE_DIR}/bench/scenarios)

if(TARGET noh-bench) # the same program on the shared library, for bench/scale.py
  get_target_property(sources noh-bench SOURCES)
  add_executable(noh-bench-shared EXCLUDE_FROM_ALL ${sources})
  set_target_properties(noh-bench-shared PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                    ${PROJECT_BINARY_DIR}/bin)
  target_link_libraries(noh-bench-shared PRIVATE noh_shared m)
endif()

file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*)
find_package(SQLite3 QUIET)
if(NOT SQLite3_FOUND)
  list(REMOVE_ITEM examples ${PROJECT_SOURCE_DIR}/examples/sql)
endif()
foreach(example IN LISTS examples)
  if(IS_DIRECTORY ${example})
    get_filename_component(name ${example} NAME)
    noh_add_program_from_folder(${example} ${name})
  endif()
endforeach()
if(TARGET sql)
  target_link_libraries(sql PRIVATE SQLite::SQLite3)
endif()
if(TARGET bench-remote) # it also uses NATS's client bare
  target_link_libraries(bench-remote PRIVATE PkgConfig::NOH_NATS)
endif()
