# noh_accept_native(TARGET [LIBRARY...]) and noh_accept_native(TARGET *)
#
# Fails the link of TARGET when it depends, at any depth, on a native library that is not listed.
# The manual's page "Native dependencies" has the rules.
#
# The verdict rests on the files that the linker opens, and is given by native_link.cmake, which
# wraps the link. This file writes down CMake's link graph for it, to name the chains and to tell
# which files the build makes itself.

if(CMAKE_VERSION VERSION_LESS 3.21)
  message(FATAL_ERROR "noh_accept_native needs CMake 3.21, and this is ${CMAKE_VERSION}.")
endif()
cmake_policy(VERSION 3.21)

function(noh_accept_native)
  set(names "${ARGV}")
  list(POP_FRONT names target)
  if(NOT TARGET "${target}")
    message(FATAL_ERROR "noh_accept_native: '${target}' is not a target.\n"
                        "Write noh_accept_native(TARGET [LIBRARY...]) after making the target.")
  endif()
  get_property(aliased TARGET ${target} PROPERTY ALIASED_TARGET)
  if(NOT "${aliased}" STREQUAL "")
    set(target ${aliased})
  endif()
  get_property(type TARGET ${target} PROPERTY TYPE)
  get_property(imported TARGET ${target} PROPERTY IMPORTED)
  if(imported OR type MATCHES "^(OBJECT_LIBRARY|UTILITY)$")
    message(FATAL_ERROR "noh_accept_native: '${target}' is an imported, object or custom target.\n"
                        "Name the program or library that links it.")
  endif()
  foreach(name IN LISTS names)
    if(name MATCHES "[*]" AND NOT names STREQUAL "*")
      message(FATAL_ERROR "noh_accept_native: * stands alone, and accepts every library.")
    elseif(name MATCHES "^(-[^l]|-l?$|[^/]*[ ,]|(PUBLIC|PRIVATE|INTERFACE)$)|[$]<")
      message(FATAL_ERROR "noh_accept_native: '${name}' does not name one library.\n"
                          "Write z, libz, -lz, libz.so.1, a path or a target's name.")
    endif()
  endforeach()

  # An archive or an interface has no link of its own, so an empty module links it instead.
  set(probe ${target}_native_check)
  if(type MATCHES "^(STATIC|INTERFACE)_" AND NOT names STREQUAL "*" AND NOT TARGET ${probe})
    add_library(${probe} MODULE "${CMAKE_CURRENT_FUNCTION_LIST_FILE}")
    get_property(excluded TARGET ${target} PROPERTY EXCLUDE_FROM_ALL)
    set_target_properties(${probe} PROPERTIES
      LINK_LIBRARIES "${target};-lc" LINKER_LANGUAGE CXX
      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/noh-native")
    if(CMAKE_C_COMPILER_LOADED)
      set_property(TARGET ${probe} PROPERTY LINKER_LANGUAGE C)
    endif()
    if(excluded)
      set_property(TARGET ${probe} PROPERTY EXCLUDE_FROM_ALL "${excluded}")
    endif()
    set_property(TARGET ${target} PROPERTY NOH_NATIVE_PROBE ${probe})
  endif()

  set_property(GLOBAL APPEND PROPERTY "noh accepts ${target}" ${names})
  set_property(GLOBAL APPEND PROPERTY "noh roots" ${target})
  noh__native_watch("${CMAKE_CURRENT_SOURCE_DIR}")
endfunction()

# An imported target is visible only in its own directory and below. So the graph is read at the end
# of this directory and of each one above it, and written at the end of the last.
function(noh__native_watch directory)
  get_property(watched DIRECTORY "${directory}" PROPERTY NOH_NATIVE_WATCHED)
  if(NOT watched)
    set_property(DIRECTORY "${directory}" PROPERTY NOH_NATIVE_WATCHED ON)
    cmake_language(DEFER DIRECTORY "${directory}" CALL noh__native_leave_directory)
  endif()
endfunction()

function(noh__native_leave_directory)
  get_property(parent DIRECTORY PROPERTY PARENT_DIRECTORY)
  if(parent)
    get_property(imports DIRECTORY PROPERTY IMPORTED_TARGETS)
    noh__native_read_graph(reached ${imports})
    noh__native_watch("${parent}")
  else()
    cmake_language(DEFER CALL noh__native_write_graph) # after the project's own deferred calls
  endif()
endfunction()

# Notes what a visible target links, and the files that an imported one stands for.
function(noh__native_read_target target)
  get_property(links TARGET ${target} PROPERTY ALIASED_TARGET)
  get_property(configurations TARGET ${target} PROPERTY IMPORTED_CONFIGURATIONS)
  string(TOUPPER "${configurations}" configurations)
  list(TRANSFORM configurations PREPEND IMPORTED_LOCATION_)
  set(files "")
  if("${links}" STREQUAL "")
    foreach(property LINK_LIBRARIES LINK_OPTIONS LINK_FLAGS INTERFACE_LINK_LIBRARIES
                     INTERFACE_LINK_LIBRARIES_DIRECT INTERFACE_LINK_OPTIONS IMPORTED_LIBNAME)
      get_property(value TARGET ${target} PROPERTY ${property})
      list(APPEND links ${value})
    endforeach()
    foreach(property IMPORTED_LOCATION ${configurations})
      get_property(value TARGET ${target} PROPERTY ${property})
      list(APPEND files ${value})
    endforeach()
  endif()

  # Most generator expressions mean nothing outside a link, or outside the target's directory. With
  # one of those, all that is mentioned counts as linked. That can change a chain, but not the files.
  string(REGEX REPLACE "[$]<LINK_ONLY:" "$<1:" links "${links}")
  set(portable "[01]|AND|OR|NOT|IF|BOOL|STREQUAL|CONFIG|PLATFORM_ID|(BUILD|INSTALL)_INTERFACE")
  string(REGEX REPLACE "[$]<(${portable})[:>]" "-" rest "${links}")
  if(rest MATCHES "[$]<[A-Z]")
    noh__native_mentions(links "${links}")
  endif()
  set_property(GLOBAL PROPERTY "noh links ${target}" "${links}")
  set_property(GLOBAL PROPERTY "noh files ${target}" "${files}")
endfunction()

function(noh__native_mentions out text)
  string(REGEX REPLACE "[$]<([A-Z_01]+:)?|>:?|," ";" text "${text}")
  set(${out} ${text} PARENT_SCOPE)
endfunction()

# Gives the targets that the checked ones link or accept, and that have been visible.
function(noh__native_read_graph out)
  get_property(queue GLOBAL PROPERTY "noh roots")
  list(APPEND queue ${ARGN})
  set(reached "")
  while(NOT "${queue}" STREQUAL "")
    list(POP_FRONT queue item)
    if(item IN_LIST reached)
      continue()
    elseif(TARGET "${item}")
      noh__native_read_target(${item})
    endif()
    get_property(known GLOBAL PROPERTY "noh links ${item}" SET)
    if(known)
      list(APPEND reached ${item})
      get_property(links GLOBAL PROPERTY "noh links ${item}")
      get_property(accepts GLOBAL PROPERTY "noh accepts ${item}")
      noh__native_mentions(mentions "${links}")
      list(APPEND queue ${mentions} ${accepts})
    endif()
  endwhile()
  set(${out} "${reached}" PARENT_SCOPE)
endfunction()

function(noh__native_wrap_link target folder)
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/native_link.cmake")
  foreach(property C_LINKER_LAUNCHER CXX_LINKER_LAUNCHER)
    get_property(launcher TARGET ${target} PROPERTY ${property})
    set_property(TARGET ${target} PROPERTY ${property} "${CMAKE_COMMAND}" "-Dtarget=${target}"
                 "-Dfolder=${folder}" -P "${script}" -- ${launcher})
  endforeach()
  # A launcher cannot hold a generator expression before CMake 3.27. The script takes this out again.
  set_property(TARGET ${target} APPEND PROPERTY LINK_OPTIONS "--noh-native-config=$<CONFIG>")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${script}"
               "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/native_check.cmake"
               "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/native_report.cmake")
endfunction()

function(noh__native_put key value)
  set(text "${text}set_property(GLOBAL PROPERTY [==[${key}]==] [==[${value}]==])\n" PARENT_SCOPE)
endfunction()

function(noh__native_write_graph)
  get_property(roots GLOBAL PROPERTY "noh roots")
  list(REMOVE_DUPLICATES roots)
  noh__native_read_graph(targets)
  set(folder "${CMAKE_BINARY_DIR}/noh-native")
  set(graph "${folder}/graph-$<CONFIG>.cmake")
  set(text "set(CMAKE_OBJDUMP [==[${CMAKE_OBJDUMP}]==])\n")
  set(wrapped "")

  foreach(root IN LISTS roots)
    get_property(accepts GLOBAL PROPERTY "noh accepts ${root}")
    if("*" IN_LIST accepts)
      continue()
    endif()
    foreach(name IN LISTS accepts)
      if(name MATCHES "::" AND NOT name IN_LIST targets)
        message(FATAL_ERROR "noh_accept_native: ${root} accepts '${name}', which is not a target.\n"
                            "If another directory imports it, make it GLOBAL or name its library.")
      endif()
    endforeach()
    get_property(linked TARGET ${root} PROPERTY NOH_NATIVE_PROBE)
    if("${linked}" STREQUAL "")
      set(linked ${root})
    endif()
    list(APPEND wrapped ${linked})
    set_property(TARGET ${linked} APPEND PROPERTY LINK_DEPENDS "${graph}")
    noh__native_put("checks ${linked}" "${root}")
    noh__native_put("output ${linked}" "$<TARGET_FILE:${linked}>")
    noh__native_put("accepts ${root}" "${accepts}")
  endforeach()
  if("${wrapped}" STREQUAL "")
    return()
  endif()

  foreach(target IN LISTS targets)
    foreach(key links files)
      get_property(value GLOBAL PROPERTY "noh ${key} ${target}")
      noh__native_put("${key} ${target}" "${value}")
    endforeach()
    if(TARGET ${target})
      get_property(type TARGET ${target} PROPERTY TYPE)
      get_property(imported TARGET ${target} PROPERTY IMPORTED)
      get_property(aliased TARGET ${target} PROPERTY ALIASED_TARGET SET)
      if(type MATCHES "^(STATIC|SHARED)_" AND NOT imported AND NOT aliased)
        noh__native_put("output ${target}" "$<TARGET_FILE:${target}>")
        string(APPEND text "list(APPEND built [==[${target}]==])\n")
        if(type STREQUAL "SHARED_LIBRARY") # only its own link shows the archives inside it
          list(APPEND wrapped ${target})
        endif()
      endif()
    endif()
  endforeach()

  list(REMOVE_DUPLICATES wrapped)
  foreach(target IN LISTS wrapped)
    noh__native_wrap_link(${target} "${folder}")
  endforeach()
  file(GENERATE OUTPUT "${graph}" CONTENT "${text}")
endfunction()

noh__native_watch("${CMAKE_CURRENT_SOURCE_DIR}")
