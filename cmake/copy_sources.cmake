# Runs in cpack, and gathers the source archive. It names what goes in, since a build folder can
# have any name, and it needs no git, so that an unpacked archive can make itself again.

if(CPACK_INSTALL_CMAKE_PROJECTS) # this is the .deb
  return()
endif()

get_filename_component(root "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
set(entries .ci .clang-format .clang-tidy .flake8 .gitignore CMakeLists.txt LICENSE Makefile
            README.md debian-packages.txt bench cmake docs examples include scripts src tests tools)
list(TRANSFORM entries PREPEND "${root}/")

file(STRINGS "${root}/.gitignore" ignored REGEX "^[^#]")
list(TRANSFORM ignored REPLACE "^([^/]+)/?$" "PATTERN;\\1;EXCLUDE")

file(COPY ${entries} DESTINATION "${CMAKE_INSTALL_PREFIX}" ${ignored})
