# Runs at install time, with the variables that install.cmake sets.

# CMake strips a trailing slash, so the prefix / arrives empty.
get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
string(REPLACE " " "\\ " prefix "${prefix}")
foreach(directory libdir includedir)
  if(NOT IS_ABSOLUTE "${${directory}}")
    set(${directory} "\${prefix}/${${directory}}")
  endif()
endforeach()
configure_file("${CMAKE_CURRENT_LIST_DIR}/${name}.pc.in" "${output}" @ONLY)
