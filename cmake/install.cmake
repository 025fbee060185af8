# Installs the headers, and each library in both forms with what pkg-config and find_package read.

include(CMakePackageConfigHelpers)

set(noh_config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/noh)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/noh TYPE INCLUDE)
install(FILES cmake/native.cmake cmake/native_link.cmake cmake/native_check.cmake
              cmake/native_report.cmake
        DESTINATION ${CMAKE_INSTALL_DATADIR}/noh)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/noh RENAME copyright)

configure_package_config_file(cmake/noh-config.cmake.in noh-config.cmake
                              INSTALL_DESTINATION ${noh_config_folder}
                              PATH_VARS CMAKE_INSTALL_DATADIR
                              NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(noh-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/noh-config.cmake ${PROJECT_BINARY_DIR}/noh-config-version.cmake
        DESTINATION ${noh_config_folder})

# NAME.pc names the prefix, which `cmake --install --prefix` can still change, so it is written then.
function(noh_install_pkg_config name)
  install(CODE "
    set(name [[${name}]])
    set(version [[${PROJECT_VERSION}]])
    set(description [[${PROJECT_DESCRIPTION}]])
    set(libdir [[${CMAKE_INSTALL_LIBDIR}]])
    set(includedir [[${CMAKE_INSTALL_INCLUDEDIR}]])
    set(system_libraries [[${noh_system_flags}]])
    set(output [[${PROJECT_BINARY_DIR}/${name}.pc]])
    include([[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/write_pkg_config.cmake]])
  ")
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# The two forms are noh::NAME-static and noh::NAME-shared, both in this build and once installed.
function(noh_install_libraries target name)
  foreach(form static shared)
    set_target_properties(${target}_${form} PROPERTIES EXPORT_NAME ${name}-${form})
    add_library(noh::${name}-${form} ALIAS ${target}_${form})
  endforeach()
  install(TARGETS ${target}_static ${target}_shared EXPORT ${name}-targets
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${name}-targets NAMESPACE noh:: DESTINATION ${noh_config_folder})
  noh_install_pkg_config(${name})
endfunction()

noh_install_libraries(noh noh)
