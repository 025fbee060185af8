# The linker launcher behind noh_accept_native. It runs the link, records the files that the linker
# opened, and checks them if the target has a list.
# usage: cmake -Dtarget=NAME -Dfolder=FOLDER -P native_link.cmake -- COMMAND...

cmake_minimum_required(VERSION 3.21)

# The command holds references to the arguments, so that a semicolon or a bracket in one survives.
set(command "")
math(EXPR last "${CMAKE_ARGC} - 1")
foreach(index RANGE 6 ${last})
  if(CMAKE_ARGV${index} MATCHES "^--noh-native-config=(.*)")
    set(config "${CMAKE_MATCH_1}")
    continue()
  elseif(CMAKE_ARGV${index} MATCHES "--dependency-file[=,](.+)")
    set(their_depfile "${CMAKE_MATCH_1}")
  endif()
  string(APPEND command " \"\${CMAKE_ARGV${index}}\"")
endforeach()

set(depfile "${folder}/${target}-${config}.d")
file(REMOVE "${depfile}")
set(request -Xlinker "--dependency-file=${depfile}")
cmake_language(EVAL CODE "execute_process(COMMAND ${command} \${request} RESULT_VARIABLE status)")
if(NOT status EQUAL 0)
  message(FATAL_ERROR "The link of ${target} failed.")
endif()
if(DEFINED their_depfile) # CMake 3.27 asks for one too, and the linker writes only the last
  file(COPY_FILE "${depfile}" "${their_depfile}")
endif()

# Each input has an empty rule on a line of its own. lld escapes the name for make, and ld does not.
file(READ "${depfile}" rules)
string(REGEX MATCHALL "\n[^\n]+:\n" rules "${rules}")
set(inputs "")
foreach(rule IN LISTS rules)
  string(REGEX REPLACE "^\n(.*):\n$" "\\1" input "${rule}")
  string(REGEX REPLACE "\\\\([ #])|[$]([$])" "\\1\\2" input "${input}")
  cmake_path(ABSOLUTE_PATH input)
  list(APPEND inputs "${input}")
endforeach()
list(REMOVE_DUPLICATES inputs)
file(WRITE "${folder}/${target}-${config}.inputs" "${inputs}")

include("${folder}/graph-${config}.cmake")
get_property(root GLOBAL PROPERTY "checks ${target}")
if(NOT "${root}" STREQUAL "")
  # Until it passes, the output has another name, so that no later build takes it for finished.
  get_property(output GLOBAL PROPERTY "output ${target}")
  set(unchecked "${output}.unchecked")
  file(RENAME "${output}" "${unchecked}")
  include("${CMAKE_CURRENT_LIST_DIR}/native_check.cmake")
  file(RENAME "${unchecked}" "${output}")
endif()
