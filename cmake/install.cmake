# Installs the headers, both libraries and noh.pc.

install(TARGETS noh_static noh_shared)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/noh TYPE INCLUDE)

# noh.pc names the prefix, which `cmake --install --prefix` can still change, so it is written then.
install(CODE "
  set(version [[${PROJECT_VERSION}]])
  set(description [[${PROJECT_DESCRIPTION}]])
  set(libdir [[${CMAKE_INSTALL_LIBDIR}]])
  set(includedir [[${CMAKE_INSTALL_INCLUDEDIR}]])
  set(output [[${PROJECT_BINARY_DIR}/noh.pc]])
  include([[${CMAKE_CURRENT_LIST_DIR}/write_pkg_config.cmake]])
")
install(FILES ${PROJECT_BINARY_DIR}/noh.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
