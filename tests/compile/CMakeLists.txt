# What gcc and clang say of a user's code. A new file in the first two folders needs no entry here.
#
#   clean/NAME.c      must compile without a word
#   mistakes/NAME.c   holds mistakes, each with the words of its first error; check.py has the form
#   linked/           one program in two files, which is also run
#   names.c           what the macros may add to the user's namespace

find_program(NOH_PYTHON python3)
find_program(NOH_gcc gcc)
find_program(NOH_clang clang)
if(NOT NOH_PYTHON OR NOT NOH_gcc OR NOT NOH_clang)
  message(FATAL_ERROR "The compile tests need python3, gcc and clang.")
endif()

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(include ${PROJECT_SOURCE_DIR}/include)
set(strict -fsyntax-only -pedantic-errors -Wall -Wextra -Wconversion -Wshadow -Werror)

function(noh_add_compile_test name)
  add_test(NAME compile/${name} COMMAND ${ARGN})
  noh_limit_tests(compile/${name})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${here} clean/*.c mistakes/*.c linked/*.c)
file(GLOB headers CONFIGURE_DEPENDS ${include}/noh/*.h)

foreach(family gcc clang)
  set(compiler ${NOH_${family}})
  foreach(source IN LISTS sources)
    string(REGEX REPLACE "\\.c$" "" name ${source})
    noh_add_compile_test(${name}/${family} ${NOH_PYTHON} ${here}/check.py ${family} ${compiler}
                         ${include} ${here}/${source})
  endforeach()

  # Each public header is compiled on its own, so none leans on another being included first.
  noh_add_compile_test(headers/c11/${family} ${compiler} ${strict} -std=c11 -x c ${headers})
  noh_add_compile_test(headers/c++11/${family} ${compiler} ${strict} -std=c++11 -x c++
                       ${include}/noh/plain.h ${include}/noh/noh.h)
endforeach()

# What a compiler without GNU extensions is given.
noh_add_compile_test(headers/standard ${NOH_clang} ${strict} -std=c11 -fgnuc-version=0 -x c
                     ${include}/noh/plain.h ${include}/noh/noh.h)

noh_add_compile_test(names ${NOH_PYTHON} ${here}/names.py ${NOH_clang} ${NOH_gcc} ${include}
                     ${here}/names.c)

add_executable(compile_linked linked/pupil.c linked/teacher.c)
target_link_libraries(compile_linked PRIVATE noh_static)
foreach(workers 1 2 8)
  noh_add_compile_test(linked/run/${workers} compile_linked)
  set_property(TEST compile/linked/run/${workers} APPEND PROPERTY ENVIRONMENT
                                                                  NOH_WORKERS=${workers})
endforeach()
