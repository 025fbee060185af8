# Installs the headers, and each library in both forms with its pkg-config file.

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/noh TYPE INCLUDE)

# NAME.pc names the prefix, which `cmake --install --prefix` can still change, so it is written then.
function(noh_install_libraries target name)
  install(TARGETS ${target}_static ${target}_shared)
  install(CODE "
    set(name [[${name}]])
    set(version [[${PROJECT_VERSION}]])
    set(description [[${PROJECT_DESCRIPTION}]])
    set(libdir [[${CMAKE_INSTALL_LIBDIR}]])
    set(includedir [[${CMAKE_INSTALL_INCLUDEDIR}]])
    set(output [[${PROJECT_BINARY_DIR}/${name}.pc]])
    include([[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/write_pkg_config.cmake]])
  ")
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

noh_install_libraries(noh noh)
