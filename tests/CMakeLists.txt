# Tests are found by where they lie:
#
#   unit/NAME.c        the test NAME, and likewise sim/NAME.c
#   actor/NAME.c       the tests NAME/1, NAME/2 and NAME/8, with NOH_WORKERS set to that number
#   scenarios/NAME.c   the test NAME, with hyphens for underscores
#   */CMakeLists.txt   whatever it adds
#
# Those in a subfolder posix/ or windows/ are for that system only. cross.cmake has what differs in
# a build for another machine.
#
# A NAME.cmake beside NAME.c is included afterwards, with `target` and `tests` set.
#
# Each test is labelled with its folder. Sanitizer builds leave out the folders whose tests run none
# of the instrumented code.

set(uninstrumented_folders abi frozen compile project)

find_path(CMOCKA_INCLUDE_DIR cmocka.h)
find_library(CMOCKA_LIBRARY cmocka)
if(NOT CMOCKA_INCLUDE_DIR OR NOT CMOCKA_LIBRARY)
  message(FATAL_ERROR "The tests need cmocka (libcmocka-dev in Debian).")
endif()

set(NOH_TEST_TIMEOUT 120 CACHE STRING "Seconds that one test may take")

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c support/${noh_system}/*.c)
add_library(noh_test_support STATIC ${support_sources})
target_include_directories(noh_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(noh_test_support SYSTEM PUBLIC ${CMOCKA_INCLUDE_DIR})
target_link_libraries(noh_test_support PUBLIC noh_private noh_static ${CMOCKA_LIBRARY}
                                              Threads::Threads m)

# Gives tests of the calling folder the time limit, and makes a sanitizer's first report fatal.
function(noh_limit_tests)
  set_tests_properties(${ARGN} PROPERTIES TIMEOUT ${NOH_TEST_TIMEOUT})
  set_property(TEST ${ARGN} APPEND PROPERTY ENVIRONMENT TSAN_OPTIONS=halt_on_error=1
                                                        UBSAN_OPTIONS=print_stacktrace=1)
endfunction()

function(noh_add_test_program folder source)
  get_filename_component(name ${source} NAME_WLE)
  set(target ${folder}_${name})
  add_executable(${target} ${source})
  target_link_libraries(${target} PRIVATE noh_test_support)

  if(folder STREQUAL "actor")
    set(tests "")
    foreach(workers 1 2 8)
      add_test(NAME ${name}/${workers} COMMAND ${target})
      set_tests_properties(${name}/${workers} PROPERTIES ENVIRONMENT NOH_WORKERS=${workers})
      list(APPEND tests ${name}/${workers})
    endforeach()
  else()
    set(tests ${name})
    if(folder STREQUAL "scenarios")
      string(REPLACE _ - tests ${name})
    endif()
    add_test(NAME ${tests} COMMAND ${target})
  endif()
  noh_limit_tests(${tests})
  set_tests_properties(${tests} PROPERTIES LABELS ${folder})

  file(GLOB extra CONFIGURE_DEPENDS ${folder}/${name}.cmake ${folder}/${noh_system}/${name}.cmake)
  if(extra)
    include(${extra})
  endif()
endfunction()

if(CMAKE_CROSSCOMPILING)
  include(cross.cmake)
  return()
endif()

foreach(folder unit actor sim scenarios)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c ${folder}/${noh_system}/*.c)
  foreach(source IN LISTS sources)
    noh_add_test_program(${folder} ${source})
  endforeach()
endforeach()

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM folders REPLACE "/CMakeLists.txt$" "")
if(NOH_SANITIZE)
  list(REMOVE_ITEM folders ${uninstrumented_folders})

  # No test runs a benchmark. Plain `make` still builds them.
  get_property(benchmarks DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTY BUILDSYSTEM_TARGETS)
  list(FILTER benchmarks INCLUDE REGEX "^(bench-.*|noh-bench)$")
  set_property(TARGET ${benchmarks} PROPERTY EXCLUDE_FROM_ALL ON)
endif()
foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
  set_property(DIRECTORY ${folder} APPEND PROPERTY LABELS ${folder})
endforeach()
