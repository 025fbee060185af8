# The library's own sources, run by Relacy under the C11 memory model; see docs/verification.md.

if(NOH_SANITIZE OR CMAKE_CROSSCOMPILING OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

find_path(RELACY_INCLUDE_DIR relacy/relacy.hpp)
if(NOT RELACY_INCLUDE_DIR)
  message(FATAL_ERROR "The tests need Relacy (relacy-dev in Debian).")
endif()
enable_language(CXX)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
get_directory_property(warnings COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")

# Fortified, longjmp would refuse to go from one fiber's stack to another's.
add_library(models_engine OBJECT engine.cpp)
target_include_directories(models_engine SYSTEM PRIVATE ${RELACY_INCLUDE_DIR})
target_compile_features(models_engine PRIVATE cxx_std_17)
target_compile_options(models_engine PRIVATE -O1 -g0 -Wall -U_FORTIFY_SOURCE)

# With no optimization, each access that is written is made. The sanitizer's library is not linked.
add_library(models_seam INTERFACE)
target_link_libraries(models_seam INTERFACE noh_private)
target_compile_definitions(models_seam INTERFACE NOH_CHECKED=1)
target_compile_options(models_seam INTERFACE
  -O0 -U_FORTIFY_SOURCE -fsanitize=thread "SHELL:-include ${here}/seam.h" -Wno-unused-value
  $<$<C_COMPILER_ID:GNU>:--param=tsan-instrument-func-entry-exit=0>)

get_target_property(sources noh_objects SOURCES)
list(FILTER sources EXCLUDE REGEX "/src/os/([a-z]+/)?[^/]+$")
add_library(models_library STATIC ${sources})
target_link_libraries(models_library PRIVATE models_seam)
set_target_properties(models_library PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_library(models_programs OBJECT fixtures.c mailbox.c queues.c parking.c quiet.c handles.c
                                   ancestors.c)
target_link_libraries(models_programs PRIVATE models_seam)
target_compile_options(models_programs PRIVATE ${warnings})

add_library(models_main OBJECT main.c hooks.c)
target_link_libraries(models_main PRIVATE noh_private)
target_compile_options(models_main PRIVATE -O1 ${warnings})

include(cuts.cmake)
list(REMOVE_DUPLICATES cut_files)
list(TRANSFORM cut_files PREPEND ${CMAKE_CURRENT_BINARY_DIR}/cut/ OUTPUT_VARIABLE copies)
foreach(file copy IN ZIP_LISTS cut_files copies)
  set(source ${PROJECT_SOURCE_DIR}/src/${file})
  add_custom_command(OUTPUT ${copy} DEPENDS ${source} cuts.cmake VERBATIM
                     COMMAND ${CMAKE_COMMAND} -DSOURCE=${source} -DCOPY=${copy}
                             -P ${here}/cuts.cmake)
endforeach()
add_library(models_copies OBJECT ${copies})
target_link_libraries(models_copies PRIVATE models_seam)
target_compile_options(models_copies PRIVATE -w)
set_target_properties(models_copies PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# noh_static supplies only what is left of src/os. A fixed address lets addr2line read a report.
foreach(program models models-cut)
  add_executable(${program})
  target_link_libraries(${program} PRIVATE models_main models_engine models_programs models_library
                                           noh_static)
  target_link_options(${program} PRIVATE -no-pie)
endforeach()
target_link_libraries(models-cut PRIVATE models_copies)

# The hooks of clang 14 miss accesses, such as the copying of a struct. Its flags serve the linter.
if(NOT CMAKE_C_COMPILER_ID STREQUAL "GNU")
  message(STATUS "The models are left out: they need gcc.")
  get_directory_property(targets BUILDSYSTEM_TARGETS)
  set_property(TARGET ${targets} PROPERTY EXCLUDE_FROM_ALL ON)
  return()
endif()

# The test models/NAME, and models/NAME/FAULT for each fault that this model must catch.
function(model name)
  add_test(NAME models/${name} COMMAND models ${name})
  noh_limit_tests(models/${name})
  foreach(fault IN LISTS ARGN)
    set(program models-cut)
    if(fault MATCHES "[.]")
      set(program models)
    endif()
    add_test(NAME models/${name}/${fault} COMMAND ${program} ${name} ${fault})
    noh_limit_tests(models/${name}/${fault})
  endforeach()
endfunction()

include(faults.cmake)
