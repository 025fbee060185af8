# libnoh-io.a and libnoh-io.so. They are left out where libuv is not installed.

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(NOH_UV QUIET IMPORTED_TARGET GLOBAL libuv>=1.44)
endif()
if(NOT NOH_UV_FOUND)
  if(NOH_TESTS AND NOT CMAKE_CROSSCOMPILING)
    message(FATAL_ERROR "The tests need libuv 1.44 (libuv1-dev in Debian) and pkg-config.")
  endif()
  message(STATUS "libnoh-io is left out: it needs libuv 1.44 and pkg-config.")
  return()
endif()

file(GLOB io_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/io/*.c
                                       ${PROJECT_SOURCE_DIR}/src/io/${noh_system}/*.c)
noh_add_libraries(noh_io noh-io ${io_sources})
target_link_libraries(noh_io_objects PRIVATE PkgConfig::NOH_UV)
foreach(form static shared)
  target_link_libraries(noh_io_${form} PUBLIC noh_${form} PRIVATE PkgConfig::NOH_UV)
  if(noh_top_level AND NOT WIN32)
    noh_accept_native(noh_io_${form} PkgConfig::NOH_UV)
  endif()
endforeach()
set_target_properties(noh_io_shared PROPERTIES INSTALL_RPATH $ORIGIN) # libnoh lies beside it

noh_install_libraries(noh_io noh-io)
