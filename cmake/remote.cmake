# libnoh-remote.a and libnoh-remote.so. They are left out where NATS's client or libmpack is not
# installed.

if(PKG_CONFIG_FOUND)
  pkg_check_modules(NOH_NATS QUIET IMPORTED_TARGET GLOBAL libnats>=3.4 mpack)
endif()
if(NOT NOH_NATS_FOUND)
  if(NOH_TESTS AND NOT CMAKE_CROSSCOMPILING)
    message(FATAL_ERROR "The tests need nats.c 3.4 and libmpack (libnats-dev and libmpack-dev).")
  endif()
  message(STATUS "libnoh-remote is left out: it needs nats.c 3.4, libmpack and pkg-config.")
  return()
endif()

file(GLOB remote_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/remote/*.c)
noh_add_libraries(noh_remote noh-remote ${remote_sources})
target_link_libraries(noh_remote_objects PRIVATE PkgConfig::NOH_NATS)
foreach(form static shared)
  target_link_libraries(noh_remote_${form} PUBLIC noh_${form} PRIVATE PkgConfig::NOH_NATS)
  if(noh_top_level) # with what builds of nats.c and of OpenSSL may need
    noh_accept_native(noh_remote_${form} PkgConfig::NOH_NATS ssl crypto protobuf-c sodium z zstd)
  endif()
endforeach()
set_target_properties(noh_remote_shared PROPERTIES INSTALL_RPATH $ORIGIN) # libnoh lies beside it
# libmpack exports the linker's own symbols, such as _end, and so this library would too.
target_link_options(noh_remote_shared PRIVATE
                    LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)

noh_install_libraries(noh_remote noh-remote)
