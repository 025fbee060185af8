# For CPack: a .deb of all that is installed, and a source archive.

set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "the noh authors" CACHE STRING "The maintainer that the .deb names")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/set_modes.cmake)
# Told of Makefiles, cpack would first build every example and test. With Ninja it builds nothing.
set(CPACK_CMAKE_GENERATOR Ninja)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "A program links noh to use every core without locks, data races or calls to
free. This package has its headers, its static and shared libraries, and
their files for pkg-config and CMake.")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY >=)
file(CONFIGURE OUTPUT debian/triggers CONTENT "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/debian/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# dpkg-shlibdeps finds what the binaries need to run. These are what a program needs to build.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libc6-dev)
if(TARGET noh_io_shared)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libuv1-dev (>= 1.44)")
endif()
if(TARGET noh_remote_shared)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libnats-dev (>= 3.4), libmpack-dev")
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS pkg-config)

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME noh-${PROJECT_VERSION})
set(CPACK_SOURCE_INSTALLED_DIRECTORIES "")
set(CPACK_INSTALL_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/copy_sources.cmake)

include(CPack)
